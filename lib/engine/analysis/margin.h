/* What it would take for a rival to lose its lead. A tie counts, since submission then decides. */
#pragma once

#include "lib/engine/analysis/contender.h"

/* The least charge to the rival, or 0 if none would do. */
int64_t margin_of(const Policy *policy, Contender rival, Contender own);

/* Under recovery: the first second, if neither is charged or repaid; or TIME_NEVER. */
int64_t margin_turn_time(const Domain *domain, int64_t now, const Contender *rival,
                         const Contender *own);
