/* The methods that ask for a report. Each checks the request, and copies what the report needs from
 * the engine into a query. A function of daemon/reports/ then answers it on a reader thread. */
#include "daemon/methods/handlers.h"
#include "daemon/reports/share_history.h"
#include "daemon/reports/statement.h"
#include "daemon/reports/usage_report.h"
#include "daemon/store/accounts.h"
#include "lib/engine/ledger/ledger.h"

enum {
    HISTORY_DAYS_DEFAULT = 7,
};

/* --- GetStatement and GetReport --- */

HANDLER_OF(GetStatement, Readers *readers)
{
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    const ShareNode *project = name_require_ever(&call->site->share_nodes.names, ENTITY_PROJECT,
                                                 request->project, call->error);
    int64_t year = request->year != 0 ? request->year
                                      : calendar_year(&domain->calendar, engine_now(call->engine));
    if (project == NULL || !ledger_check_has_entries(project, domain, year, call->error)) {
        return false;
    }
    StatementQuery query = {
        .entries = {domain->entity.id, project->entity.id, .year = year,
                    .calendar = domain->calendar},
        .domain_name = arena_copy_text(call->arena, domain->entity.name),
        .project_name = arena_copy_text(call->arena, project->entity.name),
        .now = engine_now(call->engine),
    };
    return ANSWER_WITH_REPORT(readers, call, statement_build, query);
}

/* A month means its first day or, with `is_last`, its last. Empty text leaves `*day` unchanged. */
static bool read_day(const char *text, bool is_last, Day *day, Error *error)
{
    Month month = 0;
    if (month_parse(text, &month, error)) {
        *day = is_last ? month_first_day(month + 1) - 1 : month_first_day(month);
        return true;
    }
    return !text_is_given(text) || day_parse(text, day, error);
}

static bool read_period(const Call *call, UsageQuery *query)
{
    const Fairshare__V1__GetReportRequest *request = call->request;
    const Calendar *calendar = &query->calendar;
    query->last_day = calendar_day(calendar, query->now);
    if (!read_day(request->last_day, true, &query->last_day, call->error)) {
        return false;
    }
    int64_t year = calendar_year_of_month(calendar, month_of_day(query->last_day));
    query->first_day = month_first_day(calendar_nth_month(calendar, year, 1));
    return read_day(request->first_day, false, &query->first_day, call->error) &&
           (query->first_day <= query->last_day ||
            FAIL(call->error, ERROR_INVALID_ARGUMENT,
                 "the period ends on %s, before it begins on %s; check both",
                 day_format(query->last_day).text, day_format(query->first_day).text));
}

static bool read_groupings(const Call *call, UsageQuery *query)
{
    const Fairshare__V1__GetReportRequest *request = call->request;
    query->groups_by[FAIRSHARE__V1__GROUPING__GROUPING_PROJECT] = request->n_by == 0;
    for (size_t i = 0; i < request->n_by; i++) {
        int grouping = (int)request->by[i];
        if (grouping < 1 || grouping >= GROUPING_COUNT) {
            return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                        "%d is no grouping that this daemon knows; give a Grouping", grouping);
        }
        query->groups_by[grouping] = true;
    }
    return true;
}

HANDLER_OF(GetReport, Readers *readers)
{
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    UsageQuery query = {
        .domain = domain->entity.id,
        .domain_name = arena_copy_text(call->arena, domain->entity.name),
        .calendar = domain->calendar,
        .user = request->user,
        .with_resources = request->resources,
        .visibility = visibility_of_activity(call),
        .now = engine_now(call->engine),
    };
    return read_period(call, &query) && read_groupings(call, &query) &&
           call_optional_user(call, request->user) &&
           call_filter(call, &call->site->share_nodes, ENTITY_PROJECT, request->project,
                       &query.project) &&
           call_filter(call, &call->site->partitions, ENTITY_PARTITION, request->partition,
                       &query.partition) &&
           ANSWER_WITH_REPORT(readers, call, usage_report_build, query);
}

/* --- GetShareHistory --- */

static void mark_subtree(uint32_t *sibling_numbers, const ShareNode *node, uint32_t number)
{
    sibling_numbers[node->entity.id] = number;
    for (size_t i = 0; i < node->children.count; i++) {
        mark_subtree(sibling_numbers, node->children.items[i], number);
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

HANDLER_OF(GetShareHistory, Readers *readers)
{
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
    int64_t days = request->days != 0 ? request->days : HISTORY_DAYS_DEFAULT;
    ShareHistoryQuery query = {
        .domain = domain->entity.id,
        .domain_name = arena_copy_text(call->arena, domain->entity.name),
        .time_zone = arena_copy_text(call->arena, domain->settings.time_zone),
        .calendar = domain->calendar,
        .maximum = domain->settings.recovery_maximum,
        .now = engine_now(call->engine),
        .first_day = calendar_day(&domain->calendar, engine_now(call->engine)) + 1 - days,
        .day_count = (size_t)days,
        .parent = parent != NULL ? parent->entity.id : 0,
        .parent_name = arena_copy_text(call->arena, parent != NULL ? parent->entity.name : ""),
    };
    add_siblings(call, domain, parent, &visibility, &query);
    if (parent != NULL) {
        add_ancestors(call->arena, parent, &query);
    }
    return ANSWER_WITH_REPORT(readers, call, share_history_build, query);
}
