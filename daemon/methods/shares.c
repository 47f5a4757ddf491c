#include "lib/engine/fairshare/account.h"

#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/analysis/standings.h"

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
    message->rate_holds_for =
        standing->seconds_to_horizon != TIME_NEVER ? standing->seconds_to_horizon : 0;
    if (account->spec.shares.given) {
        message->optional_shares_case = FAIRSHARE__V1__SHARE_NODE__OPTIONAL_SHARES_SHARES;
        message->shares = account->spec.shares.value;
    }
    if (account->fairshare->effective_shares.given) {
        message->optional_effective_shares_case =
            FAIRSHARE__V1__SHARE_NODE__OPTIONAL_EFFECTIVE_SHARES_EFFECTIVE_SHARES;
        message->effective_shares = account->fairshare->effective_shares.value;
    }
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

static const Policy *find_ranking_policy(const Call *call, const Domain *domain, const char *name)
{
    if (!text_is_given(name)) {
        return standings_default_policy(call->engine, domain);
    }
    return policy_find_ranking(name, call->error);
}

bool handle_get_shares(Call *call)
{
    const Fairshare__V1__GetSharesRequest *request = call->request;
    Fairshare__V1__GetSharesResponse *response = call->response;
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *top = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &top)) {
        return false;
    }
    const Policy *policy = find_ranking_policy(call, domain, request->policy);
    if (policy == NULL) {
        return false;
    }
    response->policy = (char *)policy->name;
    response->half_life = domain->settings.half_life;
    response->domain = domain->entity.name;
    response->time = engine_now(call->engine);
    response->maximum = domain->settings.recovery_maximum;
    Standings standings = standings_list(call->engine, domain, policy, top);
    response->nodes = arena_new(call->arena, standings.count, sizeof(*response->nodes));
    Visibility visibility = visibility_of_activity(call);
    for (size_t i = 0; i < standings.count; i++) {
        if (visibility_has_node(&visibility, standings.items[i].account->node->entity.id)) {
            response->nodes[response->n_nodes++] =
                standing_to_message(call->arena, &standings.items[i]);
        }
    }
    ARRAY_FREE(standings);
    return true;
}
