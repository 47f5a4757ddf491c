/* The rule of RIKEN's HOKUSAI: the larger fairshare value goes first.
 *
 * The standing is what the value lacks of the maximum, so padding a short path with 0 pads it with
 * the maximum. */
#include "lib/policy/policy.h"

static int64_t standing(const Stake *stake)
{
    return stake->deficit;
}

const Policy recovery_policy = {
    .name = "recovery",
    .honours_priority = true,
    .standing = standing,
};
