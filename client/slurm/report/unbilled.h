/* The ended runs that fairshared has refused, as for want of their project. Slurm's controller
 * forgets them, so they are kept in the state directory until they are billed. */
#pragma once

#include "client/slurm/mode.h"
#include "client/slurm/source/job.h"
#include "lib/common/text.h"

#define UNBILLED_FILE "unbilled.json"

/* Empty when zeroed. */
typedef struct {
    SlurmJobs runs;
    bool is_unsaved; /* set it on changing the runs */
    bool save_has_failed;
    size_t logged_count;
    int64_t log_time;
} Unbilled;

/* Appends the runs that are kept in that state directory, which need not exist. */
bool unbilled_read(const char *directory, SlurmJobs *runs, Error *error);

/* Drops repeats, and writes the runs if they have changed. A failure is logged, and the next call
 * tries again. */
void unbilled_save(Unbilled *unbilled, const ModeStore *store);

/* Logs how many there are: soon after that changes, and every hour while there are any. `cause` is
 * the latest refusal, or empty. */
void unbilled_remind(Unbilled *unbilled, const char *cause, int64_t now);

/* Such as "3 refused runs are not billed yet, the first of job 17". There must be some. */
Sentence unbilled_describe(const SlurmJobs *runs);
