/* Works out the events that take what fairshared knows of a job to what Slurm says of it.
 *
 * A run is told from others by its id and start time, since Slurm renews the submission time at a
 * requeue. Events carry Slurm's own times, so it does not matter how late or how often a job is
 * looked at. */
#pragma once

#include "client/slurm/report/batch.h"

/* Whether the job has a run that is neither open nor billed in fairshared. */
bool reconcile_is_new_run(const KnownJob *known, const SlurmJob *job);

/* Whether the controller's word on a job leaves out a run, or the end of one. */
bool reconcile_misses_a_run(const KnownJob *known, const SlurmJob *job);

/* Adds the events to the batch, and takes them as told. An open run that the job has left behind is
 * ended at the job's new submission time. The texts of `place` must outlast `known`.
 * `usage_factor` is for a new run, and may be empty. */
void reconcile(Batch *batch, KnownJob *known, const SlurmJob *job, Place place,
               const char *usage_factor);
