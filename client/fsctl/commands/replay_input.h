/* The options and the files that replay and compare both take. */
#pragma once

#include "client/fsctl/commands/options.h"
#include "client/simulator/replay_files.h"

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

/* A failure is wrong usage. Call replay_input_free either way. */
bool replay_input_take_options(ReplayInput *input, Arguments *arguments, Error *error);

/* Reads the files, and prints their notes and bad rows on standard error. */
bool replay_input_read(ReplayInput *input, Error *error);
