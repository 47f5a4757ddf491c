/* The files that a replay or a comparison reads, and the file of jobs that a replay writes.
 *
 * The caller sets the paths and options of a ReplayInput, and reads the files into it with
 * node_table.h, trace.h, site_file.h and values_file.h. replay_input_site then gives the site to
 * simulate.
 *
 * For --jobs-out, call jobs_file_check before the replay, which may be long, and jobs_file_write
 * after it. */
#pragma once

#include "client/simulator/scheduler.h"

typedef struct {
    const char *trace_path; /* each path is NULL unless given */
    const char *site_path;
    const char *values_path;
    const char *nodes_path;
    bool has_capacity_options; /* --cores or --resource, which are in `machine` */
    Overrides settings;        /* from --set */

    ReplayMachine machine;
    Trace trace;
    SiteFile site_file;
} ReplayInput;

/* The site borrows from the input, and has no months yet. */
ReplaySite replay_input_site(const ReplayInput *input);

void replay_input_free(ReplayInput *input);

/* Fails if the file cannot be written, or is one of the inputs. Leaves an existing file as it
 * is. */
bool jobs_file_check(const char *path, const ReplayInput *input, Error *error);

/* Writes the schedule as CSV, in the order of the trace: job_id,submit,start,end,cores. On
 * nodes, a last column has their host list. */
bool jobs_file_write(const char *path, const Trace *trace, Error *error);
