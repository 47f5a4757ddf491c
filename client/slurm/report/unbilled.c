#include "client/slurm/report/unbilled.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <unistd.h>

#include "client/slurm/log.h"
#include "lib/common/amount.h"

enum {
    CHANGE_LOG_SECONDS = 60,
    REMINDER_SECONDS = 3600,
};

/* A run is an object with all that its bill depends on. */
static const struct {
    const char *key;
    size_t offset;
} amounts[] = {
    {"cores", offsetof(SlurmJob, size.cores)},
    {"gpus", offsetof(SlurmJob, size.gpus)},
    {"memory_mib", offsetof(SlurmJob, size.memory_mib)},
    {"nodes", offsetof(SlurmJob, size.nodes)},
    {"billing", offsetof(SlurmJob, billing)},
    {"time_limit", offsetof(SlurmJob, time_limit)},
    {"submit_time", offsetof(SlurmJob, submit_time)},
    {"not_before", offsetof(SlurmJob, not_before)},
    {"first_start_time", offsetof(SlurmJob, first_start_time)},
    {"start_time", offsetof(SlurmJob, start_time)},
    {"end_time", offsetof(SlurmJob, end_time)},
    {"change_time", offsetof(SlurmJob, change_time)},
    {"paused", offsetof(SlurmJob, paused)},
};

#define OTHER_FIELDS "{ss ss ss ss ss sI si si sb sb}"

/* NULL if a name is not UTF-8. fairshared can never take such a run. */
static json_t *run_to_json(const SlurmJob *run)
{
    json_t *json =
        json_pack(OTHER_FIELDS, "id", run->id, "account", run->account, "user", run->user,
                  "partition", run->partition, "qos", run->qos, "number", (json_int_t)run->number,
                  "phase", (int)run->phase, "restarts", run->restarts, "resized", run->is_resized,
                  "backfilled", run->is_backfilled);
    for (size_t i = 0; json != NULL && i < COUNT_OF(amounts); i++) {
        const int64_t *amount = (const int64_t *)((const char *)run + amounts[i].offset);
        json_object_set_new(json, amounts[i].key, json_integer(*amount));
    }
    return json;
}

static bool add_run(SlurmJobs *runs, json_t *json)
{
    SlurmJob run = {0};
    json_int_t number = 0;
    int phase = 0;
    int is_resized = 0;
    int is_backfilled = 0;
    if (json_unpack(json, OTHER_FIELDS, "id", &run.id, "account", &run.account, "user", &run.user,
                    "partition", &run.partition, "qos", &run.qos, "number", &number, "phase",
                    &phase, "restarts", &run.restarts, "resized", &is_resized, "backfilled",
                    &is_backfilled) != 0 ||
        phase < PHASE_FINISHED || phase > PHASE_REQUEUED) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        const json_t *amount = json_object_get(json, amounts[i].key);
        if (!json_is_integer(amount)) {
            return false;
        }
        *(int64_t *)((char *)&run + amounts[i].offset) = json_integer_value(amount);
    }
    run.number = (uint32_t)number;
    run.phase = (Phase)phase;
    run.is_resized = is_resized != 0;
    run.is_backfilled = is_backfilled != 0;
    slurm_jobs_add_copy(runs, &run);
    return true;
}

bool unbilled_read(const char *directory, SlurmJobs *runs, Error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/" UNBILLED_FILE, directory);
    if (access(path, R_OK) != 0) {
        return errno == ENOENT ||
               FAIL(error, ERROR_FAILED_PRECONDITION, "cannot read the unbilled runs in %s: %s",
                    path, strerror(errno));
    }
    json_t *list = json_load_file(path, 0, NULL);
    bool is_read = json_is_array(list);
    for (size_t i = 0; is_read && i < json_array_size(list); i++) {
        is_read = add_run(runs, json_array_get(list, i));
    }
    json_decref(list);
    return is_read ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s is damaged; delete it, and enter the refused runs with fsctl import history",
                path);
}

static int compare_runs(const void *left, const void *right)
{
    const SlurmJob *a = left;
    const SlurmJob *b = right;
    return a->start_time != b->start_time ? amount_compare(a->start_time, b->start_time)
                                          : strcmp(a->id, b->id);
}

/* Catching up meets the latest runs again. */
static void drop_repeats(SlurmJobs *runs)
{
    ARRAY_SORT(runs->jobs, compare_runs);
    SlurmJob *items = runs->jobs.items;
    size_t kept = 0;
    for (size_t i = 0; i < runs->jobs.count; i++) {
        if (kept == 0 || compare_runs(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
        }
    }
    runs->jobs.count = kept;
}

static bool write_runs(const SlurmJobs *runs, const ModeStore *store, Error *error)
{
    json_t *list = json_array();
    for (size_t i = 0; i < runs->jobs.count; i++) {
        json_array_append_new(list, run_to_json(&runs->jobs.items[i]));
    }
    char *text = json_dumps(list, JSON_COMPACT);
    json_decref(list);
    if (text == NULL) {
        memory_exhausted();
    }
    bool is_written = mode_write_file(store, UNBILLED_FILE, text, error);
    free(text);
    return is_written;
}

void unbilled_save(Unbilled *unbilled, const ModeStore *store)
{
    if (!unbilled->is_unsaved) {
        return;
    }
    drop_repeats(&unbilled->runs);
    Error error;
    unbilled->is_unsaved = !write_runs(&unbilled->runs, store, &error);
    if (unbilled->is_unsaved && !unbilled->save_has_failed) {
        log_line("%s; mend that before a restart, or the refused runs are forgotten",
                 error.message);
    }
    unbilled->save_has_failed = unbilled->is_unsaved;
}

Sentence unbilled_describe(const SlurmJobs *runs)
{
    size_t count = runs->jobs.count;
    return sentence_format("%zu refused %s not billed yet, %sof job %s", count,
                           count == 1 ? "run is" : "runs are", count == 1 ? "" : "the first ",
                           runs->jobs.items[0].id);
}

void unbilled_remind(Unbilled *unbilled, const char *cause, int64_t now)
{
    size_t count = unbilled->runs.jobs.count;
    int64_t pause = count == unbilled->logged_count ? REMINDER_SECONDS : CHANGE_LOG_SECONDS;
    if (count == 0 && unbilled->logged_count > 0) {
        log_line("the refused runs are billed now");
        unbilled->logged_count = 0;
    } else if (count > 0 && now - unbilled->log_time >= pause) {
        log_line("%s%s%s", unbilled_describe(&unbilled->runs).text,
                 cause[0] != '\0' ? "; the latest refusal: " : "", cause);
        unbilled->logged_count = count;
        unbilled->log_time = now;
    }
}
