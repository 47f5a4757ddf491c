/* allocation.when_exhausted: which jobs are under an allocation that is used up or has expired. */
#pragma once

#include "lib/tree/node.h"

/* Looks at each balance, and moves the pending jobs of projects that have run out or are back in
 * credit. It changes nothing that is stored. */
void exhaustion_review(struct Engine *engine);

/* As of the last review. False where the domain ignores exhaustion. */
bool exhaustion_applies(const Node *membership, const Domain *domain);
