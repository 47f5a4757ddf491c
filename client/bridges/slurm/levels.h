/* A level is a job's rank: a higher level runs first. This file gives the jobs of a queue strictly
 * falling levels. It changes as few levels as it can, because each change is a call to Slurm.
 * Steering turns a level into a site factor. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many jobs to steer with the levels from 1 to `top`. It is at most `depth`, and small enough
 * to leave free levels, so that one job can move between two others. */
size_t levels_capacity(int64_t top, size_t depth);

/* `levels` has the present level of each job, or 0 for none, in the order that the jobs should
 * have. Afterwards the levels fall strictly, and lie between `top` and 1. `count` must be at most
 * levels_capacity(top, depth). */
void levels_assign(int64_t *levels, size_t count, int64_t top, size_t depth);
