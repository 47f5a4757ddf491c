#include "daemon/reports/share_history.h"

#include "daemon/api/fields.h"
#include "daemon/reports/tally.h"
#include "daemon/store/accounts.h"
#include "daemon/store/usage.h"

enum {
    LISTED_NODES_MAX = 50,
    HOURLY_DAYS_MAX = 8, /* a longer period has values every second hour, and so on */
};

typedef struct {
    const Sibling *sibling;
    int64_t *daily_usage;
    int64_t usage;
} Row;

typedef struct {
    const ShareHistoryQuery *query;
    Fairshare__V1__GetShareHistoryResponse *response;
    Row *rows; /* in the order of the siblings, until they are sorted */
    int64_t usage;
} History;

static Row *row_containing(const History *history, int64_t node)
{
    const ShareHistoryQuery *query = history->query;
    size_t number =
        node > 0 && (size_t)node <= query->node_count ? query->sibling_numbers[node] : 0;
    return number > 0 ? &history->rows[number - 1] : NULL;
}

/* Past usage stays with the projects that it was charged to, wherever the membership is now. */
static Row *row_in_lineage(const History *history, const char *lineage)
{
    LineageIds ids;
    lineage_ids_parse(lineage, &ids);
    int64_t below = 0;
    for (size_t i = 0; i < ids.count && ids.items[i] != history->query->parent; i++) {
        below = ids.items[i];
    }
    Row *row = row_containing(history, below);
    return row != NULL && row->sibling->id == below ? row : NULL;
}

/* `row` is NULL for the usage of a node that has since been moved or removed. */
static void add_usage(History *history, Row *row, size_t day, int64_t usage)
{
    int64_t *totals = history->response->daily_usage;
    totals[day] = amount_add(totals[day], usage);
    history->usage = amount_add(history->usage, usage);
    if (row != NULL) {
        row->daily_usage[day] = amount_add(row->daily_usage[day], usage);
        row->usage = amount_add(row->usage, usage);
    }
}

static void add_day(Database *database, History *history, size_t day)
{
    Query query = query_begin(database,
                              "SELECT lineage, usage FROM daily_usage "
                              "WHERE day = ?1 AND domain = ?2 AND " LINEAGE_HAS("?3"),
                              day_format(history->query->first_day + (Day)day),
                              history->query->domain, history->query->parent);
    while (query_next_row(&query)) {
        Row *row = row_in_lineage(history, query_text(&query));
        add_usage(history, row, day, query_integer(&query));
    }
}

static void add_open_run(void *context, const Run *run, TallyKey key)
{
    History *history = context;
    const int64_t *starts = history->response->day_times;
    size_t day_count = history->query->day_count;
    for (size_t day = 0; day < day_count; day++) {
        Span span = {starts[day], day + 1 < day_count ? starts[day + 1] : history->query->now};
        add_usage(history, row_containing(history, key.membership), day,
                  run_usage_within(run, span));
    }
}

static int compare_rows(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    int order = amount_compare(b->usage, a->usage);
    return order != 0 ? order : strcmp(a->sibling->name, b->sibling->name);
}

static SampleTimes sample_times_of(const History *history)
{
    const ShareHistoryQuery *query = history->query;
    int64_t start = amount_max(history->response->day_times[0], 0);
    int64_t hours = amount_max(amount_divide_up(query->day_count, HOURLY_DAYS_MAX), 1);
    SampleTimes times = {
        .from = amount_divide_up((Wide)start, SECONDS_PER_HOUR) * SECONDS_PER_HOUR,
        .step = hours * SECONDS_PER_HOUR,
    };
    int64_t seconds = amount_max(query->now - times.from, 0);
    times.count = (size_t)amount_divide_up((Wide)seconds, (Wide)times.step);
    return times;
}

static int32_t rank_of(const ShareHistoryQuery *query, const Sibling *sibling)
{
    int32_t rank = 1;
    for (size_t i = 0; i < query->sibling_count; i++) {
        rank += query->siblings[i].standing.rank_key < sibling->standing.rank_key;
    }
    return rank;
}

static Fairshare__V1__ShareHistory *row_to_message(Database *database, const History *history,
                                                   const Row *row, Arena *arena)
{
    const ShareHistoryQuery *query = history->query;
    const Sibling *sibling = row->sibling;
    Fairshare__V1__ShareHistory *message = ARENA_MESSAGE(arena, share_history);
    message->project = sibling->is_project ? sibling->name : query->parent_name;
    message->user = sibling->is_project ? message->user : sibling->name;
    const Standing *standing = &sibling->standing;
    message->target_share = standing->target_share;
    message->full_recovery_in =
        standing->seconds_to_full != TIME_NEVER ? standing->seconds_to_full : -1;
    message->rate_holds_for = zero_if_never(standing->seconds_to_horizon);
    message->factor = standing->factor;
    message->running_jobs = standing->jobs.running;
    message->pending_jobs = standing->jobs.pending;
    message->rank = rank_of(query, sibling);
    if (row->usage > 0 && history->usage > 0) {
        message->delivered_share = (double)row->usage / (double)history->usage;
    }
    message->n_daily_usage = query->day_count;
    message->daily_usage = row->daily_usage;

    SampleTimes times = sample_times_of(history);
    message->n_values = times.count + 1;
    message->values = arena_new(arena, message->n_values, sizeof(int64_t));
    past_values_read(database, sibling->id, query->domain, times, message->values);
    message->values[times.count] = query->maximum - sibling->standing.value;
    for (size_t i = 0; i < message->n_values; i++) {
        message->values[i] = query->maximum - message->values[i];
    }
    return message;
}

static History history_begin(const ShareHistoryQuery *query, Arena *arena)
{
    History history = {query, ARENA_MESSAGE(arena, get_share_history_response),
                       .rows = arena_new(arena, query->sibling_count, sizeof(Row))};
    for (size_t i = 0; i < query->sibling_count; i++) {
        history.rows[i].sibling = &query->siblings[i];
        history.rows[i].daily_usage = arena_new(arena, query->day_count, sizeof(int64_t));
    }
    Fairshare__V1__GetShareHistoryResponse *response = history.response;
    response->domain = query->domain_name;
    response->time_zone = query->time_zone;
    response->policy = (char *)query->policy;
    response->n_parents = query->ancestor_count;
    response->parents = query->ancestors;
    response->time = query->now;
    response->maximum = query->maximum;
    response->n_day_times = response->n_daily_usage = query->day_count;
    response->daily_usage = arena_new(arena, query->day_count, sizeof(int64_t));
    response->day_times = arena_new(arena, query->day_count, sizeof(int64_t));
    for (size_t i = 0; i < query->day_count; i++) {
        response->day_times[i] = calendar_day_start(&query->calendar, query->first_day + (Day)i);
    }
    SampleTimes times = sample_times_of(&history);
    response->n_value_times = times.count + 1;
    response->value_times = arena_new(arena, times.count + 1, sizeof(int64_t));
    for (size_t i = 0; i <= times.count; i++) {
        response->value_times[i] = amount_min(times.from + (int64_t)i * times.step, query->now);
    }
    return history;
}

const ProtobufCMessage *share_history_build(Database *database, const void *input, Arena *arena)
{
    const ShareHistoryQuery *query = input;
    History history = history_begin(query, arena);
    for (size_t day = 0; day < query->day_count; day++) {
        add_day(database, &history, day);
    }
    open_runs_visit(database, query->domain, query->parent, add_open_run, &history);
    qsort(history.rows, query->sibling_count, sizeof(Row), compare_rows);

    Fairshare__V1__GetShareHistoryResponse *response = history.response;
    response->nodes = arena_new(arena, LISTED_NODES_MAX, sizeof(*response->nodes));
    for (const Row *row = history.rows; row < history.rows + query->sibling_count; row++) {
        if (row->sibling->is_wanted && response->n_nodes < LISTED_NODES_MAX) {
            response->nodes[response->n_nodes++] = row_to_message(database, &history, row, arena);
        } else {
            response->omitted_nodes += row->sibling->is_wanted;
        }
    }
    return &response->base;
}
