/* The ended runs that fairshared has refused to bill, for example because their project is missing.
 * The manager's controller soon forgets ended jobs, so the bridge keeps these runs in a file of its
 * state directory, and reports them again until they are accepted.
 *
 * Load the runs at start-up. Add each newly refused run, and after a retry replace the runs with
 * those that were refused again. Call unbilled_save and unbilled_log_reminder after every poll. */
#pragma once

#include "client/bridges/core/source.h"
#include "client/bridges/core/state_directory.h"
#include "lib/common/text.h"

/* Empty when zeroed. Free `runs` when done. */
typedef struct {
    JobList runs;
    bool is_unsaved;
    bool save_has_failed;
    size_t logged_count; /* the number of runs in the latest reminder */
    int64_t log_time;
} Unbilled;

/* Adds the runs that are kept in that state directory, which need not exist. */
bool unbilled_load(Unbilled *unbilled, const char *directory, Error *error);

void unbilled_add(Unbilled *unbilled, const ManagerJob *run);

/* Takes over `remaining`, which holds copies of some or all of the present runs. */
void unbilled_replace(Unbilled *unbilled, JobList remaining);

/* Drops duplicates, and writes the file if the runs have changed. A failure is logged, and the next
 * call tries again. */
void unbilled_save(Unbilled *unbilled, const StateDirectory *state);

/* Logs how many runs there are: soon after the number changes, and every hour while there are any.
 * `cause` is the daemon's latest refusal, or empty. */
void unbilled_log_reminder(Unbilled *unbilled, const char *cause, int64_t now);

/* Such as "3 refused runs are not billed yet, the first of job 17". Needs at least one run. */
Sentence unbilled_describe(const Unbilled *unbilled);
