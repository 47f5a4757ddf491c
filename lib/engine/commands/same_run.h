/* The one definition of "the same run", for events and imports alike.
 *
 * A run belongs to a cluster and a job id, and two runs of one id never overlap. So a report is
 * about a known run in these cases:
 *
 * 1. Their times overlap by more than clocks differ. If the known run's end is not stated, the
 *    report must not start later than the run, since it could then be about the next run.
 * 2. The known run's times were assumed, and are so wrong that they do not overlap the true ones.
 * 3. The two agree once one is moved by the difference of two time zones.
 *
 * If a job has two ids, the history holds the runs under both. */
#pragma once

#include "lib/engine/model/job_history.h"

/* These test case 1 and case 2. `report` is a run that has ended. */
bool same_run(const Run *known, const Run *report);
bool same_run_misdated(const Run *known, const Run *report);

typedef struct {
    Run *run;        /* or NULL */
    int64_t seconds; /* by how much `run` is later than the report */
} ZoneShift;

/* The known run that is the report by case 3, if no run has the report's own times. Beware: a known
 * run whose end is not known may instead be the run before the report. */
ZoneShift same_run_in_other_zone(const JobHistory *history, const Run *report);

/* Whether the two runs differ only by a time zone, as when one run was billed twice. */
bool same_run_is_duplicate(const JobHistory *history, const Run *known, const Run *report);

/* Whether the two runs may overlap only because of a wrong time zone. */
bool same_run_is_doubtful(const Run *known, const Run *report);

typedef struct {
    int64_t time;
    Outcome outcome;
    bool is_numbered; /* the event gave the run's number, so the end is more reliable */
} RunEnd;

/* Whether `record` shows that the job was requeued after the start of `run`, so that `end` must be
 * that of a later run. */
bool same_run_shows_requeue(const Run *record, const Run *run, RunEnd end);

/* These are for an event about a run that no event has started. Each finds a run that was imported,
 * or was reported under another submission time. It gives NULL if there is none. */
ZoneShift same_run_starting_at(const JobHistory *history, const Job *job, int64_t time);
Run *same_run_ending_at(const JobHistory *history, int64_t time, Outcome outcome);
Run *same_run_going_at(const JobHistory *history, int64_t time);
