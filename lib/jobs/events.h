/* Job events: what a resource manager reports. Any of them may be repeated safely.
 *
 * A job is (cluster, id, submission time), and an event names the run. Left out, these mean the
 * id's latest job and its current run. An event that has been applied already, or is for an earlier
 * run, succeeds and changes nothing. */
#pragma once

#include "lib/jobs/job_edit.h"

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

/* Whether the event may concern an ended job. If so, the caller should look it up in the history:
 * by submission time if the event has one, else the id's latest. */
bool event_needs_history(const JobEvent *event);

/* `ended` is what that look-up found, or NULL; the engine takes it over either way. A refused event
 * changes nothing, except that it names the job for a sync. */
bool event_apply(struct Engine *engine, const JobEvent *event, Job *ended, EventResult *result,
                 Error *error);

/* When the event happened. */
int64_t event_time(const struct Engine *engine, const JobEvent *event);
