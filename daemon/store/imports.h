/* The table of imports of history, and what it takes to undo one.
 *
 * Imported runs move no fairshare value, so each batch leaves its domains' values stale, and the
 * last batch calls values_rebuild_stale. An undo takes the jobs from import_read_jobs, a few
 * thousand at a time, and ends with values_rebuild_stale too. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

typedef enum {
    IMPORT_UNKNOWN,
    IMPORT_ACTIVE,
    IMPORT_ARCHIVED, /* some of its jobs have been archived */
    IMPORT_UNDONE,   /* or it is being undone */
} ImportState;

ImportState import_find(Database *database, int64_t id);
int64_t import_next_id(Database *database);

enum {
    UNDONE_JOBS_MAX = 2000, /* in one call of UndoImport */
};

/* The jobs whose rows of one import are to be deleted. */
typedef struct {
    int64_t import_id;
    int64_t serials[UNDONE_JOBS_MAX];
    size_t count;
} UndoneJobs;

/* What one write step does to the imports. It does nothing when zeroed. */
typedef struct {
    const Fairshare__V1__Import *batch; /* its counts are added to the import, which may be new */
    const UndoneJobs *undone;
    bool leaves_values_stale; /* in the domain of each run that the step settles */
    bool has_rebuilt_values;
} ImportChanges;

void imports_save(Database *database, const ImportChanges *imports, const Changes *changes,
                  int64_t now);

/* Lists the latest 1,000 imports. */
void imports_read(Database *database, Arena *arena, Fairshare__V1__ListImportsResponse *response);

/* Fills in the first jobs that still have rows of the import `jobs->import_id`. */
void import_read_jobs(Database *database, UndoneJobs *jobs);

/* The run's latest revision that its import did not write, or NULL. The result has no job, and the
 * caller frees it. */
Run *import_read_earlier_revision(Database *database, const Engine *engine, const Run *run);

bool import_wrote_revision(Database *database, int64_t id, const Run *run);

/* Calculates the domain's values from its whole history. */
void values_rebuild(Database *database, Engine *engine, const Domain *domain);

/* Does so for each stale domain, and returns whether there was one. */
bool values_rebuild_stale(Database *database, Engine *engine);
