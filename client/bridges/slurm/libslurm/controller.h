/* Reads the jobs that slurmctld has, and changes their site factors and holds.
 *
 * Call controller_open before any other function in this folder, and controller_close at the
 * end. */
#pragma once

#include <time.h>

#include "client/bridges/core/source.h"

bool controller_open(Error *error);
void controller_close(void);

/* Sets the error to "cannot WHAT", followed by libslurm's latest error. Returns false. */
bool fail_in_libslurm(Error *error, const char *what);

/* A job of the controller. Each task of an array is a job. */
typedef struct {
    ManagerJob common; /* first, so that a JobList can point to a SlurmJob */
    size_t index;      /* in the snapshot */
    uint32_t array;    /* the number of the array that it is a task of, or 0 */
    uint32_t throttle; /* how many tasks of its array may run at once, or 0 for all */
    bool is_throttled; /* `throttle` other tasks are waiting ahead of it */
    bool is_held;
    bool is_held_by_admin;
    bool is_dependent; /* it waits for other jobs */
    int64_t priority;
    int64_t site_factor;
} SlurmJob;

/* The bridge recognises its own site factors: each is 577 modulo 1009. A job that the bridge holds
 * has exactly 577. So it can tell its own changes from an administrator's by looking at Slurm
 * alone, even if the process that made them has died. */
enum {
    FACTOR_PRIME = 1009,
    FACTOR_REMAINDER = 577,
    FACTOR_OF_HOLD = FACTOR_REMAINDER,
};

static inline bool site_factor_is_ours(int64_t factor)
{
    return factor % FACTOR_PRIME == FACTOR_REMAINDER;
}

static inline bool job_has_foreign_factor(const SlurmJob *job)
{
    return job->site_factor != 0 && !site_factor_is_ours(job->site_factor);
}

static inline bool job_has_our_hold(const SlurmJob *job)
{
    return job->is_held_by_admin && job->site_factor == FACTOR_OF_HOLD;
}

/* The controller's jobs at one moment. Empty when zeroed; free the list when done. */
typedef struct {
    JobList list;       /* of SlurmJob, sorted by id */
    time_t last_update; /* by the controller's clock; set it to 0 to force a full read */
} Snapshot;

/* Brings the snapshot up to date, cheaply if no job has changed. On failure it is unchanged. */
bool snapshot_refresh(Snapshot *snapshot, Error *error);

static inline const SlurmJob *snapshot_job(const Snapshot *snapshot, size_t index)
{
    return (const SlurmJob *)snapshot->list.jobs.items[index];
}

/* Whether the controller has no records left to pass on to accounting. */
bool controller_is_accounting_current(void);

typedef enum {
    HOLD_KEEP,
    HOLD_PLACE,
    HOLD_LIFT,
} HoldChange;

typedef struct {
    const SlurmJob *job;
    int64_t site_factor;
    HoldChange hold;
    /* Whether to change all the tasks that share the job's record. Otherwise Slurm gives this task
     * a record of its own. */
    bool is_for_record;
} JobUpdate;

/* Sets the site factor and the hold in one step. Also succeeds if the job has ended or gone
 * meanwhile. The code ERROR_FAILED_PRECONDITION means that the failure concerns only this job. */
bool controller_update(const JobUpdate *update, Error *error);
