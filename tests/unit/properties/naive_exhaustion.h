/* Who has no balance left, added up afresh for the naive planner. It knows only of grants. */
#pragma once

#include "tests/unit/properties/naive_plan.h"

/* By node id; all false where the domain ignores exhaustion. The caller frees the result. */
bool *naive_exhaustion(const Engine *engine, const Partition *partition,
                       const Stopwatch *stopwatches);
