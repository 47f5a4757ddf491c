/* Why a pending job does not start now, in words. */
#pragma once

#include "lib/common/text.h"
#include "lib/engine/plan/plan.h"

/* Empty for REASON_NONE. It leaves out why a scope was suspended, which not all may read. */
Sentence reason_describe(const Decision *decision);
