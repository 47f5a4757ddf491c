/* Limits in words. */
#pragma once

#include "lib/config/units.h"
#include "lib/limits/limits.h"
#include "lib/site/entity.h"

typedef struct {
    char text[3 * NAME_LENGTH_MAX + 48];
} ScopeText;

/* Such as "user ada in project physics". */
ScopeText limit_scope_describe(const LimitScope *scope);

/* An amount in the unit of that kind of limit. */
ShortText limit_format_amount(LimitKind kind, int64_t amount);
