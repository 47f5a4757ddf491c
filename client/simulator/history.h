/* Turns the jobs of a site's history into those of a trace, one for each run. */
#pragma once

#include "client/simulator/site.h"
#include "client/simulator/trace.h"
#include "lib/engine/model/settings.h"

/* Of the jobs that were live within the window. */
typedef struct {
    int64_t never_started; /* skipped: cancelled while pending, or pending still */
    int64_t too_large;     /* skipped: the partition has since shrunk */
    int64_t running_at_opening;
    int64_t still_running; /* replayed with the time that they have run so far */
    int64_t requeued;
} HistoryCounts;

/* The pointers are borrowed. */
typedef struct {
    Trace *trace;
    RecordedSite *site;    /* gains the removed classes that are met, with the trace's text */
    struct Engine *engine; /* filled from the site, and gains them too */
    Span window;
    HistoryCounts counts;
    OptionalAmount last_start_time; /* of the runs in the window, if there are any */
} HistoryJobs;

/* Jobs are to be added in order of arrival. */
bool history_jobs_add(HistoryJobs *jobs, const Fairshare__V1__Job *job, Error *error);

typedef struct {
    const char *partition; /* NULL for the only or the default one */
    Span window;           /* from 0 until TIME_NEVER is all of it */
} HistoryQuery;

/* Empty when zeroed. */
typedef struct {
    RecordedSite site;
    Overrides settings; /* in force for the partition */
    HistoryCounts counts;
    FairshareStatus status;              /* of the latest call */
    ARRAY(ProtobufCMessage *) responses; /* that the site borrows from */
} History;

/* Fills the empty trace. The caller frees it and the history even if this fails. */
bool history_fetch(History *history, Fairshare *client, HistoryQuery query, Trace *trace,
                   Error *error);

void history_free(History *history);
