/* The rule of RIKEN's HOKUSAI: the larger fairshare value goes first.
 *
 * The standing is what the value lacks of the maximum, so padding a short path with 0 pads it with
 * the maximum. The upper half of the standings is for the nodes that go last for want of shares. */
#include "lib/policy/policy.h"

#define STANDING_OF_LAST (INT64_C(1) << 62)

static int64_t standing(const Stake *stake)
{
    int64_t deficit = amount_min(stake->deficit, STANDING_OF_LAST - 1);
    return stake->goes_last ? STANDING_OF_LAST + deficit : deficit;
}

const Policy recovery_policy = {
    .name = "recovery",
    .honours_priority = true,
    .standing = standing,
};
