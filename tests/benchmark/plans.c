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

static bool run_rounds(const Trace *workload, SchedulerFactory *create, const Overrides *settings,
                       Rounds *rounds, Error *error)
{
    Scheduler *scheduler = create((ReplaySite){.trace = workload, .settings = settings}, error);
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

static bool check_same_starts(const JobPositions *a, const JobPositions *b, Error *error)
{
    return (a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(size_t)) == 0) ||
           FAIL(error, ERROR_INTERNAL, "the plans differ from the plain scan's");
}

bool measure_plans(const Trace *workload, Error *error)
{
    Overrides defaults = {0};
    Rounds daemon = {0};
    Rounds engine = {0};
    Rounds scan = {0};
    bool is_right = run_rounds(workload, scheduler_through_daemon, &defaults, &daemon, error) &&
                    run_rounds(workload, scheduler_in_process, &defaults, &engine, error) &&
                    run_rounds(workload, scheduler_plain_scan, &defaults, &scan, error) &&
                    check_same_starts(&daemon.starts, &scan.starts, error) &&
                    check_same_starts(&engine.starts, &scan.starts, error);
    if (is_right) {
        printf("A job's end and the plan after it, with %s jobs of %s users queued\n",
               units_format_count(JOB_COUNT).text, units_format_count(USER_COUNT).text);
        print_times("fairshared, durable", daemon.seconds, ROUND_COUNT);
        print_times("fairshared, in process", engine.seconds, ROUND_COUNT);
        print_times("plain scan", scan.seconds, ROUND_COUNT);
    }
    ARRAY_FREE(daemon.starts);
    ARRAY_FREE(engine.starts);
    ARRAY_FREE(scan.starts);
    return is_right;
}

bool measure_other_orders(const Trace *workload, Error *error)
{
    static const char *const orders[][3] = {
        {"relative, in process", "order.policy=relative", "backfill.order=policy"},
        {"absolute, in process", "order.policy=absolute", "backfill.order=policy"},
        {"smallest, in process", "durations.learn=false", "backfill.order=smallest"},
        {"shortest, learned, in process", "durations.learn=true", "backfill.order=shortest"},
    };
    bool is_right = true;
    for (size_t i = 0; is_right && i < COUNT_OF(orders); i++) {
        Overrides settings = {0};
        Rounds rounds = {0};
        is_right = overrides_assign(&settings, orders[i][1], error) &&
                   overrides_assign(&settings, orders[i][2], error) &&
                   run_rounds(workload, scheduler_in_process, &settings, &rounds, error);
        if (is_right) {
            print_times(orders[i][0], rounds.seconds, ROUND_COUNT);
        }
        ARRAY_FREE(rounds.starts);
        overrides_clear(&settings);
    }
    return is_right;
}
