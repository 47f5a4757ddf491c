/* What a limit can be set on. */
#pragma once

#include "lib/common/units.h"

typedef enum {
    /* On all of the scope's jobs together, in all partitions. */
    LIMIT_RUNNING_JOBS,
    LIMIT_SUBMITTED_JOBS, /* pending and running */
    LIMIT_CORES,
    LIMIT_GPUS,
    /* On each job. The first four are in the order of Resource. */
    LIMIT_JOB_CORES,
    LIMIT_JOB_GPUS,
    LIMIT_JOB_MEMORY,
    LIMIT_JOB_NODES,
    LIMIT_JOB_TIME,
    LIMIT_KIND_COUNT,
    LIMIT_TOTAL_COUNT = LIMIT_JOB_CORES,
} LimitKind;

/* Such as "running-jobs". */
const char *limit_kind_name(LimitKind kind);
bool limit_kind_parse(const char *name, LimitKind *kind, Error *error);

/* An amount in the unit of that kind of limit. */
ShortText limit_format_amount(LimitKind kind, int64_t amount);
