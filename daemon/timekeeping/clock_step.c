#include "daemon/timekeeping/clock_step.h"

#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/events.h"

/* The jobs whose settled runs are moved, one job in each step of the command. */
typedef struct {
    ARRAY(int64_t) serials;
    size_t next;
} MovedJobs;

static void move_next_job(Call *call, void *state)
{
    const Fairshare__V1__ClockStep *step = call->request;
    MovedJobs *jobs = state;
    if (jobs->next == jobs->serials.count) {
        ARRAY_FREE(jobs->serials);
        return;
    }
    JobHistory history =
        job_history_load_job(call->database, call->engine, jobs->serials.items[jobs->next++]);
    undated_runs_shift_settled(call->engine, &history, step->since, step->seconds);
    job_history_free(&history);
    call_continue(call, move_next_job, jobs);
}

static void find_settled_runs(Call *call, void *state)
{
    const Fairshare__V1__ClockStep *step = call->request;
    MovedJobs *jobs = state;
    Query query = query_begin(call->database, "SELECT DISTINCT job FROM settlements "
                                              "INDEXED BY settlements_by_end WHERE end_time >= ?");
    query_bind(&query, step->since);
    while (query_next_row(&query)) {
        ARRAY_PUSH(jobs->serials, query_integer(&query));
    }
    move_next_job(call, jobs);
}

bool clock_step_apply(Call *call, void *clock)
{
    const Fairshare__V1__ClockStep *step = call->request;
    engine_advance(call->engine, engine_now(call->engine) + step->seconds);
    clock_count_from(clock, engine_now(call->engine));
    undated_runs_shift_open(call->engine, step->since, step->seconds);
    call_continue(call, find_settled_runs, arena_new(call->arena, 1, sizeof(MovedJobs)));
    return true;
}
