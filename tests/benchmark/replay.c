#include "client/replay/replay.h"

#include <stdio.h>

#include "tests/benchmark/benchmark.h"

/* The time includes reading the trace. */
static bool time_replay(const char *path, SchedulerFactory *create, Trace *trace, double *seconds,
                        Error *error)
{
    double began = seconds_now();
    if (!trace_read(trace, path, 0, error)) {
        return false;
    }
    Overrides defaults = {0};
    Scheduler *scheduler = create((ReplaySite){.trace = trace, .settings = &defaults}, error);
    if (scheduler == NULL) {
        return false;
    }
    bool is_done = replay_run(trace, scheduler, NULL, NULL, error);
    scheduler->free(scheduler);
    *seconds = seconds_now() - began;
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

bool measure_replay(const char *trace_path, Error *error)
{
    Trace indexed = {0};
    Trace scanned = {0};
    double indexed_seconds = 0;
    double scanned_seconds = 0;
    bool is_right =
        time_replay(trace_path, scheduler_in_process, &indexed, &indexed_seconds, error) &&
        time_replay(trace_path, scheduler_plain_scan, &scanned, &scanned_seconds, error) &&
        check_same_schedule(&indexed, &scanned, error);
    if (is_right) {
        printf("Replay of %s jobs, with the same schedule from both\n"
               "  fairshared, in process    %10.2f s\n"
               "  plain scan                %10.2f s\n",
               units_format_count((int64_t)indexed.jobs.count).text, indexed_seconds,
               scanned_seconds);
    }
    trace_free(&indexed);
    trace_free(&scanned);
    return is_right;
}
