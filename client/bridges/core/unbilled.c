#include "client/bridges/core/unbilled.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <unistd.h>

#include "client/bridges/core/service.h"
#include "lib/common/amount.h"

#define UNBILLED_FILE "unbilled.json"

enum {
    CHANGE_LOG_SECONDS = 60,
    REMINDER_SECONDS = 3600,
};

/* The file is a JSON array with an object for each run, which holds all that the run's bill depends
 * on: the integers in this table, and OTHER_FIELDS. */
static const struct {
    const char *key;
    size_t offset;
} integer_fields[] = {
    {"cores", offsetof(ManagerJob, size.cores)},
    {"gpus", offsetof(ManagerJob, size.gpus)},
    {"memory_mib", offsetof(ManagerJob, size.memory_mib)},
    {"nodes", offsetof(ManagerJob, size.nodes)},
    {"billing", offsetof(ManagerJob, billing)},
    {"time_limit", offsetof(ManagerJob, time_limit)},
    {"submit_time", offsetof(ManagerJob, submit_time)},
    {"not_before", offsetof(ManagerJob, not_before)},
    {"first_start_time", offsetof(ManagerJob, first_start_time)},
    {"start_time", offsetof(ManagerJob, start_time)},
    {"end_time", offsetof(ManagerJob, end_time)},
    {"change_time", offsetof(ManagerJob, change_time)},
    {"paused", offsetof(ManagerJob, suspended_seconds)},
};

#define OTHER_FIELDS "{ss ss ss ss ss sI si si sb sb}"

/* NULL if a name is not UTF-8. Such a run is not saved, since fairshared can never accept it. */
static json_t *run_to_json(const ManagerJob *run)
{
    json_t *json =
        json_pack(OTHER_FIELDS, "id", run->id, "account", run->account, "user", run->user,
                  "partition", run->partition, "qos", run->qos, "number", (json_int_t)run->number,
                  "phase", (int)run->phase, "restarts", run->restarts, "resized", run->is_resized,
                  "backfilled", run->is_backfilled);
    for (size_t i = 0; json != NULL && i < COUNT_OF(integer_fields); i++) {
        const int64_t *amount = (const int64_t *)((const char *)run + integer_fields[i].offset);
        json_object_set_new(json, integer_fields[i].key, json_integer(*amount));
    }
    return json;
}

static bool add_run_from_json(JobList *runs, json_t *json)
{
    ManagerJob run = {0};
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
    for (size_t i = 0; i < COUNT_OF(integer_fields); i++) {
        const json_t *amount = json_object_get(json, integer_fields[i].key);
        if (!json_is_integer(amount)) {
            return false;
        }
        *(int64_t *)((char *)&run + integer_fields[i].offset) = json_integer_value(amount);
    }
    run.number = (uint32_t)number;
    run.phase = (Phase)phase;
    run.is_resized = is_resized != 0;
    run.is_backfilled = is_backfilled != 0;
    job_list_add_copy(runs, &run);
    return true;
}

bool unbilled_load(Unbilled *unbilled, const char *directory, Error *error)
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
        is_read = add_run_from_json(&unbilled->runs, json_array_get(list, i));
    }
    json_decref(list);
    return is_read ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s is damaged; delete it, and enter the refused runs with fsctl import history",
                path);
}

void unbilled_add(Unbilled *unbilled, const ManagerJob *run)
{
    job_list_add_copy(&unbilled->runs, run);
    unbilled->is_unsaved = true;
}

void unbilled_replace(Unbilled *unbilled, JobList remaining)
{
    unbilled->is_unsaved |= remaining.jobs.count != unbilled->runs.jobs.count;
    job_list_free(&unbilled->runs);
    unbilled->runs = remaining;
}

static int compare_runs(const void *left, const void *right)
{
    const ManagerJob *a = *(ManagerJob *const *)left;
    const ManagerJob *b = *(ManagerJob *const *)right;
    return a->start_time != b->start_time ? amount_compare(a->start_time, b->start_time)
                                          : strcmp(a->id, b->id);
}

/* Catching up reads the latest runs again, so a run can be added twice. */
static void drop_duplicates(JobList *runs)
{
    ARRAY_SORT(runs->jobs, compare_runs);
    ManagerJob **items = runs->jobs.items;
    size_t kept = 0;
    for (size_t i = 0; i < runs->jobs.count; i++) {
        if (kept == 0 || compare_runs(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
        }
    }
    runs->jobs.count = kept;
}

static bool write_runs(const JobList *runs, const StateDirectory *state, Error *error)
{
    json_t *list = json_array();
    for (size_t i = 0; i < runs->jobs.count; i++) {
        json_array_append_new(list, run_to_json(runs->jobs.items[i]));
    }
    char *text = memory_require(json_dumps(list, JSON_COMPACT));
    json_decref(list);
    bool is_written = state_directory_write_file(state, UNBILLED_FILE, text, error);
    free(text);
    return is_written;
}

void unbilled_save(Unbilled *unbilled, const StateDirectory *state)
{
    if (!unbilled->is_unsaved) {
        return;
    }
    drop_duplicates(&unbilled->runs);
    Error error;
    unbilled->is_unsaved = !write_runs(&unbilled->runs, state, &error);
    if (unbilled->is_unsaved && !unbilled->save_has_failed) {
        log_line("%s; mend that before a restart, or the refused runs are forgotten",
                 error.message);
    }
    unbilled->save_has_failed = unbilled->is_unsaved;
}

Sentence unbilled_describe(const Unbilled *unbilled)
{
    const JobList *runs = &unbilled->runs;
    size_t count = runs->jobs.count;
    return sentence_format("%zu refused %s not billed yet, %sof job %s", count,
                           count == 1 ? "run is" : "runs are", count == 1 ? "" : "the first ",
                           runs->jobs.items[0]->id);
}

void unbilled_log_reminder(Unbilled *unbilled, const char *cause, int64_t now)
{
    size_t count = unbilled->runs.jobs.count;
    int64_t interval = count == unbilled->logged_count ? REMINDER_SECONDS : CHANGE_LOG_SECONDS;
    if (count == 0 && unbilled->logged_count > 0) {
        log_line("the refused runs are billed now");
        unbilled->logged_count = 0;
    } else if (count > 0 && now - unbilled->log_time >= interval) {
        log_line("%s%s%s", unbilled_describe(unbilled).text,
                 cause[0] != '\0' ? "; the latest refusal: " : "", cause);
        unbilled->logged_count = count;
        unbilled->log_time = now;
    }
}
