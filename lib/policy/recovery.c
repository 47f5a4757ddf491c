/* The rule of RIKEN's HOKUSAI: the larger fairshare value goes first.
 *
 * The standing is what the value lacks of the maximum, so padding a short path with 0 pads it with
 * the maximum. */
#include "lib/policy/policy.h"
#include "lib/tree/account.h"

static int64_t standing(const Account *account, int64_t now)
{
    return value_deficit(&account->value, now);
}

const Policy recovery_policy = {
    .name = "recovery",
    .honours_priority = true,
    .standing = standing,
    .standing_after = amount_add,
};
