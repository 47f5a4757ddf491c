/* Replays one workload under several variants, and measures each schedule.
 *
 * comparison_run replays each variant in a worker process, as many at a time as there are CPUs. A
 * worker returns only its starts, its bills and its use of the machine, and the parent measures the
 * rest. All workers end before the call returns, or when the parent dies. result_measure gives the
 * same figures for a single replay. */
#pragma once

#include "client/simulator/entitlement.h"
#include "client/simulator/machine_use.h"
#include "client/simulator/replay.h"
#include "client/simulator/summary.h"
#include "client/simulator/variant.h"

/* The name of the result that shows a history's real schedule. */
#define ACTUAL_NAME "actual"

/* The figures of one schedule. The name and the settings are borrowed. */
typedef struct {
    const char *name;
    const Overrides *settings; /* NULL for a history's real schedule */
    Summary summary;
    Entitlements entitlements;
    Load load;
    MachineUse *use; /* NULL for a pool of only cores, and for a history */
} Result;

/* Sets the figures from the schedule of the site's trace. Call result_clear if it succeeds. */
bool result_measure(Result *result, ReplaySite site, Error *error);

void result_clear(Result *result);

/* For a history, the first result is the real schedule. The others are in the order of the
 * variants. All results have the same projects and size bands, in the same order. Empty when
 * zeroed. */
typedef ARRAY(Result) Comparison;

/* `trace` is the site's trace. Afterwards it has the start times of an arbitrary variant.
 * `progress` may be NULL, and is told how many replays have ended. If replays fail, the error is
 * that of the first failed variant. Call comparison_free even then. */
bool comparison_run(Comparison *comparison, ReplaySite site, Trace *trace, const Variants *variants,
                    ReplayProgress *progress, Error *error);

void comparison_free(Comparison *comparison);

/* The entitlement of the project at that position in the result's summary. */
static inline Entitlement result_entitlement(const Result *result, size_t position)
{
    const TraceProject *project = result->summary.projects.items[position].project;
    return result->entitlements.projects[project->entity.id - 1];
}
