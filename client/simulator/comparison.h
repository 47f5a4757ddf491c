/* What came of one workload under each of several variants. */
#pragma once

#include "client/simulator/entitlement.h"
#include "client/simulator/replay.h"
#include "client/simulator/summary.h"
#include "client/simulator/variant.h"

/* The name of what really happened. */
#define ACTUAL_NAME "actual"

/* The name and the settings are borrowed. */
typedef struct {
    const char *name;
    const Overrides *settings; /* NULL for what really happened */
    Summary summary;
    Entitlements entitlements;
    Load load;
} Result;

/* Sets the figures from the schedule of the site's trace. Call result_clear if it succeeds. */
bool result_measure(Result *result, ReplaySite site, Error *error);

void result_clear(Result *result);

/* For a history the first result is what really happened; the rest are in the variants' order. All
 * have the same projects and bands of size, in the same order. Empty when zeroed. */
typedef struct {
    ARRAY(Result) results;
} Comparison;

/* `site` has the trace, whose start times are left as some replay set them. `progress`, unless
 * NULL, is told how many of the replays have ended. Call comparison_free even if this fails. */
bool comparison_run(Comparison *comparison, ReplaySite site, Trace *trace, const Variants *variants,
                    ReplayProgress *progress, Error *error);

void comparison_free(Comparison *comparison);

/* Of the project at that position in the summary. */
static inline Entitlement result_entitlement(const Result *result, size_t position)
{
    const TraceProject *project = result->summary.projects.items[position].project;
    return result->entitlements.projects[project->entity.id - 1];
}
