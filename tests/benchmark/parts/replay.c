#include "client/simulator/replay.h"

#include <unistd.h>

#include "tests/benchmark/baselines/plain_scan.h"
#include "tests/benchmark/benchmark.h"

/* The time includes reading the trace. */
static bool time_replay(const char *path, SchedulerFactory *create, Trace *trace, Samples *samples,
                        Error *error)
{
    Stopwatch watch = stopwatch_start(getpid());
    if (!trace_read(trace, path, NULL, error)) {
        return false;
    }
    Overrides defaults = {0};
    Months months = {0};
    bool is_done =
        replay_site((ReplaySite){.settings = &defaults}, trace, &months, create, NULL, error);
    stopwatch_stop(&watch, samples);
    return is_done;
}

static bool check_same_schedule(const Trace *a, const Trace *b, Error *error)
{
    for (size_t i = 0; i < a->jobs.count; i++) {
        if (a->jobs.items[i].start_time != b->jobs.items[i].start_time) {
            return FAIL(error, ERROR_INTERNAL, "the schedules differ at job %zu of the trace", i);
        }
    }
    return true;
}

bool measure_replay(Bench *bench)
{
    Table *table = bench->table;
    const char *path = bench->replay_path;
    Measure measure = {"replay, in process", .target = 1.5, .baselines = {BASELINE_PLAIN_REPLAY}};
    if (!bench_is_at_last_size(bench)) {
        return true;
    }
    if (path == NULL) {
        table_skip(table, measure.name, "no --replay was given");
        return true;
    }
    Trace indexed = {0};
    Trace scanned = {0};
    Samples indexed_time = {0};
    Samples scanned_time = {0};
    bool is_right =
        time_replay(path, scheduler_in_process, &indexed, &indexed_time, bench->error) &&
        time_replay(path, scheduler_plain_scan, &scanned, &scanned_time, bench->error) &&
        check_same_schedule(&indexed, &scanned, bench->error);
    if (is_right) {
        table_add_times(table, &measure, &indexed_time);
        Measure baseline = {"the same replay by plain scan", .serves_as = BASELINE_PLAIN_REPLAY};
        table_add_times(table, &baseline, &scanned_time);
        table_add_count(table, "jobs in that replay", (int64_t)indexed.jobs.count);
    }
    samples_free(&indexed_time);
    samples_free(&scanned_time);
    trace_free(&indexed);
    trace_free(&scanned);
    return is_right;
}
