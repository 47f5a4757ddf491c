#include "daemon/methods/member.h"

#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/ledger/ledger.h"

static int compare_projects(const void *a, const void *b)
{
    return strcmp((*(ShareNode *const *)a)->parent->entity.name,
                  (*(ShareNode *const *)b)->parent->entity.name);
}

bool member_check_trial(const Call *call, const char *user)
{
    Visibility visibility = visibility_of_activity(call);
    return visibility_is_full(&visibility) || strcmp(user, call->author) == 0 ||
           FAIL(call->error, ERROR_PERMISSION_DENIED,
                "what '%s' may run is private; ask about a job of your own", user);
}

ShareNodeList member_memberships(const Call *call, const char *user, const char *project)
{
    Visibility visibility = visibility_of_activity(call);
    const ShareNode *named = project_find(call->site, project);
    ShareNodeList memberships = {0};
    for (const Entity *at = call->site->share_nodes.names.head; at != NULL; at = at->hh.next) {
        ShareNode *membership = name_find_present(&((const ShareNode *)at)->members, user);
        if (membership != NULL && (!text_is_given(project) || membership->parent == named) &&
            visibility_has_node(&visibility, membership->entity.id)) {
            ARRAY_PUSH(memberships, membership);
        }
    }
    ARRAY_SORT(memberships, compare_projects);
    return memberships;
}

bool member_refuse(const Call *call, const char *user, const char *project)
{
    const char *hidden = call->site->settings.is_private ? ", as far as you may see" : "";
    if (text_is_given(project)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "'%s' is not a member of a project '%s'%s; check the user and the project",
                    user, project, hidden);
    }
    return FAIL(call->error, ERROR_NOT_FOUND,
                "'%s' is not a member of any project%s; name a user who is", user, hidden);
}

Fairshare__V1__ListBalancesResponse member_list_balances(const Call *call, const Domain *domain)
{
    Fairshare__V1__ListBalancesRequest question = FAIRSHARE__V1__LIST_BALANCES_REQUEST__INIT;
    Fairshare__V1__ListBalancesResponse answer = FAIRSHARE__V1__LIST_BALANCES_RESPONSE__INIT;
    question.domain = domain->entity.name;
    call_consult(call, handle_list_balances, &question, &answer);
    return answer;
}

Fairshare__V1__Balance *member_find_balance(const Fairshare__V1__ListBalancesResponse *balances,
                                            const Account *membership)
{
    for (const ShareNode *node = membership->node->parent; node != NULL; node = node->parent) {
        for (size_t i = 0; i < balances->n_balances; i++) {
            if (strcmp(balances->balances[i]->project, node->entity.name) == 0) {
                return balances->balances[i];
            }
        }
        if (share_node_account(node, membership->domain)->funding->has_award) {
            break;
        }
    }
    return NULL;
}
