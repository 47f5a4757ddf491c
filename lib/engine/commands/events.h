/* Job events: what a resource manager reports. Any of them may be repeated safely.
 *
 * A job is (cluster, id, submission time), and an event names the run. Left out, these mean the
 * id's latest job and its current run. If the event is dated, they mean the job and the run of that
 * time. An event that has been applied already succeeds and changes nothing. Dated events give the
 * same bill in any order, except that one which needs a submission or a start is refused until that
 * has come. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef enum {
    EVENT_SUBMIT,
    EVENT_START,
    EVENT_FINISH,
    EVENT_CANCEL,
    EVENT_HOLD,
    EVENT_RELEASE,
    EVENT_SUSPEND,
    EVENT_RESUME,
    EVENT_REQUEUE,
    EVENT_CHANGE,
} EventKind;

typedef struct {
    EventKind kind;
    Cluster *cluster;
    const char *id;
    const char *raw_id; /* a second id; or NULL or empty */
    OptionalAmount submit_time;
    OptionalAmount run_number;
    OptionalAmount time;      /* when it happened; now unless given */
    bool is_already_accepted; /* so access lists and limits on submitted jobs do not refuse it */
    bool is_from_user; /* so it vouches neither for the cluster nor, in a sync, for the job */

    bool is_backfilled; /* these two for a start */
    StatedBilling billing;

    const char *project; /* these three for a submission */
    const char *user;
    bool held;
    JobEdit edit; /* for a submission or a change */
} JobEvent;

typedef struct {
    const Job *job; /* as the event left it; lasts until the changes are cleared */
    bool changed;
    const char *warning; /* a constant, if the event was taken but looks like a mistake; or NULL */
} EventResult;

/* Whether the event may concern more than its live job. If so, the caller loads the id's history.
 */
bool event_needs_history(const JobEvent *event);

/* `history` is that, or NULL; it is opened here, and the caller frees it. A refused event changes
 * nothing, except that it names the job for a sync. */
bool event_apply(Engine *engine, const JobEvent *event, JobHistory *history, EventResult *result,
                 Error *error);

/* How the event ends a run, or OUTCOME_NONE. */
Outcome event_outcome(EventKind kind);

/* The time of a submit is the job's submission time, and not that of what the event stands for. */
static inline bool event_is_dated(const JobEvent *event)
{
    return event->time.given && event->kind != EVENT_SUBMIT;
}

/* Which history to load, if event_needs_history. */
JobHistoryQuery event_history_query(const Engine *engine, const JobEvent *event);

/* After an event that was applied with a history: the runs of its job that may also have been
 * imported under another id. Mostly there are none. The caller frees the array. */
DuplicateQueries event_duplicate_queries(const JobHistory *history, const EventResult *result);

/* Makes one run of the queried run and its copy in `found`, which has a job. This links the two
 * ids, so later reports find the job's other runs, and the remaining queries need no answer. */
void event_merge_duplicate(JobHistory *history, const DuplicateQuery *query, JobHistory *found);

/* An event without a time is dated by the engine's clock. When that clock turns out to have been
 * wrong from `since` on, these move the times that it gave by `seconds`: first those of the open
 * runs, then those of the settled runs of each job. The caller frees the history. */
void undated_runs_shift_open(Engine *engine, int64_t since, int64_t seconds);
void undated_runs_shift_settled(Engine *engine, JobHistory *history, int64_t since,
                                int64_t seconds);

void cluster_hear(Engine *engine, Cluster *cluster);

/* Opens a sync, in place of any that is open. Returns its id. */
int64_t sync_begin(Engine *engine, Cluster *cluster);

/* Fills the empty `lost`, whose jobs last until the changes are cleared. Ending the latest sync
 * again succeeds and closes nothing; any other id is refused. */
bool sync_end(Engine *engine, Cluster *cluster, int64_t sync_id, JobList *lost, Error *error);

/* An expedited job goes before all others of its partition. The job must be live. */
void job_set_expedited(Engine *engine, Job *job, bool expedited);
