/* The rule of RIKEN's HOKUSAI: the larger fairshare value goes first.
 *
 * The standing is what the value lacks of the maximum, so padding a short path with 0 pads it with
 * the maximum. The upper half of the standings is for the nodes that go last for want of shares. */
#include "lib/engine/fairshare/policy.h"

#define STANDING_OF_LAST (INT64_C(1) << 62)

static int64_t standing(const ShareState *share)
{
    int64_t deficit = amount_min(share->deficit, STANDING_OF_LAST - 1);
    return share->goes_last ? STANDING_OF_LAST + deficit : deficit;
}

const Policy recovery_policy = {
    .name = "recovery",
    .honours_priority = true,
    .standing = standing,
};
