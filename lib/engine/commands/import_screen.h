/* Keeps out of an import the runs that could be billed twice, and says why a run is skipped.
 *
 * Call these between run_import_prepare and run_import_apply. The engine cannot search the settled
 * runs, so the caller does that if import_screen_needs_stored_tasks asks for it. */
#pragma once

#include "lib/engine/commands/run_import.h"

/* For the runs of one request. Set `archived`, and zero the rest. */
typedef struct {
    Span archived; /* the time from which jobs of the cluster may have been archived */
    OptionalAmount has_running_tasks; /* looked up once */
} ImportScreen;

/* Whether the caller must look for a stored array task that fits run_import_duplicate_query. */
bool import_screen_needs_stored_tasks(const PastRun *run, const RunLocation *location,
                                      ImportEffect effect);

/* Why the merge must not be applied, or NULL. Each reason is a constant. */
const char *import_screen_check(ImportScreen *screen, const Engine *engine, const PastRun *run,
                                const RunLocation *location, ImportEffect effect,
                                bool has_stored_task);

/* Why a merge with that effect changes no bill, or NULL if it does. Each reason is a constant. */
const char *import_skip_reason(ImportEffect effect);
