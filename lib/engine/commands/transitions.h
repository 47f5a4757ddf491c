/* What an event means for its job, once events.c has chosen that job.
 *
 * transitions.c chooses the run, and has the events that concern the job as a whole: submit, hold,
 * release and change. run_events.c has the events that give the times of a run.
 *
 * Events may be late, and may leave out their time or their run number. A run then gets a guess,
 * which a bit of Run.assumed marks, so that a later report can replace it. */
#pragma once

#include "lib/engine/commands/events.h"

/* One event while it is applied to its job. */
typedef struct {
    Engine *engine;
    Site *site;
    const JobEvent *event;
    JobHistory *history;
    Job *job;
    int64_t run_number; /* the run that the event is about */
    bool is_numbered;   /* the event gave that number */
    int64_t time;
    bool is_dated;       /* the event gave its own time; if not, `time` is now */
    bool changed;        /* false for a repeat, or an event that came too late to matter */
    NodeList nodes;      /* that the event names; see run_nodes.h */
    const char *warning; /* as in EventResult */
    Error *error;
} Transition;

/* `history` must be open, and contain the job. This only ever sets result->changed to true. */
bool transition_apply(Engine *engine, JobHistory *history, const JobEvent *event, Job *job,
                      EventResult *result, Error *error);

/* Checks that an ended job can become live again. */
bool job_check_may_live_again(const Job *job, Error *error);

/* When the next job with the same id was submitted, or TIME_NEVER. */
int64_t transition_successor_time(const Transition *step);

bool run_event_start(Transition *step);
bool run_event_end(Transition *step);
bool run_event_suspend_or_resume(Transition *step);

/* How the event ends a run, or OUTCOME_NONE. */
Outcome event_outcome(EventKind kind);

/* Whether the event gave its own time. A submission is never dated: its time is the job's
 * submission time, even if it reports a later run. */
static inline bool event_is_dated(const JobEvent *event)
{
    return event->time.given && event->kind != EVENT_SUBMIT;
}

/* One more than the last known run before `number`, but less than `number`. That leaves numbers
 * free for any runs in between. */
int64_t run_number_after_previous(const Transition *step, int64_t number);

/* `*job` is the known job that the event names, or NULL. It is set to the job that the event is
 * about. */
bool submission_apply(Engine *engine, JobHistory *history, const JobEvent *event, Job **job,
                      EventResult *result, Error *error);
