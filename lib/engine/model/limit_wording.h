/* Limits in words. */
#pragma once

#include "lib/common/name.h"
#include "lib/engine/model/limits.h"

typedef struct {
    char text[3 * NAME_LENGTH_MAX + 48];
} ScopeText;

/* Such as "user ada in project physics". */
ScopeText limit_scope_describe(const LimitScope *scope);
