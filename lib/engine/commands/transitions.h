/* What an event means for a known job in each state.
 *
 * transitions.c has the events that concern the job as a whole, and run_events.c those that give
 * the times of a run. */
#pragma once

#include "lib/engine/commands/events.h"

/* One event on its way through a job. */
typedef struct {
    Site *site;
    const JobEvent *event;
    JobHistory *history;
    Job *job;
    int64_t run_number; /* that the event is about */
    bool is_numbered;   /* the event gave that number */
    int64_t time;
    bool is_dated;
    bool changed; /* false for a repeat, or an event that came too late to matter */
    Error *error;
} Transition;

/* `history` is open, and has the job. */
bool transition_apply(JobHistory *history, const JobEvent *event, Job *job, bool *changed,
                      Error *error);

/* Whether an ended job can be live again. */
bool transition_check_may_return(const Job *job, Error *error);

/* When the next job with this one's id was submitted, or TIME_NEVER. */
int64_t transition_successor_time(const Transition *step);

/* These are in run_events.c. */
bool run_event_start(Transition *step);
bool run_event_end(Transition *step);
bool run_event_suspend_or_resume(Transition *step);

/* Makes one run of `run`, which events have settled in `history`, and of its copy in `twin`. That
 * is the history of an array task that was imported by its raw id alone. It is opened here. */
void event_absorb_duplicate(JobHistory *history, Run *run, JobHistory *duplicate);

/* When the event happened. */
int64_t event_time(const Site *site, const JobEvent *event);

/* The lowest of the free numbers just below `number`. This leaves room for the runs between. */
int64_t run_number_after_previous(const Transition *step, int64_t number);

/* `*job` is the known job that the event names, or NULL, and becomes the job that it is about. */
bool submission_apply(Engine *engine, JobHistory *history, const JobEvent *event, Job **job,
                      EventResult *result, Error *error);
