/* What a replay drives: the engine in this process, or a private daemon over its socket.
 *
 * A job's id is its position in the trace, since a trace's own ids may repeat. */
#pragma once

#include "client/replay/trace.h"
#include "lib/jobs/events.h"

/* The scheduler's time is the trace's plus this, because the API takes a time of 0 for none. */
#define REPLAY_EPOCH SECONDS_PER_DAY

#define REPLAY_PARTITION "replay"

typedef ARRAY(size_t) JobPositions;

typedef struct Scheduler {
    /* These two cannot fail by themselves. What goes wrong shows at the next plan. */
    void (*advance)(struct Scheduler *self, int64_t trace_time);
    void (*report)(struct Scheduler *self, EventKind kind, size_t position);

    /* Appends the jobs that are to start now. */
    bool (*plan)(struct Scheduler *self, JobPositions *starts, Error *error);
    void (*free)(struct Scheduler *self);
} Scheduler;

/* What a scheduler is set up from. All of it is borrowed. */
typedef struct {
    const Trace *trace;
    const Overrides *settings;
} ReplaySite;

Scheduler *scheduler_in_process(ReplaySite site, Error *error);
Scheduler *scheduler_through_daemon(ReplaySite site, Error *error);
