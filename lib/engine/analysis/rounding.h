/* Rounds the times of a rehearsal's events together, so that in a long queue many share a plan.
 * None moves by more than 4% of how far ahead it is, or up to 24% where plans are costly. */
#pragma once

#include "lib/engine/commands/engine.h"

/* Sums over the runs that have ended in a partition, in which the older ones fade. */
typedef struct {
    double cores;
    double core_seconds;
} Turnover;

/* When zeroed, it leaves times as they are. Free `turnovers`. */
typedef struct {
    int64_t origin;
    int64_t coarseness;  /* from 1 */
    Turnover *turnovers; /* by partition id */
} Rounding;

Rounding rounding_create(const Engine *engine);

/* For a started job that is about to end. */
void rounding_note_end(Rounding *rounding, const Job *job, int64_t now);

/* Both `end` and the result are after `now`. */
int64_t rounding_of_end(const Rounding *rounding, const Job *job, int64_t now, int64_t end);

/* For what only changes the order of the queue. The result is not before `time`. */
int64_t rounding_of_reordering(const Rounding *rounding, int64_t time);

/* Both `time` and the result are after the origin. */
int64_t rounding_of_arrival(const Rounding *rounding, int64_t time);
