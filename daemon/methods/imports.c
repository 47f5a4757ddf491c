/* The methods that import the history of jobs, list the imports and undo one.
 *
 * For each run, the handler loads what the database knows of the job, and the engine decides how to
 * merge the two (commands/run_import.h). Imported runs change no fairshare value by themselves. The
 * domain's values are marked as stale, and are rebuilt after the import's last request. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "daemon/api/jobs.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/import_screen.h"
#include "lib/engine/commands/run_import.h"

enum {
    PARTITIONS_MAX = 1000,
    SOURCE_LENGTH_MAX = 4096,
};

/* --- ImportHistory --- */

typedef Fairshare__V1__ImportHistoryRequest Request;
typedef Fairshare__V1__ImportHistoryResponse Response;

/* In a dry run, the history of one job id, as the request's earlier runs would have left it. */
typedef struct {
    Entity entity; /* its name is the job id */
    JobHistory history;
} DryRunHistory;

typedef struct {
    Call *call;
    const char *cluster;
    int64_t import_id;
    size_t next_run;
    ImportScreen screen;

    /* JSON objects that serve as sets of names. */
    json_t *unsaved_ids; /* the jobs that this write step has changed */
    json_t *new_projects;
    json_t *new_members;
    json_t *new_partitions;
    json_t *qos_without_factor;

    Registry spellings; /* the first spelling of each new project's name */
    Registry dry_run_histories;
    Registry dry_run_users;
} Importer;

/* All the runs are of one cluster. `*known` is set to it, unless it is new. */
static bool check_request(const Call *call, const char *cluster, const Cluster **known)
{
    const Request *request = call->request;
    if (request->n_runs > IMPORTED_RUNS_MAX || request->n_partitions > PARTITIONS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "the limit for one request is %d runs and %d partitions; split them",
                    IMPORTED_RUNS_MAX, PARTITIONS_MAX);
    }
    if (strlen(request->source) > SOURCE_LENGTH_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the source is over %d bytes long; shorten it", SOURCE_LENGTH_MAX);
    }
    ImportState state = import_find(call->database, request->import_id);
    if (request->import_id != 0 && (state == IMPORT_UNKNOWN || state == IMPORT_UNDONE)) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "import %" PRId64 " is unknown, or has been undone; begin a new one",
                    request->import_id);
    }
    for (size_t i = 0; i < request->n_runs; i++) {
        const Fairshare__V1__PastRun *message = request->runs[i];
        PastRun run = past_run_of(call->arena, request, cluster, message);
        RunLocation location;
        if (!past_run_locate(call->engine, &run, &location, call->error)) {
            return FAIL_IN(call->error, "line %" PRId64, message->line);
        }
        *known = location.cluster;
        /* A run that names no partition goes to the only partition. That would be ambiguous if
         * another run of the request added a second partition. */
        if (text_is_given(run.partition) != text_is_given(request->runs[0]->partition)) {
            return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                        "line %" PRId64 ": name the partition of every run, or of none",
                        message->line);
        }
    }
    return true;
}

/* `reason` must be a constant, because reasons are compared by address. */
static void count_skipped(const Call *call, const char *reason, int64_t line)
{
    Response *response = call->response;
    size_t position = 0;
    while (position < response->n_skipped && response->skipped[position]->reason != reason) {
        position++;
    }
    if (position == response->n_skipped) {
        MESSAGE_ADD(call->arena, response, skipped, skipped_runs);
        response->skipped[position]->reason = (char *)reason;
        response->skipped[position]->first_line = line;
    }
    response->skipped[position]->count++;
}

static void note_new_names(Importer *importer, const PastRun *run, const RunLocation *location)
{
    const Entity *project = (const Entity *)location->project;
    if (project == NULL) {
        project = registry_ensure(&importer->spellings, &importer->spellings.names, ENTITY_PROJECT,
                                  run->project, sizeof(*project));
        json_object_set_new(importer->new_projects, project->name, json_true());
    }
    if (location->membership == NULL) {
        char name[2 * NAME_LENGTH_MAX + 2];
        snprintf(name, sizeof(name), "%s/%s", project->name, run->user);
        json_object_set_new(importer->new_members, name, json_true());
    }
    if (location->partition == NULL) {
        json_object_set_new(importer->new_partitions, past_run_partition_name(run), json_true());
    }
    const JobClassSpec *spec = &location->job_class->spec;
    bool has_factor =
        location->stated.factor.given || spec->charge_factor_is_set || spec->usage_factor.given;
    if (text_is_given(run->qos) && !has_factor) {
        json_object_set_new(importer->qos_without_factor, run->qos, json_true());
    }
}

static void count_run(const Call *call, ImportVerdict verdict, int64_t line)
{
    Response *response = call->response;
    response->usage = amount_add(response->usage, verdict.usage);
    response->runs += verdict.effect == IMPORTED_NEW;
    response->corrected_runs += verdict.effect == IMPORTED_CORRECTION;
    if (import_skip_reason(verdict.effect) != NULL) {
        count_skipped(call, import_skip_reason(verdict.effect), line);
    }
}

static JobHistory read_history(const Importer *importer, const PastRun *run, RunLocation *location)
{
    const Engine *engine = importer->call->engine;
    JobHistory history = {0};
    if (location->cluster != NULL) {
        JobHistoryQuery query = run_import_history_query(run, location);
        history = job_history_load(importer->call->database, engine, &query, NULL);
    }
    history.import_id = importer->import_id;
    if (run_import_needs_duplicate(&history, run, location)) {
        DuplicateQuery duplicate = run_import_duplicate_query(run, location);
        job_history_add_duplicate(&history, importer->call->database, engine, &duplicate);
    }
    return history;
}

/* Returns false if the history has changes that are not stored yet. */
static bool load_saved_history(Importer *importer, const PastRun *run, RunLocation *location,
                               JobHistory *history)
{
    if (json_object_get(importer->unsaved_ids, run->id) != NULL ||
        json_object_get(importer->unsaved_ids, run->raw_id) != NULL) {
        return false;
    }
    *history = read_history(importer, run, location);
    for (size_t i = 0; i < history->jobs.count; i++) {
        if (json_object_get(importer->unsaved_ids, history->jobs.items[i]->id) != NULL) {
            job_history_free(history);
            return false;
        }
    }
    return true;
}

static void apply_run(Importer *importer, JobHistory *history, const PastRun *run, RunMerge *merge)
{
    run_import_apply(importer->call->engine, merge);
    for (size_t i = 0; i < history->jobs.count; i++) {
        json_object_set_new(importer->unsaved_ids, history->jobs.items[i]->id, json_true());
    }
    json_object_set_new(importer->unsaved_ids, run->id, json_true());
    if (text_is_given(run->raw_id)) {
        json_object_set_new(importer->unsaved_ids, run->raw_id, json_true());
    }
}

static JobHistory *dry_run_history(Importer *importer, const PastRun *run, RunLocation *location)
{
    Registry *all = &importer->dry_run_histories;
    DryRunHistory *entry = name_find(&all->names, run->id);
    if (entry == NULL) {
        entry = registry_create(all, &all->names, ENTITY_MEMBERSHIP, run->id, sizeof(*entry));
        entry->history = read_history(importer, run, location);
    }
    return &entry->history;
}

static void free_dry_run_history(void *entity)
{
    job_history_free(&((DryRunHistory *)entity)->history);
}

/* Why the run must be left out, or NULL. */
static const char *screen_run(Importer *importer, const PastRun *run, const RunLocation *location,
                              ImportEffect effect)
{
    const Call *call = importer->call;
    bool has_stored_task = false;
    if (import_screen_needs_stored_tasks(run, location, effect)) {
        DuplicateQuery duplicate = run_import_duplicate_query(run, location);
        has_stored_task = job_history_has_possible_duplicate(call->database, &duplicate);
    }
    return import_screen_check(&importer->screen, call->engine, run, location, effect,
                               has_stored_task);
}

/* Returns false, having done nothing, if the earlier runs must be stored first. */
static bool import_run(Importer *importer, const Fairshare__V1__PastRun *message)
{
    const Call *call = importer->call;
    const Request *request = call->request;
    PastRun run = past_run_of(call->arena, request, importer->cluster, message);
    if (past_run_is_absurd(&run)) {
        count_skipped(call, "over five years long, so the clock was wrong at its start",
                      message->line);
        return true;
    }
    RunLocation location;
    past_run_locate(call->engine, &run, &location, call->error);
    JobHistory loaded = {0};
    if (!request->dry_run && !load_saved_history(importer, &run, &location, &loaded)) {
        return false;
    }
    JobHistory *history = request->dry_run ? dry_run_history(importer, &run, &location) : &loaded;
    RunMerge *merge = run_import_prepare(history, &run, &location, request->replace);
    ImportVerdict verdict = run_import_verdict(merge);
    const char *objection = screen_run(importer, &run, &location, verdict.effect);
    if (objection != NULL) {
        count_skipped(call, objection, message->line);
    } else {
        count_run(call, verdict, message->line);
        if (verdict.effect == IMPORTED_NEW) {
            note_new_names(importer, &run, &location);
        }
        if (request->dry_run) {
            Registry *users = &importer->dry_run_users;
            run_import_pretend(merge, registry_ensure(users, &users->names, ENTITY_MEMBERSHIP,
                                                      run.user, sizeof(ShareNode)));
        } else {
            apply_run(importer, history, &run, merge);
        }
    }
    run_import_free(merge);
    job_history_free(&loaded);
    return true;
}

static char **take_names(Arena *arena, json_t *set, size_t *count)
{
    char **names = arena_new(arena, json_object_size(set), sizeof(*names));
    for (void *at = json_object_iter(set); at != NULL; at = json_object_iter_next(set, at)) {
        names[(*count)++] = arena_copy_text(arena, json_object_iter_key(at));
    }
    json_decref(set);
    return names;
}

/* An import gets its number with the first batch that changes a bill. */
static void record_import(Call *call, int64_t import_id)
{
    const Request *request = call->request;
    Response *response = call->response;
    response->import_id = request->import_id;
    if (request->dry_run || response->runs + response->corrected_runs == 0) {
        return;
    }
    Fairshare__V1__Import *batch = ARENA_MESSAGE(call->arena, import);
    batch->id = import_id;
    batch->time = engine_now(call->engine);
    batch->author = (char *)call->author;
    batch->source = request->source;
    batch->runs = response->runs;
    batch->corrected_runs = response->corrected_runs;
    batch->usage = response->usage;
    call->changes.imports.batch = batch;
    response->import_id = batch->id;
}

/* Lists the new names in the response, and frees what the importer holds. */
static void finish_import(Importer *importer)
{
    Response *response = importer->call->response;
    Arena *arena = importer->call->arena;
    response->new_projects = take_names(arena, importer->new_projects, &response->n_new_projects);
    response->new_members = take_names(arena, importer->new_members, &response->n_new_members);
    response->new_partitions =
        take_names(arena, importer->new_partitions, &response->n_new_partitions);
    response->qos_without_factor =
        take_names(arena, importer->qos_without_factor, &response->n_qos_without_factor);
    json_decref(importer->unsaved_ids);
    registry_free(&importer->spellings, NULL);
    registry_free(&importer->dry_run_histories, free_dry_run_history);
    registry_free(&importer->dry_run_users, NULL);
}

/* A write step. `was_stale` is a protobuf_c_boolean for the response, or NULL. */
static void rebuild_values(Call *call, void *was_stale)
{
    call->changes.imports.has_rebuilt_values = values_rebuild_stale(call->database, call->engine);
    if (was_stale != NULL) {
        *(protobuf_c_boolean *)was_stale = call->changes.imports.has_rebuilt_values;
    }
}

/* A write step ends only when a look-up needs the earlier runs to be stored. So each account is
 * written once for many runs. A dry run changes nothing, and is a single step. */
static void import_runs(Call *call, void *state)
{
    const Request *request = call->request;
    Importer *importer = state;
    json_object_clear(importer->unsaved_ids);
    call->changes.imports.leaves_values_stale = true;
    for (; importer->next_run < request->n_runs; importer->next_run++) {
        if (!import_run(importer, request->runs[importer->next_run])) {
            call_continue(call, import_runs, importer);
            return;
        }
    }
    record_import(call, importer->import_id);
    finish_import(importer);
    if (request->is_last && !request->dry_run) {
        call_continue(call, rebuild_values, &((Response *)call->response)->values_rebuilt);
    }
}

HANDLER(ImportHistory)
{
    const char *cluster =
        text_is_given(request->cluster)
            ? request->cluster
            : past_run_choose_cluster(call->engine, request->from_cluster, call->error);
    const Cluster *known = NULL;
    if (cluster == NULL || !check_request(call, cluster, &known)) {
        return false;
    }
    if (request->check_only) {
        return true;
    }
    Importer *importer = arena_new(call->arena, 1, sizeof(*importer));
    *importer = (Importer){
        .call = call,
        .cluster = cluster,
        .import_id = request->import_id != 0 ? request->import_id : import_next_id(call->database),
        .unsaved_ids = json_object(),
        .new_projects = json_object(),
        .new_members = json_object(),
        .new_partitions = json_object(),
        .qos_without_factor = json_object(),
    };
    if (known != NULL) {
        importer->screen.archived.until =
            amount_min(archived_until(call->database, known->entity.id),
                       engine_now(call->engine) - ARCHIVE_AGE_MIN);
    }
    import_runs(call, importer);
    return true;
}

/* --- ListImports and UndoImport --- */

HANDLER(ListImports)
{
    imports_read(call->database, call->arena, response);
    return true;
}

static void undo_run(const Call *call, JobHistory *history, Run *run)
{
    Fairshare__V1__UndoImportResponse *response = call->response;
    Run *earlier = import_read_earlier_revision(call->database, call->engine, run);
    if (run_import_keep_refunded(call->engine, history, run, earlier)) {
        response->kept_runs++;
        return;
    }
    int64_t usage =
        run_total_usage(run) - (earlier != NULL ? run_total_usage(earlier) : run->refund);
    response->usage = amount_add(response->usage, usage);
    response->restored_runs += earlier != NULL;
    response->removed_runs += earlier == NULL && run->outcome != OUTCOME_MERGED;
    run_import_undo(call->engine, history, run, earlier);
}

/* Returns whether an earlier revision of a run was restored. */
static bool undo_job(const Call *call, int64_t import_id, int64_t serial)
{
    Fairshare__V1__UndoImportResponse *response = call->response;
    JobHistory history = job_history_load_job(call->database, call->engine, serial);
    int64_t restored_before = response->restored_runs;
    RunList undone = {0};
    for (size_t i = 0; i < history.runs.count; i++) {
        Run *run = history.runs.items[i];
        if (run->import_id == import_id) {
            ARRAY_PUSH(undone, run);
        } else if (run->revision > 0 && run->outcome != OUTCOME_MERGED) {
            response->kept_runs += import_wrote_revision(call->database, import_id, run);
        }
    }
    for (size_t i = 0; i < undone.count && !call->database->failed; i++) {
        undo_run(call, &history, undone.items[i]);
    }
    ARRAY_FREE(undone);
    job_history_free(&history);
    return response->restored_runs > restored_before;
}

/* `state` has the serials of the jobs that got an earlier revision back, and then a 0. */
static void separate_restored_runs(Call *call, void *state)
{
    for (const int64_t *serial = state; *serial != 0; serial++) {
        JobHistory history = job_history_load_job(call->database, call->engine, *serial);
        run_import_separate_runs(call->engine, &history);
        job_history_free(&history);
    }
    const Fairshare__V1__UndoImportResponse *response = call->response;
    if (response->is_done) {
        call_continue(call, rebuild_values, NULL);
    }
}

HANDLER(UndoImport)
{
    ImportState state = import_find(call->database, request->id);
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
    UndoneJobs *jobs = arena_new(call->arena, 1, sizeof(*jobs));
    jobs->import_id = request->id;
    import_read_jobs(call->database, jobs);
    int64_t *restored = arena_new(call->arena, jobs->count + 1, sizeof(*restored));
    for (size_t i = 0, count = 0; i < jobs->count; i++) {
        if (undo_job(call, request->id, jobs->serials[i])) {
            restored[count++] = jobs->serials[i];
        }
    }
    response->is_done = jobs->count < UNDONE_JOBS_MAX;
    call->changes.imports = (ImportChanges){.undone = jobs, .leaves_values_stale = true};
    call_continue(call, separate_restored_runs, restored);
    return true;
}
