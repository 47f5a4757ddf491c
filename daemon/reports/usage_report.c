#include "daemon/reports/usage_report.h"

#include "daemon/api/fields.h"
#include "daemon/api/messages.h"
#include "daemon/reports/tally.h"
#include "daemon/store/resource_sums.h"
#include "daemon/store/usage.h"

#define SELECT_USAGE(table, period)                                                                \
    "SELECT membership, partition, usage, iif(?5, resource_seconds, NULL) FROM " table             \
    " WHERE " period " BETWEEN ?1 AND ?2 "                                                         \
    "AND domain = ?3 AND " LINEAGE_HAS("?4")

#define GROUPS_BY(query, what) ((query)->groups_by[FAIRSHARE__V1__GROUPING__GROUPING_##what])

typedef struct {
    const UsageQuery *query;
    Month first_month;
    Month last_month;
    Tally tally;
} UsageReport;

/* Returns NULL if the report leaves that usage out. */
static TallyItem *add_usage(UsageReport *report, TallyKey key, int64_t usage)
{
    const UsageQuery *query = report->query;
    if ((query->partition == 0 || query->partition == key.partition) &&
        visibility_has_node(&query->visibility, key.membership)) {
        key.month = GROUPS_BY(query, MONTH) ? key.month : 0;
        key.partition = GROUPS_BY(query, PARTITION) ? key.partition : 0;
        return tally_add(&report->tally, key, usage, 0);
    }
    return NULL;
}

/* The days of the month that are in the period. */
static Span days_of(const UsageQuery *query, Month month)
{
    return (Span){amount_max(month_first_day(month), query->first_day),
                  amount_min(month_first_day(month + 1), query->last_day + 1)};
}

static void tally_month(Database *database, UsageReport *report, Month month)
{
    Span days = days_of(report->query, month);
    bool is_whole = days.from == month_first_day(month) && days.until == month_first_day(month + 1);
    const char *sql =
        is_whole ? SELECT_USAGE("monthly_usage", "month") : SELECT_USAGE("daily_usage", "day");
    ShortText first = is_whole ? month_format(month) : day_format(days.from);
    ShortText last = is_whole ? first : day_format(days.until - 1);
    Query query = query_begin(database, sql, first, last, report->query->domain,
                              report->query->project, report->query->with_resources);
    while (query_next_row(&query)) {
        TallyKey key = {.month = month, .membership = query_integer(&query)};
        key.partition = query_integer(&query);
        TallyItem *item = add_usage(report, key, query_integer(&query));
        if (item != NULL) {
            query_add_resource_sums(&query, &item->resource_seconds);
        }
    }
}

static void tally_open_run(void *context, const Run *run, TallyKey key)
{
    UsageReport *report = context;
    const Calendar *calendar = &report->query->calendar;
    key.month = amount_max(report->first_month, calendar_month(calendar, run->start_time));
    for (; key.month <= report->last_month; key.month++) {
        Span days = days_of(report->query, key.month);
        Span span = {calendar_day_start(calendar, days.from),
                     amount_min(calendar_day_start(calendar, days.until), report->query->now)};
        TallyItem *item = add_usage(report, key, run_usage_within(run, span));
        if (item != NULL && report->query->with_resources && span.from < span.until) {
            resource_list_add_all(&item->resource_seconds, &run->resources,
                                  run_seconds(run, span.until) - run_seconds(run, span.from));
        }
    }
}

/* Returns `name` if there is no such partition. */
static char *partition_name(Database *database, int64_t partition, Arena *arena, char *name)
{
    Query query = query_begin(database, "SELECT name FROM partitions WHERE id = ?", partition);
    while (query_next_row(&query)) {
        name = arena_copy_text(arena, query_text(&query));
    }
    return name;
}

/* A row, with the tally's list of its resource-seconds. */
typedef struct {
    Fairshare__V1__ReportRow *message;
    const ResourceList *resource_seconds;
} Row;

/* NULL if the report is for one user, and the item is another user's. */
static Fairshare__V1__ReportRow *row_of(Database *database, UsageReport *report,
                                        const TallyItem *item)
{
    const UsageQuery *query = report->query;
    Arena *arena = report->tally.arena;
    MembershipNames names = tally_names(&report->tally, database, item->key.membership);
    if (text_is_given(query->user) && strcmp(query->user, names.user) != 0) {
        return NULL;
    }
    Fairshare__V1__ReportRow *row = ARENA_MESSAGE(arena, report_row);
    row->project = GROUPS_BY(query, PROJECT) ? names.project : row->project;
    row->user = GROUPS_BY(query, USER) ? names.user : row->user;
    if (item->key.month != 0) {
        row->month = arena_copy_text(arena, month_format(item->key.month).text);
    }
    if (item->key.partition != 0) {
        row->partition = partition_name(database, item->key.partition, arena, row->partition);
    }
    row->usage = item->usage;
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    const Fairshare__V1__ReportRow *a = ((const Row *)left)->message;
    const Fairshare__V1__ReportRow *b = ((const Row *)right)->message;
    int order = strcmp(a->month, b->month);
    order = order != 0 ? order : strcmp(a->project, b->project);
    order = order != 0 ? order : strcmp(a->user, b->user);
    return order != 0 ? order : strcmp(a->partition, b->partition);
}

/* This frees the list. */
static Fairshare__V1__NamedAmount **take_amounts(Arena *arena, ResourceList *list, size_t *count)
{
    Fairshare__V1__NamedAmount **messages = resource_list_to_messages(arena, list, count);
    for (size_t i = 0; i < *count; i++) {
        messages[i]->name = arena_copy_text(arena, messages[i]->name);
    }
    resource_list_free(list);
    return messages;
}

/* The tally is always by membership. Rows of the same group are adjacent after sorting, and are
 * then added up. */
static void add_rows(Database *database, UsageReport *report,
                     Fairshare__V1__GetReportResponse *response)
{
    Arena *arena = report->tally.arena;
    ARRAY(Row) rows = {0};
    for (const TallyItem *item = report->tally.items; item != NULL; item = item->hh.next) {
        bool is_used = item->usage != 0 || item->resource_seconds.count > 0;
        Fairshare__V1__ReportRow *row = is_used ? row_of(database, report, item) : NULL;
        if (row != NULL) {
            ARRAY_PUSH(rows, ((Row){row, &item->resource_seconds}));
        }
    }
    ARRAY_SORT(rows, compare_rows);
    ResourceList total = {0};
    for (size_t first = 0, at = 0; first < rows.count; first = at) {
        Fairshare__V1__ReportRow *row = rows.items[first].message;
        ResourceList seconds = {0};
        int64_t usage = 0;
        for (; at < rows.count && compare_rows(&rows.items[first], &rows.items[at]) == 0; at++) {
            usage = amount_add(usage, rows.items[at].message->usage);
            resource_list_add_all(&seconds, rows.items[at].resource_seconds, 1);
        }
        row->usage = usage;
        response->usage = amount_add(response->usage, usage);
        resource_list_add_all(&total, &seconds, 1);
        row->resource_seconds = take_amounts(arena, &seconds, &row->n_resource_seconds);
        MESSAGE_APPEND(arena, response, rows, row);
    }
    response->resource_seconds = take_amounts(arena, &total, &response->n_resource_seconds);
    ARRAY_FREE(rows);
}

static void note_uncounted(Database *database, const UsageQuery *input, Arena *arena,
                           Fairshare__V1__GetReportResponse *response)
{
    Query query = query_begin(
        database, "SELECT last_day FROM uncounted_usage WHERE domain = ? AND last_day >= ?",
        input->domain, response->first_day);
    while (query_next_row(&query)) {
        response->last_uncounted_day = arena_copy_text(arena, query_text(&query));
    }
}

const ProtobufCMessage *usage_report_build(Database *database, const void *input, Arena *arena)
{
    const UsageQuery *query = input;
    UsageReport report = {
        .query = query,
        .first_month = month_of_day(query->first_day),
        .last_month = amount_min(month_of_day(query->last_day),
                                 calendar_month(&query->calendar, query->now) + 1),
        .tally.arena = arena,
    };
    for (Month month = report.first_month; month <= report.last_month; month++) {
        tally_month(database, &report, month);
    }
    open_runs_visit(database, query->domain, query->project, tally_open_run, &report);

    Fairshare__V1__GetReportResponse *response = ARENA_MESSAGE(arena, get_report_response);
    response->domain = query->domain_name;
    response->first_day = arena_copy_text(arena, day_format(query->first_day).text);
    response->last_day = arena_copy_text(arena, day_format(query->last_day).text);
    response->by = arena_new(arena, GROUPING_COUNT, sizeof(*response->by));
    for (int i = 0; i < GROUPING_COUNT; i++) {
        if (query->groups_by[i]) {
            response->by[response->n_by++] = (Fairshare__V1__Grouping)i;
        }
    }
    add_rows(database, &report, response);
    if (query->with_resources) {
        note_uncounted(database, query, arena, response);
    }
    tally_free(&report.tally);
    return &response->base;
}
