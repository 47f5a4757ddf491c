/* Absolute share: the node that is furthest below its target goes first. So an unused share goes to
 * the active siblings in equal parts. The fairshare factor is
 *
 *     F = target - actual, and -1 for a target of 0 */
#include "lib/engine/fairshare/policy.h"

static double factor(double target, double actual)
{
    return target > 0 ? target - actual : -1;
}

const Policy absolute_policy = {
    .name = "absolute",
    .honours_priority = true,
    .factor = factor,
};
