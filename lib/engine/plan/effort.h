/* Whether a plan may take more than a few milliseconds, judged without making it. */
#pragma once

#include "lib/engine/plan/plan.h"

/* `listed` is the most decisions that will be asked for; 0 for PLAN_OFFERS. */
bool plan_is_slow(const Partition *partition, PlanKind kind, int64_t listed);
