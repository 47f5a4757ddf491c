/* Why a pending job does not start now, in words. */
#pragma once

#include "lib/plan/plan.h"

typedef struct {
    char text[768];
} ReasonText;

/* Empty for REASON_NONE. */
ReasonText reason_describe(const Decision *decision);
