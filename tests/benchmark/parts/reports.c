/* One call of each kind on a year of history, beside SQL that sums the runs. */
#include "tests/benchmark/baselines/database.h"
#include "tests/benchmark/benchmark.h"
#include "tests/benchmark/site/history.h"

static bool tabulate(Bench *bench, const Measure *measure, const Stopwatch *watch, bool is_done)
{
    Samples samples = {0};
    stopwatch_stop(watch, &samples);
    if (is_done) {
        table_add_times(bench->table, measure, &samples);
    }
    samples_free(&samples);
    return is_done;
}

static bool time_report(Bench *bench, const char *name, const char *request, int64_t least_usage)
{
    BenchmarkSite *site = &bench->usual;
    Stopwatch watch = stopwatch_start(site->server.process);
    Fairshare__V1__GetReportResponse *report = ASK(site->caller, get_report, "%s", request);
    bool is_right =
        report != NULL && (report->usage >= least_usage ||
                           FAIL(bench->error, ERROR_INTERNAL, "%s: usage is missing", name));
    tabulate(bench, &(Measure){name, .baselines = {BASELINE_SUM_OF_RUNS}}, &watch, is_right);
    response_free(report);
    return is_right;
}

static bool time_reports(Bench *bench)
{
    size_t job_count = bench->usual.past_rounds * bench->workload->user_count;
    int64_t usage = (int64_t)job_count * PAST_JOB_CORES * PAST_JOB_SECONDS;
    return time_report(bench, "report by project", "{}", usage) &&
           time_report(bench, "by user and month", "{'by': ['GROUPING_USER', 'GROUPING_MONTH']}",
                       usage) &&
           time_report(bench, "by user, without the first and last day",
                       "{'by': ['GROUPING_USER'], 'first_day': '2026-07-02', "
                       "'last_day': '2027-06-29'}",
                       1);
}

static bool time_statement(Bench *bench)
{
    Stopwatch watch = stopwatch_start(bench->usual.server.process);
    bool is_done = TELL(bench->usual.caller, get_statement, "{'project': 'p1'}");
    return tabulate(bench, &(Measure){.name = "statement"}, &watch, is_done);
}

static bool time_closing(Bench *bench)
{
    Stopwatch watch = stopwatch_start(bench->usual.server.process);
    bool is_done = TELL(bench->usual.caller, run_jeopardy, "{}");
    return tabulate(bench, &(Measure){.name = "closing eleven months"}, &watch, is_done);
}

static bool time_sum_of_runs(Bench *bench)
{
    sqlite3 *database = NULL;
    Stopwatch watch = stopwatch_start(0);
    bool is_done =
        database_open(server_database(&bench->usual.server).text, &database, bench->error) &&
        database_run(database,
                     "PRAGMA query_only = ON;"
                     "SELECT membership, sum(usage) FROM settlements GROUP BY 1",
                     bench->error);
    sqlite3_close(database);
    Measure measure = {"plain SQL that sums the runs by user", .serves_as = BASELINE_SUM_OF_RUNS};
    return tabulate(bench, &measure, &watch, is_done);
}

bool measure_reports(Bench *bench)
{
    return bench_site_with_history(bench) != NULL && time_reports(bench) && time_statement(bench) &&
           time_closing(bench) && time_sum_of_runs(bench);
}
