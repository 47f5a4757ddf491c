#include "daemon/verify/recount.h"

#include <inttypes.h>

#include "daemon/store/runs.h"
#include "lib/engine/model/day_walk.h"

Source recount_read_source(const Recount *recount, Query *query)
{
    Source source = {.payer = sums_read_payer(recount->sums, query)};
    source.partition = query_integer(query);
    if (verification_calendar(recount->verification, source.payer->domain) != NULL) {
        source.buckets = &recount->buckets[source.payer->domain - 1];
    }
    return source;
}

Sum *recount_sum(const Recount *recount, SumKind kind, const Source *source, int64_t period)
{
    int64_t partition = kind == SUM_DAY || kind == SUM_MONTH ? source->partition : 0;
    return sums_at(recount->sums,
                   (SumKey){kind, source->payer, .partition = partition, .period = period});
}

static void expect_posted(const Recount *recount, SumKind kind, const Source *source, Month month,
                          int64_t usage)
{
    if (bucket_of_month(source->buckets, &month)) {
        amount_include(&recount_sum(recount, kind, source, month)->expected, amount_of(usage));
    }
}

/* `kind` is SUM_POSTED for usage, or SUM_REFUNDED for a refund. */
static void expect_on_day(const Recount *recount, SumKind kind, const Source *source,
                          DayUsage piece)
{
    Amount amount = amount_of(kind == SUM_REFUNDED ? -piece.usage : piece.usage);
    Day day = bucket_of_day(source->buckets, piece.day);
    amount_include(&recount_sum(recount, SUM_DAY, source, day)->expected, amount);
    amount_include(&recount_sum(recount, SUM_TOTAL, source, 0)->expected, amount);
    expect_posted(recount, kind, source, month_of_day(piece.day), piece.usage);
}

/* Events may be dated a day ahead. */
static bool is_possible_time(const Recount *recount, int64_t time)
{
    return time >= 0 && time <= recount->verification->remembered->now + SECONDS_PER_DAY;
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

static DayWalk walk_until(const Source *source, const Run *run, int64_t time)
{
    return (DayWalk){&source->buckets->domain.calendar, run, .window = {0, time}};
}

/* Reads the columns run_time and usage. */
static void check_run(const Recount *recount, Query *query, int64_t serial, const Run *run)
{
    int64_t run_time = query_integer(query);
    int64_t usage = query_integer(query);
    if (!is_possible_run(recount, run) || run_time != run_seconds(run, run->end_time) ||
        usage != run_total_usage(run)) {
        Error text;
        error_set(&text, ERROR_NONE,
                  "the times, width and usage of run %" PRId64 " of job number %" PRId64
                  " do not go together",
                  run->number, serial);
        verification_note(recount->verification, "settlements", text.message);
    }
}

/* A revision that was corrected is added and taken off again, as the daemon did. */
static void expect_run(const Recount *recount, const Source *source, const Run *run,
                       bool is_corrected)
{
    DayWalk walk = walk_until(source, run, run->end_time);
    for (DayUsage piece; day_walk_next(&walk, &piece);) {
        expect_on_day(recount, SUM_POSTED, source, piece);
        if (is_corrected) {
            expect_on_day(recount, SUM_POSTED, source, (DayUsage){piece.day, -piece.usage});
        }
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
        "AND run = this.run AND revision > this.revision) FROM settlements AS this");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        int64_t serial = 0;
        Run *run = read_run(&query, &serial);
        check_run(recount, &query, serial, run);
        bool is_corrected = query_integer(&query);
        if (source.buckets != NULL && is_possible_run(recount, run)) {
            expect_run(recount, &source, run, is_corrected);
        }
        recount->verification->response->runs += !is_corrected;
        run_free(run);
    }
}

/* A refund is of the last usage before its time. */
static void expect_refund(const Recount *recount, const Source *source, const Run *run,
                          int64_t until, int64_t amount)
{
    int64_t to_keep = run_usage(run, until) - amount;
    DayWalk walk = walk_until(source, run, until);
    for (DayUsage piece; amount > 0 && day_walk_next(&walk, &piece);) {
        int64_t kept = amount_max(amount_min(piece.usage, to_keep), 0);
        to_keep -= kept;
        piece.usage = amount_min(piece.usage - kept, amount);
        amount -= piece.usage;
        expect_on_day(recount, SUM_REFUNDED, source, piece);
    }
}

static void expect_refunds(const Recount *recount)
{
    Query query =
        query_begin(recount->database, "SELECT domain, membership, lineage, partition, " RUN_COLUMNS
                                       ", max(min(until_time, end_time), 0), max(amount, 0) "
                                       "FROM refunds CROSS JOIN runs USING (job, run)");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        int64_t serial = 0;
        Run *run = read_run(&query, &serial);
        int64_t until = query_integer(&query);
        if (source.buckets != NULL && is_possible_run(recount, run)) {
            expect_refund(recount, &source, run, until, query_integer(&query));
        }
        run_free(run);
    }
}

static void expect_charges_and_archives(const Recount *recount)
{
    Query query = query_begin(
        recount->database,
        "SELECT domain, membership, lineage, 0, time, amount FROM manual_charges UNION ALL "
        "SELECT domain, membership, lineage, partition, time, usage FROM archived_usage");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        int64_t time = query_integer(&query);
        if (source.buckets != NULL && time >= -SECONDS_PER_DAY && time <= TIME_MAX) {
            Day day = calendar_day(&source.buckets->domain.calendar, time);
            expect_on_day(recount, SUM_POSTED, &source, (DayUsage){day, query_integer(&query)});
        }
    }
}

static void expect_open_run(const Recount *recount, const Source *source, const Run *run)
{
    const Calendar *calendar = &source->buckets->domain.calendar;
    int64_t now = recount->verification->remembered->now;
    int64_t year = calendar_year(calendar, now);
    Span so_far = {calendar_year_span(calendar, year).from, now};
    Amount unposted = amount_of(run_usage_within(run, so_far));
    for (size_t i = 0; i < run->posted.count; i++) {
        MonthUsage posted = run->posted.items[i];
        expect_posted(recount, SUM_POSTED, source, posted.month, posted.usage);
        if (calendar_year_of_month(calendar, posted.month) == year) {
            amount_include(&unposted, amount_of(amount_multiply(posted.usage, -1)));
        }
    }
    sums_add_to_lineage(recount->sums, source->payer, (SumKey){SUM_UNPOSTED, .period = year},
                        (Sum){.expected = unposted});
}

/* Nothing above a running job can be moved, so its lineage is the present one. */
static void expect_open_runs(const Recount *recount)
{
    Query query = query_begin(
        recount->database,
        "SELECT (SELECT domain FROM partitions WHERE id = partition), membership, "
        "(WITH RECURSIVE up (id) AS (SELECT membership UNION SELECT parent FROM nodes JOIN up "
        "USING (id) WHERE parent IS NOT NULL) SELECT json_group_array(id) FROM up), "
        "partition, serial, run, start_time, width, width_millionths FROM live_jobs WHERE "
        "start_time IS NOT NULL");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        int64_t serial = query_integer(&query);
        Run *run = query_open_run(&query, serial, query_integer(&query));
        if (source.buckets != NULL && is_possible_run(recount, run)) {
            expect_open_run(recount, &source, run);
        }
        run_free(run);
    }
}

void recount_history(const Recount *recount)
{
    expect_runs(recount);
    expect_refunds(recount);
    expect_charges_and_archives(recount);
    expect_open_runs(recount);
}
