/* The table of imports of history, and what it takes to undo one.
 *
 * Each batch of an import calls import_save, and values_mark_stale for the domains that it touched.
 * The last batch calls values_rebuild_stale. An undo begins with import_begin_undo, and then takes
 * the jobs from import_read_jobs a few at a time, and calls import_delete_rows for each. */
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

/* Adds one batch's counts to the import, which is recorded if it is new. */
void import_save(Database *database, const Fairshare__V1__Import *batch);

/* Lists the latest 1,000 imports. */
void imports_read(Database *database, Arena *arena, Fairshare__V1__ListImportsResponse *response);

void import_begin_undo(Database *database, int64_t id, int64_t now);

/* Fills in the serials of jobs that still have rows of the import. Returns how many. */
size_t import_read_jobs(Database *database, int64_t id, int64_t *serials, size_t most);

/* The run's latest revision that its import did not write, or NULL. The result has no job, and the
 * caller frees it. */
Run *import_read_earlier_revision(Database *database, const Engine *engine, const Run *run);

bool import_wrote_revision(Database *database, int64_t id, const Run *run);
void import_delete_rows(Database *database, int64_t id, int64_t serial);

/* Records that the domain has imported runs which its fairshare values do not reflect yet. */
void values_mark_stale(Database *database, const Domain *domain);

/* Calculates the values of each stale domain from its whole history. Returns whether there was
 * one. */
bool values_rebuild_stale(Database *database, Engine *engine);
