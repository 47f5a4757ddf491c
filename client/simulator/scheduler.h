/* What a replay drives: the engine in this process, or a private daemon over its socket.
 *
 * A job's id is the position of its first run in the trace, since a trace's own ids may repeat. */
#pragma once

#include "client/simulator/site.h"
#include "lib/engine/commands/events.h"

typedef ARRAY(size_t) JobPositions;

typedef struct Scheduler {
    /* These two cannot fail by themselves. What goes wrong shows at the next plan. */
    void (*advance)(struct Scheduler *self, int64_t trace_time);
    void (*report)(struct Scheduler *self, EventKind kind, size_t position);

    /* Appends the ids of the jobs that are to start now. */
    bool (*plan)(struct Scheduler *self, JobPositions *starts, Error *error);
    void (*free)(struct Scheduler *self);

    /* These two are called only with awards. The first adds its closing to `months`; the second
     * enters the site file's awards for the present year. */
    bool (*close_month)(struct Scheduler *self, Months *months, Error *error);
    bool (*enter_awards)(struct Scheduler *self, Error *error);
} Scheduler;

/* Both give NULL on failure. */
Scheduler *scheduler_in_process(ReplaySite site, Error *error);
Scheduler *scheduler_through_daemon(ReplaySite site, Error *error);
