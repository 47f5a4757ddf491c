/* The one definition of "the same run", for events and imports alike.
 *
 * A run belongs to a cluster and a job id, and two such runs never overlap. So a report is about a
 * known run in these cases:
 *
 * 1. Their times overlap by more than clocks differ. If the known run's end is not stated, the
 *    report must not start later than it does, since it could then be of the next run.
 * 2. The known run's times were assumed so wrongly that it does not overlap its true self.
 * 3. They agree once one is moved by the difference of two time zones.
 *
 * The history holds the runs under both ids of a job, if it has two. */
#pragma once

#include "lib/engine/model/job_history.h"

/* By case 1, and by case 2. `report` is a run that has ended. */
bool same_run(const Run *known, const Run *report);
bool same_run_misdated(const Run *known, const Run *report);

typedef struct {
    Run *run;        /* or NULL */
    int64_t seconds; /* by which that is later than the report */
} ZoneShift;

/* The known run that is the report by case 3, if no run has the report's own times. One whose end
 * is not known may also be the run before the report. */
ZoneShift same_run_in_other_zone(const JobHistory *history, const Run *report);

/* Whether the two are equal but for a zone's difference, as when one run was billed twice. */
bool same_run_is_duplicate(const JobHistory *history, const Run *known, const Run *report);

/* Whether an overlap of the two may be due to a wrong time zone alone. */
bool same_run_is_doubtful(const Run *known, const Run *report);

typedef struct {
    int64_t time;
    Outcome outcome;
    bool is_numbered; /* its event named the run, so it takes more to doubt it */
} RunEnd;

/* Whether `record` shows that the job was requeued after the start of `run`, so that `end` must be
 * that of a later run. */
bool same_run_shows_requeue(const Run *record, const Run *run, RunEnd end);

/* For events that name a run which no event has started. Each finds the run that was imported, or
 * that was reported under another submission time, and gives NULL if there is none. */
ZoneShift same_run_starting_at(const JobHistory *history, const Job *job, int64_t time);
Run *same_run_ending_at(const JobHistory *history, int64_t time, Outcome outcome);
Run *same_run_going_at(const JobHistory *history, int64_t time);
