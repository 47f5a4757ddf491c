/* The jobs that slurmctld has, and changes to them. */
#pragma once

#include <time.h>

#include "client/slurm/source/job.h"
#include "lib/common/error.h"

/* Empty when zeroed. */
typedef struct {
    SlurmJobs list;     /* in the order of their ids; each task of an array is a job */
    time_t last_update; /* by the controller's clock; set it to 0 to force a reading */
} Snapshot;

/* Call once before any other use of libslurm, and controller_close at the end. */
bool controller_open(Error *error);
void controller_close(void);

/* Always false. The error is libslurm's latest, after "cannot WHAT". */
bool controller_fail(Error *error, const char *what);

/* Brings the snapshot up to date, which costs little if nothing changed. Failure leaves it. */
bool snapshot_refresh(Snapshot *snapshot, Error *error);

/* NULL if there is none. */
const SlurmJob *snapshot_find(const Snapshot *snapshot, const char *id);

/* Whether the controller has no records left to pass to accounting. */
bool controller_has_told_accounting(void);

typedef enum {
    HOLD_KEEP,
    HOLD_PLACE,
    HOLD_LIFT,
} HoldChange;

typedef struct {
    const SlurmJob *job;
    int64_t site_factor;
    HoldChange hold;
    bool is_for_record; /* for all tasks that share its record; otherwise it is split off */
} JobUpdate;

/* Makes both changes in one step. A job that has ended or gone meanwhile is no failure. The code
 * ERROR_FAILED_PRECONDITION means that only this job is affected. */
bool controller_update(const JobUpdate *update, Error *error);
