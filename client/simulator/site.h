/* One partition of a real site, with its classes and share tree, as its daemon describes them. */
#pragma once

#include <fairshare.h>

#include "client/simulator/forecast_check.h"
#include "client/simulator/months.h"
#include "client/simulator/site_file.h"

struct Engine;

/* All of it is borrowed, but for the array. */
typedef struct {
    const Fairshare__V1__Partition *partition;
    const Fairshare__V1__ListClassesResponse *classes;
    const Fairshare__V1__GetSharesResponse *shares; /* of the partition's domain */
    ARRAY(const char *) removed_classes;            /* that past jobs had */
} RecordedSite;

/* Adds the partition, the classes and the tree to an engine that has only its defaults. Each
 * node gets for good the fraction of the shares and the rate that the daemon has worked out. Limits
 * on time and access are left out, since the jobs did run. */
bool recorded_site_fill(const RecordedSite *site, struct Engine *engine, Error *error);

Resources recorded_resources(const Fairshare__V1__Resources *message);

/* Without awards the scheduler's time is the trace's plus this, because the API takes a time of 0
 * for none. */
#define REPLAY_EPOCH SECONDS_PER_DAY

#define REPLAY_PARTITION "replay"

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

/* NULL on failure. Release it with engine_free. */
struct Engine *site_engine_create(ReplaySite site, Error *error);

/* Enters the file's awards for the engine's present year. */
bool site_engine_enter_awards(struct Engine *engine, const SiteFile *file, Error *error);
