/* Spares Slurm's daemons: the bridge rests at least as long as it has worked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t work_began; /* by pace_milliseconds */
} Pace;

/* A clock that never steps. */
int64_t pace_milliseconds(void);

void pace_begin(Pace *pace);

/* Rests as long as the work since the last rest took, or longer to fill `period` milliseconds.
 * Returns false at once if a stop is wanted. */
bool pace_rest(Pace *pace, int64_t period);
