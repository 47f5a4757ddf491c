/* Adds up usage again from the history, and compares the result with the stored sums.
 *
 * The history is the runs, manual charges, refunds and archived usage. The stored sums are those by
 * day, by month, against allocations and by account, and the accounts in the engine's memory. */
#include "daemon/verify/verification.h"

#include <inttypes.h>

#include "daemon/store/resource_sums.h"
#include "daemon/store/runs.h"
#include "lib/engine/ledger/ledger.h"
#include "lib/engine/model/run.h"

/* --- Periods that cannot be told apart ---
 *
 * A closing, or a change of time zone, decides in which day or month later usage is counted. The
 * history does not say whether a row was written before or after such a change. So the periods that
 * a row could have gone to are compared together, as one bucket, named by the last of them. */

typedef struct {
    Calendar calendar;
    Ledger ledger;      /* only its years */
    Day last_mixed_day; /* days up to this one may have been counted in another time zone */
    Month last_mixed_month;
    bool mixes_closed_year;
} Buckets;

static void load_mixed_days(Database *database, int64_t domain, Buckets *buckets)
{
    buckets->last_mixed_day = INT64_MIN;
    buckets->last_mixed_month = INT64_MIN;
    Query query = query_begin(database,
                              "SELECT " DAY_NUMBER " FROM (SELECT last_mixed_day AS day FROM zones "
                              "WHERE domain = ?) WHERE day IS NOT NULL",
                              domain);
    while (query_next_row(&query)) {
        buckets->last_mixed_day = query_integer(&query);
        buckets->last_mixed_month = month_of_day(buckets->last_mixed_day);
    }
}

static void load_years(Database *database, int64_t domain, Buckets *buckets)
{
    Query query = query_begin(database,
                              "SELECT year, last_closed FROM ledger_years WHERE domain = ? "
                              "AND year BETWEEN 0 AND 10000",
                              domain);
    while (query_next_row(&query)) {
        LedgerYear year = {.year = query_integer(&query)};
        year.last_closed = (int)amount_min(amount_max(query_integer(&query), 0), MONTHS_PER_YEAR);
        ledger_add_year(&buckets->ledger, year);
        Month first = calendar_nth_month(&buckets->calendar, year.year, 1);
        buckets->mixes_closed_year |=
            year.last_closed == MONTHS_PER_YEAR && first <= buckets->last_mixed_month;
    }
    Month month = buckets->last_mixed_month;
    if (month != INT64_MIN && posting_month(&buckets->ledger, &buckets->calendar, &month)) {
        buckets->last_mixed_month = month;
    }
}

/* Returns an array with one item for each domain, by its id less 1. */
static Buckets *buckets_load(const Verification *verification)
{
    int64_t count = verification->figures.domain_count;
    Buckets *all = arena_new(verification->arena, (size_t)count, sizeof(*all));
    for (int64_t id = 1; id <= count; id++) {
        all[id - 1].calendar = *verification_calendar(verification, id);
        load_mixed_days(verification->database, id, &all[id - 1]);
        load_years(verification->database, id, &all[id - 1]);
    }
    return all;
}

static Day bucket_of_day(const Buckets *buckets, Day day)
{
    return amount_max(day, buckets->last_mixed_day);
}

/* For posted usage. Returns false in a closed year, where late usage is not posted at all. */
static bool bucket_of_month(const Buckets *buckets, Month *month)
{
    if (!posting_month(&buckets->ledger, &buckets->calendar, month)) {
        return false;
    }
    *month = amount_max(*month, buckets->last_mixed_month);
    return *month > buckets->last_mixed_month || !buckets->mixes_closed_year;
}

static bool bucket_has_earlier_months(const Buckets *buckets, Month month)
{
    Month earlier = month - 1;
    return bucket_of_month(buckets, &earlier) && earlier == month;
}

/* --- What the history adds up to --- */

typedef struct {
    Verification *verification;
    Database *database;
    Buckets *buckets;
} Recount;

/* NULL for an unknown domain, which the check of the file reports. */
static const Buckets *buckets_of(const Recount *recount, int64_t domain)
{
    bool is_known = verification_calendar(recount->verification, domain) != NULL;
    return is_known ? &recount->buckets[domain - 1] : NULL;
}

/* Whom a row's usage was charged to, and in which partition. */
typedef struct {
    const Payer *payer;
    int64_t partition;
    const Buckets *buckets; /* or NULL */
} RowKey;

/* Reads the columns domain, membership, lineage and partition. */
static RowKey read_row_key(const Recount *recount, Query *query)
{
    RowKey row = {.payer = sums_read_payer(recount->verification, query)};
    row.partition = query_integer(query);
    row.buckets = buckets_of(recount, row.payer->domain);
    return row;
}

static Sum *sum_of(const Recount *recount, SumKind kind, const RowKey *row, int64_t period)
{
    int64_t partition = kind == SUM_DAY || kind == SUM_MONTH ? row->partition : 0;
    return sums_at(recount->verification,
                   (SumKey){kind, row->payer, .partition = partition, .period = period});
}

static void expect_posted(const Recount *recount, SumKind kind, const RowKey *row, Month month,
                          int64_t usage)
{
    if (bucket_of_month(row->buckets, &month)) {
        total_add(&sum_of(recount, kind, row, month)->expected, total_of(usage));
    }
}

/* `kind` is SUM_POSTED for usage, or SUM_REFUNDED for a refund. */
static void expect_on_day(const Recount *recount, SumKind kind, const RowKey *row, DayUsage piece)
{
    Total amount = total_of(kind == SUM_REFUNDED ? -piece.usage : piece.usage);
    Day day = bucket_of_day(row->buckets, piece.day);
    total_add(&sum_of(recount, SUM_DAY, row, day)->expected, amount);
    total_add(&sum_of(recount, SUM_TOTAL, row, 0)->expected, amount);
    expect_posted(recount, kind, row, month_of_day(piece.day), piece.usage);
}

/* `times` is positive for what is expected, and negative for what is stored. */
static void count_resources(Sum *sum, const ResourceList *list, int64_t times)
{
    int64_t largest = 0;
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        largest = amount_max(largest, total_of(amount_multiply(item->amount, times)).gross);
    }
    sum->resources_gross = amount_add(sum->resources_gross, largest);
    resource_list_add_all(&sum->missing, list, times);
    if (sum->missing.count == 0) {
        ARRAY_FREE(sum->missing);
    }
}

static void count_stored_resources(Query *query, Sum *sum, int64_t times)
{
    ResourceList list = {0};
    query_add_resource_sums(query, &list);
    count_resources(sum, &list, times);
    resource_list_free(&list);
}

static Sum *sum_of_day(const Recount *recount, const RowKey *row, Day day)
{
    return sum_of(recount, SUM_DAY, row,
                  row->buckets != NULL ? bucket_of_day(row->buckets, day) : day);
}

/* Events may be dated a day ahead. */
static bool is_possible_time(const Recount *recount, int64_t time)
{
    return time >= 0 && time <= recount->verification->figures.now + SECONDS_PER_DAY;
}

static bool is_possible_run(const Recount *recount, const Run *run)
{
    bool is_possible =
        is_possible_time(recount, run->start_time) && is_possible_time(recount, run->end_time);
    for (size_t i = 0; i < run->suspensions.count; i++) {
        Span span = run->suspensions.items[i];
        is_possible = is_possible && span.from >= 0 && span.until >= 0;
    }
    return is_possible;
}

/* Reads the columns run_time and usage. */
static void check_run(const Recount *recount, Query *query, int64_t serial, const Run *run)
{
    int64_t run_time = query_integer(query);
    int64_t usage = query_integer(query);
    if (!is_possible_run(recount, run) || run_time != run_seconds(run, run->end_time) ||
        usage != run_total_usage(run)) {
        Sentence text = sentence_format("the times, width and usage of run %" PRId64
                                        " of job number %" PRId64 " do not go together",
                                        run->number, serial);
        verification_note(recount->verification, "settlements", text.text);
    }
}

/* A revision that was corrected is added and taken off again, as the daemon did. */
static void expect_run(const Recount *recount, const RowKey *row, const Run *run,
                       const ResourceList *held, bool is_corrected)
{
    DayWalk walk = {&row->buckets->calendar, run, .window = {0, run->end_time}};
    for (DayUsage piece; day_walk_next(&walk, &piece);) {
        expect_on_day(recount, SUM_POSTED, row, piece);
        if (is_corrected) {
            expect_on_day(recount, SUM_POSTED, row, (DayUsage){piece.day, -piece.usage});
            count_resources(sum_of_day(recount, row, piece.day), held, -walk.piece_seconds);
        }
        count_resources(sum_of_day(recount, row, piece.day), held, walk.piece_seconds);
    }
}

#define RUN_COLUMNS "job, run, revision, start_time, width, width_millionths, end_time"

/* Reads RUN_COLUMNS. The caller frees the result. */
static Run *read_run(Query *query, int64_t *serial)
{
    *serial = query_integer(query);
    int64_t number = query_integer(query);
    Run *run = query_run_timing(query, *serial, number, query_integer(query));
    run->end_time = query_integer(query);
    return run;
}

static void expect_runs(const Recount *recount)
{
    Query query = query_begin(
        recount->database,
        "SELECT domain, membership, lineage, partition, " RUN_COLUMNS ", run_time, usage, "
        "outcome = 'merged' OR EXISTS (SELECT 1 FROM settlements WHERE job = this.job "
        "AND run = this.run AND revision > this.revision), " HELD_COLUMNS ", NOT is_counted "
        "FROM settlements AS this");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        int64_t serial = 0;
        Run *run = read_run(&query, &serial);
        check_run(recount, &query, serial, run);
        bool is_corrected = query_integer(&query);
        ResourceList held = query_held(&query);
        if (query_integer(&query)) {
            resource_list_free(&held);
        }
        if (row.buckets != NULL && is_possible_run(recount, run)) {
            expect_run(recount, &row, run, &held, is_corrected);
        }
        resource_list_free(&held);
        recount->verification->response->runs += !is_corrected;
        run_free(run);
    }
}

/* A refund gives back the last `amount` of usage before `until`. */
static void expect_refund(const Recount *recount, const RowKey *row, const Run *run, int64_t until,
                          int64_t amount)
{
    int64_t to_keep = run_usage(run, until) - amount;
    DayWalk walk = {&row->buckets->calendar, run, .window = {0, until}};
    for (DayUsage piece; amount > 0 && day_walk_next(&walk, &piece);) {
        int64_t kept = amount_max(amount_min(piece.usage, to_keep), 0);
        to_keep -= kept;
        piece.usage = amount_min(piece.usage - kept, amount);
        amount -= piece.usage;
        expect_on_day(recount, SUM_REFUNDED, row, piece);
    }
}

static void expect_refunds(const Recount *recount)
{
    Query query =
        query_begin(recount->database, "SELECT domain, membership, lineage, partition, " RUN_COLUMNS
                                       ", max(min(until_time, end_time), 0), max(amount, 0) "
                                       "FROM refunds CROSS JOIN runs USING (job, run)");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        int64_t serial = 0;
        Run *run = read_run(&query, &serial);
        int64_t until = query_integer(&query);
        if (row.buckets != NULL && is_possible_run(recount, run)) {
            expect_refund(recount, &row, run, until, query_integer(&query));
        }
        run_free(run);
    }
}

static void expect_charges_and_archives(const Recount *recount)
{
    Query query = query_begin(
        recount->database,
        "SELECT domain, membership, lineage, 0, time, amount, NULL FROM manual_charges UNION ALL "
        "SELECT domain, membership, lineage, partition, time, usage, resource_seconds "
        "FROM archived_usage");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        int64_t time = query_integer(&query);
        if (row.buckets != NULL && time >= -SECONDS_PER_DAY && time <= TIME_MAX) {
            Day day = calendar_day(&row.buckets->calendar, time);
            expect_on_day(recount, SUM_POSTED, &row, (DayUsage){day, query_integer(&query)});
            count_stored_resources(&query, sum_of_day(recount, &row, day), 1);
        }
    }
}

static void expect_open_run(const Recount *recount, const RowKey *row, const Run *run)
{
    const Calendar *calendar = &row->buckets->calendar;
    int64_t now = recount->verification->figures.now;
    int64_t year = calendar_year(calendar, now);
    Span so_far = {calendar_year_span(calendar, year).from, now};
    Total unposted = total_of(run_usage_within(run, so_far));
    for (size_t i = 0; i < run->posted.count; i++) {
        MonthUsage posted = run->posted.items[i];
        expect_posted(recount, SUM_POSTED, row, posted.month, posted.usage);
        if (calendar_year_of_month(calendar, posted.month) == year) {
            total_add(&unposted, total_of(amount_multiply(posted.usage, -1)));
        }
    }
    sums_add_to_lineage(recount->verification, row->payer, (SumKey){SUM_UNPOSTED, .period = year},
                        (Sum){.expected = unposted});
}

/* A project cannot be moved while it has running jobs, so the present tree gives their lineages. */
static void expect_open_runs(const Recount *recount)
{
    Query query = query_begin(
        recount->database,
        "SELECT (SELECT domain FROM partitions WHERE id = partition), membership, "
        "(WITH RECURSIVE up (id) AS (SELECT membership UNION SELECT parent FROM nodes JOIN up "
        "USING (id) WHERE parent IS NOT NULL) SELECT json_group_array(id) FROM up), "
        "partition, serial, run, start_time, width, width_millionths "
        "FROM live_jobs WHERE start_time IS NOT NULL");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        int64_t serial = query_integer(&query);
        Run *run = query_open_run(&query, serial, query_integer(&query));
        if (row.buckets != NULL && is_possible_run(recount, run)) {
            expect_open_run(recount, &row, run);
        }
        run_free(run);
    }
}

/* --- What is stored, and the comparison --- */

/* The months are compared with the stored days and not with the history, because a change of time
 * zone does not move usage between those two tables. */
static void read_days_and_months(const Recount *recount)
{
    Query query =
        query_begin(recount->database, "SELECT domain, membership, lineage, partition, " DAY_NUMBER
                                       ", usage, resource_seconds FROM daily_usage");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        Day day = query_integer(&query);
        Total usage = total_of(query_integer(&query));
        Sum *of_day = sum_of_day(recount, &row, day);
        total_add(&of_day->stored, usage);
        usage.gross = amount_max(usage.gross, of_day->expected.gross);
        Sum *of_month = sum_of(recount, SUM_MONTH, &row, month_of_day(day));
        total_add(&of_month->expected, usage);
        ResourceList seconds = {0};
        query_add_resource_sums(&query, &seconds);
        count_resources(of_day, &seconds, -1);
        count_resources(of_month, &seconds, 1);
        of_month->resources_gross = amount_max(of_month->resources_gross, of_day->resources_gross);
        resource_list_free(&seconds);
    }
    query = query_begin(recount->database,
                        "SELECT domain, membership, lineage, partition, " MONTH_NUMBER
                        ", usage, resource_seconds FROM monthly_usage");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        Sum *sum = sum_of(recount, SUM_MONTH, &row, query_integer(&query));
        total_add(&sum->stored, total_of(query_integer(&query)));
        count_stored_resources(&query, sum, -1);
    }
}

static void read_postings(const Recount *recount)
{
    Query query =
        query_begin(recount->database, "SELECT domain, membership, lineage, 0, " MONTH_NUMBER
                                       ", usage, refunded FROM posted_usage");
    while (query_next_row(&query)) {
        RowKey row = read_row_key(recount, &query);
        Month month = query_integer(&query);
        Total usage = total_of(query_integer(&query));
        int64_t refunded = query_integer(&query);
        Sum net = {.stored = usage};
        total_add(&net.stored, total_of(amount_multiply(refunded, -1)));
        net.stored.gross =
            amount_max(net.stored.gross, sum_of(recount, SUM_TOTAL, &row, 0)->expected.gross);
        sums_add_to_lineage(recount->verification, row.payer,
                            (SumKey){SUM_POSTED_NET, .period = month}, net);
        if (row.buckets != NULL && bucket_of_month(row.buckets, &month)) {
            total_add(&sum_of(recount, SUM_POSTED, &row, month)->stored, usage);
            total_add(&sum_of(recount, SUM_REFUNDED, &row, month)->stored, total_of(refunded));
        }
    }
}

static void read_accounts(const Recount *recount)
{
    for (const Payer *payer = recount->verification->payers; payer != NULL;
         payer = payer->hh.next) {
        Total total = sums_at(recount->verification, (SumKey){SUM_TOTAL, .payer = payer})->expected;
        sums_add_to_lineage(recount->verification, payer, (SumKey){.kind = SUM_ACCOUNT},
                            (Sum){.expected = total});
    }
    Query query = query_begin(recount->database, "SELECT domain, node, usage FROM accounts");
    while (query_next_row(&query)) {
        SumKey key = {SUM_ACCOUNT, .domain = query_integer(&query)};
        key.node = query_integer(&query);
        sums_at(recount->verification, key)->stored = total_of(query_integer(&query));
    }
}

static ShortText describe_period(const Recount *recount, const SumKey *key)
{
    const Buckets *buckets = buckets_of(recount, key->payer->domain);
    if (key->kind == SUM_DAY) {
        bool is_mixed = buckets != NULL && key->period == buckets->last_mixed_day;
        return units_format("%s %s", is_mixed ? "up to" : "on", day_format(key->period).text);
    }
    bool is_mixed = buckets != NULL && key->kind != SUM_MONTH &&
                    bucket_has_earlier_months(buckets, key->period);
    return units_format("%s %s", is_mixed ? "up to" : "in", month_format(key->period).text);
}

static void note_resources(const Recount *recount, const Sum *sum, const char *place,
                           const char *source)
{
    const Payer *payer = sum->key.payer;
    const NamedAmount *first = sum->missing.items;
    Sentence text = sentence_format(
        "the seconds of %s of %s %s are %" PRId64 " %s than %s gives", first->name,
        verification_name(recount->verification, payer->domain, payer->membership).text,
        describe_period(recount, &sum->key).text, total_of(first->amount).gross,
        first->amount > 0 ? "fewer" : "more", source);
    verification_note(recount->verification, place, text.text);
}

static void compare_sum(const Recount *recount, const Sum *sum)
{
    static const struct {
        const char *place, *subject, *source;
    } kinds[SUM_UNPOSTED + 1] = {
        [SUM_DAY] = {"daily_usage", "usage", "the history"},
        [SUM_MONTH] = {"monthly_usage", "usage", "daily_usage"},
        [SUM_POSTED] = {"posted_usage", "posted usage", "the history"},
        [SUM_REFUNDED] = {"posted_usage", "posted refund", "the history"},
        [SUM_ACCOUNT] = {"accounts", "usage", "the history"},
    };
    const SumKey *key = &sum->key;
    if (sum->expected.net == sum->stored.net && sum_lacks_resources(sum)) {
        note_resources(recount, sum, kinds[key->kind].place, kinds[key->kind].source);
    }
    if (kinds[key->kind].place == NULL || sum->expected.net == sum->stored.net ||
        !total_is_exact(sum->expected)) {
        return;
    }
    Verification *verification = recount->verification;
    AccountName name = key->payer != NULL ? verification_name(verification, key->payer->domain,
                                                              key->payer->membership)
                                          : verification_name(verification, key->domain, key->node);
    verification_compare(verification,
                         (Comparison){kinds[key->kind].place, kinds[key->kind].source,
                                      sum->expected.net, sum->stored.net},
                         "the %s of %s %s", kinds[key->kind].subject, name.text,
                         key->payer != NULL ? describe_period(recount, key).text : "in all");
}

static void compare_with_memory(const Recount *recount, int64_t domain, int64_t node)
{
    Verification *verification = recount->verification;
    const Sum *sum = sums_at(verification, (SumKey){SUM_ACCOUNT, .domain = domain, .node = node});
    int64_t found = *figures_usage(&verification->figures, domain, node);
    if (found != sum->expected.net && total_is_exact(sum->expected)) {
        verification_compare(
            verification, (Comparison){"memory", "the history", sum->expected.net, found},
            "in memory, the usage of %s", verification_name(verification, domain, node).text);
    }
}

void check_usage(Verification *verification)
{
    Recount recount = {verification, verification->database, buckets_load(verification)};
    expect_runs(&recount);
    expect_refunds(&recount);
    expect_charges_and_archives(&recount);
    expect_open_runs(&recount);
    read_days_and_months(&recount);
    read_postings(&recount);
    read_accounts(&recount);
    for (const Sum *sum = verification->sums; sum != NULL; sum = sum->hh.next) {
        compare_sum(&recount, sum);
    }
    for (int64_t domain = 1; domain <= verification->figures.domain_count; domain++) {
        for (int64_t node = 1; node <= verification->figures.node_count; node++) {
            compare_with_memory(&recount, domain, node);
        }
        ledger_free(&recount.buckets[domain - 1].ledger);
    }
}
