/* The projects, rates, shares and awards that a replay is given, in the CSV of an import. */
#pragma once

#include "client/import/award_file.h"
#include "client/simulator/trace.h"
#include "lib/engine/commands/award_import.h"

#define REPLAY_AUTHOR "replay"

/* Empty when zeroed. */
typedef struct {
    Arena arena;
    AwardFile csv;
    AwardRows messages; /* its rows, with the trace's users and those that have shares as members */
    ARRAY(AwardRow) rows; /* the same, for an engine */
    bool *is_named;       /* for each project of the trace, by position */
    bool has_awards;
    ARRAY(const char *) idle_projects; /* those of the file that have no jobs beneath them */
} SiteFile;

/* Fails if the file or any row is bad; `csv.problems` then has each bad row. It borrows from the
 * trace. Call site_file_free even if this fails. */
bool site_file_read(SiteFile *file, const char *path, const Trace *trace, Error *error);

/* Whether a row is for that project. `file` may be NULL. */
bool site_file_names(const SiteFile *file, const TraceProject *project);

/* The shares of a project that no row is for: its usage, scaled down if need be to fit. Beside
 * such projects, site_file_read scales the shares of the file's top projects to the same unit. */
int64_t site_file_default_shares(const Trace *trace, const TraceProject *project);

/* Adds the file's projects where they are missing, and its awards for the engine's present year.
 * The caller frees `result`. */
bool site_file_import(const SiteFile *file, struct Engine *engine, AwardImportResult *result);

void site_file_free(SiteFile *file);
