/* Reads what a job held, and Slurm's `billing` for it, from one row of sacct's output. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "client/import/history/sacct_fields.h"
#include "lib/common/units.h"

/* Fills in the run's size and billing rate. The rate's text is kept in `billing`. */
bool sacct_size_read(const SacctFields *fields, Fairshare__V1__PastRun *run, ShortText *billing,
                     Error *error);
