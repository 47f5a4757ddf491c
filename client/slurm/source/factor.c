#include "client/slurm/source/factor.h"

#include <inttypes.h>

#include "lib/common/amount.h"

static bool check_settings(const Layout *layout, Error *error)
{
    if (strcmp(layout->priority_type, "priority/multifactor") != 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s has no site factor; set PriorityType=priority/multifactor",
                    layout->priority_type);
    }
    if (layout->site_factor_plugin != NULL) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s sets the site factor too; remove PrioritySiteFactorPlugin",
                    layout->site_factor_plugin);
    }
    if (layout->priority_only_rises) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "no priority can be lowered again; remove INCR_ONLY from PriorityFlags");
    }
    if (layout->weights.is_unbounded) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "priorities have no bound; remove NO_NORMAL_TRES or NO_NORMAL_ALL from "
                    "PriorityFlags, or remove PriorityWeightTRES");
    }
    return true;
}

bool factor_scale(const Layout *layout, const Accounts *accounts, Scale *scale, Error *error)
{
    if (!check_settings(layout, error)) {
        return false;
    }
    const Weights *weights = &layout->weights;
    int64_t raw = amount_add(
        amount_multiply(weights->per_association_priority, accounts->top_association_priority),
        amount_multiply(weights->per_qos_priority, accounts->top_qos_priority));
    int64_t span = amount_add(weights->normalized, raw);
    if (span > FACTOR_MAX - 2 * FACTOR_PRIME) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "the priority weights add up to %" PRId64 ", which no site factor outweighs; "
                    "divide every PriorityWeight by the same number",
                    span);
    }
    scale->step = (span / FACTOR_PRIME + 1) * FACTOR_PRIME;
    scale->levels = (FACTOR_MAX - FACTOR_REMAINDER) / scale->step;
    return true;
}
