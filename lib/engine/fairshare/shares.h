/* A node's fraction of the shares among its siblings.
 *
 * A node with no shares set has its allocation in core-hours; else the allocations beneath it; else
 * the mean of its siblings that have shares in one of these ways, unless that is 0; else 1. When
 * the total is 0, every fraction is 0.
 *
 * Shares and core-hours are never compared as numbers. Where siblings have both, one that goes by
 * allocations gets the part of the parent's capacity that delivers them in their time. Together
 * these get at most nine tenths, and the other siblings split the rest by their shares. */
#pragma once

#include "lib/engine/model/share_node.h"

/* Sets Account.share and Account.effective_shares of each sibling. `capacity` is what their parent
 * can deliver, as a width. */
void shares_divide(const ShareNodeList *siblings, const Domain *domain, Fraction capacity);
