/* The methods on the share tree: changing its projects and users, importing it, and showing it. */
#include "lib/engine/commands/share_tree.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/usage.h"
#include "lib/engine/analysis/standings.h"
#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/tree_import.h"
#include "lib/engine/fairshare/account.h"

enum {
    TREE_ROWS_MAX = 200000,
};

/* --- Projects and users --- */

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

HANDLER(AddProject)
{
    ShareNode *parent = NULL;
    if (!call_optional_project(call, request->parent, &parent)) {
        return false;
    }
    AccountEdit edit = read_account_edit(request->account);
    if (request->allocation == 0) {
        return tree_add(call->engine, ENTITY_PROJECT, request->name, parent, &edit, call->error) !=
               NULL;
    }
    AwardedProject project = {request->name, parent, edit, request->allocation, call->author};
    return awarded_project_add(call->engine, &project, call->error);
}

HANDLER(ChangeProject)
{
    ShareNode *project = call_project(call, request->name);
    AccountEdit edit = read_account_edit(request->account);
    return project != NULL && tree_change(call->engine, project, &edit, call->error);
}

HANDLER(MoveProject)
{
    ShareNode *project = call_project(call, request->name);
    ShareNode *parent = NULL;
    return project != NULL && call_optional_project(call, request->parent, &parent) &&
           tree_move_project(call->engine, project, parent, call->error);
}

static bool merge_project(const Call *call, ShareNode *project, const char *target_name)
{
    ShareNode *target = call_project(call, target_name);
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

HANDLER(RemoveProject)
{
    ShareNode *project = call_project(call, request->name);
    if (project == NULL) {
        return false;
    }
    return text_is_given(request->merge_into)
               ? merge_project(call, project, request->merge_into)
               : tree_remove(call->engine, project, request->recursive, call->error);
}

HANDLER(AddUser)
{
    ShareNode *project = call_project(call, request->project);
    AccountEdit edit = read_account_edit(request->account);
    return project != NULL && tree_add(call->engine, ENTITY_MEMBERSHIP, request->name, project,
                                       &edit, call->error) != NULL;
}

HANDLER(ChangeUser)
{
    ShareNode *membership = call_membership(call, request->project, request->name);
    AccountEdit edit = read_account_edit(request->account);
    return membership != NULL && tree_change(call->engine, membership, &edit, call->error);
}

HANDLER(MoveUser)
{
    ShareNode *membership = call_membership(call, request->project, request->name);
    ShareNode *project = membership != NULL ? call_project(call, request->to_project) : NULL;
    return project != NULL && tree_move_membership(call->engine, membership, project, call->error);
}

HANDLER(RemoveUser)
{
    ShareNode *membership = call_membership(call, request->project, request->name);
    return membership != NULL && tree_remove(call->engine, membership, false, call->error);
}

HANDLER(ResetValues)
{
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *top = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &top)) {
        return false;
    }
    allocations_reset_values(call->engine, domain, top);
    return true;
}

/* --- ImportTree --- */

static Fairshare__V1__NodeCounts *counts_to_message(Arena *arena, TreeImportCounts counts)
{
    Fairshare__V1__NodeCounts *message = ARENA_MESSAGE(arena, node_counts);
    message->added = counts.added;
    message->changed = counts.changed;
    message->unchanged = counts.unchanged;
    return message;
}

HANDLER(ImportTree)
{
    Arena *arena = call->arena;
    if (request->n_rows > TREE_ROWS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu rows are over the limit of %d; split the file", request->n_rows,
                    TREE_ROWS_MAX);
    }
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    TreeRow *rows = arena_new(arena, request->n_rows, sizeof(*rows));
    for (size_t i = 0; i < request->n_rows; i++) {
        const Fairshare__V1__TreeRow *row = request->rows[i];
        rows[i] = (TreeRow){
            .line = row->line,
            .project = row->project,
            .user = row->user,
            .parent = row->optional_parent_case != 0 ? row->parent : NULL,
            .shares = OPTIONAL_FIELD(row, shares),
            .rate = row->recovery_rate,
        };
    }
    TreeImport import = {domain, rows, request->n_rows, request->dry_run};
    TreeImportResult result = {0};
    response->applied = tree_import(call->engine, &import, &result);
    response->projects = counts_to_message(arena, result.projects);
    response->members = counts_to_message(arena, result.members);
    response->moved_with_usage = result.moved_with_usage;
    response->problems = problems_to_messages(arena, &result.problems, &response->n_problems);
    ARRAY_FREE(result.problems);
    return true;
}

/* --- GetShares --- */

static Fairshare__V1__ShareNode *standing_to_message(Arena *arena, const Standing *standing)
{
    const Account *account = standing->account;
    const ShareNode *node = account->node;
    Fairshare__V1__ShareNode *message = ARENA_MESSAGE(arena, share_node);
    if (share_node_is_project(node)) {
        message->project = node->entity.name;
    } else {
        message->project = node->parent->entity.name;
        message->user = node->entity.name;
    }
    if (node->parent != NULL) {
        message->parent = node->parent->entity.name;
    }
    message->depth = (int32_t)standing->depth;
    message->rank = (int32_t)standing->rank;
    message->value = standing->value;
    message->usage = standing->usage;
    message->recovery_rate = fraction_to_text(arena, account->fairshare->rate);
    message->recovery_rate_is_set = account->spec.has_rate;
    message->full_recovery_in =
        standing->seconds_to_full != TIME_NEVER ? standing->seconds_to_full : -1;
    message->rate_holds_for = zero_if_never(standing->seconds_to_horizon);
    SET_OPTIONAL(message, shares, account->spec.shares);
    SET_OPTIONAL(message, effective_shares, account->fairshare->effective_shares);
    message->goes_last = shares_put_last(account);
    message->share_fraction = fraction_to_text(arena, account->fairshare->share);
    message->decayed_usage = standing->decayed_usage;
    message->target_share = standing->target_share;
    message->actual_share = standing->actual_share;
    message->factor = standing->factor;
    message->pending_jobs = standing->jobs.pending;
    message->running_jobs = standing->jobs.running;
    return message;
}

HANDLER(GetShares)
{
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *top = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &top)) {
        return false;
    }
    const Policy *policy = text_is_given(request->policy)
                               ? policy_find_ranking(request->policy, call->error)
                               : standings_default_policy(call->engine, domain);
    if (policy == NULL) {
        return false;
    }
    response->policy = (char *)policy->name;
    response->half_life = domain->settings.half_life;
    response->domain = domain->entity.name;
    response->time = engine_now(call->engine);
    response->maximum = domain->settings.recovery_maximum;
    Standings standings = standings_list(call->engine, domain, policy, top);
    Visibility visibility = visibility_of_activity(call);
    for (size_t i = 0; i < standings.count; i++) {
        if (visibility_has_node(&visibility, standings.items[i].account->node->entity.id)) {
            MESSAGE_APPEND(call->arena, response, nodes,
                           standing_to_message(call->arena, &standings.items[i]));
        }
    }
    ARRAY_FREE(standings);
    return true;
}
