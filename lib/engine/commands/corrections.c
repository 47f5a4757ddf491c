#include "lib/engine/commands/corrections.h"

#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/settlement.h"

void job_history_open(JobHistory *history, Site *site)
{
    if (history->site != NULL) {
        return;
    }
    history->site = site;
    for (size_t i = 0; i < history->jobs.count; i++) {
        if (job_has_ended(history->jobs.items[i])) {
            changes_retire_job(&site->changes, history->jobs.items[i]);
        }
    }
    for (size_t i = 0; i < history->runs.count; i++) {
        ARRAY_PUSH(site->changes.runs, history->runs.items[i]);
    }
}

Run *job_history_end(JobHistory *history, Job *job, Outcome outcome, int64_t time)
{
    Run *run = job->run;
    lifecycle_end(history->site, job, outcome, time);
    if (run != NULL) {
        ARRAY_PUSH(history->runs, run);
    }
    return run;
}

void job_history_skip_to_run(JobHistory *history, Job *job, int64_t run_number, int64_t time)
{
    if (job->run != NULL) {
        ARRAY_PUSH(history->runs, job->run);
    }
    lifecycle_skip_to_run(history->site, job, run_number, time);
}

void job_history_await_start(JobHistory *history, Job *job, int64_t run_number)
{
    job->run_number = run_number;
    job->lacks_start = true;
    changes_note_job(&history->site->changes, job);
}

void job_history_note_id(JobHistory *history, const Job *job, const char *id)
{
    if (text_is_given(id) && strcmp(id, job->id) != 0) {
        ARRAY_PUSH(history->site->changes.aliases, ((JobAlias){job->serial, id}));
    }
}

void job_history_enter(JobHistory *history, Run *run)
{
    run->import_id = history->import_id;
    settlement_replace(history->site, NULL, run);
    ARRAY_PUSH(history->runs, run);
}

static bool are_equal(OptionalAmount a, OptionalAmount b)
{
    return a.given == b.given && amount_or(a, 0) == amount_or(b, 0);
}

static bool hold_the_same(const Run *run, const Run *other)
{
    return memcmp(&run->shape.size, &other->shape.size, sizeof(Resources)) == 0 &&
           resource_list_equal(&run->resources, &other->resources) &&
           placement_equal(run->placement, other->placement);
}

static bool is_described_alike(const Run *run, const Run *other)
{
    return run->assumed == other->assumed && run->import_id == other->import_id &&
           run->job_class == other->job_class && run->exclusive == other->exclusive &&
           hold_the_same(run, other) && run->shape.time_limit == other->shape.time_limit &&
           memcmp(&run->summed, &other->summed, sizeof(Span)) == 0 &&
           are_equal(run->stated.rate, other->stated.rate) &&
           are_equal(run->stated.factor, other->stated.factor) &&
           are_equal(run->submit_time, other->submit_time) &&
           are_equal(run->utc_offset, other->utc_offset);
}

static void replace_in_list(JobHistory *history, Run **run, Run *draft)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        if (history->runs.items[i] == *run) {
            history->runs.items[i] = draft;
        }
    }
    *run = draft;
}

bool job_history_revise(JobHistory *history, Run **run, Run *draft)
{
    Changes *changes = &history->site->changes;
    if (!run_is_billed_alike(*run, draft)) {
        draft->import_id = history->import_id;
        settlement_replace(history->site, *run, draft);
        replace_in_list(history, run, draft);
        return true;
    }
    /* A run that an event has confirmed no longer belongs to the import, so an undo leaves it. */
    draft->import_id = history->import_id == 0 ? 0 : (*run)->import_id;
    if (is_described_alike(*run, draft)) {
        run_free(draft);
    } else {
        ARRAY_PUSH(changes->runs, draft);
        ARRAY_PUSH(changes->redescribed_runs, draft);
        if (!hold_the_same(*run, draft)) {
            ARRAY_PUSH(changes->recounts, ((Settlement){.run = draft, .replaced = *run}));
        }
        replace_in_list(history, run, draft);
    }
    return false;
}

void job_history_merge_away(JobHistory *history, Run *run)
{
    Run *draft = run_copy(run);
    draft->outcome = OUTCOME_MERGED;
    draft->end_time = draft->start_time;
    draft->suspensions.count = 0;
    draft->assumed = ASSUMED_NUMBER_BY_IMPORT;
    job_history_revise(history, &run, draft);
}

void job_history_cut_before(JobHistory *history, const Run *run)
{
    size_t position = 0;
    for (Run *earlier; (earlier = job_history_next_run(history, &position));) {
        if (run_is_revision_of(earlier, run) || !run_precedes(earlier, run)) {
            continue;
        }
        if (run_is_open(earlier)) {
            Job *job = earlier->job;
            job_history_end(history, job, OUTCOME_LOST, job_presumed_end(job, run->start_time));
            position = 0;
        } else if (earlier->end_time > run->start_time && !earlier->is_refunded) {
            Run *draft = run_copy(earlier);
            draft->end_time = amount_max(run->start_time, earlier->start_time);
            job_history_revise(history, &earlier, draft);
        }
    }
}

void job_history_shift(JobHistory *history, const Run *run, int64_t seconds)
{
    const Job *job = run->job;
    int64_t import_id = run->import_id;
    for (size_t i = 0; i < history->runs.count; i++) {
        Run *other = history->runs.items[i];
        bool came_with_it = other->import_id == import_id && (import_id != 0 || other->job == job);
        if (came_with_it && run_assumes(other, ASSUMED_ZONE) && !other->is_refunded) {
            Run *draft = run_copy(other);
            run_shift(draft, seconds);
            run_set_assumed(draft, ASSUMED_ZONE, false);
            draft->utc_offset = (OptionalAmount){0};
            job_history_revise(history, &other, draft);
            job_history_update_job(history, other->job);
        }
    }
}

static void move_run(JobHistory *history, Run *run, Job *job, int64_t number)
{
    RunMove move = {run->job->serial, run->number, job->serial, number};
    ARRAY_PUSH(history->site->changes.run_moves, move);
    run->job = job;
    run->number = number;
}

void job_history_claim_number(JobHistory *history, Job *job, int64_t number, Run *run)
{
    Run *holder = job_history_run(history, job, number);
    if (holder != NULL && holder != run) {
        move_run(history, holder, job, job_history_free_number(history, job, number + 1));
    }
    if (run == NULL || holder == run) {
        return;
    }
    Job *former = run->job;
    move_run(history, run, job, number);
    if (former != job && !job_history_drop_if_empty(history, former)) {
        job_history_update_job(history, former);
    }
}

static Run *find_open_or_settled(const JobHistory *history, const Job *job, int64_t number)
{
    bool is_open = job->run != NULL && job->run->number == number;
    return is_open ? job->run : job_history_run(history, job, number);
}

bool job_history_insert_number(JobHistory *history, Job *job, int64_t number)
{
    if (number < history->least_number) {
        return false;
    }
    int64_t free_number = job_history_free_number(history, job, number);
    for (int64_t at = number; at < free_number; at++) {
        if (!run_assumes(find_open_or_settled(history, job, at),
                         ASSUMED_NO_EARLIER_RUN | ASSUMED_NUMBER_BY_IMPORT)) {
            return false;
        }
    }
    for (int64_t at = free_number - 1; at >= number; at--) {
        move_run(history, find_open_or_settled(history, job, at), job, at + 1);
    }
    bool is_moved = job->run != NULL ? job->run->number != job->run_number
                                     : job->run_number >= number && job->run_number <= free_number;
    if (is_moved) {
        job->run_number++;
        changes_note_job(&history->site->changes, job);
    }
    return true;
}

/* Whether an event has reported a run after `last`, such as one that the job still waits for. */
static bool is_known_further(const JobHistory *history, const Job *job, const Run *last)
{
    if (job->lacks_start) {
        /* An imported run may be only a part of the run that the event ended. */
        bool reaches_end = run_is_only_imported(last) && outcome_is_final(last->outcome) &&
                           last->start_time < job->end_time &&
                           (last->end_time >= job->end_time || job->end_is_assumed);
        return !reaches_end && (run_is_only_imported(last) || last->number < job->run_number);
    }
    const Run *current = job_history_run(history, job, job->run_number);
    if (job->state == JOB_REQUEUED ||
        (current != NULL && (job_has_ended(job) || current->outcome != OUTCOME_MERGED))) {
        return false;
    }
    return last->number < job->run_number;
}

void job_history_update_job(JobHistory *history, Job *job)
{
    const Run *last = job_history_last_run(history, job);
    if (job->lacks_start && last != NULL && last->outcome == OUTCOME_REQUEUED &&
        last->end_time <= job->end_time && !run_is_only_imported(last) &&
        last->number >= job->run_number) {
        job_history_await_start(history, job, last->number + 1);
    }
    if (job->run == NULL && last != NULL && !is_known_further(history, job, last)) {
        lifecycle_take_outcome(history->site, job, last);
    }
}

bool job_history_drop_if_empty(JobHistory *history, Job *job)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        if (history->runs.items[i]->job == job) {
            return false;
        }
    }
    if (!job->is_imported || !job_has_ended(job)) {
        return false;
    }
    for (size_t i = 0; i < history->jobs.count; i++) {
        if (history->jobs.items[i] == job) {
            ARRAY_REMOVE(history->jobs, i);
        }
    }
    ARRAY_PUSH(history->site->changes.dropped_jobs, job->serial);
    return true;
}
