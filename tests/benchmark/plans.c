#include <stdio.h>

#include "tests/benchmark/benchmark.h"

enum {
    ROUND_COUNT = 500
};

/* In each round a second passes, the oldest running job ends, and a plan is made and followed. */
typedef struct {
    JobPositions starts; /* of all rounds, in order */
    double seconds[ROUND_COUNT];
} Rounds;

static bool plan_and_start(Scheduler *scheduler, JobPositions *starts, double *planned,
                           Error *error)
{
    size_t first = starts->count;
    if (!scheduler->plan(scheduler, starts, error)) {
        return false;
    }
    *planned = seconds_now();
    for (size_t i = first; i < starts->count; i++) {
        scheduler->report(scheduler, EVENT_START, starts->items[i]);
    }
    return true;
}

static bool run_rounds(const Trace *workload, SchedulerFactory *create, Rounds *rounds,
                       Error *error)
{
    Overrides defaults = {0};
    Scheduler *scheduler = create((ReplaySite){.trace = workload, .settings = &defaults}, error);
    if (scheduler == NULL) {
        return false;
    }
    for (size_t i = 0; i < workload->jobs.count; i++) {
        scheduler->report(scheduler, EVENT_SUBMIT, i);
    }
    double planned = 0;
    bool is_going = plan_and_start(scheduler, &rounds->starts, &planned, error);
    for (size_t i = 0; is_going && i < ROUND_COUNT; i++) {
        double began = seconds_now();
        scheduler->advance(scheduler, (int64_t)i + 1);
        scheduler->report(scheduler, EVENT_FINISH, rounds->starts.items[i]);
        is_going = plan_and_start(scheduler, &rounds->starts, &planned, error);
        rounds->seconds[i] = planned - began;
    }
    scheduler->free(scheduler);
    return is_going;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_rounds(const char *name, Rounds *rounds)
{
    qsort(rounds->seconds, ROUND_COUNT, sizeof(double), compare_seconds);
    printf("  %-26s%10.2f ms median, %.2f ms 99th percentile\n", name,
           1000 * rounds->seconds[ROUND_COUNT / 2], 1000 * rounds->seconds[ROUND_COUNT * 99 / 100]);
}

static bool check_same_starts(const JobPositions *a, const JobPositions *b, Error *error)
{
    return (a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(size_t)) == 0) ||
           FAIL(error, ERROR_INTERNAL, "the plans differ from the plain scan's");
}

bool measure_plans(const Trace *workload, Error *error)
{
    Rounds daemon = {0};
    Rounds engine = {0};
    Rounds scan = {0};
    bool is_right = run_rounds(workload, scheduler_through_daemon, &daemon, error) &&
                    run_rounds(workload, scheduler_in_process, &engine, error) &&
                    run_rounds(workload, scheduler_plain_scan, &scan, error) &&
                    check_same_starts(&daemon.starts, &scan.starts, error) &&
                    check_same_starts(&engine.starts, &scan.starts, error);
    if (is_right) {
        printf("A job's end and the plan after it, with %s jobs of %s users queued\n",
               units_format_count(JOB_COUNT).text, units_format_count(USER_COUNT).text);
        print_rounds("fairshared, durable", &daemon);
        print_rounds("fairshared, in process", &engine);
        print_rounds("plain scan", &scan);
    }
    ARRAY_FREE(daemon.starts);
    ARRAY_FREE(engine.starts);
    ARRAY_FREE(scan.starts);
    return is_right;
}
