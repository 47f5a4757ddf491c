#include "daemon/reports/usage_report.h"

#include "daemon/api/fields.h"
#include "daemon/reports/tally.h"
#include "daemon/store/usage.h"

#define SELECT_USAGE(table, period)                                                                \
    "SELECT membership, partition, usage FROM " table " WHERE " period " BETWEEN ?1 AND ?2 "       \
    "AND domain = ?3 AND " LINEAGE_HAS("?4")

#define GROUPS_BY(query, what) ((query)->groups_by[FAIRSHARE__V1__GROUPING__GROUPING_##what])

typedef struct {
    const UsageQuery *query;
    Month first_month;
    Month last_month;
    Tally tally;
} UsageReport;

static void add_usage(UsageReport *report, TallyKey key, int64_t usage)
{
    const UsageQuery *query = report->query;
    if ((query->partition == 0 || query->partition == key.partition) &&
        visibility_has_node(&query->visibility, key.membership)) {
        key.month = GROUPS_BY(query, MONTH) ? key.month : 0;
        key.partition = GROUPS_BY(query, PARTITION) ? key.partition : 0;
        tally_add(&report->tally, key, usage, 0);
    }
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
    Query query =
        query_begin(database, sql, first, last, report->query->domain, report->query->project);
    while (query_next_row(&query)) {
        TallyKey key = {.month = month, .membership = query_integer(&query)};
        key.partition = query_integer(&query);
        add_usage(report, key, query_integer(&query));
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
        add_usage(report, key, run_usage_within(run, span));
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
    const Fairshare__V1__ReportRow *a = *(Fairshare__V1__ReportRow *const *)left;
    const Fairshare__V1__ReportRow *b = *(Fairshare__V1__ReportRow *const *)right;
    int order = strcmp(a->month, b->month);
    order = order != 0 ? order : strcmp(a->project, b->project);
    order = order != 0 ? order : strcmp(a->user, b->user);
    return order != 0 ? order : strcmp(a->partition, b->partition);
}

/* The tally is always by membership. Rows of the same group are adjacent after sorting, and are
 * then added up. */
static void add_rows(Database *database, UsageReport *report,
                     Fairshare__V1__GetReportResponse *response)
{
    for (const TallyItem *item = report->tally.items; item != NULL; item = item->hh.next) {
        Fairshare__V1__ReportRow *row = item->usage != 0 ? row_of(database, report, item) : NULL;
        if (row != NULL) {
            MESSAGE_APPEND(report->tally.arena, response, rows, row);
        }
    }
    MESSAGE_SORT(response, rows, compare_rows);
    Fairshare__V1__ReportRow **rows = response->rows;
    size_t kept = 0;
    for (size_t i = 0; i < response->n_rows; i++) {
        response->usage = amount_add(response->usage, rows[i]->usage);
        if (kept > 0 && compare_rows(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1]->usage = amount_add(rows[kept - 1]->usage, rows[i]->usage);
        } else {
            rows[kept++] = rows[i];
        }
    }
    response->n_rows = kept;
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
    tally_free(&report.tally);
    return &response->base;
}
