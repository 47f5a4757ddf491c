#include "lib/policy/policy.h"

#include <stdio.h>
#include <strings.h>

#include "lib/base/memory.h"

static const Policy *const policies[] = {&recovery_policy, &relative_policy, &absolute_policy,
                                         &llv_policy, &fifo_policy};

const Policy *policy_find(const char *name, Error *error)
{
    char choices[128] = "";
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        if (strcasecmp(name, policies[i]->name) == 0) {
            return policies[i];
        }
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof(choices) - used, "%s%s", i > 0 ? ", " : "",
                 policies[i]->name);
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown policy '%s'; choose from %s", name, choices);
    return NULL;
}

int64_t policy_standing(const Policy *policy, const Stake *stake, Usage siblings_usage)
{
    if (policy->standing != NULL) {
        return policy->standing(stake);
    }
    double actual = stake_actual_share(stake, siblings_usage);
    return standing_of_number(-policy->factor((double)stake->target, actual));
}

int64_t policy_standing_among_siblings(const Policy *policy, const Stake *stake,
                                       Usage siblings_usage)
{
    return policy->sibling_key != NULL ? standing_of_number(policy->sibling_key(stake))
                                       : policy_standing(policy, stake, siblings_usage);
}

/* A double is a sign and a magnitude, and magnitudes order as their bits do. */
int64_t standing_of_number(double number)
{
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof(bits));
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}
