/* Lists the imports of history, and undoes one. */
#include <inttypes.h>

#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/imports.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/run_import.h"

enum {
    UNDONE_JOBS_MAX = 2000 /* in one call */
};

bool handle_list_imports(Call *call)
{
    imports_read(store_database(call->daemon->store), call->arena, call->response);
    return true;
}

static int64_t usage_of(const Run *run)
{
    return run != NULL ? run_total_usage(run) : 0;
}

static void undo_run(const Call *call, JobHistory *history, Run *run)
{
    Database *database = store_database(call->daemon->store);
    Fairshare__V1__UndoImportResponse *response = call->response;
    Run *earlier = import_read_earlier_revision(database, call->engine, run);
    if (earlier != NULL && !refund_fits(run, earlier)) {
        /* More has been given back than the run would have used. */
        run->import_id = 0;
        ARRAY_PUSH(engine_site(call->engine)->changes.redescribed_runs, run);
        response->kept_runs++;
        run_free(earlier);
        return;
    }
    int64_t usage = usage_of(run) - usage_of(earlier);
    usage -= earlier == NULL ? run->refund : 0;
    values_mark_stale(database, run->lineage.accounts[0]->domain);
    if (earlier != NULL) {
        values_mark_stale(database, earlier->lineage.accounts[0]->domain);
    }
    response->usage = amount_add(response->usage, usage);
    response->restored_runs += earlier != NULL;
    response->removed_runs += earlier == NULL && run->outcome != OUTCOME_MERGED;
    run_import_undo(history, run, earlier);
}

/* Returns whether a run was put back. */
static bool undo_job(const Call *call, int64_t import_id, int64_t serial)
{
    Database *database = store_database(call->daemon->store);
    Fairshare__V1__UndoImportResponse *response = call->response;
    JobHistory history = job_history_load_job(database, call->engine, serial);
    job_history_open(&history, engine_site(call->engine));
    int64_t restored_before = response->restored_runs;
    RunList undone = {0};
    for (size_t i = 0; i < history.runs.count; i++) {
        Run *run = history.runs.items[i];
        if (run->import_id == import_id) {
            ARRAY_PUSH(undone, run);
        } else if (run->revision > 0 && run->outcome != OUTCOME_MERGED) {
            response->kept_runs += import_wrote_revision(database, import_id, run);
        }
    }
    for (size_t i = 0; i < undone.count && !database->failed; i++) {
        undo_run(call, &history, undone.items[i]);
    }
    ARRAY_FREE(undone);
    job_history_free(&history);
    return response->restored_runs > restored_before;
}

static bool has_assumed_times(const JobHistory *history)
{
    size_t position = 0;
    for (const Run *run; (run = job_history_next_run(history, &position));) {
        if (run->outcome != OUTCOME_NONE &&
            (run_assumes(run, ASSUMED_START) || !run_has_stated_end(run))) {
            return true;
        }
    }
    return false;
}

/* Assumed times that are put back may reach into a neighbour, which was corrected after them. */
static void part_overlapping_runs(const Call *call, int64_t serial)
{
    Database *database = store_database(call->daemon->store);
    JobHistory history = job_history_load_job(database, call->engine, serial);
    job_history_open(&history, engine_site(call->engine));
    size_t position = 0;
    bool may_overlap = has_assumed_times(&history);
    for (const Run *run; may_overlap && (run = job_history_next_run(&history, &position));) {
        job_history_cut_before(&history, run);
    }
    job_history_free(&history);
}

bool handle_undo_import(Call *call)
{
    const Fairshare__V1__UndoImportRequest *request = call->request;
    Fairshare__V1__UndoImportResponse *response = call->response;
    Database *database = store_database(call->daemon->store);
    ImportState state = import_find(database, request->id);
    if (state == IMPORT_UNKNOWN) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "there is no import %" PRId64 "; see `fsctl import list`", request->id);
    }
    if (state == IMPORT_ARCHIVED) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "jobs of import %" PRId64 " have been archived, so it cannot be undone as a "
                    "whole; import the file again with --replace to correct the others",
                    request->id);
    }
    import_begin_undo(database, request->id, engine_now(call->engine));
    int64_t serials[UNDONE_JOBS_MAX];
    size_t count = import_read_jobs(database, request->id, serials, COUNT_OF(serials));
    bool has_restored[UNDONE_JOBS_MAX];
    for (size_t i = 0; i < count; i++) {
        has_restored[i] = undo_job(call, request->id, serials[i]);
    }
    command_save_changes(call);
    for (size_t i = 0; i < count; i++) {
        import_delete_rows(database, request->id, serials[i]);
        if (has_restored[i]) {
            part_overlapping_runs(call, serials[i]);
        }
    }
    command_save_changes(call);
    response->is_done = count < COUNT_OF(serials);
    if (response->is_done) {
        values_rebuild_stale(database, call->engine);
    }
    return true;
}
