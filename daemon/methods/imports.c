/* Lists the imports of history, and undoes one. */
#include <inttypes.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/imports.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/run_import.h"

enum {
    UNDONE_JOBS_MAX = 2000 /* in one call */
};

bool handle_list_imports(Call *call)
{
    imports_read(call->database, call->arena, call->response);
    return true;
}

static int64_t usage_of(const Run *run)
{
    return run != NULL ? run_total_usage(run) : 0;
}

static void undo_run(const Call *call, JobHistory *history, Run *run)
{
    Database *database = call->database;
    Fairshare__V1__UndoImportResponse *response = call->response;
    Run *earlier = import_read_earlier_revision(database, call->engine, run);
    if (run_import_keep_refunded(call->engine, history, run, earlier)) {
        response->kept_runs++;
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
    run_import_undo(call->engine, history, run, earlier);
}

/* Returns whether a run was put back. */
static bool undo_job(const Call *call, int64_t import_id, int64_t serial)
{
    Database *database = call->database;
    Fairshare__V1__UndoImportResponse *response = call->response;
    JobHistory history = job_history_load_job(database, call->engine, serial);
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

/* The jobs that one call of UndoImport deals with. */
typedef struct {
    int64_t serials[UNDONE_JOBS_MAX];
    bool has_restored[UNDONE_JOBS_MAX];
    size_t count;
} UndoneJobs;

static void rebuild_values(Call *call, void *unused)
{
    (void)unused;
    values_rebuild_stale(call->database, call->engine);
}

static void delete_imported_rows(Call *call, void *state)
{
    const Fairshare__V1__UndoImportRequest *request = call->request;
    Fairshare__V1__UndoImportResponse *response = call->response;
    const UndoneJobs *jobs = state;
    for (size_t i = 0; i < jobs->count; i++) {
        import_delete_rows(call->database, request->id, jobs->serials[i]);
        if (jobs->has_restored[i]) {
            JobHistory history =
                job_history_load_job(call->database, call->engine, jobs->serials[i]);
            run_import_separate_runs(call->engine, &history);
            job_history_free(&history);
        }
    }
    response->is_done = jobs->count < UNDONE_JOBS_MAX;
    if (response->is_done) {
        call_continue(call, rebuild_values, NULL);
    }
}

bool handle_undo_import(Call *call)
{
    const Fairshare__V1__UndoImportRequest *request = call->request;
    Database *database = call->database;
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
    UndoneJobs *jobs = arena_new(call->arena, 1, sizeof(*jobs));
    jobs->count = import_read_jobs(database, request->id, jobs->serials, UNDONE_JOBS_MAX);
    for (size_t i = 0; i < jobs->count; i++) {
        jobs->has_restored[i] = undo_job(call, request->id, jobs->serials[i]);
    }
    call_continue(call, delete_imported_rows, jobs);
    return true;
}
