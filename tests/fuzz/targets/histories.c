/* sacct's output and the Standard Workload Format, as a history to import and as a trace to replay;
 * and the file of values for a trace. */
#include "client/import/spool.h"
#include "client/simulator/values_file.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

static void check_batches(Spool *spool)
{
    size_t run_count = 0;
    for (size_t i = 0; i < spool->batch_count; i++) {
        Arena arena = {0};
        Error error;
        const Fairshare__V1__ImportHistoryRequest *batch = spool_read(spool, i, &arena, &error);
        REQUIRE_OF(error.message, batch != NULL);
        require_sendable(&batch->base);
        for (size_t j = 0; j < batch->n_runs; j++) {
            const Fairshare__V1__PastRun *run = batch->runs[j];
            REQUIRE(run->submit_time <= run->start_time && run->start_time < run->end_time);
            REQUIRE(run->run_time > 0 && run->run_time <= run->end_time - run->start_time);
            REQUIRE(past_run_any_id(run)[0] != '\0');
            REQUIRE(run->size->cores > 0 && run->project[0] != '\0' && run->user[0] != '\0');
        }
        run_count += batch->n_runs;
        arena_free(&arena);
    }
    REQUIRE(run_count == spool->run_count);
}

static void test_import(const Input *input)
{
    /* Summer time in 2026, so that an hour is skipped and one is repeated. */
    static const Zone zone = {
        .change_count = 3,
        .changes = {{INT64_MIN, 3600}, {1774746000, 7200}, {1792890000, 3600}},
    };
    HistoryOptions options = {.sacct.zone = &zone};
    if (strstr(input->text, "south") != NULL) {
        options.sacct.cluster = "north";
    }
    Spool spool;
    HistoryTotals totals = {0};
    Error error = {0};
    if (explained(spool_fill(&spool, input->path, &options, &totals, &error), &error)) {
        check_batches(&spool);
    }
    history_totals_free(&totals);
    spool_free(&spool);
}

static void test_trace(const Input *input)
{
    Trace trace;
    Error error = {0};
    if (explained(trace_read(&trace, input->path, NULL, &error), &error)) {
        REQUIRE(trace.jobs.count > 0);
        for (size_t i = 0; i < trace.jobs.count; i++) {
            const TraceJob *job = &trace.jobs.items[i];
            REQUIRE(job->cores > 0 && job->cores <= trace.cores);
            REQUIRE(job->run_time > 0 && job->run_time <= job->time_limit);
            REQUIRE(job->submit_time >= trace.first_submit_time);
            REQUIRE_OF(error.message, trace_job_check(job, &error));
            REQUIRE_OF(error.message, name_check("user", job->user->entity.name, &error));
            REQUIRE_OF(error.message,
                       name_check("project", job->user->project->entity.name, &error));
        }
    }
    trace_free(&trace);
}

static void test_values(const Input *input)
{
    static const int64_t ids[] = {1, 2, 2, 3};
    Trace trace = {0};
    TraceUser *user = trace_ensure_user(&trace, "physics", "ada");
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        trace_add_job(&trace, (TraceJob){.id = ids[i], .user = user});
    }
    ARRAY_PUSH(trace.skipped_ids, 4);
    Remarks report = {0};
    Error error = {0};
    if (explained(values_file_read(&trace, input->path, &report, &error), &error)) {
        REQUIRE(report.problems.count == 0);
        /* A row is for every job with its id. */
        REQUIRE((trace.jobs.items[1].value == NULL) == (trace.jobs.items[2].value == NULL));
    }
    require_remarks(report.problems.items, report.problems.count);
    require_remarks(report.notes.items, report.notes.count);
    remarks_free(&report);
    trace_free(&trace);
}

static void test(const Input *input)
{
    test_import(input);
    test_trace(input);
    test_values(input);
}

const Target histories_target = {.name = "histories", .test = test, .short_runs = 300};
