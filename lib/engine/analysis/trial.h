/* Asks the planner whether a pending job would start now if it were changed.
 *
 * The change is made as an event would make it, and then taken back. Plans are as before
 * afterwards, but the engine lists changes, so give it one that is not stored. */
#pragma once

#include "lib/engine/commands/events.h"
#include "lib/engine/plan/plan.h"

typedef struct {
    JobEdit edit; /* without a value or a duration */
    bool releases;
} Remedy;

typedef struct {
    Engine *engine;
    Planner *planner;
    Job *job;
    int64_t plans_left; /* where plans are slow, a search must make do with few */
    int64_t charge;     /* of the job in the latest trial that started it */
    bool is_slow;       /* each plan looks at every job */
    int64_t jobs_seen;  /* by slow plans */
} Trial;

/* Call engine_refresh first. */
Trial trial_begin(Engine *engine, Planner *planner, Job *job);

/* False also if the change is refused, or if no plans are left. */
bool trial_starts(Trial *trial, const Remedy *remedy);

/* `field` is part of `remedy`, with which the job starts. Moves it towards `goal`, as far as the
 * job still starts. */
void trial_stretch(Trial *trial, Remedy *remedy, OptionalAmount *field, int64_t goal);

/* Submits a job that no resource manager knows of, under an id that is free. The
 * event's id is ignored. NULL if it is refused. */
Job *trial_submit(Engine *engine, JobEvent submission, Error *error);
