/* Gives the jobs of a queue falling levels, and changes as few of their present levels as it can.
 * Each change is a call to Slurm. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many jobs to steer with levels from 1 to `top`: at most `depth`, and few enough to leave room
 * for jobs to move between the others. */
size_t levels_capacity(int64_t top, size_t depth);

/* `levels` has the present level of each job in the wanted order, or 0 for none. Afterwards they
 * fall strictly, within `top` to 1. `count` is at most levels_capacity(top, depth). */
void levels_assign(int64_t *levels, size_t count, int64_t top, size_t depth);
