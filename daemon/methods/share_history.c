#include "daemon/reports/share_history.h"
#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "daemon/store/accounts.h"

enum {
    DEFAULT_DAYS = 7
};

static void mark_subtree(uint32_t *sibling_numbers, const ShareNode *node, uint32_t place)
{
    sibling_numbers[node->entity.id] = place;
    for (size_t i = 0; i < node->children.count; i++) {
        mark_subtree(sibling_numbers, node->children.items[i], place);
    }
}

static void add_siblings(const Call *call, const Domain *domain, const ShareNode *parent,
                         const Visibility *visibility, ShareHistoryQuery *query)
{
    const Fairshare__V1__GetShareHistoryRequest *request = call->request;
    const Policy *policy = standings_default_policy(call->engine, domain);
    Standings standings = standings_list_level(call->engine, domain, policy, parent);
    query->policy = policy->name;
    query->node_count = call->site->share_nodes.all.count;
    query->sibling_numbers =
        arena_new(call->arena, query->node_count + 1, sizeof(*query->sibling_numbers));
    query->sibling_count = standings.count;
    query->siblings = arena_new(call->arena, standings.count, sizeof(Sibling));
    for (size_t i = 0; i < standings.count; i++) {
        const ShareNode *node = standings.items[i].account->node;
        query->siblings[i] = (Sibling){
            .id = node->entity.id,
            .name = arena_copy_text(call->arena, node->entity.name),
            .is_project = share_node_is_project(node),
            .is_wanted = visibility_has_node(visibility, node->entity.id) &&
                         strcasestr(node->entity.name, request->search) != NULL,
            .standing = standings.items[i],
        };
        query->siblings[i].standing.account = NULL;
        mark_subtree(query->sibling_numbers, node, (uint32_t)i + 1);
    }
    ARRAY_FREE(standings);
}

static void add_ancestors(Arena *arena, const ShareNode *parent, ShareHistoryQuery *query)
{
    size_t count = share_node_depth(parent->parent);
    query->ancestor_count = count;
    query->ancestors = arena_new(arena, count, sizeof(*query->ancestors));
    for (const ShareNode *above = parent->parent; above != NULL; above = above->parent) {
        query->ancestors[--count] = arena_copy_text(arena, above->entity.name);
    }
}

bool handle_get_share_history(Call *call, Readers *readers)
{
    const Fairshare__V1__GetShareHistoryRequest *request = call->request;
    const Engine *engine = call->engine;
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *parent = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &parent)) {
        return false;
    }
    Visibility visibility = visibility_of_activity(call);
    if (parent != NULL && !visibility_has_node(&visibility, parent->entity.id)) {
        return FAIL(call->error, ERROR_PERMISSION_DENIED,
                    "the usage of '%s' is private; ask about a project of your own",
                    parent->entity.name);
    }
    if (request->days < 0 || request->days > PAST_VALUES_DAYS) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "days must be from 1 to %d, not %d",
                    PAST_VALUES_DAYS, request->days);
    }
    int64_t days = request->days != 0 ? request->days : DEFAULT_DAYS;
    ShareHistoryQuery query = {
        .domain = domain->entity.id,
        .domain_name = arena_copy_text(call->arena, domain->entity.name),
        .time_zone = arena_copy_text(call->arena, domain->settings.time_zone),
        .calendar = domain->calendar,
        .maximum = domain->settings.recovery_maximum,
        .now = engine_now(engine),
        .first_day = calendar_day(&domain->calendar, engine_now(engine)) + 1 - days,
        .day_count = (size_t)days,
        .parent = parent != NULL ? parent->entity.id : 0,
        .parent_name = arena_copy_text(call->arena, parent != NULL ? parent->entity.name : ""),
    };
    add_siblings(call, domain, parent, &visibility, &query);
    if (parent != NULL) {
        add_ancestors(call->arena, parent, &query);
    }
    readers_answer(readers, call, share_history_build, &query, sizeof(query));
    return true;
}
