/* Job events: what a resource manager reports about its jobs.
 *
 * To apply an event, ask event_needs_history. If it does, load the history for event_history_query.
 * Then call event_apply, which never asks for anything more.
 *
 * A job is identified by its cluster, id and submission time, and an event names one run of it.
 * Without the submission time or the run number, an event means the id's latest job and its current
 * run. A dated event means the job and the run of its own time.
 *
 * An event that has been applied already succeeds and changes nothing, so any event may be
 * repeated. Dated events give the same bill in any order. The exception is an event that needs a
 * submission or a start: it is refused until that has come. */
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
    const char *raw_id; /* a second id of the job; or NULL or empty */
    OptionalAmount submit_time;
    OptionalAmount run_number;
    OptionalAmount time;      /* when it happened; now unless given */
    bool is_already_accepted; /* access lists and limits on submitted jobs then do not refuse it */
    bool is_from_user;        /* it does not count as a report from the cluster, nor for a sync */

    bool is_backfilled; /* this field and the next are for a start */
    StatedBilling billing;
    /* For a start, and for a change of a running job: where it runs. Either a host list, or a
     * sorted placement whose named resources may be left out; or neither. Both are borrowed. */
    const char *nodes;
    const Placement *placement;
    bool has_unknown_nodes; /* which event_find_node has left out of the placement */

    const char *project; /* this field and the next two are for a submission */
    const char *user;
    bool held;
    JobEdit edit; /* for a submission or a change */
} JobEvent;

typedef struct {
    const Job *job; /* as the event left it; valid until the change set is cleared */
    bool changed;
    const char *warning; /* a constant text, if the event was applied but looks wrong; or NULL */
} EventResult;

/* Finds a node that the event names. If the event is dated, the node may have been removed since.
 * An unknown node is an error, unless the event is already accepted: then `*node` is NULL. */
bool event_find_node(const JobEvent *event, const char *name, Node **node, Error *error);

/* Whether the event may concern more than its live job. */
bool event_needs_history(const JobEvent *event);

/* Which history to load for an event that needs one. */
JobHistoryQuery event_history_query(const Engine *engine, const JobEvent *event);

/* `history` is NULL unless the event needs one; the caller frees it. A refused event changes
 * nothing, except that a sync counts its job as named. */
bool event_apply(Engine *engine, const JobEvent *event, JobHistory *history, EventResult *result,
                 Error *error);

/* An event that ends an array task's run may show that an import has billed the same run under the
 * task's other id. After an event that changed something, call this for each settled run of its
 * history. It returns whether to look for a copy of that run with `query`, which is rare. */
bool event_duplicate_query(const EventResult *result, Run *run, DuplicateQuery *query);

/* Merges the run with its copy in `duplicate`, if the query has found one. This links the two ids,
 * so later reports find that job's other runs, and the remaining runs need no query. */
void event_merge_duplicate(JobHistory *history, Run *run, JobHistory *duplicate);

/* A sync is for a resource manager that was away. It calls sync_begin, reports all of its jobs by
 * ordinary events, and calls sync_end. The end closes as lost the jobs that no event has named
 * since the begin. A sync that never ends closes nothing.
 *
 * sync_begin replaces any sync that is open, and returns the new sync's id. */
int64_t sync_begin(Engine *engine, Cluster *cluster);

/* Fills the empty list `lost`, whose jobs are valid until the change set is cleared. Ending the
 * latest sync again succeeds and closes nothing. Any other id is refused. */
bool sync_end(Engine *engine, Cluster *cluster, int64_t sync_id, JobList *lost, Error *error);

/* Notes that the cluster's resource manager has reported, though with no event. */
void cluster_note_report(Engine *engine, Cluster *cluster);

/* An expedited job goes before all others of its partition. The job must be live. */
void job_set_expedited(Engine *engine, Job *job, bool expedited);

/* Only a pending job can be expedited, but that can be undone for any live job. Returns NULL, with
 * an error, for other jobs. */
Job *job_require_expeditable(const Cluster *cluster, const char *id, bool undoes, Error *error);

/* An event without a time is dated by the engine's clock. When that clock turns out to have been
 * wrong from `since` on, these move the times that it gave by `seconds`: first those of the open
 * runs, then those of the settled runs of each job. The caller frees the history. */
void undated_runs_shift_open(Engine *engine, int64_t since, int64_t seconds);
void undated_runs_shift_settled(Engine *engine, JobHistory *history, int64_t since,
                                int64_t seconds);
