/* Relative share, which orders nodes as Slurm's Fair Tree does: the node with the least usage per
 * share goes first. So the active siblings split an unused share in proportion to their shares. The
 * fairshare factor is
 *
 *     F = (target - actual) / the larger of the two, and -1 for a target of 0 */
#include <math.h>

#include "lib/engine/fairshare/policy.h"

static double factor(double target, double actual)
{
    return target > 0 ? (target - actual) / fmax(target, actual) : -1;
}

/* F falls as actual / target rises, and all siblings' actual shares have the same divisor. */
static double sibling_key(const ShareState *share)
{
    return share->target > 0 ? (double)(share->usage / share->target) : INFINITY;
}

const Policy relative_policy = {
    .name = "relative",
    .honours_priority = true,
    .factor = factor,
    .sibling_key = sibling_key,
};
