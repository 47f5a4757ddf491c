#include "lib/engine/commands/share_tree.h"

#include "daemon/methods/handlers.h"
#include "daemon/store/access.h"
#include "daemon/store/usage.h"
#include "lib/common/text.h"

static AccountEdit read_account_edit(const Fairshare__V1__AccountEdit *message)
{
    AccountEdit edit = {0};
    if (message == NULL) {
        return edit;
    }
    edit.domain = message->domain;
    if (message->shares_change_case == FAIRSHARE__V1__ACCOUNT_EDIT__SHARES_CHANGE_SHARES) {
        edit.shares = amount_given(message->shares);
    } else if (message->shares_change_case != 0) {
        edit.clears_shares = message->clear_shares;
    }
    if (message->recovery_rate_change_case ==
        FAIRSHARE__V1__ACCOUNT_EDIT__RECOVERY_RATE_CHANGE_RECOVERY_RATE) {
        edit.rate = message->recovery_rate;
    } else if (message->recovery_rate_change_case != 0) {
        edit.clears_rate = message->clear_recovery_rate;
    }
    return edit;
}

static bool add_node(const Call *call, EntityKind kind, const char *name, ShareNode *parent,
                     const Fairshare__V1__AccountEdit *account)
{
    AccountEdit edit = read_account_edit(account);
    return tree_add(call->engine, kind, name, parent, &edit, call->error) != NULL;
}

static bool change_node(const Call *call, ShareNode *node,
                        const Fairshare__V1__AccountEdit *account)
{
    AccountEdit edit = read_account_edit(account);
    return node != NULL && tree_change(call->engine, node, &edit, call->error);
}

static bool add_project_with_award(const Call *call, ShareNode *parent)
{
    const Fairshare__V1__AddProjectRequest *request = call->request;
    AwardedProject project = {request->name, parent, read_account_edit(request->account),
                              request->allocation, call->author};
    return awarded_project_add(call->engine, &project, call->error);
}

bool handle_add_project(Call *call)
{
    const Fairshare__V1__AddProjectRequest *request = call->request;
    ShareNode *parent = NULL;
    if (!call_optional_project(call, request->parent, &parent)) {
        return false;
    }
    return request->allocation != 0
               ? add_project_with_award(call, parent)
               : add_node(call, ENTITY_PROJECT, request->name, parent, request->account);
}

bool handle_change_project(Call *call)
{
    const Fairshare__V1__ChangeProjectRequest *request = call->request;
    ShareNode *project = project_require(call->site, request->name, call->error);
    return change_node(call, project, request->account);
}

bool handle_move_project(Call *call)
{
    const Fairshare__V1__MoveProjectRequest *request = call->request;
    ShareNode *project = project_require(call->site, request->name, call->error);
    ShareNode *parent = NULL;
    return project != NULL && call_optional_project(call, request->parent, &parent) &&
           tree_move_project(call->engine, project, parent, call->error);
}

static bool merge_project(const Call *call, ShareNode *project, const char *target_name)
{
    ShareNode *target = project_require(call->site, target_name, call->error);
    if (target == NULL || !project_merge_check(call->engine, project, target, call->error)) {
        return false;
    }
    Sentence reason =
        sentence_format("%s was merged into %s", project->entity.name, target->entity.name);
    ManualCharges usage = year_usage_read(call->database, call->engine, project,
                                          arena_copy_text(call->arena, reason.text));
    project_merge(call->engine, project, target, &usage);
    ARRAY_FREE(usage);
    return true;
}

/* A removed project's name may be used again, and its old coordinators must not come back then. */
static void remove_coordinators(Call *call, void *unused)
{
    (void)unused;
    store_remove_orphaned_grants(call->store);
}

bool handle_remove_project(Call *call)
{
    const Fairshare__V1__RemoveProjectRequest *request = call->request;
    ShareNode *project = project_require(call->site, request->name, call->error);
    if (project == NULL) {
        return false;
    }
    bool is_removed = text_is_given(request->merge_into)
                          ? merge_project(call, project, request->merge_into)
                          : tree_remove(call->engine, project, request->recursive, call->error);
    if (!is_removed) {
        return false;
    }
    call_continue(call, remove_coordinators, NULL);
    return true;
}

bool handle_add_user(Call *call)
{
    const Fairshare__V1__AddUserRequest *request = call->request;
    ShareNode *project = project_require(call->site, request->project, call->error);
    return project != NULL &&
           add_node(call, ENTITY_MEMBERSHIP, request->name, project, request->account);
}

bool handle_change_user(Call *call)
{
    const Fairshare__V1__ChangeUserRequest *request = call->request;
    ShareNode *membership =
        membership_require(call->site, request->project, request->name, call->error);
    return change_node(call, membership, request->account);
}

bool handle_move_user(Call *call)
{
    const Fairshare__V1__MoveUserRequest *request = call->request;
    ShareNode *membership =
        membership_require(call->site, request->project, request->name, call->error);
    if (membership == NULL) {
        return false;
    }
    ShareNode *project = project_require(call->site, request->to_project, call->error);
    return project != NULL && tree_move_membership(call->engine, membership, project, call->error);
}

bool handle_remove_user(Call *call)
{
    const Fairshare__V1__RemoveUserRequest *request = call->request;
    ShareNode *membership =
        membership_require(call->site, request->project, request->name, call->error);
    return membership != NULL && tree_remove(call->engine, membership, false, call->error);
}
