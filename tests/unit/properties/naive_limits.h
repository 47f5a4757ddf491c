/* Limits and bookings worked out from their definitions, by looking at every job each time. */
#pragma once

#include "lib/engine/commands/engine.h"

/* Resources that a job holds, or is planned to. */
typedef struct {
    int64_t from;
    int64_t until;
    Resources size;
    const ShareNode *membership;
} Interval;

typedef ARRAY(Interval) Intervals;
typedef ARRAY(const Job *) StartedJobs;

/* The least limit on the job's time, or TIME_NEVER. */
int64_t naive_longest_time(const Engine *engine, const Job *job);

/* A bit for each reason that limits give against starting it, beside this plan's `starts`. */
unsigned naive_limit_reasons(const Engine *engine, const Job *job, int64_t time_limit,
                             const StartedJobs *starts);

/* How much of the resource bookings keep from the job at that time. */
int64_t naive_withheld(const Engine *engine, const Job *job, const Intervals *taken, int resource,
                       int64_t time);

bool naive_has_booking_now(const Engine *engine, const Job *job);
