#include "lib/engine/model/limit_kind.h"

#include <strings.h>

const char *limit_kind_name(LimitKind kind)
{
    static const char *const names[LIMIT_KIND_COUNT] = {
        "running-jobs", "submitted-jobs", "cores",     "gpus",     "job-cores",
        "job-gpus",     "job-memory",     "job-nodes", "job-time",
    };
    return names[kind];
}

bool limit_kind_parse(const char *name, LimitKind *kind, Error *error)
{
    for (*kind = LIMIT_RUNNING_JOBS; *kind < LIMIT_KIND_COUNT; (*kind)++) {
        if (strcasecmp(name, limit_kind_name(*kind)) == 0) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is no limit; choose from running-jobs, submitted-jobs, cores, gpus, "
                "job-cores, job-gpus, job-memory, job-nodes and job-time",
                name);
}

ShortText limit_format_amount(LimitKind kind, int64_t amount)
{
    if (kind == LIMIT_JOB_TIME) {
        return units_format_duration(amount);
    }
    return kind == LIMIT_JOB_MEMORY ? units_format_memory(amount) : units_format_count(amount);
}
