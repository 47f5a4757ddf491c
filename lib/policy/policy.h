/* A policy orders the jobs that exhaustion, tiers and order.max_wait leave tied.
 *
 * It gives each node of the share tree a standing. Jobs are compared by the standings along their
 * paths, from the top project down to the membership, lower first; a shorter path is padded with
 * 0. Then comes job priority, if the policy honours it, and then submission. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

struct Account;

typedef struct Policy {
    const char *name;
    bool honours_priority;
    int64_t (*standing)(const struct Account *account, int64_t now);
    /* The standing once a plan has charged a job beneath the node. */
    int64_t (*standing_after)(int64_t standing, int64_t charge);
} Policy;

extern const Policy recovery_policy;
extern const Policy fifo_policy;

/* NULL, with the choices in `error`, for an unknown name. */
const Policy *policy_find(const char *name, Error *error);
