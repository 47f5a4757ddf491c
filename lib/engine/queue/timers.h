/* The times at which pending jobs change their position in the queue with no command: a not-before
 * time or a project's date comes, or order.max_wait runs out.
 *
 * The timers are a binary heap, and each job knows its slot in it. */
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
