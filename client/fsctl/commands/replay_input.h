/* The options and the files that replay and compare both take. */
#pragma once

#include "client/fsctl/commands/options.h"
#include "client/replay/scheduler.h"

#define SITE_FILE_OPTION                                                                           \
    OPTION("--site FILE", VALUE_PATH, "site", OPTIONAL,                                            \
           "Awards, parents, shares and rates, in the CSV of 'import awards', for projects named " \
           "like group6 or user12.")
#define VALUES_FILE_OPTION                                                                         \
    OPTION("--values FILE", VALUE_PATH, "values", OPTIONAL,                                        \
           "Value curves for the trace's jobs: CSV with the columns job_id, value and, if you "    \
           "like, duration.")
#define TRACE_CORES_OPTION                                                                         \
    OPTION("--cores N", VALUE_COUNT, "cores", OPTIONAL,                                            \
           "The capacity, if not the trace's MaxProcs.")

typedef struct {
    const char *trace_path; /* each of the three is NULL unless given */
    const char *site_path;
    const char *values_path;
    OptionalAmount cores;
    Overrides settings; /* from --set */

    Trace trace;
    SiteFile site_file;
} ReplayInput;

/* A failure is wrong usage. Call replay_input_free either way. */
bool replay_input_take_options(ReplayInput *input, Arguments *arguments, Error *error);

/* Reads the files, and prints their notes and bad rows on standard error. */
bool replay_input_read(ReplayInput *input, Error *error);

/* It borrows from the input, and has no months yet. */
ReplaySite replay_input_site(const ReplayInput *input);

void replay_input_free(ReplayInput *input);
