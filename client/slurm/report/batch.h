/* Events on their way to fairshared. */
#pragma once

#include "client/slurm/report/known.h"

/* Empty when zeroed. The jobs that it names must last until it is sent or freed. */
typedef struct {
    ARRAY(Fairshare__V1__JobEvent *) events;
    ARRAY(KnownJob *) jobs;
    Arena arena;
    int64_t sequence; /* of the latest write */
    bool had_refusal; /* for the owner to clear */
    Error refusal;    /* the latest */
    bool is_retry;    /* its refusals have been logged before */
} Batch;

typedef enum {
    EVENT_SUBMIT = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT,
    EVENT_START = FAIRSHARE__V1__JOB_EVENT__KIND_START,
    EVENT_FINISH = FAIRSHARE__V1__JOB_EVENT__KIND_FINISH,
    EVENT_CANCEL = FAIRSHARE__V1__JOB_EVENT__KIND_CANCEL,
    EVENT_HOLD = FAIRSHARE__V1__JOB_EVENT__KIND_HOLD,
    EVENT_RELEASE = FAIRSHARE__V1__JOB_EVENT__KIND_RELEASE,
    EVENT_SUSPEND = FAIRSHARE__V1__JOB_EVENT__KIND_SUSPEND,
    EVENT_RESUME = FAIRSHARE__V1__JOB_EVENT__KIND_RESUME,
    EVENT_REQUEUE = FAIRSHARE__V1__JOB_EVENT__KIND_REQUEUE,
    EVENT_CHANGE = FAIRSHARE__V1__JOB_EVENT__KIND_CHANGE,
} EventKind;

/* Returns the message of that kind, such as a SubmitEvent, to fill in. A time of 0 is now. */
void *batch_add(Batch *batch, KnownJob *job, const OpenRun *run, EventKind kind, int64_t time);

bool batch_is_full(const Batch *batch);

/* Sends and empties it; with no events, that says that the cluster is alive. A job with a refused
 * event is logged, and set to be loaded and reported anew a while after `now`. */
bool batch_send(Batch *batch, Link *link, int64_t now, Error *error);

void batch_free(Batch *batch);
