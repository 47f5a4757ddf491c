/* A node's fraction of the shares among its siblings.
 *
 * A node with no shares set has its allocation in core-hours; else the allocations beneath it; else
 * the mean of its siblings that have shares in one of these ways; else 1. When the total is 0,
 * every fraction is 0. */
#pragma once

#include "lib/tree/node.h"

typedef struct {
    Wide sum; /* of the shares that are known, in 3,600ths */
    size_t known_count;
    size_t count;
} SharesTotal;

SharesTotal shares_total(const NodeList *siblings, const Domain *domain);
Fraction shares_fraction(const SharesTotal *total, const Account *account);

/* Rounded up, and at most SHARES_MAX. Not given where the mean stands in. */
OptionalAmount shares_effective(const Account *account);
