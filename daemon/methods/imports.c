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
#include "daemon/store/imports.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/run_import.h"

enum {
    PARTITIONS_MAX = 1000,
    SOURCE_LENGTH_MAX = 4096,
    UNDONE_JOBS_MAX = 2000, /* in one call of UndoImport */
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
    const Domain *stale_domain; /* the latest domain whose values were marked as stale */

    /* JSON objects that serve as sets of names. */
    json_t *unsaved_ids; /* the jobs that this write step has changed */
    json_t *new_projects;
    json_t *new_members;
    json_t *new_partitions;
    json_t *qos_without_factor;

    OptionalAmount has_running_tasks; /* see run_import_has_running_tasks; looked up once */
    Registry spellings;               /* the first spelling of each new project's name */
    Registry dry_run_histories;
    Registry dry_run_users;
} Importer;

static bool check_request(const Call *call, const char *cluster)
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
        PastRun run = past_run_of(request, cluster, message);
        RunLocation location;
        if (!past_run_locate(call->engine, &run, &location, call->error)) {
            return FAIL_IN(call->error, "line %" PRId64, message->line);
        }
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

static void count_run(Importer *importer, ImportVerdict verdict, int64_t line)
{
    Response *response = importer->call->response;
    response->usage = amount_add(response->usage, verdict.usage);
    switch (verdict.effect) {
    case IMPORTED_NEW:
        response->runs++;
        break;
    case IMPORTED_CORRECTION:
        response->corrected_runs++;
        break;
    case IMPORTED_KNOWN:
        count_skipped(importer->call, PAST_RUN_IS_KNOWN, line);
        break;
    case IMPORTED_DIFFERENT:
        count_skipped(importer->call,
                      "known, but billed otherwise; to bill it as this says, give --replace", line);
        break;
    case IMPORTED_CONFLICT:
        count_skipped(
            importer->call,
            "at odds with a known run of its id; check the time zone and the cluster, or give "
            "--replace",
            line);
        break;
    case IMPORTED_REFUNDED:
        count_skipped(importer->call,
                      "left as it was billed, because its refund would be wrong afterwards", line);
        break;
    }
}

static bool has_unsaved_job(const Importer *importer, const JobHistory *history)
{
    for (size_t i = 0; i < history->jobs.count; i++) {
        if (json_object_get(importer->unsaved_ids, history->jobs.items[i]->id) != NULL) {
            return true;
        }
    }
    return false;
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
    if (has_unsaved_job(importer, history)) {
        job_history_free(history);
        return false;
    }
    return true;
}

/* Marks the domains of the settlements in the change set, from index `first` on. */
static void mark_values_stale(Importer *importer, size_t first)
{
    const Changes *changes = &importer->call->site->changes;
    for (size_t i = first; i < changes->settlements.count; i++) {
        const Settlement *settlement = &changes->settlements.items[i];
        const Run *runs[] = {settlement->replaced, settlement->run};
        for (size_t j = 0; j < COUNT_OF(runs); j++) {
            if (runs[j] != NULL && runs[j]->lineage.accounts[0]->domain != importer->stale_domain) {
                importer->stale_domain = runs[j]->lineage.accounts[0]->domain;
                values_mark_stale(importer->call->database, importer->stale_domain);
            }
        }
    }
}

static void apply_run(Importer *importer, JobHistory *history, const PastRun *run, RunMerge *merge)
{
    size_t settled_before = importer->call->site->changes.settlements.count;
    run_import_apply(importer->call->engine, merge);
    mark_values_stale(importer, settled_before);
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

static void apply_to_dry_run(Importer *importer, const PastRun *run, RunMerge *merge)
{
    Registry *users = &importer->dry_run_users;
    ShareNode *user =
        registry_ensure(users, &users->names, ENTITY_MEMBERSHIP, run->user, sizeof(*user));
    run_import_pretend(merge, user);
}

/* An archived run is no longer in the database. It would look new, and be billed twice. */
static bool may_be_archived(const Importer *importer, const PastRun *run,
                            const RunLocation *location)
{
    return location->cluster != NULL &&
           archive_covers(importer->call->database, importer->call->engine,
                          location->cluster->entity.id, run->start_time);
}

/* An array task has two ids (JobID and JobIDRaw), and the record may lack one. Tasks differ in
 * little else, so a similar known task may be the same run or another task of the array. */
static bool may_have_other_id(Importer *importer, const PastRun *run, const RunLocation *location)
{
    if (!past_run_lacks_an_id(run) || location->membership == NULL || location->partition == NULL) {
        return false;
    }
    if (!importer->has_running_tasks.given) {
        importer->has_running_tasks =
            amount_given(run_import_has_running_tasks(importer->call->engine));
    }
    DuplicateQuery duplicate = run_import_duplicate_query(run, location);
    return (importer->has_running_tasks.value && run_import_is_running_task(run, location)) ||
           job_history_has_possible_duplicate(importer->call->database, &duplicate);
}

/* Returns false, having done nothing, if the earlier runs must be stored first. */
static bool import_run(Importer *importer, const Fairshare__V1__PastRun *message)
{
    const Call *call = importer->call;
    const Request *request = call->request;
    PastRun run = past_run_of(request, importer->cluster, message);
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
    bool changes_bill = verdict.effect == IMPORTED_NEW || verdict.effect == IMPORTED_CORRECTION;
    if (changes_bill && may_be_archived(importer, &run, &location)) {
        count_skipped(call, "began in the time that has been archived", message->line);
    } else if (verdict.effect == IMPORTED_NEW && may_have_other_id(importer, &run, &location)) {
        count_skipped(
            call,
            "perhaps an array task that is known by its other id; give both JobID and JobIDRaw",
            message->line);
    } else {
        count_run(importer, verdict, message->line);
        if (verdict.effect == IMPORTED_NEW) {
            note_new_names(importer, &run, &location);
        }
        if (request->dry_run) {
            apply_to_dry_run(importer, &run, merge);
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
static void record_import(const Importer *importer)
{
    const Call *call = importer->call;
    const Request *request = call->request;
    Response *response = call->response;
    response->import_id = request->import_id;
    if (request->dry_run || response->runs + response->corrected_runs == 0) {
        return;
    }
    Fairshare__V1__Import batch = FAIRSHARE__V1__IMPORT__INIT;
    batch.id = importer->import_id;
    batch.time = engine_now(call->engine);
    batch.author = (char *)call->author;
    batch.source = request->source;
    batch.runs = response->runs;
    batch.corrected_runs = response->corrected_runs;
    batch.usage = response->usage;
    import_save(call->database, &batch);
    response->import_id = batch.id;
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

static void rebuild_values(Call *call, UNUSED void *data)
{
    Response *response = call->response;
    response->values_rebuilt = values_rebuild_stale(call->database, call->engine);
}

/* A write step ends only when a look-up needs the earlier runs to be stored. So each account is
 * written once for many runs. A dry run changes nothing, and is a single step. */
static void import_runs(Call *call, void *state)
{
    const Request *request = call->request;
    Importer *importer = state;
    json_object_clear(importer->unsaved_ids);
    for (; importer->next_run < request->n_runs; importer->next_run++) {
        if (!import_run(importer, request->runs[importer->next_run])) {
            call_continue(call, import_runs, importer);
            return;
        }
    }
    record_import(importer);
    finish_import(importer);
    if (request->is_last && !request->dry_run) {
        call_continue(call, rebuild_values, NULL);
    }
}

HANDLER(ImportHistory)
{
    const char *cluster =
        text_is_given(request->cluster)
            ? request->cluster
            : past_run_choose_cluster(call->engine, request->from_cluster, call->error);
    if (cluster == NULL || !check_request(call, cluster)) {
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
    values_mark_stale(call->database, run->lineage.accounts[0]->domain);
    if (earlier != NULL) {
        values_mark_stale(call->database, earlier->lineage.accounts[0]->domain);
    }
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

typedef struct {
    int64_t serials[UNDONE_JOBS_MAX];
    bool has_restored[UNDONE_JOBS_MAX];
    size_t count;
} UndoneJobs;

static void rebuild_after_undo(Call *call, UNUSED void *data)
{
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
        call_continue(call, rebuild_after_undo, NULL);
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
    import_begin_undo(call->database, request->id, engine_now(call->engine));
    UndoneJobs *jobs = arena_new(call->arena, 1, sizeof(*jobs));
    jobs->count = import_read_jobs(call->database, request->id, jobs->serials, UNDONE_JOBS_MAX);
    for (size_t i = 0; i < jobs->count; i++) {
        jobs->has_restored[i] = undo_job(call, request->id, jobs->serials[i]);
    }
    call_continue(call, delete_imported_rows, jobs);
    return true;
}
