/* The site that a replay simulates: its settings, its machine, and its share tree.
 *
 * For a trace from a file, the machine is the trace's, and the tree comes from the
 * trace's projects and the site file. For a history, both are copied from the real site.
 *
 * Fill in a ReplaySite, and give it to a scheduler. site_engine_create builds an engine from it.
 * Nothing is stored, so the engine's changes are thrown away. */
#pragma once

#include <fairshare.h>

#include "client/simulator/forecast_check.h"
#include "client/simulator/months.h"
#include "client/simulator/site_file.h"

struct Engine;

/* One partition of a real site, with its classes and share tree, as the site's daemon describes
 * them. The messages are borrowed. */
typedef struct {
    const Fairshare__V1__Partition *partition;
    const Fairshare__V1__ListClassesResponse *classes;
    const Fairshare__V1__GetSharesResponse *shares; /* of the partition's domain */
    /* Set if the bills depend on more than a pool's common resources. The partition then gets no
     * weights, and each run is billed as it really was. */
    bool keeps_bills;
    ARRAY(const char *) removed_classes; /* past jobs' classes; the owner frees the array */
} RecordedSite;

/* Adds the partition, the classes and the tree to an engine that has only its defaults. Each node
 * keeps, for the whole replay, the share and the recovery rate that the daemon reports for it. Time
 * limits and access lists are left out, because the real site has already accepted the jobs. */
bool recorded_site_fill(const RecordedSite *site, struct Engine *engine, Error *error);

Resources recorded_resources(const Fairshare__V1__Resources *message);

/* Without awards, the scheduler's time is the trace's time plus this offset. The API would take
 * a time of 0 to mean "not given". */
#define REPLAY_EPOCH SECONDS_PER_DAY

/* What a scheduler is set up from. Everything is borrowed. */
typedef struct {
    const Trace *trace;
    const Overrides *settings;
    const SiteFile *file;         /* or NULL */
    const Months *months;         /* NULL unless the file has awards */
    const RecordedSite *recorded; /* for a history, or NULL; only for scheduler_in_process */
    ForecastCheck *forecasts;     /* to be filled, or NULL; only for scheduler_in_process */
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

/* The capacity to give the partition of a trace from a file. It is 0 for a set of nodes. */
Resources replay_pool(const Trace *trace);

/* Returns NULL on failure. Release the engine with engine_free. */
struct Engine *site_engine_create(ReplaySite site, Error *error);

/* Enters the file's awards for the engine's present year. */
bool site_engine_enter_awards(struct Engine *engine, const SiteFile *file, Error *error);
