/* Pending jobs by the time at which their place in the queue changes of itself: when a not-before
 * time comes, or order.max_wait runs out. A binary heap in which each job knows its slot. */
#pragma once

#include "lib/engine/model/job.h"

typedef struct {
    int64_t due;
    Job *job;
} Timer;

/* Empty when zeroed. */
typedef ARRAY(Timer) Timers;

/* Replaces the job's timer. TIME_NEVER removes it. */
void timers_set(Timers *timers, Job *job, int64_t due);

/* The earliest timer, or NULL. */
const Timer *timers_first(const Timers *timers);
