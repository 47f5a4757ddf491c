/* Steers a job away from the types at whose limits it would be blocked.
 *
 * A job that takes any GPU is placed by the order of the nodes, which knows nothing of limits. So
 * before a plan fits such a job, it narrows the job's request to the types that the limits leave
 * enough of. */
#pragma once

#include "lib/engine/queue/limit_check.h"

/* `*request` is the job's, and may be NULL. It is replaced by a narrower one if that fits the nodes
 * that are up. If the limits leave too little of all types together, the result names one. */
LimitCheck limit_types_narrow(const Job *job, PlannedTotals *planned,
                              const ResourceRequest **request);
