/* The file given with --site: projects, recovery rates, shares and awards for a replay. It has
 * the format of `fsctl import awards`.
 *
 * Read the trace first, because the trace's users become members of the file's projects.
 * site_file_read then checks every row, so that the replay cannot fail on one later. A scheduler
 * imports the rows when it is set up, and again at the start of each allocation year. */
#pragma once

#include "client/import/award_file.h"
#include "client/simulator/trace.h"
#include "lib/engine/commands/award_import.h"

#define REPLAY_AUTHOR "replay"

/* Empty when zeroed. */
typedef struct {
    Arena arena;
    AwardFile csv;
    AwardRows rows; /* the rows to import, with their members */
    bool *has_row;  /* for each project of the trace, whether the file has a row */
    bool has_awards;
    TextBuffer idle_projects; /* the file's projects with no jobs beneath them, as "a, b" */
} SiteFile;

/* Fails if the file or any row is bad, and `csv.remarks` then has the bad rows. The file
 * borrows from the trace. Call site_file_free even if this fails. */
bool site_file_read(SiteFile *file, const char *path, const Trace *trace, Error *error);

/* Whether the file has a row for the project. `file` may be NULL. */
bool site_file_has_project(const SiteFile *file, const TraceProject *project);

/* The shares of a project that has no row: its usage, scaled down if that exceeds SHARES_MAX. If
 * there are such projects, site_file_read scales the shares of the file's top projects to the
 * same unit. */
int64_t site_file_default_shares(const Trace *trace, const TraceProject *project);

/* Adds the file's projects where they are missing, and its awards for the engine's present year.
 * The caller frees `result`. */
bool site_file_import(const SiteFile *file, struct Engine *engine, AwardImportResult *result);

void site_file_free(SiteFile *file);
