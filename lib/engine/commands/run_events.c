/* The events that give the times of a run: its start, its end, and its suspensions.
 *
 * Each event looks for the run that it is about: the job's open run, a settled run with the event's
 * number, or an imported run at the event's time. What the event states then replaces what was
 * assumed. If two events state different times, the earlier time is kept, so the order of the
 * events does not matter.
 *
 * Read the sections on starts, ends and suspensions from their run_event_ functions, which come
 * last. An event is "dated" if it gives its time, and "numbered" if it gives a run number that can
 * be trusted. */
#include <inttypes.h>

#include "lib/engine/commands/billing_terms.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/run_nodes.h"
#include "lib/engine/commands/same_run.h"
#include "lib/engine/plan/placing.h"

/* The run that has the event's number. A dated event ignores the numbers that an import gave. */
static Run *find_numbered(const Transition *step)
{
    Run *run = step->job->run;
    if (run != NULL && run->number == step->run_number) {
        return run;
    }
    run = job_history_run(step->history, step->job, step->run_number);
    if (run == NULL || run->outcome == OUTCOME_MERGED) {
        return NULL;
    }
    return step->is_dated && run_is_only_imported(run) ? NULL : run;
}

/* An event for a run that has not started is refused. To ignore it would leave the run unbilled. */
static bool refuse_unstarted(const Transition *step)
{
    const Job *job = step->job;
    if (job->lacks_start && job->state == JOB_CANCELLED && step->run_number == job->run_number) {
        return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                    "job '%s' was cancelled before it started; if it ran after all, report its "
                    "start with its time, or a start of run %" PRId64,
                    job->id, job->run_number + 1);
    }
    return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                "job '%s' has not started (run %" PRId64 "); report its start first, or cancel it",
                job->id, step->run_number);
}

/* A number in the event's job for a run of another job. If a later run has the event's number, the
 * later runs move up. */
static int64_t free_number_for(const Transition *step, const Run *run)
{
    const Run *holder = find_numbered(step);
    bool is_freed = holder != NULL && holder->start_time > run->start_time &&
                    job_history_insert_number(step->history, step->job, step->run_number);
    return is_freed ? step->run_number
                    : job_history_free_number(step->history, step->job, step->run_number);
}

/* Makes an imported run the event's run. If the event gives no number, the run gets a free one. */
static Run *adopt_imported(Transition *step, ZoneShift found)
{
    JobHistory *history = step->history;
    Run *run = found.run;
    if (!step->is_numbered && run->job == step->job) {
        step->run_number = run->number;
    } else if (!step->is_numbered) {
        step->run_number = free_number_for(step, run);
    }
    step->changed |= run->job != step->job;
    job_history_claim_number(history, step->job, step->run_number, run);
    if (found.seconds != 0) {
        job_history_shift(history, run, -found.seconds);
        run = job_history_run(history, step->job, step->run_number);
        step->changed = true;
    }
    Run *draft = run_copy(run);
    run_set_assumed(draft, ASSUMED_NUMBER_BY_IMPORT | ASSUMED_ZONE | ASSUMED_ID, false);
    run_set_assumed(draft, ASSUMED_NO_EARLIER_RUN, !step->is_numbered);
    draft->utc_offset = (OptionalAmount){0};
    if (!run->is_refunded) {
        run_take_job_terms(draft, job_terms_for_run(&history->changes, draft));
    }
    step->changed |= job_history_revise(step->history, &run, draft);
    return run;
}

/* Extends `draft` over `part`, which then no longer counts by itself. */
static void absorb(JobHistory *history, Run *draft, Run *part)
{
    run_absorb(draft, part);
    StatedBilling stated = part->stated;
    stated.rate.given = stated.rate.given && !run_assumes(part, ASSUMED_RATE);
    run_take_stated(draft, run_terms(draft), stated);
    job_history_merge_away(history, part);
}

/* Merges into `draft` the imported runs that are the same run: in another time zone, or in
 * pieces. */
static void absorb_imported(Transition *step, Run *draft)
{
    ZoneShift duplicate = same_run_in_other_zone(step->history, draft);
    if (duplicate.run != NULL && run_is_only_imported(duplicate.run) &&
        run_has_stated_end(duplicate.run)) {
        job_history_shift(step->history, duplicate.run, -duplicate.seconds);
    }
    HISTORY_RUN_FOREACH(part, step->history) {
        bool is_within = part->start_time >= draft->start_time - CLOCK_SKEW_MAX &&
                         part->end_time <= draft->end_time + CLOCK_SKEW_MAX;
        if (run_is_only_imported(part) && !part->is_refunded && is_within &&
            same_run(part, draft)) {
            absorb(step->history, draft, part);
            step->changed = true;
        }
    }
}

/* Replaces `run` with `draft`, and makes the neighbouring runs and the job agree with it. */
static void correct_run(Transition *step, Run *run, Run *draft)
{
    JobHistory *history = step->history;
    if (draft->outcome != OUTCOME_LOST && !run->is_refunded) {
        absorb_imported(step, draft);
        run = job_history_run(history, step->job, draft->number); /* it may have been shifted */
    }
    int64_t latest = amount_max(job_history_next_start(history, draft), draft->start_time);
    draft->end_time = amount_min(draft->end_time, latest);
    if (run->is_refunded) {
        /* Time that has been refunded cannot be cut off the run as well. */
        draft->end_time = amount_max(draft->end_time, run->end_time);
    }
    step->changed |= job_history_revise(step->history, &run, draft);
    job_history_cut_before(history, run);
    job_history_update_job(history, step->job);
}

/* Whether an imported run shows a requeue between the run's start and the given end. */
static bool is_requeued_before(const Transition *step, const Run *run, int64_t time,
                               Outcome outcome)
{
    RunEnd end = {time, outcome, step->is_numbered};
    HISTORY_RUN_FOREACH(other, step->history) {
        if (other->submit_time.given && same_run_shows_requeue(other, run, end)) {
            return true;
        }
    }
    return false;
}

/* Starts */

/* The job's end may have been reported before its start, while only a part of the run was
 * imported. */
static void extend_to_job_end(Run *draft)
{
    const Job *job = draft->job;
    if (job->lacks_start && !job->end_is_assumed && outcome_is_final(draft->outcome) &&
        run_assumes(draft, ASSUMED_UNCUT_END)) {
        draft->end_time = amount_max(draft->end_time, job->end_time);
    }
}

/* Moves a known run to the nodes that the start names, and bills it for those, unless a change has
 * placed it since. Returns the run as it then is. */
static Run *correct_nodes(Transition *step, Run *run)
{
    Placement *moved =
        run_assumes(run, ASSUMED_PLACED_LATER) ? NULL : run_nodes_if_moved(step, run);
    if (moved == NULL) {
        return run;
    }
    step->changed = true;
    Run *draft = run_draft(run);
    BillingTerms terms = run_terms(draft);
    terms.placement = moved;
    run_set_terms(draft, terms);
    run_set_assumed(draft, ASSUMED_NODES, false);
    if (!run_is_open(run)) {
        placement_free(moved);
        job_history_revise(step->history, &run, draft);
        return run;
    }
    lifecycle_correct_start(step->site, step->job, draft);
    lifecycle_move(step->site, step->job, moved);
    run_nodes_warn(step);
    run_free(draft);
    return run;
}

/* Gives a known run the event's start time, if that is earlier or the run's was assumed. */
static void correct_start(Transition *step, Run *run)
{
    run = correct_nodes(step, run);
    Run *draft = run_draft(run);
    if (run_assumes(run, ASSUMED_START) || step->time < run->start_time) {
        draft->start_time = step->time;
    }
    run_set_assumed(draft, ASSUMED_START | ASSUMED_UNCUT_START | ASSUMED_DATE, false);
    run_set_assumed(draft, step->nodes.count > 0 ? ASSUMED_NODES : 0, false);
    run_take_stated(draft, run_terms(draft), step->event->billing);
    if (!run_is_open(run)) {
        draft->end_time = amount_max(draft->end_time, draft->start_time);
        extend_to_job_end(draft);
        correct_run(step, run, draft);
        return;
    }
    if (lifecycle_correct_start(step->site, step->job, draft)) {
        step->changed = true;
        job_history_cut_before(step->history, run);
    }
    run_free(draft);
}

/* The run that the start begins, without a lineage, a placement or a width. It borrows its
 * resources. */
static Run describe_start(const Transition *step)
{
    const JobEvent *event = step->event;
    Run run = {
        .job = step->job,
        .number = step->run_number,
        .start_time = step->time,
        .assumed = ASSUMED_SIZE | ASSUMED_CLASS,
        .is_backfilled = event->is_backfilled,
    };
    run_set_assumed(&run, ASSUMED_START, !step->is_dated);
    run_set_assumed(&run, ASSUMED_NO_EARLIER_RUN, !step->is_numbered);
    run_set_assumed(&run, ASSUMED_RATE, !event->billing.rate.given);
    run_set_assumed(&run, ASSUMED_FACTOR, !event->billing.factor.given);
    run_set_assumed(&run, ASSUMED_RAW_ID, !text_is_given(event->raw_id) && id_has_parts(event->id));
    BillingTerms terms = job_terms_for_run(&step->history->changes, &run);
    terms.stated.rate = event->billing.rate.given ? event->billing.rate : terms.stated.rate;
    terms.stated.factor = event->billing.factor;
    run.partition = terms.partition;
    run.job_class = terms.job_class;
    run.shape = (Shape){terms.size, step->job->shape.time_limit};
    run.stated = terms.stated;
    run.resources = *terms.resources;
    run.exclusive = terms.exclusive;
    run_set_assumed(&run, ASSUMED_NODES,
                    partition_has_nodes(terms.partition) && step->nodes.count == 0);
    return run;
}

/* Gives a described run its placement, which it takes over, and the width that follows. */
static void set_placement(const Transition *step, Run *run, Placement *placement)
{
    run->placement = placement;
    BillingTerms terms = job_terms_for_run(&step->history->changes, run);
    terms.stated = run->stated;
    run->width = billing_terms_width(terms);
}

/* The job holds what it asks for now. If it was resized after this start, the run is still billed
 * for the earlier size. */
static void place_open_run(const Transition *step, Run *run)
{
    const Job *job = step->job;
    Placement *held = run_nodes_for_start(step);
    const Requirements *wanted = requirements_or_none(job->requirements);
    if (held != NULL && (memcmp(&run->shape.size, &job->shape.size, sizeof(Resources)) != 0 ||
                         !resource_list_equal(&run->resources, &wanted->resources) ||
                         run->exclusive != wanted->exclusive)) {
        BillingTerms terms = run_terms(run);
        terms.partition = job->partition;
        Placeable earlier = billing_terms_placeable(&terms);
        set_placement(step, run, placing_again(&earlier, held));
        placement_free(run->placement);
        run->placement = held;
    } else {
        set_placement(step, run, held);
    }
}

/* Whether an import saw this run while it was still going. */
static bool is_unfinished_import(const Run *run, int64_t start_time)
{
    return run->outcome == OUTCOME_LOST && run_is_only_imported(run) &&
           run->end_time > start_time && run->submit_time.value <= start_time + CLOCK_SKEW_MAX;
}

/* Whether another run began after this one, and before `until`. */
static bool has_later_run(const Transition *step, const Run *run, int64_t until)
{
    HISTORY_RUN_FOREACH(other, step->history) {
        bool is_later =
            run_precedes(run, other) || (other->start_time == run->start_time &&
                                         other->job == run->job && other->number > run->number);
        if (is_later && other->start_time < until &&
            !is_unfinished_import(other, run->start_time)) {
            return true;
        }
    }
    return false;
}

/* Suspensions without a run number that were reported before this start were put on an earlier run.
 * Copy those that belong here. */
static void take_later_suspensions(const Transition *step, Run *run)
{
    HISTORY_RUN_FOREACH(other, step->history) {
        if (other->job == step->job && run_assumes(other, ASSUMED_NO_OTHER_RUN) &&
            other->start_time < run->start_time) {
            run_copy_pauses(run, other);
        }
    }
}

/* Starts a run that is still going, and moves the job on to that run. */
static void start_open_run(Transition *step, Run *run)
{
    JobHistory *history = step->history;
    Job *job = step->job;
    if (job->state != JOB_PENDING || job->run_number != run->number) {
        job_history_skip_to_run(history, job, run->number, step->time);
    }
    HISTORY_RUN_FOREACH(other, history) {
        if (is_unfinished_import(other, run->start_time)) {
            job_history_merge_away(history, other);
        }
    }
    place_open_run(step, run);
    lifecycle_start_run(step->site, job, run);
    placement_free(run->placement);
    run_nodes_warn(step);
    job_history_cut_before(history, job->run);
}

/* Enters a run that is over by now. Unless its end has been reported, it counts as lost until
 * then. */
static void enter_ended_run(Transition *step, const Run *described, bool has_end)
{
    JobHistory *history = step->history;
    Job *job = step->job;
    Run *run = run_copy(described);
    set_placement(step, run, run_nodes_for_past_run(step, run));
    lineage_free(&run->lineage);
    run->lineage = lineage_of(job->membership, run->partition->domain);
    run->outcome = OUTCOME_LOST;
    run->end_time = amount_min(step->site->now, run->start_time + run->shape.time_limit);
    run->end_time = amount_min(run->end_time, transition_successor_time(step));
    if (has_end) {
        run->outcome = job->state == JOB_FINISHED ? OUTCOME_FINISHED : OUTCOME_CANCELLED;
        run->end_time = job->end_time;
        run_set_assumed(run, ASSUMED_END, job->end_is_assumed);
        /* The job does not record whether its end gave a run number. */
        run_set_assumed(run, ASSUMED_NO_LATER_RUN, true);
        absorb_imported(step, run);
    } else if (job_has_ended(job) && job->run_number > run->number) {
        run->end_time = amount_min(run->end_time, job->end_time);
    } else if (job->state == JOB_PENDING && job->waiting_since > run->start_time) {
        run->end_time = amount_min(run->end_time, job->waiting_since);
    }
    run->end_time = amount_min(run->end_time, job_history_next_start(history, run));
    run->end_time = amount_max(run->end_time, run->start_time);
    job_history_enter(history, run);
    job_history_cut_before(history, run);
    job_history_update_job(history, job);
}

/* The same run may be stored under another job, from a time when the daemon's clock was wrong. */
static void drop_misdated_run(Transition *step, const Run *run)
{
    HISTORY_RUN_FOREACH(other, step->history) {
        if (other->job != step->job && run_assumes(other, ASSUMED_DATE) && !other->is_refunded &&
            same_run_misdated(other, run)) {
            if (run_is_open(other)) {
                job_history_end(step->history, other->job, OUTCOME_LOST, other->start_time);
            }
            job_history_merge_away(step->history, other);
            return;
        }
    }
}

/* Finds a settled run that contains the start, and whose number or end was only assumed. That run
 * was given the end of the run that starts here. */
static Run *find_run_around(const Transition *step)
{
    for (size_t i = 0; step->is_dated && i < step->history->runs.count; i++) {
        Run *run = step->history->runs.items[i];
        if (run->job == step->job && run_assumes(run, ASSUMED_NO_OTHER_RUN) && !run->is_refunded &&
            run->number < step->run_number && run_has_stated_end(run) &&
            run->start_time < step->time && step->time < run->end_time - CLOCK_SKEW_MAX) {
            return run;
        }
    }
    return NULL;
}

/* Splits `around` at the start. The new run takes over the end. The first part counts as lost until
 * its own end is reported. */
static void split_run(Transition *step, Run *around, Run *described)
{
    set_placement(step, described, run_nodes_for_past_run(step, described));
    job_history_claim_number(step->history, step->job, described->number, NULL);
    Run *rest = run_copy(around);
    rest->number = described->number;
    rest->start_time = described->start_time;
    rest->assumed = described->assumed;
    rest->suspensions.count = 0;
    rest->summed = (Span){0};
    run_copy_pauses(rest, around);
    run_set_terms(rest, run_terms(described));
    rest->width = described->width;
    placement_free(described->placement);
    run_set_assumed(rest, ASSUMED_NO_LATER_RUN, true);
    Run *first = run_copy(around);
    first->end_time = rest->start_time;
    first->outcome = OUTCOME_LOST;
    /* What an import stated for the whole run may be true only of the second part. */
    run_set_assumed(first, ASSUMED_SIZE | ASSUMED_CLASS | ASSUMED_RATE, true);
    BillingTerms own = job_terms_for_run(&step->history->changes, first);
    if (memcmp(&own.size, &first->shape.size, sizeof(own.size)) != 0) {
        run_take_job_terms(first, own);
    }
    step->changed |= job_history_revise(step->history, &around, first);
    job_history_enter(step->history, rest);
    job_history_update_job(step->history, step->job);
}

/* Whether the job's end belongs to this run. It was given to an earlier run, but is after this
 * start. */
static bool takes_over_end(const Transition *step, const Run *run)
{
    const Job *job = step->job;
    return job_end_is_reported(job) && step->run_number > job->run_number && step->is_dated &&
           step->time < job->end_time && !job->end_is_assumed &&
           !has_later_run(step, run, job->end_time);
}

/* Enters the run as open, or as ended if something later is known. `is_latest` says that the job
 * has no later run, and `has_end` that the job's end belongs to this run. */
static bool enter_started_run(Transition *step, Run *run, bool is_latest, bool has_end)
{
    Job *job = step->job;
    if (step->is_dated) {
        drop_misdated_run(step, run);
    }
    has_end = has_end || takes_over_end(step, run);
    bool is_overtaken = step->is_dated && has_later_run(step, run, TIME_NEVER);
    int64_t successor_time = transition_successor_time(step);
    bool is_displaced =
        step->is_dated && successor_time != TIME_NEVER && step->time <= successor_time;
    bool is_over = !is_latest || has_end || is_overtaken || (is_displaced && job_has_ended(job));
    if (!is_over && job_has_ended(job) && !job_check_may_live_again(job, step->error)) {
        return false;
    }
    if (step->is_dated) {
        take_later_suspensions(step, run);
    }
    job_history_claim_number(step->history, job, run->number, NULL);
    if (is_over) {
        enter_ended_run(step, run, has_end);
    } else {
        start_open_run(step, run);
    }
    ARRAY_FREE(run->suspensions);
    step->changed = true;
    return true;
}

/* A start for a run that is not known yet. */
static bool begin_run(Transition *step)
{
    Job *job = step->job;
    /* An import may have given the number to another run, and so moved the job on. */
    bool was_taken = job_history_run(step->history, job, step->run_number) != NULL;
    bool is_open = job->run != NULL && job->run->number == step->run_number;
    if (is_open || (was_taken && !step->is_numbered && !job->lacks_start)) {
        step->run_number = job_history_free_number(step->history, job, step->run_number);
    }
    Run run = describe_start(step);
    Run *around = find_run_around(step);
    if (around != NULL) {
        split_run(step, around, &run);
        return true;
    }
    bool is_latest =
        step->run_number >= job->run_number || (was_taken && job->run == NULL && !job->lacks_start);
    if (!is_latest && !step->is_dated) {
        return true;
    }
    bool has_end = job->lacks_start && step->run_number == job->run_number;
    if (has_end && (!step->is_dated || step->time > job->end_time)) {
        return refuse_unstarted(step);
    }
    if (has_end && is_requeued_before(step, &run, job->end_time, OUTCOME_CANCELLED)) {
        job_history_await_start(step->history, job,
                                job_history_free_number(step->history, job, step->run_number + 1));
        has_end = is_latest = false;
    }
    return enter_started_run(step, &run, is_latest, has_end);
}

/* A start for a run that has one already. If its time differs from the stated start, it may be the
 * start of another run. */
static bool apply_repeated_start(Transition *step, Run *run)
{
    if (run->is_refunded) {
        return true;
    }
    if (!step->is_dated) {
        correct_nodes(step, run);
        return true;
    }
    bool are_numbered = step->is_numbered && !run_assumes(run, ASSUMED_NO_EARLIER_RUN);
    /* A file may have left out the first part of a run. Unless this is known to be the job's first
     * run, that part is entered as a separate run, which costs the same. */
    bool may_reach_back = run_assumes(run, ASSUMED_UNCUT_START) && run->number == 1 &&
                          !run_assumes(run, ASSUMED_NO_EARLIER_RUN);
    bool is_earlier = step->time < run->start_time - CLOCK_SKEW_MAX && !may_reach_back;
    bool is_later = step->time > run->start_time + CLOCK_SKEW_MAX;
    if (are_numbered || run_assumes(run, ASSUMED_START) || !(is_earlier || is_later)) {
        correct_start(step, run);
        return true;
    }
    int64_t number = run->number + is_later;
    bool has_free_number =
        is_earlier && number > 1 && job_history_run(step->history, step->job, number - 1) == NULL;
    bool may_insert = is_earlier || (!run_is_open(run) && run_assumes(run, ASSUMED_NO_OTHER_RUN) &&
                                     step->time < run->end_time);
    if (has_free_number && !step->is_numbered) {
        step->run_number = run_number_after_previous(step, number);
        return begin_run(step);
    }
    if (may_insert && job_history_insert_number(step->history, step->job, number)) {
        step->run_number = number;
        return begin_run(step);
    }
    return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                "run %" PRId64 " of job '%s' started at %s; if this is another run, give its "
                "number, or report the requeue first",
                run->number, step->job->id, units_format_time(run->start_time).text);
}

bool run_event_start(Transition *step)
{
    Run *run = find_numbered(step);
    bool is_certain = run != NULL && (step->is_numbered || run_assumes(run, ASSUMED_START) ||
                                      llabs(run->start_time - step->time) <= CLOCK_SKEW_MAX);
    ZoneShift found = {0};
    if (step->is_dated && !is_certain) {
        found = same_run_starting_at(step->history, step->job, step->time);
    }
    if (found.run == NULL) {
        return run != NULL ? apply_repeated_start(step, run) : begin_run(step);
    }
    run = adopt_imported(step, found);
    if (run->is_refunded) {
        job_history_update_job(step->history, step->job);
    } else {
        correct_start(step, run);
    }
    return true;
}

/* Ends */

static void note_if_matched_by_time(const Transition *step, Run *run)
{
    if (step->is_dated && !step->is_numbered) {
        run_set_assumed(run, ASSUMED_NO_LATER_RUN, true);
    }
}

static void end_open_run(Transition *step, Outcome outcome)
{
    Run *run = step->job->run;
    /* An end before an assumed start is moved to that start, so the end is then assumed too. */
    run_set_assumed(run, ASSUMED_END, !step->is_dated || step->time < run->start_time);
    note_if_matched_by_time(step, run);
    job_history_end(step->history, step->job, outcome, step->time);
    step->changed = true;
    if (step->history->runs.count > 1) {
        correct_run(step, run, run_copy(run));
    }
}

/* A requeue without a number, dated at the run's start, may have ended the run before. An end that
 * names this run shows that it did. */
static bool has_end_of_previous(const Transition *step, const Run *run)
{
    return step->is_numbered && step->is_dated && run->outcome == OUTCOME_REQUEUED &&
           run_assumes(run, ASSUMED_NO_LATER_RUN) &&
           run->end_time <= run->start_time + CLOCK_SKEW_MAX && step->time > run->end_time;
}

/* An end without a time may come weeks after its run was lost, so it does not bill the run past its
 * time limit. */
static int64_t end_time_for_settled(const Transition *step, const Run *run)
{
    if (step->is_dated || run_is_suspended(run)) {
        return step->time;
    }
    int64_t latest = amount_max(run_time_of_limit(run, run->shape.time_limit), run->end_time);
    return amount_min(step->time, latest);
}

/* Gives the draft the event's end. Returns false if the run's end stays as it is. */
static bool correct_end(const Transition *step, Run *draft, Outcome outcome)
{
    bool is_lost = draft->outcome == OUTCOME_LOST;
    if (!is_lost && (!step->is_dated || step->time < draft->start_time)) {
        return false;
    }
    if (run_has_stated_end(draft) && !has_end_of_previous(step, draft)) {
        bool keeps_end = run_assumes(draft, ASSUMED_UNCUT_END) ? step->time < draft->end_time
                                                               : step->time >= draft->end_time;
        if (keeps_end) {
            draft->outcome = is_lost ? outcome : draft->outcome;
            return is_lost;
        }
    }
    draft->outcome = outcome;
    draft->end_time = amount_max(end_time_for_settled(step, draft), draft->start_time);
    run_set_assumed(draft, ASSUMED_END, !step->is_dated || step->time < draft->start_time);
    run_set_assumed(draft, ASSUMED_UNCUT_END, false);
    note_if_matched_by_time(step, draft);
    return true;
}

/* An end for a run that has one already, whether stated, assumed or presumed. */
static void end_settled_run(Transition *step, Run *run, Outcome outcome)
{
    Job *job = step->job;
    bool was_lost = run->outcome == OUTCOME_LOST;
    Run *draft = run_copy(run);
    if (!correct_end(step, draft, outcome)) {
        run_free(draft);
        job_history_update_job(step->history, job);
        return;
    }
    if (outcome_is_final(run->outcome) && outcome == OUTCOME_REQUEUED && job_has_ended(job) &&
        job->run_number == run->number && draft->end_time < job->end_time) {
        /* The end that this run had belongs to the next run. */
        job_history_await_start(step->history, job, run->number + 1);
    }
    if (has_end_of_previous(step, run) && outcome_is_final(outcome) && job->run == NULL) {
        lifecycle_end_without_run(step->site, job, run->number, outcome, step->time);
    }
    correct_run(step, run, draft);
    Error unused;
    const Run *last = job_history_last_run(step->history, job);
    if (was_lost && job->state == JOB_REQUEUED &&
        job_history_next_start(step->history, last) == TIME_NEVER &&
        transition_successor_time(step) == TIME_NEVER && job_check_may_live_again(job, &unused)) {
        job_history_skip_to_run(step->history, job, job->run_number, step->time);
    }
}

/* An event that is dated before its run, and gives no number, may be about an earlier run. */
static bool is_before_run(const Transition *step, const Run *run)
{
    bool may_be_its_end = run_is_open(run) && outcome_is_final(event_outcome(step->event->kind));
    return step->is_dated && !step->is_numbered && !may_be_its_end &&
           !run_assumes(run, ASSUMED_START) && step->time < run->start_time - CLOCK_SKEW_MAX;
}

static bool refuse_before_run(const Transition *step, const Run *run)
{
    return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                "run %" PRId64 " of job '%s' started later, at %s; if this is about an earlier "
                "run, report that run's start first",
                run->number, step->job->id, units_format_time(run->start_time).text);
}

/* Only a cancellation can end a run that has not started. If a start is reported later, the run
 * ends at this time. An undated end of an earlier run, or an undated requeue, is taken for a
 * repeat. */
static bool end_unstarted(Transition *step, Outcome outcome)
{
    Job *job = step->job;
    bool is_earlier = step->run_number < job->run_number;
    if (is_earlier || outcome != OUTCOME_CANCELLED) {
        bool may_repeat =
            is_earlier || (outcome == OUTCOME_REQUEUED && step->run_number == job->run_number);
        return (may_repeat && !step->is_dated) || refuse_unstarted(step);
    }
    if (job_end_is_reported(job) && step->run_number == job->run_number) {
        const Run *last = job_history_last_run(step->history, job);
        if (step->is_dated && last != NULL && step->time < last->start_time - CLOCK_SKEW_MAX) {
            return refuse_before_run(step, last);
        }
        /* Without lacks_start, an import ended the job, and it may have had only a part of the
         * run. */
        bool is_better = step->time > job->end_time || step->is_numbered;
        if (job->lacks_start) {
            is_better = job->end_is_assumed || step->time < job->end_time;
        }
        if (!step->is_dated || !is_better) {
            return true;
        }
    }
    if (job->run != NULL) {
        job_history_skip_to_run(step->history, job, step->run_number, step->time);
    }
    lifecycle_end_without_run(step->site, job, step->run_number, OUTCOME_CANCELLED, step->time);
    job->lacks_start = true;
    job->end_is_assumed = !step->is_dated;
    step->changed = true;
    return true;
}

/* Whether a requeue would overwrite the only record of a later run's end. The job itself keeps a
 * cancellation, so that is safe, unless an import has shown that the job ran until then. */
static bool would_displace_end(const Transition *step, const Run *run)
{
    bool is_kept_by_job = run->outcome == OUTCOME_CANCELLED && !run->submit_time.given;
    return step->is_dated && step->event->kind == EVENT_REQUEUE && !is_kept_by_job &&
           run_assumes(run, ASSUMED_NO_OTHER_RUN) && run_has_stated_end(run) &&
           step->time < run->end_time - CLOCK_SKEW_MAX;
}

/* The run that an end is about, or NULL if that run has not started. */
static Run *find_run_to_end(Transition *step, Outcome outcome)
{
    Run *run = find_numbered(step);
    if (!step->is_dated) {
        return run;
    }
    if (run != NULL) {
        bool may_extend = !run_has_stated_end(run) || step->time > run->end_time;
        if (!may_extend || !is_requeued_before(step, run, step->time, outcome)) {
            return run;
        }
        step->is_numbered = false;
        step->run_number = job_history_free_number(step->history, step->job, run->number + 1);
    }
    Run *imported = same_run_ending_at(step->history, step->time, outcome);
    return imported != NULL ? adopt_imported(step, (ZoneShift){imported, 0}) : NULL;
}

bool run_event_end(Transition *step)
{
    Outcome outcome = event_outcome(step->event->kind);
    Run *run = find_run_to_end(step, outcome);
    if (run == NULL) {
        return end_unstarted(step, outcome);
    }
    if (is_before_run(step, run)) {
        return refuse_before_run(step, run);
    }
    if (would_displace_end(step, run)) {
        return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                    "job '%s' also ran later, until %s; report its start after this requeue first",
                    step->job->id, units_format_time(run->end_time).text);
    }
    if (run_is_open(run)) {
        end_open_run(step, outcome);
    } else {
        end_settled_run(step, run, outcome);
    }
    return true;
}

/* Suspensions */

static void pause_settled_run(Transition *step, Run *run, bool suspends)
{
    bool may_grow = !run_has_stated_end(run) || run_assumes(run, ASSUMED_UNCUT_END);
    bool may_go_on = run->outcome == OUTCOME_LOST && run->number == step->job->run_number;
    bool matters = step->is_dated ? step->time < run->end_time || may_grow : may_go_on;
    if (!matters) {
        return;
    }
    /* What has been refunded stays as it was billed. */
    int64_t time = run->is_refunded ? amount_max(step->time, run->end_time) : step->time;
    Run *draft = run_copy(run);
    run_pause(draft, suspends, time, step->is_dated);
    note_if_matched_by_time(step, draft);
    if (run_is_billed_alike(run, draft)) {
        run_free(draft);
    } else {
        step->changed |= job_history_revise(step->history, &run, draft);
    }
}

bool run_event_suspend_or_resume(Transition *step)
{
    bool suspends = step->event->kind == EVENT_SUSPEND;
    Run *run = find_numbered(step);
    if (step->is_dated && (run == NULL || !run_is_open(run))) {
        Run *imported = same_run_going_at(step->history, step->time);
        /* Another job's run may have a wrong time zone, until a start has confirmed it. */
        bool is_doubtful = imported != NULL && run == NULL && imported->job != step->job &&
                           run_assumes(imported, ASSUMED_ZONE);
        run = imported != NULL && !is_doubtful ? imported : run;
    }
    if (run == NULL) {
        bool is_over = step->run_number < step->job->run_number ||
                       (job_has_ended(step->job) && step->run_number == step->job->run_number);
        return (is_over && !step->is_dated) || refuse_unstarted(step);
    }
    if (is_before_run(step, run)) {
        return refuse_before_run(step, run);
    }
    if (!run_is_open(run)) {
        pause_settled_run(step, run, suspends);
    } else {
        note_if_matched_by_time(step, run);
        step->changed =
            lifecycle_pause(step->site, step->job, suspends, step->time, step->is_dated);
    }
    return true;
}

/* Array tasks that are known under two ids */

void event_merge_duplicate(JobHistory *history, Run *run, JobHistory *duplicate)
{
    if (duplicate->jobs.count == 0 ||
        job_history_has_job(history, duplicate->jobs.items[0]->serial)) {
        return;
    }
    job_history_open(duplicate, history->site);
    ZoneShift other_zone = same_run_in_other_zone(duplicate, run);
    if (other_zone.run != NULL) {
        job_history_shift(duplicate, other_zone.run, -other_zone.seconds);
    }
    HISTORY_RUN_FOREACH(part, duplicate) {
        if (run_is_only_imported(part) && !part->is_refunded && same_run(part, run)) {
            job_history_note_id(history, run->job, part->job->id);
            job_history_note_id(history, part->job, run->job->id);
            Run *draft = run_copy(run);
            run_set_assumed(draft, ASSUMED_RAW_ID, false);
            absorb(duplicate, draft, part);
            job_history_revise(history, &run, draft);
        }
    }
}
