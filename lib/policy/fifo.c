/* Submission order: every node stands equal, and job priority is ignored. */
#include "lib/policy/policy.h"

static int64_t standing(const struct Account *account, int64_t now)
{
    (void)account;
    (void)now;
    return 0;
}

static int64_t standing_after(int64_t before, int64_t charge)
{
    (void)charge;
    return before;
}

const Policy fifo_policy = {
    .name = "fifo",
    .honours_priority = false,
    .standing = standing,
    .standing_after = standing_after,
};
