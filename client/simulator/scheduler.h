/* The interface between a replay and the scheduler that it drives. There are two schedulers: the
 * engine in this process, and a private daemon over its socket. They give the same schedule.
 *
 * For each second that has events, the replay calls `advance`, then `report` for each event, then
 * `plan`. It then reports a start for each job that `plan` returned. Both schedulers get their
 * events from trace_job_event, so a job is described in one place. */
#pragma once

#include "client/simulator/site.h"
#include "lib/engine/commands/events.h"

typedef struct {
    size_t position;      /* of the job's first run */
    Placement *placement; /* as in TraceJob; the caller takes it over */
} PlannedStart;

typedef ARRAY(PlannedStart) PlannedStarts;

typedef struct Scheduler {
    /* `advance` and `report` return no error, so that they can be pipelined. The next `plan`
     * returns their first failure. */
    void (*advance)(struct Scheduler *self, int64_t trace_time);
    void (*report)(struct Scheduler *self, EventKind kind, size_t position);

    /* Appends the jobs that are to start now. */
    bool (*plan)(struct Scheduler *self, PlannedStarts *starts, Error *error);
    void (*free)(struct Scheduler *self);

    /* Called only if the site has awards. `close_month` adds its closing to `months`.
     * `enter_awards` enters the site file's awards for the present year. */
    bool (*close_month)(struct Scheduler *self, Months *months, Error *error);
    bool (*enter_awards)(struct Scheduler *self, Error *error);
} Scheduler;

/* Both return NULL on failure. Release the scheduler with its `free`. */
Scheduler *scheduler_in_process(ReplaySite site, Error *error);
Scheduler *scheduler_through_daemon(ReplaySite site, Error *error);
