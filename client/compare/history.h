/* Reads from a daemon what a replay of one partition's past needs. It changes nothing there.
 *
 * Beside the jobs of the window, the trace gets those of the months before, which set the values
 * that it opens with, and those that came later while its own were still waiting. */
#pragma once

#include "client/compare/history_jobs.h"
#include "lib/config/settings.h"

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
