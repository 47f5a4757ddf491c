/* Passes on to fairshared what has been read from Slurm, be it the controller or accounting. */
#pragma once

#include "client/slurm/report/reporter.h"

/* The bridge carries on without accounting, and says so once. Returns `is_read`. */
bool relay_note_accounting(Reporter *reporter, bool is_read, const Error *error);

/* All three read Slurm anew; the accounts at most once in a poll. The layout includes the QOS. */
bool relay_layout(Reporter *reporter, Error *error);
bool relay_qos(Reporter *reporter, Error *error);
bool relay_accounts(Reporter *reporter, Error *error);

/* Call it before relaying the jobs. It loads what fairshared knows of them and, since a run keeps
 * the factor that it starts with, reads the factors anew if any run is new. */
bool relay_prepare(Reporter *reporter, const SlurmJobs *jobs, int64_t now, Error *error);

/* Adds to the site what the job needs. */
bool relay_place(Reporter *reporter, const SlurmJob *job, Place *place, Error *error);

/* Places the job and adds its events to the batch, which is sent when full. */
bool relay_job(Reporter *reporter, KnownJob *known, const SlurmJob *job, Error *error);

/* Fails if the daemon has lost writes, as when it is restored from a backup. */
bool relay_check_daemon(Reporter *reporter, Error *error);

/* Both send the batch; relay_send even if it is empty. */
bool relay_send(Reporter *reporter, Error *error);
bool relay_flush(Reporter *reporter, Error *error);
