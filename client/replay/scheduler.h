/* What a replay drives: the engine in this process, or a private daemon over its socket.
 *
 * A job's id is the position of its first run in the trace, since a trace's own ids may repeat. */
#pragma once

#include "client/replay/forecast_check.h"
#include "client/replay/months.h"
#include "client/replay/recorded_site.h"
#include "client/replay/site_file.h"
#include "lib/jobs/events.h"

/* Without awards the scheduler's time is the trace's plus this, because the API takes a time of 0
 * for none. */
#define REPLAY_EPOCH SECONDS_PER_DAY

#define REPLAY_PARTITION "replay"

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

/* What a scheduler is set up from. All of it is borrowed. */
typedef struct {
    const Trace *trace;
    const Overrides *settings;
    const SiteFile *file;         /* or NULL */
    const Months *months;         /* NULL unless the file has awards */
    const RecordedSite *recorded; /* for a history, which runs only in process; else NULL */
    ForecastCheck *forecasts;     /* to be filled, likewise only in process; or NULL */
} ReplaySite;

/* The scheduler's time when it is set up. */
static inline int64_t replay_start_time(ReplaySite site)
{
    return site.months != NULL ? site.months->start_time : REPLAY_EPOCH;
}

/* The scheduler's time at the trace's second 0. */
static inline int64_t replay_epoch(ReplaySite site)
{
    return replay_start_time(site) - (site.months != NULL ? site.trace->first_submit_time : 0);
}

/* Both give NULL on failure. */
Scheduler *scheduler_in_process(ReplaySite site, Error *error);
Scheduler *scheduler_through_daemon(ReplaySite site, Error *error);
