/* Reads the past of one partition from a running daemon, so that `fsctl compare` can replay it.
 * It changes nothing in the daemon.
 *
 * history_fetch reads the partition with its nodes, the classes, the share tree and the settings,
 * and then the jobs. The window is the time from --since to --until. The trace gets one job for
 * each run, from three periods:
 *
 *     before the window   90 days of jobs, which set the fairshare values that it begins with
 *     in the window       the jobs that are measured
 *     after the window    the jobs that arrived while jobs of the window were still waiting */
#pragma once

#include "client/simulator/site.h"
#include "client/simulator/trace.h"
#include "lib/engine/model/settings.h"

/* Counts of the jobs that were pending or running within the window. */
typedef struct {
    int64_t never_started; /* skipped: cancelled while pending, or still pending */
    int64_t too_large;     /* skipped: the partition has since shrunk */
    int64_t running_at_opening;
    int64_t still_running; /* replayed with the time that they have run so far */
    int64_t requeued;
} HistoryCounts;

typedef struct {
    const char *partition; /* NULL for the only or the default one */
    Span window;           /* 0 to TIME_NEVER for the whole history */
} HistoryQuery;

/* Empty when zeroed. */
typedef struct {
    RecordedSite site;
    ReplayMachine machine; /* used only if the partition has nodes or named resources */
    Overrides settings;    /* in force for the partition */
    HistoryCounts counts;
    FairshareStatus status;              /* of the latest call */
    ARRAY(ProtobufCMessage *) responses; /* `site` borrows from these */
} History;

/* Fills the trace, which must be empty. The caller frees the trace and the history, even if this
 * fails. */
bool history_fetch(History *history, Fairshare *client, HistoryQuery query, Trace *trace,
                   Error *error);

void history_free(History *history);
