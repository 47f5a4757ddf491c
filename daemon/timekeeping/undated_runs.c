#include "daemon/timekeeping/undated_runs.h"

#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/queue/live_jobs.h"

static bool has_undated_start(const Run *run, int64_t since)
{
    return run_assumes(run, ASSUMED_START) && run->start_time >= since;
}

static void move_open_runs(Engine *engine, int64_t since, int64_t seconds)
{
    JobList jobs = {0};
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        for (const Run *run = at->runs; run != NULL; run = run->next) {
            if (has_undated_start(run, since)) {
                ARRAY_PUSH(jobs, run->job);
            }
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        live_jobs_remove(engine_site(engine), jobs.items[i]);
        run_shift(jobs.items[i]->run, seconds);
        changes_note_job(&engine_site(engine)->changes, jobs.items[i]);
    }
    live_jobs_insert_all(engine_site(engine), &jobs);
}

static void move_settled_runs(JobHistory *history, int64_t since, int64_t seconds)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        Run *run = history->runs.items[i];
        if (!run_assumes(run, ASSUMED_END) || run->end_time < since) {
            continue;
        }
        Run *draft = run_copy(run);
        if (has_undated_start(run, since)) {
            run_shift(draft, seconds);
        } else if (run->start_time < since) {
            draft->end_time += seconds;
        }
        job_history_revise(history, &run, draft);
        job_history_follow_runs(history, run->job);
    }
}

void undated_runs_move(const Call *call, int64_t since, int64_t seconds)
{
    move_open_runs(call->engine, since, seconds);
    command_save_changes(call);
    Database *database = store_database(call->daemon->store);
    Query query = query_begin(database, "SELECT DISTINCT job FROM settlements "
                                        "INDEXED BY settlements_by_end WHERE end_time >= ?");
    query_bind(&query, since);
    ARRAY(int64_t) serials = {0};
    while (query_next_row(&query)) {
        ARRAY_PUSH(serials, query_integer(&query));
    }
    for (size_t i = 0; i < serials.count; i++) {
        JobHistory history = job_history_load_job(database, call->engine, serials.items[i]);
        job_history_open(&history, engine_site(call->engine));
        move_settled_runs(&history, since, seconds);
        job_history_free(&history);
        command_save_changes(call);
    }
    ARRAY_FREE(serials);
}
