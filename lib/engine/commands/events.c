#include "lib/engine/commands/events.h"

#include <inttypes.h>

#include "lib/engine/commands/billing_terms.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/transitions.h"
#include "lib/engine/queue/live_jobs.h"

#define RUN_NUMBER_MAX INT64_C(1000000000)

/* How long ago a new job may have been submitted. A job that a resource manager has accepted gets
 * longer, since it may have been held and forgotten for years. */
#define PENDING_AGE_MAX (2 * SECONDS_PER_YEAR)
#define ACCEPTED_AGE_MAX (10 * SECONDS_PER_YEAR)

static bool was_named_in(const Job *job, int64_t sync_id)
{
    return job->sync_id == (uint32_t)sync_id;
}

/* Records that the resource manager has named the job. */
static void note_reported(Site *site, Job *job)
{
    const Cluster *cluster = job->cluster;
    bool is_first_mention = cluster->sync_open && !was_named_in(job, cluster->sync_id);
    if (job->unsaved || (is_first_mention && !job_has_ended(job))) {
        job->report_time = site->now;
        job->sync_id = (uint32_t)cluster->sync_id;
        changes_note_job(&site->changes, job);
    }
}

Outcome event_outcome(EventKind kind)
{
    static const Outcome outcomes[EVENT_CHANGE + 1] = {
        [EVENT_FINISH] = OUTCOME_FINISHED,
        [EVENT_CANCEL] = OUTCOME_CANCELLED,
        [EVENT_REQUEUE] = OUTCOME_REQUEUED,
    };
    return outcomes[kind];
}

static bool is_end(EventKind kind)
{
    return event_outcome(kind) != OUTCOME_NONE;
}

static bool has_raw_id(const JobEvent *event)
{
    return text_is_given(event->raw_id) && strcmp(event->raw_id, event->id) != 0;
}

/* A raw id matters only to a start or an end, which may be about a run that is stored under it. */
bool event_needs_history(const JobEvent *event)
{
    const Job *job = job_find(event->cluster, event->id);
    if (job == NULL || amount_or(event->submit_time, job->submit_time) != job->submit_time ||
        amount_or(event->run_number, job->run_number) != job->run_number) {
        return true;
    }
    switch (event->kind) {
    case EVENT_SUBMIT:
        return job->is_imported;
    case EVENT_START:
        return event->time.given || has_raw_id(event) || job->run_number > 1;
    case EVENT_CHANGE:
        return event->time.given || job_edit_affects_bill(&event->edit);
    default:
        return event->time.given || (has_raw_id(event) && is_end(event->kind));
    }
}

JobHistoryQuery event_history_query(const Engine *engine, const JobEvent *event)
{
    int64_t time = amount_or(event->time, engine->site.now);
    return (JobHistoryQuery){
        .cluster = event->cluster,
        .id = event->id,
        .raw_id = event->raw_id,
        .submit_time = amount_or(event->submit_time, time),
        .time = time,
        .run_number = amount_or(event->run_number, 0),
        .is_submission = event->kind == EVENT_SUBMIT,
        .archive_time = event->submit_time,
    };
}

/* Whether a dated event falls in the life of a job whose id has since gone to `latest`. */
static bool is_about_earlier_job(const JobEvent *event, const Job *job, const Job *latest)
{
    int64_t time = event->time.value;
    if (time > latest->submit_time || (job->is_imported && !latest->is_imported)) {
        return false;
    }
    if (time < job->end_time || (time == job->end_time && is_end(event->kind))) {
        return true;
    }
    /* The end of a lost job is only presumed. */
    bool latest_was_running = latest->run != NULL && latest->run->start_time <= time;
    return job->state == JOB_LOST && event->kind != EVENT_START && !latest_was_running &&
           (time < latest->submit_time || is_end(event->kind));
}

/* The job that the event is about. A dated event may be about an earlier job with the id. It is
 * then the last one that had been submitted by the event's time. If none had, it is the first one,
 * whose submission may have been reported late. */
static Job *choose_job(const JobHistory *history, const JobEvent *event)
{
    Job *latest = job_history_find_job(history, event->id, event->submit_time);
    if (latest == NULL || event->submit_time.given || !event_is_dated(event)) {
        return latest;
    }
    int64_t submitted_by = is_end(event->kind) ? event->time.value - 1 : event->time.value;
    Job *first = latest;
    Job *submitted = NULL;
    for (size_t i = 0; i < history->jobs.count; i++) {
        Job *job = history->jobs.items[i];
        if (strcmp(job->id, event->id) != 0 || job->submit_time >= latest->submit_time ||
            !is_about_earlier_job(event, job, latest)) {
            continue;
        }
        first = job->submit_time < first->submit_time ? job : first;
        if (job->submit_time <= submitted_by &&
            (submitted == NULL || job->submit_time > submitted->submit_time)) {
            submitted = job;
        }
    }
    return submitted != NULL ? submitted : first;
}

static bool check_time(const Site *site, const char *what, OptionalAmount time, Error *error)
{
    if (time.given && (time.value < 0 || time.value > site->now + CLOCK_LEAD_MAX)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the %s %" PRId64 " is negative or over a day ahead of the daemon's time, "
                    "%" PRId64 "; give epoch seconds, and check both clocks",
                    what, time.value, site->now);
    }
    return true;
}

/* A clock that was never set says 1970, or the year in which the machine was made. A run that
 * started then would cost millions, and one that only ended then would cost nothing. */
static bool check_not_long_ago(const Site *site, const JobEvent *event, const Job *job,
                               Error *error)
{
    OptionalAmount time = event->time;
    int64_t earliest = site->now - SECONDS_PER_YEAR;
    if (job == NULL) {
        time = event->submit_time;
        earliest = site->now - (event->is_already_accepted ? ACCEPTED_AGE_MAX : PENDING_AGE_MAX);
    } else if (event->kind == EVENT_SUBMIT) {
        return true;
    } else if (job_has_ended(job) && job->end_time < earliest) {
        earliest = job->submit_time - SECONDS_PER_YEAR;
    } else {
        earliest -= job->shape.time_limit;
    }
    return !time.given || time.value >= earliest ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "job '%s' is dated %s, over a year before the daemon's time, %s; check the "
                "resource manager's clock. Jobs that really are so old can be imported",
                event->id, units_format_time(time.value).text, units_format_time(site->now).text);
}

static bool check_event(const Site *site, const JobEvent *event, Error *error)
{
    int64_t run_number = amount_or(event->run_number, 1);
    if (run_number < 1 || run_number > RUN_NUMBER_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "runs are numbered from 1 to 10^9, not %" PRId64,
                    run_number);
    }
    return name_check("job id", event->id, error) &&
           (!text_is_given(event->raw_id) || name_check("raw id", event->raw_id, error)) &&
           check_time(site, "submission time", event->submit_time, error) &&
           check_time(site, "event's time", event->time, error);
}

static bool dispatch(Engine *engine, JobHistory *history, const JobEvent *event, Job **job,
                     EventResult *result, Error *error)
{
    bool is_submit = event->kind == EVENT_SUBMIT;
    if ((is_submit || *job != NULL) && !check_not_long_ago(&engine->site, event, *job, error)) {
        return false;
    }
    if (is_submit) {
        return submission_apply(engine, history, event, job, result, error);
    }
    if (*job == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "cluster '%s' has no job '%s'%s; submit it first",
                    event->cluster->entity.name, event->id,
                    event->submit_time.given ? " with that submission time" : "");
    }
    return transition_apply(engine, history, event, *job, result, error);
}

/* Records the job's raw id, so that a later report under either id finds the runs under both. */
static void link_ids(JobHistory *history, const JobEvent *event, const Job *job)
{
    job_history_note_id(history, job, event->raw_id);
    for (size_t i = 0; i < history->jobs.count; i++) {
        if (strcmp(history->jobs.items[i]->id, event->raw_id) == 0) {
            job_history_note_id(history, history->jobs.items[i], event->id);
        }
    }
}

static const char *warning_about(const JobEvent *event, const Job *job, bool changed)
{
    if (job->state == JOB_LOST && !changed &&
        amount_or(event->run_number, job->run_number) >= job->run_number) {
        return "the job was closed as lost; report its end or, if it is still there, its next run";
    }
    if (event->kind == EVENT_START && changed && job->run != NULL &&
        job->run->start_time < job->submit_time - CLOCK_LEAD_MAX) {
        return "the start is over a day before the submission, and is billed from then; check the "
               "time";
    }
    if (event->edit.value != NULL && changed &&
        value_curve_scale(event->edit.value, job->job_class->spec.max_value) < 1) {
        return "the value curve falls further than the job's class allows, and is scaled down";
    }
    return NULL;
}

static bool apply_to_history(Engine *engine, JobHistory *history, const JobEvent *event,
                             EventResult *result, Error *error)
{
    Job *job = choose_job(history, event);
    *result = (EventResult){0};
    bool accepted = check_event(&engine->site, event, error) &&
                    dispatch(engine, history, event, &job, result, error);
    if (accepted && has_raw_id(event)) {
        link_ids(history, event, job);
    }
    if (accepted && !event->is_from_user) {
        cluster_note_report(engine, event->cluster);
    }
    if (accepted && result->warning == NULL) {
        result->warning = warning_about(event, job, result->changed);
    }
    if (job != NULL && !event->is_from_user) {
        note_reported(&engine->site, job);
    }
    result->job = job;
    return accepted;
}

/* An archived job that was taken for a new one would be billed twice. */
static bool check_not_archived(const JobHistory *history, const JobEvent *event, Error *error)
{
    return history->archived_until == 0 ||
           job_history_find_job(history, event->id, event->submit_time) != NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "job '%s' is not in the database, and jobs submitted before %s may have been "
                "archived; if it was never billed, report it with a later submission time",
                event->id, units_format_time(history->archived_until).text);
}

bool event_apply(Engine *engine, const JobEvent *event, JobHistory *history, EventResult *result,
                 Error *error)
{
    if (history != NULL) {
        job_history_open(history, &engine->site);
        return check_not_archived(history, event, error) &&
               apply_to_history(engine, history, event, result, error);
    }
    Job *live = job_find(event->cluster, event->id);
    JobHistory alone = {.jobs = {.items = &live, .count = live != NULL}, .site = &engine->site};
    bool accepted = apply_to_history(engine, &alone, event, result, error);
    ARRAY_FREE(alone.runs);
    return accepted;
}

/* Corrections that follow events */

bool event_duplicate_query(const EventResult *result, Run *run, DuplicateQuery *query)
{
    const Job *job = run->job;
    *query = (DuplicateQuery){
        .cluster = job->cluster,
        .membership = job->membership,
        .id = job->id,
        .cores = run->shape.size.of[RESOURCE_CORES],
        .submit_time = {run->number == 1, job->submit_time},
        .span = {run->start_time, run->end_time},
        .reported = run,
    };
    return job == result->job && run_assumes(run, ASSUMED_RAW_ID) && run_has_stated_end(run) &&
           !run_is_only_imported(run) && !run->is_refunded;
}

static bool has_undated_start(const Run *run, int64_t since)
{
    return run_assumes(run, ASSUMED_START) && run->start_time >= since;
}

void undated_runs_shift_open(Engine *engine, int64_t since, int64_t seconds)
{
    JobList jobs = {0};
    OPEN_RUN_FOREACH(run, &engine->site, NULL) {
        if (has_undated_start(run, since)) {
            ARRAY_PUSH(jobs, run->job);
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        live_jobs_remove(&engine->site, jobs.items[i]);
        run_shift(jobs.items[i]->run, seconds);
        changes_note_job(&engine->site.changes, jobs.items[i]);
    }
    live_jobs_insert_all(&engine->site, &jobs);
}

void undated_runs_shift_settled(Engine *engine, JobHistory *history, int64_t since, int64_t seconds)
{
    job_history_open(history, &engine->site);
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
        job_history_update_job(history, run->job);
    }
}

/* Syncs */

void cluster_note_report(Engine *engine, Cluster *cluster)
{
    if (cluster->heard_time != engine->site.now) {
        cluster->heard_time = engine->site.now;
        changes_note_entity(&engine->site.changes, &cluster->entity);
    }
}

int64_t sync_begin(Engine *engine, Cluster *cluster)
{
    /* An abandoned sync says nothing about the jobs that it never reached, so its time is not
     * kept. */
    if (!cluster->sync_open) {
        cluster->catch_up_time = cluster->heard_time;
    }
    cluster->sync_heard_time = cluster->heard_time;
    cluster->sync_open = true;
    cluster->sync_id++;
    cluster_note_report(engine, cluster);
    changes_note_entity(&engine->site.changes, &cluster->entity);
    return cluster->sync_id;
}

/* When a lost job was last known to be there. After an abandoned sync, the cluster's later reports
 * count only for the jobs that this sync named. */
static int64_t last_known_alive(const Job *job)
{
    const Cluster *cluster = job->cluster;
    bool was_named = was_named_in(job, cluster->sync_id - 1);
    return amount_max(was_named ? cluster->sync_heard_time : cluster->catch_up_time,
                      job->report_time);
}

bool sync_end(Engine *engine, Cluster *cluster, int64_t sync_id, JobList *lost, Error *error)
{
    if (sync_id < 1 || sync_id != cluster->sync_id) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%" PRId64 " is not the latest sync of cluster '%s'; begin a new one", sync_id,
                    cluster->entity.name);
    }
    for (Job *job = cluster->jobs.first; cluster->sync_open && job != NULL; job = job->next) {
        if (!was_named_in(job, sync_id)) {
            ARRAY_PUSH(*lost, job);
        }
    }
    /* The order of the ends matters, because a returned charge stops at the maximum value. The
     * table's order changes on loading, so sort by serial. */
    job_list_sort(lost);
    for (size_t i = 0; i < lost->count; i++) {
        Job *job = lost->items[i];
        lifecycle_end(&engine->site, job, OUTCOME_LOST, last_known_alive(job));
    }
    cluster->sync_open = false;
    cluster_note_report(engine, cluster);
    changes_note_entity(&engine->site.changes, &cluster->entity);
    return true;
}

void job_set_expedited(Engine *engine, Job *job, bool expedited)
{
    live_jobs_remove(&engine->site, job);
    job->expedited = expedited;
    live_jobs_insert(&engine->site, job);
    changes_note_job(&engine->site.changes, job);
}

Job *job_require_expeditable(const Cluster *cluster, const char *id, bool undoes, Error *error)
{
    Job *job = job_find(cluster, id);
    if (job == NULL || (job->state != JOB_PENDING && !undoes)) {
        error_set(error, job == NULL ? ERROR_NOT_FOUND : ERROR_FAILED_PRECONDITION,
                  "cluster '%s' has no pending job '%s'; check the id", cluster->entity.name, id);
        return NULL;
    }
    return job;
}
