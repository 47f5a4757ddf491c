#include "lib/engine/commands/run_number.h"

#include "lib/engine/commands/same_run.h"

/* Whether a dated event can be about this settled run. A start may be before an assumed one, and a
 * change is for the run that the job was waiting for. */
static bool falls_in(const JobHistory *history, const JobEvent *event, const Run *run)
{
    int64_t time = event->time.value;
    if (event->kind == EVENT_START) {
        return time < run->end_time || time == run->start_time;
    }
    if (event->kind == EVENT_CHANGE) {
        return time < run->end_time;
    }
    Outcome outcome = event_outcome(event->kind);
    if (time < run->start_time) {
        return false;
    }
    if (run->outcome == OUTCOME_LOST && outcome == OUTCOME_REQUEUED) {
        return time <= job_history_next_start(history, run);
    }
    /* A lost job that had gone on to a later run keeps its cancellation for that one. */
    if (run->outcome == OUTCOME_LOST && outcome == OUTCOME_CANCELLED &&
        run->job->state == JOB_LOST && run->number < run->job->run_number) {
        return false;
    }
    return time < run->end_time || (time == run->end_time && outcome == run->outcome);
}

int64_t run_number_after_previous(const Transition *step, int64_t number)
{
    int64_t previous = amount_max(step->history->least_number - 1, 0);
    for (size_t i = 0; i < step->history->runs.count; i++) {
        const Run *run = step->history->runs.items[i];
        if (run->job == step->job && run->number < number) {
            previous = amount_max(previous, run->number);
        }
    }
    return amount_min(previous + 1, number - 1);
}

/* The number of the first run that a dated event falls in, or else of the job's current run. */
static int64_t number_by_time(const Transition *step)
{
    const JobHistory *history = step->history;
    const Run *first = NULL;
    for (size_t i = 0; i < history->runs.count; i++) {
        const Run *run = history->runs.items[i];
        if (run->job == step->job && run->outcome != OUTCOME_MERGED &&
            falls_in(history, step->event, run) && (first == NULL || run_precedes(run, first))) {
            first = run;
        }
    }
    if (first != NULL) {
        return first->number;
    }
    const Job *job = step->job;
    const Run *current = job_history_run(history, job, job->run_number);
    const Run *last = job_history_last_run(history, job);
    if (current != NULL && last != NULL && last != current && last->start_time < step->time) {
        /* An import gave its own numbers to the later runs. */
        return job_history_free_number(history, job, job->run_number);
    }
    /* The job may have been moved on to a later run by a change that came after this start. */
    bool is_earlier = step->event->kind == EVENT_START && job->state == JOB_PENDING &&
                      step->time < job->waiting_since - CLOCK_SKEW_MAX && job->run_number > 1 &&
                      job_history_run(history, job, job->run_number - 1) == NULL;
    return is_earlier ? run_number_after_previous(step, job->run_number) : job->run_number;
}

/* Whether a run whose number was only counted does not fit the number that a dated event gives. */
static bool contradicts_number(const Transition *step, const Run *counted, int64_t number)
{
    if (counted->number >= number) {
        return counted->number == number || counted->start_time <= step->time + CLOCK_SKEW_MAX;
    }
    /* A finish or a requeue waits until the runs between have been reported. The others can be
     * moved to their runs then. */
    EventKind kind = step->event->kind;
    return counted->start_time >= step->time - CLOCK_SKEW_MAX || kind == EVENT_CANCEL ||
           kind == EVENT_SUSPEND || kind == EVENT_RESUME;
}

static bool can_use_number(const Transition *step, int64_t number)
{
    bool is_contradicted = false;
    size_t position = 0;
    for (const Run *run; (run = job_history_next_run(step->history, &position));) {
        if (run->job != step->job || run_assumes(run, ASSUMED_NUMBER)) {
            continue;
        }
        if (run_assumes(run, ASSUMED_COUNT) && !run_assumes(run, ASSUMED_START)) {
            is_contradicted = is_contradicted || contradicts_number(step, run, number);
        } else if (run->number == number) {
            return true;
        }
    }
    return !is_contradicted;
}

void run_number_choose(Transition *step)
{
    OptionalAmount given = step->event->run_number;
    step->is_numbered = given.given && (!step->is_dated || can_use_number(step, given.value));
    step->run_number = step->is_dated && !step->is_numbered
                           ? number_by_time(step)
                           : amount_or(given, step->job->run_number);
}
