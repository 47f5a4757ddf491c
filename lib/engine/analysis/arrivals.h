/* The jobs that arrive during a rehearsal, and may go ahead of those that wait.
 *
 * Each membership submits again what it submitted in the last week, at about the same times of day,
 * from a day of that week that is drawn for it. */
#pragma once

#include "lib/engine/analysis/checkpoint.h"

typedef struct {
    int64_t time;
    size_t number; /* breaks ties */
    ShareNode *membership;
    Partition *partition;
    JobClass *job_class;
    Shape shape;
} Arrival;

/* The latest first. */
typedef ARRAY(Arrival) Arrivals;

/* What the engine knows of the last week: each membership's recent runs, and as many of its live
 * jobs. The caller frees the result. */
Arrivals arrivals_of_last_week(const Engine *engine, const Checkpoint *origin);

/* Replaces `next_week`. Every time is after `now`. */
void arrivals_draw(const Arrivals *last_week, int64_t now, int simulation, Arrivals *next_week);

/* Adds the pending job, with the next serial. Its id may be that of a real job too. */
void arrival_admit(Engine *engine, const Arrival *arrival);
