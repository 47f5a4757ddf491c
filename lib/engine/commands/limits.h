/* The command that sets limits, a project's dates and suspensions.
 *
 * model/limits.h says what limits are, and queue/limit_check.h holds jobs to them. */
#pragma once

#include "lib/engine/commands/engine.h"

enum {
    SUSPENSION_REASON_MAX = 256 /* it goes with every blocked job */
};

typedef struct {
    bool clears[LIMIT_KIND_COUNT];
    OptionalAmount most[LIMIT_KIND_COUNT];
    OptionalAmount start_time; /* 0 for none */
    OptionalAmount end_time;   /* TIME_NEVER for none */
    OptionalAmount suspended;
    const char *reason; /* with a suspension; may be NULL */
} LimitsEdit;

/* The command. It changes nothing when it fails. Jobs that run go on running. */
bool limits_change(Engine *engine, LimitScope scope, const LimitsEdit *edit, Error *error);
