#include "lib/engine/commands/same_run.h"

#include <math.h>

/* Every time zone is a whole number of quarter hours from UTC. */
#define ZONE_STEP (15 * SECONDS_PER_MINUTE)

/* Cases 1 and 2: runs in one time zone */

/* A short overlap counts only if it is more than half of the shorter run. */
static bool overlaps_stated(const Run *known, const Run *report)
{
    int64_t from = amount_max(known->start_time, report->start_time);
    int64_t until = amount_min(known->end_time, report->end_time);
    int64_t shorter =
        amount_min(known->end_time - known->start_time, report->end_time - report->start_time);
    return until > from && (until - from > CLOCK_SKEW_MAX || 2 * (until - from) > shorter);
}

/* For a known run that is open, or whose end is only assumed or presumed. */
static bool overlaps_unfinished(const Run *known, const Run *report)
{
    int64_t submit_time = amount_or(report->submit_time, 0);
    int64_t margin = run_assumes(known, ASSUMED_START) ? CLOCK_SKEW_MAX : 0;
    if (submit_time > known->start_time + margin || report->end_time <= known->start_time) {
        return false;
    }
    if (report->start_time < known->start_time) {
        int64_t overlap = report->end_time - known->start_time;
        return overlap > CLOCK_SKEW_MAX || overlap >= known->start_time - report->start_time;
    }
    /* A record of a run that was still going does not end the run that is open here. */
    bool both_go_on = run_is_open(known) && report->outcome == OUTCOME_LOST;
    return both_go_on || report->start_time <= known->start_time + CLOCK_SKEW_MAX;
}

/* Either the daemon's clock was wrong, or a start without a time came after the whole run was
 * over. */
bool same_run_misdated(const Run *known, const Run *report)
{
    const Job *job = known->job;
    if (run_assumes(known, ASSUMED_DATE)) {
        return report->start_time <= known->start_time + SECONDS_PER_DAY;
    }
    bool is_its_job = job->submit_time <= report->start_time ||
                      job->submit_time == amount_or(report->submit_time, -1);
    return run_assumes(known, ASSUMED_START) && report->start_time <= known->start_time &&
           is_its_job && outcome_is_final(report->outcome) && known->number == job->run_number;
}

bool same_run(const Run *known, const Run *report)
{
    if (known->start_time == report->start_time && known->end_time == known->start_time &&
        known->number == known->job->run_number) {
        return true;
    }
    return run_has_stated_end(known) ? overlaps_stated(known, report)
                                     : overlaps_unfinished(known, report);
}

/* Case 3: runs in different time zones */

static bool is_zone_difference(int64_t seconds)
{
    return seconds != 0 && seconds % ZONE_STEP == 0 && seconds > -SECONDS_PER_DAY &&
           seconds < SECONDS_PER_DAY;
}

static bool is_near(int64_t a, int64_t b)
{
    return llabs(a - b) <= CLOCK_SKEW_MAX;
}

/* Slurm gives each later run of a job the time of the requeue as its submission time. */
static bool was_submitted_at(const JobHistory *history, const Run *run, int64_t time)
{
    if (run->submit_time.given) {
        return is_near(run->submit_time.value, time);
    }
    const Run *previous = job_history_run(history, run->job, run->number - 1);
    return is_near(run->job->submit_time, time) ||
           (previous != NULL && is_near(previous->end_time, time));
}

/* A file without submission times gives the start time instead. */
static bool has_submit_time(const Run *run)
{
    return !run->submit_time.given || run->submit_time.value != run->start_time;
}

/* Whether `known` was submitted that many seconds later than `report`. */
static bool submissions_differ_by(const JobHistory *history, const Run *known, const Run *report,
                                  int64_t seconds)
{
    if (report->submit_time.given) {
        return was_submitted_at(history, known, report->submit_time.value + seconds);
    }
    return known->submit_time.given &&
           was_submitted_at(history, report, known->submit_time.value - seconds);
}

/* The shift if the same local times were read in two zones, or 0. One record may be truncated. */
static int64_t shift_by_offsets(const Run *known, const Run *report)
{
    if (!known->utc_offset.given || !report->utc_offset.given) {
        return 0;
    }
    int64_t seconds = report->utc_offset.value - known->utc_offset.value;
    Span moved = {report->start_time + seconds, report->end_time + seconds};
    bool is_same_job = report->submit_time.value + seconds == known->submit_time.value;
    bool touches = moved.from <= known->end_time && moved.until >= known->start_time;
    bool is_equal = moved.from == known->start_time && moved.until == known->end_time;
    bool ends_alike = outcome_is_final(known->outcome) == outcome_is_final(report->outcome);
    return ends_alike && (is_equal || (is_same_job && touches)) ? seconds : 0;
}

/* The time between the two starts, if that can be the difference of two zones; or else 0. */
static int64_t zone_between(const Run *known, const Run *report)
{
    int64_t seconds = known->start_time - report->start_time;
    if (run_assumes(known, ASSUMED_START) || run_assumes(report, ASSUMED_START)) {
        int64_t rounded = llround((double)seconds / ZONE_STEP) * ZONE_STEP;
        seconds = is_near(seconds, rounded) ? rounded : 0;
    }
    return is_zone_difference(seconds) ? seconds : 0;
}

/* When the clocks go back, an hour repeats. A run in the second was taken for one in the first. */
static bool is_in_repeated_hour(const JobHistory *history, const Run *known, const Run *report,
                                int64_t seconds)
{
    return llabs(seconds) == SECONDS_PER_HOUR &&
           report->end_time - report->start_time < SECONDS_PER_HOUR &&
           outcome_is_final(report->outcome) && submissions_differ_by(history, known, report, 0);
}

/* The shift if all times differ by the same amount and all else is equal, or 0. */
static int64_t shift_by_likeness(const JobHistory *history, const Run *known, const Run *report)
{
    int64_t seconds = zone_between(known, report);
    const Shape *shape = run_is_open(known) ? &known->job->shape : &known->shape;
    if (seconds == 0 || shape->size.of[RESOURCE_CORES] != report->shape.size.of[RESOURCE_CORES]) {
        return 0;
    }
    bool is_same_job = submissions_differ_by(history, known, report, seconds);
    if (run_is_open(known) || known->outcome == OUTCOME_LOST) {
        return is_same_job ? seconds : 0;
    }
    bool overlaps = llabs(seconds) < report->end_time - report->start_time;
    if (!has_submit_time(known) || !has_submit_time(report)) {
        is_same_job = is_same_job || overlaps;
    }
    bool ends_alike = outcome_is_final(known->outcome) == outcome_is_final(report->outcome) &&
                      is_near(known->end_time, report->end_time + seconds);
    return ends_alike && (is_same_job || is_in_repeated_hour(history, known, report, seconds))
               ? seconds
               : 0;
}

/* Whether two runs that look alike are still different runs. They are if they do not overlap and
 * were read in one zone, or if the job recurs by the clock, as under scrontab. */
static bool is_look_alike(const JobHistory *history, const Run *known, const Run *report)
{
    bool is_apart = known->end_time <= report->start_time || report->end_time <= known->start_time;
    bool has_one_zone = known->utc_offset.given && report->utc_offset.given &&
                        known->utc_offset.value == report->utc_offset.value;
    if (!is_apart || has_one_zone) {
        return is_apart;
    }
    HISTORY_RUN_FOREACH(other, history) {
        int64_t seconds = other->start_time - known->start_time;
        if (!run_is_revision_of(other, report) && seconds != 0 && seconds % ZONE_STEP == 0 &&
            other->end_time - known->end_time == seconds && other->outcome == known->outcome) {
            return true;
        }
    }
    return false;
}

ZoneShift same_run_in_other_zone(const JobHistory *history, const Run *report)
{
    ZoneShift by_offsets = {0};
    ZoneShift by_likeness = {0};
    HISTORY_RUN_FOREACH(known, history) {
        bool is_same_file = history->import_id != 0 && known->import_id == history->import_id;
        if (run_is_revision_of(known, report) || is_same_file ||
            !(run_assumes(known, ASSUMED_ZONE) || run_assumes(report, ASSUMED_ZONE))) {
            continue;
        }
        bool ends_with_it = known->end_time == report->end_time || !run_has_stated_end(known);
        if (known->start_time == report->start_time && ends_with_it &&
            submissions_differ_by(history, known, report, 0)) {
            return (ZoneShift){0};
        }
        int64_t seconds = shift_by_offsets(known, report);
        if (seconds != 0) {
            by_offsets = (ZoneShift){known, seconds};
        }
        seconds = shift_by_likeness(history, known, report);
        if (seconds != 0 && !is_look_alike(history, known, report)) {
            by_likeness = (ZoneShift){known, seconds};
        }
    }
    return by_offsets.run != NULL ? by_offsets : by_likeness;
}

bool same_run_is_duplicate(const JobHistory *history, const Run *known, const Run *report)
{
    return run_assumes(known, ASSUMED_ZONE) && run_has_stated_end(known) &&
           known->import_id != history->import_id && shift_by_likeness(history, known, report) != 0;
}

bool same_run_is_doubtful(const Run *known, const Run *report)
{
    if (!run_assumes(known, ASSUMED_ZONE) && !run_assumes(report, ASSUMED_ZONE)) {
        return false;
    }
    bool shares_a_time = is_near(known->start_time, report->start_time) ||
                         is_near(known->end_time, report->end_time);
    if (shares_a_time || !run_has_stated_end(known) || run_assumes(known, ASSUMED_START) ||
        !has_submit_time(known) || !has_submit_time(report)) {
        return false;
    }
    /* The parts of one run have the same submission time, which is not after their starts. */
    if (known->submit_time.given) {
        return known->submit_time.value != report->submit_time.value;
    }
    int64_t apart = known->job->submit_time - report->submit_time.value;
    return report->submit_time.value > known->start_time ||
           (known->number == 1 && is_zone_difference(apart));
}

bool same_run_shows_requeue(const Run *record, const Run *run, RunEnd end)
{
    Span inner = {run->start_time + CLOCK_SKEW_MAX, end.time - CLOCK_SKEW_MAX};
    int64_t shift = record->start_time - run->start_time;
    bool may_be_shifted = run_assumes(record, ASSUMED_ZONE) && is_zone_difference(shift) &&
                          is_near(record->end_time, end.time + shift);
    if (may_be_shifted || record->end_time <= inner.from || record->start_time >= inner.until) {
        return false;
    }
    bool is_submitted_later =
        has_submit_time(record) && amount_or(record->submit_time, 0) > inner.from;
    bool is_resized = record->start_time > inner.from &&
                      record->shape.size.of[RESOURCE_CORES] != run->shape.size.of[RESOURCE_CORES];
    bool ends_earlier = record->outcome == OUTCOME_REQUEUED && record->end_time < inner.until;
    if (end.is_numbered) {
        /* The record may be a truncated part of the run, or the run's size may be out of date. */
        return is_submitted_later || (ends_earlier && outcome_is_final(end.outcome));
    }
    return is_submitted_later || is_resized || ends_earlier;
}

/* Finding the run of an event */

static bool is_settled_import(const Run *run)
{
    return !run_is_open(run) && run_is_only_imported(run);
}

ZoneShift same_run_starting_at(const JobHistory *history, const Job *job, int64_t time)
{
    ZoneShift found = {0};
    HISTORY_RUN_FOREACH(run, history) {
        if (run_is_open(run) || run->outcome == OUTCOME_LOST) {
            continue;
        }
        if (run->start_time == time &&
            (is_settled_import(run) || (run->job != job && run->end_time > time))) {
            return (ZoneShift){run, 0};
        }
        int64_t seconds = run->start_time - time;
        bool is_inside = seconds < 0 && run->end_time - time > amount_min(-seconds, CLOCK_SKEW_MAX);
        bool is_just_before =
            seconds > 0 && seconds <= CLOCK_SKEW_MAX && amount_or(run->submit_time, 0) <= time;
        if (is_settled_import(run) && (is_inside || (is_just_before && found.run == NULL))) {
            bool is_shifted =
                run_assumes(run, ASSUMED_ZONE) && is_zone_difference(seconds) &&
                (!has_submit_time(run) || run->submit_time.value - job->submit_time == seconds ||
                 run->job->submit_time - job->submit_time == seconds);
            found = (ZoneShift){run, is_shifted ? seconds : 0};
        }
    }
    return found;
}

Run *same_run_ending_at(const JobHistory *history, int64_t time, Outcome outcome)
{
    Run *found = NULL;
    HISTORY_RUN_FOREACH(run, history) {
        bool ends_alike = run->outcome == OUTCOME_LOST ||
                          outcome_is_final(run->outcome) == outcome_is_final(outcome);
        int64_t distance = llabs(run->end_time - time);
        if (is_settled_import(run) && ends_alike && run->start_time < time &&
            distance <= CLOCK_SKEW_MAX &&
            (found == NULL || distance < llabs(found->end_time - time))) {
            found = run;
        }
    }
    return found;
}

Run *same_run_going_at(const JobHistory *history, int64_t time)
{
    HISTORY_RUN_FOREACH(run, history) {
        if (is_settled_import(run) && run->start_time <= time && time < run->end_time) {
            return run;
        }
    }
    return NULL;
}
