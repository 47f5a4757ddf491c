#include <inttypes.h>
#include <stdio.h>

#include "daemon/methods/handlers.h"
#include "daemon/reports/statement.h"
#include "daemon/reports/usage_report.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/ledger/ledger.h"

static void copy_name(char copy[NAME_LENGTH_MAX + 1], const char *name)
{
    snprintf(copy, NAME_LENGTH_MAX + 1, "%s", name);
}

static bool has_entries(const ShareNode *project, const Domain *domain, int64_t year)
{
    const EntryList *entries = &share_node_account(project, domain)->funding->entries;
    for (size_t i = 0; i < entries->count; i++) {
        if (entries->items[i]->year == year) {
            return true;
        }
    }
    return false;
}

static bool check_has_entries(const ShareNode *project, const Domain *domain, int64_t year,
                              Error *error)
{
    const ShareNode *holder = project;
    while (holder != NULL && !has_entries(holder, domain, year)) {
        holder = holder->parent;
    }
    if (holder == NULL) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "project '%s' has no award for %" PRId64
                    "; give another year, or ask for a report",
                    project->entity.name, year);
    }
    return holder == project ||
           FAIL(error, ERROR_NOT_FOUND,
                "project '%s' is under the award of '%s'; ask for that statement",
                project->entity.name, holder->entity.name);
}

bool handle_get_statement(Call *call, Readers *readers)
{
    const Fairshare__V1__GetStatementRequest *request = call->request;
    const Engine *engine = call->engine;
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    const ShareNode *project = name_require_ever(&engine_site(engine)->share_nodes.names,
                                                 ENTITY_PROJECT, request->project, call->error);
    int64_t year =
        request->year != 0 ? request->year : calendar_year(&domain->calendar, engine_now(engine));
    if (project == NULL || !check_has_entries(project, domain, year, call->error)) {
        return false;
    }
    StatementQuery query = {
        .entries = {domain->entity.id, project->entity.id, .year = year,
                    .calendar = domain->calendar},
        .now = engine_now(engine),
    };
    copy_name(query.domain_name, domain->entity.name);
    copy_name(query.project_name, project->entity.name);
    readers_answer(readers, call, statement_build, &query, sizeof(query));
    return true;
}

/* A month stands for its first day, or its last. Empty text leaves `*day` alone. */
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

bool handle_get_report(Call *call, Readers *readers)
{
    const Fairshare__V1__GetReportRequest *request = call->request;
    const Engine *engine = call->engine;
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    UsageQuery query = {
        .domain = domain->entity.id,
        .calendar = domain->calendar,
        .visibility = visibility_of_activity(call),
        .now = engine_now(engine),
    };
    copy_name(query.domain_name, domain->entity.name);
    copy_name(query.user, request->user);
    bool is_valid = read_period(call, &query) && read_groupings(call, &query) &&
                    call_optional_user(call, request->user) &&
                    call_filter(call, &engine_site(engine)->share_nodes, ENTITY_PROJECT,
                                request->project, &query.project) &&
                    call_filter(call, &engine_site(engine)->partitions, ENTITY_PARTITION,
                                request->partition, &query.partition);
    if (is_valid) {
        readers_answer(readers, call, usage_report_build, &query, sizeof(query));
    }
    return is_valid;
}
