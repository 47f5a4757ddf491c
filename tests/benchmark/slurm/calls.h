/* libslurm, apart from the engine, some of whose names its header also has. */
#pragma once

#include <stdint.h>

#include "lib/common/error.h"

/* For the cluster that SLURM_CONF names. */
void slurm_calls_begin(void);
void slurm_calls_end(void);

bool slurm_calls_submit(char *account, int64_t cores, int64_t minutes, Error *error);
bool slurm_calls_are_answered(void);
