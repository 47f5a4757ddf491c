/* allocation.when_exhausted: which jobs are under an allocation that is used up or has expired. */
#pragma once

#include "lib/engine/model/share_node.h"

/* Looks at each balance, and moves the pending jobs of projects that have run out or are back in
 * credit. It changes nothing that is stored. */
void exhaustion_refresh(struct Engine *engine);

/* As of the last review. False where the domain ignores exhaustion. */
bool exhaustion_applies(const ShareNode *membership, const Domain *domain);
