/* A record is worked out once, by prepare_merge, in three steps: find the known runs that match it,
 * check that they do not contradict it, and merge them with it in a draft. Nothing is changed until
 * run_import_apply enters the record as a new run, or puts the draft in the known run's place. */
#include "lib/engine/commands/run_import.h"

#include "lib/engine/commands/billing_terms.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/same_run.h"
#include "lib/engine/commands/settlement.h"

struct RunMerge {
    JobHistory *history;
    const PastRun *record;
    RunLocation *location;
    bool replaces;

    Run *report;     /* the record as a run without a job; owned */
    ZoneShift shift; /* by how much the report has been moved to another zone */
    Run *known;      /* the known run that the report is about, or NULL */
    RunList parts;   /* further known runs that are parts of `known` */
    Run *duplicate;  /* the match that is a copy in another zone, or NULL */
    Run *merged;     /* a draft of `known` with the parts and the report; owned */
    ImportVerdict verdict;
};

static int64_t suspended_seconds(const PastRun *record)
{
    return record->end_time - record->start_time - record->run_time;
}

static Run *run_of_record(const PastRun *record, const RunLocation *location)
{
    Run *run = memory_new(1, sizeof(*run));
    *run = (Run){
        .start_time = record->start_time,
        .end_time = record->end_time,
        .outcome = record->outcome,
        .assumed = ASSUMED_NUMBER_BY_IMPORT | ASSUMED_UNCUT_START | ASSUMED_UNCUT_END,
        .stated = location->stated,
        .partition = location->partition,
        .job_class = location->job_class,
        .shape = {location->size, record->time_limit},
        .resources = resource_list_copy(location->resources),
        .placement = past_run_place(record, location),
        .submit_time = amount_given(record->submit_time),
        .utc_offset = record->utc_offset,
    };
    run_set_assumed(run, ASSUMED_ZONE, record->utc_offset.given);
    run_set_assumed(run, ASSUMED_CLASS, strcmp(run->job_class->entity.name, DEFAULT_NAME) == 0);
    run_set_assumed(run, ASSUMED_RESOURCES, run->resources.count == 0);
    run_set_assumed(run, ASSUMED_NODES, run->placement == NULL);
    run_set_assumed(run, ASSUMED_RATE, !run->stated.rate.given);
    run_set_assumed(run, ASSUMED_FACTOR, !run->stated.factor.given);
    run_set_assumed(run, ASSUMED_ID, record->has_only_raw_id);
    run_set_assumed(run, ASSUMED_RAW_ID,
                    !text_is_given(record->raw_id) && id_has_parts(record->id));
    run->width = billing_terms_width(run_terms(run));
    if (location->membership != NULL && location->partition != NULL) {
        run->lineage = lineage_of(location->membership, location->partition->domain);
    }
    if (suspended_seconds(record) > 0) {
        run_sum_suspensions(run, (Span){run->start_time, run->end_time}, suspended_seconds(record));
    }
    return run;
}

/* Finding the known run */

/* Whether events have shown this to be a whole run, and not a part of another. */
static bool is_separate_run(const Run *run)
{
    return !run_is_only_imported(run) && run->outcome != OUTCOME_LOST;
}

static bool is_fully_refunded(const Run *run)
{
    return run->is_refunded && run->refund >= run_total_usage(run);
}

/* Of several runs that match the report, the one with the highest rank is kept, and the others are
 * merged into it. */
static int rank_for_keeping(const Run *run, const Run *report)
{
    if (run_is_open(run)) {
        return 5;
    }
    if (is_fully_refunded(run)) {
        return 0;
    }
    if (is_separate_run(run)) {
        return run->start_time == report->start_time ? 4 : 3;
    }
    return run_is_only_imported(run) ? 1 : 2;
}

static void add_match(RunMerge *merge, Run *run)
{
    if (merge->known == NULL) {
        merge->known = run;
    } else if (rank_for_keeping(run, merge->report) >
               rank_for_keeping(merge->known, merge->report)) {
        ARRAY_PUSH(merge->parts, merge->known);
        merge->known = run;
    } else {
        ARRAY_PUSH(merge->parts, run);
    }
}

/* The one known run that is the report in another time zone. If there are several, they are the
 * runs of a recurring job, and this returns NULL. */
static Run *find_only_duplicate(const RunMerge *merge)
{
    Run *duplicate = NULL;
    size_t count = 0;
    HISTORY_RUN_FOREACH(run, merge->history) {
        if (same_run_is_duplicate(merge->history, run, merge->report)) {
            duplicate = run;
            count++;
        }
    }
    return count == 1 ? duplicate : NULL;
}

/* A second copy of a run that has been refunded in full costs nothing, so it is not merged. */
static void skip_refunded_copies(RunMerge *merge)
{
    for (size_t i = merge->parts.count; i > 0; i--) {
        const Run *part = merge->parts.items[i - 1];
        if (is_fully_refunded(part) && (part == merge->duplicate || same_run(part, merge->known))) {
            ARRAY_REMOVE(merge->parts, i - 1);
        }
    }
}

/* Sets `known`, `parts` and `duplicate`, and shifts the report into the known run's zone. */
static void find_matches(RunMerge *merge)
{
    const JobHistory *history = merge->history;
    merge->shift = same_run_in_other_zone(history, merge->report);
    if (merge->shift.run != NULL) {
        run_shift(merge->report, merge->shift.seconds);
    }
    merge->duplicate = merge->replaces ? find_only_duplicate(merge) : NULL;
    Run *misdated = NULL;
    HISTORY_RUN_FOREACH(run, history) {
        if (same_run(run, merge->report) || run == merge->duplicate) {
            add_match(merge, run);
        } else if (same_run_misdated(run, merge->report) &&
                   (misdated == NULL || run_precedes(run, misdated))) {
            misdated = run;
        }
    }
    merge->known = merge->known != NULL ? merge->known : misdated;
    skip_refunded_copies(merge);
}

/* Whether events left out a requeue, and so gave the run the end of a later run. */
static bool spans_requeue(const Run *run, const Run *report)
{
    RunEnd end = {run->end_time, run->outcome, !run_assumes(run, ASSUMED_NO_LATER_RUN)};
    return !run_is_only_imported(run) && run_has_stated_end(run) &&
           same_run_shows_requeue(report, run, end);
}

/* Whether the record cannot be about this run, although their times overlap. */
static bool contradicts(const RunMerge *merge, const Run *run)
{
    const Run *report = merge->report;
    bool has_other_size = run_is_only_imported(run) && run->shape.size.of[RESOURCE_CORES] !=
                                                           report->shape.size.of[RESOURCE_CORES];
    return has_other_size || same_run_is_doubtful(run, report) || spans_requeue(run, report) ||
           !name_equals_ignoring_case(job_user(run->job), merge->record->user);
}

static bool is_conflict(const RunMerge *merge)
{
    /* Without the known run's end, there is too little evidence that the report is in another
     * zone. */
    const Run *shifted = merge->shift.run;
    if (shifted != NULL && (run_is_open(shifted) || shifted->outcome == OUTCOME_LOST) &&
        !run_assumes(shifted, ASSUMED_ZONE) && merge->record->utc_offset.given) {
        return true;
    }
    if (merge->replaces) {
        return false;
    }
    for (size_t i = 0; i < merge->parts.count; i++) {
        if (is_separate_run(merge->parts.items[i]) || contradicts(merge, merge->parts.items[i])) {
            return true;
        }
    }
    return contradicts(merge, merge->known);
}

/* Merging */

/* `sacct --truncate` cuts runs off at the ends of its window, which are usually midnights. Such a
 * time must not replace an assumed time that is hours away from it. */
static bool looks_cut_off(const RunMerge *merge, int64_t time, int64_t seconds_lost)
{
    if (seconds_lost <= SECONDS_PER_HOUR || merge->replaces) {
        return false;
    }
    if (merge->record->utc_offset.given) {
        int64_t as_read = time - merge->shift.seconds;
        return (as_read + merge->record->utc_offset.value) % SECONDS_PER_DAY == 0;
    }
    if (merge->merged->partition == NULL) {
        return false;
    }
    const Calendar *calendar = &merge->merged->partition->domain->calendar;
    return calendar_day_start(calendar, calendar_day(calendar, time)) == time;
}

static void merge_start(const RunMerge *merge)
{
    Run *run = merge->merged;
    int64_t time = merge->report->start_time;
    bool is_replaced =
        run_assumes(run, ASSUMED_START) && !looks_cut_off(merge, time, time - run->start_time);
    if (is_replaced || time < run->start_time) {
        run->start_time = time;
        run_set_assumed(run, ASSUMED_START, false);
        run_set_assumed(run, ASSUMED_UNCUT_START, true);
    }
}

static void merge_end(const RunMerge *merge)
{
    Run *run = merge->merged;
    const Run *report = merge->report;
    bool is_presumed = !run_has_stated_end(run) && !run_assumes(run, ASSUMED_END);
    bool may_be_cut = report->outcome == OUTCOME_LOST ||
                      looks_cut_off(merge, report->end_time, run->end_time - report->end_time);
    bool is_replaced = is_presumed || (run_assumes(run, ASSUMED_END) && !may_be_cut) ||
                       (report->outcome == OUTCOME_REQUEUED && spans_requeue(run, report));
    bool gives_outcome = report->end_time == run->end_time && run->outcome == OUTCOME_LOST;
    if (is_replaced || gives_outcome || report->end_time > run->end_time) {
        run->end_time = report->end_time;
        run->outcome = report->outcome;
        run_set_assumed(run, ASSUMED_END, false);
        run_set_assumed(run, ASSUMED_UNCUT_END, true);
    }
}

/* A record without suspended time may just not know of any, so it removes no known suspension. */
static void merge_suspensions(const RunMerge *merge)
{
    Run *run = merge->merged;
    Span window = {merge->report->start_time, merge->report->end_time};
    int64_t seconds = suspended_seconds(merge->record);
    Span summed = run->summed;
    bool is_apart = summed.until <= window.from || summed.from >= window.until;
    bool covers = window.from <= summed.from && window.until >= summed.until;
    if (seconds == 0 && !(merge->replaces && covers && !is_apart)) {
        return;
    }
    if (!is_apart && !covers) {
        /* Only the part outside the known summed span is new. */
        Span shared = {amount_max(window.from, summed.from),
                       amount_min(window.until, summed.until)};
        seconds -= run_suspended_within(run, shared);
        window = window.until > summed.until ? (Span){summed.until, window.until}
                                             : (Span){window.from, summed.from};
        seconds = amount_min(seconds, window.until - window.from);
    }
    if (window.from < window.until && seconds >= 0) {
        run_sum_suspensions(run, window, seconds);
    }
}

/* Whether the report states something that the run only assumes. If so, this clears the
 * assumption. */
static bool confirm(const RunMerge *merge, Assumption what)
{
    return !run_assumes(merge->report, what) && run_confirm(merge->merged, what);
}

static void merge_size(const RunMerge *merge, BillingTerms *terms)
{
    const Run *report = merge->report;
    int64_t cores = report->shape.size.of[RESOURCE_CORES];
    if (cores != terms->size.of[RESOURCE_CORES] && run_assumes(merge->merged, ASSUMED_RATE)) {
        terms->stated.rate = (OptionalAmount){0};
    }
    terms->size.of[RESOURCE_CORES] = cores;
    if (!merge->record->has_only_cores) {
        terms->size = report->shape.size;
    }
    if (text_is_given(merge->record->partition) && report->partition != NULL) {
        terms->partition = report->partition;
    }
}

/* A run keeps the types that it is known to have had, unless the record leaves too few GPUs. */
static void merge_resources(const RunMerge *merge, BillingTerms *terms)
{
    int64_t gpus = terms->size.of[RESOURCE_GPUS];
    const ResourceList *stated = &merge->report->resources;
    if (resource_list_total(stated, GPU_NAME) <= gpus &&
        (confirm(merge, ASSUMED_RESOURCES) ||
         resource_list_total(terms->resources, GPU_NAME) > gpus)) {
        terms->resources = stated;
    }
}

/* Spreads the merged run over the record's nodes, with what only its job has stated. */
static void merge_nodes(const RunMerge *merge)
{
    if (!confirm(merge, ASSUMED_NODES)) {
        return;
    }
    BillingTerms terms = run_terms(merge->merged);
    Placeable placeable = billing_terms_placeable(&terms);
    Placement *placement = placing_again(&placeable, merge->report->placement);
    terms.placement = placement;
    run_set_terms(merge->merged, terms);
    placement_free(placement);
}

static void merge_terms(const RunMerge *merge)
{
    BillingTerms terms = run_terms(merge->merged);
    if (confirm(merge, ASSUMED_SIZE)) {
        merge_size(merge, &terms);
        run_set_assumed(merge->merged, ASSUMED_RESOURCES, true);
    }
    merge_resources(merge, &terms);
    if (confirm(merge, ASSUMED_CLASS)) {
        terms.job_class = merge->report->job_class;
    }
    run_take_stated(merge->merged, terms, merge->report->stated);
    merge_nodes(merge);
}

/* For --replace. A term that the record does not state keeps its known value. */
static void replace_terms(const RunMerge *merge)
{
    Run *run = merge->merged;
    run_set_assumed(run, ASSUMED_SIZE | ASSUMED_CLASS | ASSUMED_RATE | ASSUMED_FACTOR, true);
    run->assumed |= merge->report->placement != NULL ? ASSUMED_NODES : 0;
    merge_terms(merge);
    run->width = billing_terms_width(run_terms(run));
    if (merge->report->lineage.count > 0 && run->lineage.count > 0) {
        lineage_free(&run->lineage);
        run->lineage = lineage_of(merge->location->membership, run->partition->domain);
    }
}

/* Builds `merged`. What the record states replaces what was assumed, and may extend the run. */
static void merge_all(RunMerge *merge)
{
    Run *run = run_draft(merge->known);
    merge->merged = run;
    if (run_confirm(run, ASSUMED_DATE) || merge->known == merge->duplicate) {
        run_shift(run, merge->report->start_time - run->start_time);
    }
    for (size_t i = 0; i < merge->parts.count; i++) {
        if (merge->parts.items[i] != merge->duplicate) {
            run_absorb(run, merge->parts.items[i]);
        }
    }
    merge_start(merge);
    merge_end(merge);
    merge_suspensions(merge);
    (merge->replaces ? replace_terms : merge_terms)(merge);
    confirm(merge, ASSUMED_ID);
    confirm(merge, ASSUMED_RAW_ID);
    if (merge->shift.run == NULL && run->start_time == merge->report->start_time &&
        confirm(merge, ASSUMED_ZONE)) {
        run->utc_offset = (OptionalAmount){0};
    }
    if (!run->submit_time.given) {
        run->submit_time = merge->report->submit_time;
    }
}

/* A record may overlap the next run by a few seconds, because clocks differ. */
static void end_before_next(const RunMerge *merge, Run *run)
{
    HISTORY_RUN_FOREACH(other, merge->history) {
        bool is_merged = other == merge->known;
        for (size_t i = 0; i < merge->parts.count; i++) {
            is_merged = is_merged || other == merge->parts.items[i];
        }
        if (!is_merged && !other->is_refunded && other->start_time > run->start_time) {
            run->end_time = amount_min(run->end_time, other->start_time);
        }
    }
}

/* Whether the merge would make a refund wrong. For example, a run that was refunded in full must
 * not cost something after a change of its rate. */
static bool disturbs_refund(const RunMerge *merge)
{
    for (size_t i = 0; i < merge->parts.count; i++) {
        if (merge->parts.items[i]->is_refunded) {
            return true;
        }
    }
    const Run *known = merge->known;
    return known->is_refunded && !run_only_grows(known, merge->merged) &&
           (is_fully_refunded(known) || !refund_fits(known, merge->merged));
}

/* Whether --replace would give the known run another bill. */
static bool would_differ(const RunMerge *merge)
{
    const Run *run = merge->merged;
    const Run *report = merge->report;
    bool states_width = report->stated.rate.given || !run->stated.rate.given;
    bool has_cut_time = (run_assumes(run, ASSUMED_END) && report->end_time < run->end_time &&
                         report->outcome != OUTCOME_LOST);
    const ShareNode *project = run->job->membership->parent;
    bool has_other_project =
        project != NULL && !project->entity.removed &&
        !name_equals_ignoring_case(project->entity.name, merge->record->project);
    BillingTerms terms = run_terms(run);
    terms.stated.rate = report->stated.rate;
    terms.stated.factor = report->stated.factor.given ? report->stated.factor : run->stated.factor;
    return has_cut_time || has_other_project ||
           (states_width && billing_terms_width(terms).millionths != run->width.millionths);
}

static ImportVerdict verdict_of_merge(const RunMerge *merge)
{
    const Run *known = merge->known;
    if (disturbs_refund(merge)) {
        return (ImportVerdict){.effect = IMPORTED_REFUNDED};
    }
    if (merge->parts.count == 0 && run_is_billed_alike(known, merge->merged)) {
        bool differs = !merge->replaces && would_differ(merge);
        return (ImportVerdict){.effect = differs ? IMPORTED_DIFFERENT : IMPORTED_KNOWN};
    }
    int64_t usage =
        run_total_usage(merge->merged) - (!run_is_open(known) ? run_total_usage(known) : 0);
    for (size_t i = 0; i < merge->parts.count; i++) {
        usage = amount_add(usage, -run_total_usage(merge->parts.items[i]));
    }
    return (ImportVerdict){IMPORTED_CORRECTION, usage};
}

/* Whether the record is a later run inside the known one. Entering it ends the known run there. */
static bool is_later_run_within(const RunMerge *merge)
{
    const Run *known = merge->known;
    return known != NULL && merge->parts.count == 0 && !known->is_refunded &&
           merge->report->start_time > known->start_time + CLOCK_SKEW_MAX &&
           spans_requeue(known, merge->report);
}

static RunMerge prepare_merge(JobHistory *history, const PastRun *record, RunLocation *location,
                              bool replaces)
{
    RunMerge merge = {history, record, location, replaces,
                      .report = run_of_record(record, location)};
    find_matches(&merge);
    if (replaces && is_later_run_within(&merge)) {
        merge.known = NULL;
    }
    const Run *known = merge.known;
    if (known == NULL) {
        end_before_next(&merge, merge.report);
        merge.verdict = (ImportVerdict){IMPORTED_NEW, run_total_usage(merge.report)};
    } else if (run_is_open(known) && record->outcome == OUTCOME_LOST) {
        merge.verdict.effect = IMPORTED_KNOWN;
    } else if (is_conflict(&merge)) {
        bool is_exact = merge.parts.count > 0 && known->start_time == merge.report->start_time &&
                        known->end_time == merge.report->end_time;
        merge.verdict.effect = is_exact ? IMPORTED_KNOWN : IMPORTED_CONFLICT;
    } else {
        merge_all(&merge);
        end_before_next(&merge, merge.merged);
        merge.verdict = verdict_of_merge(&merge);
    }
    return merge;
}

static void merge_clear(RunMerge *merge)
{
    run_free(merge->report);
    run_free(merge->merged);
    ARRAY_FREE(merge->parts);
}

/* Whether the record's times should replace those of a run whose time zone was assumed. */
static bool corrects_zone(const RunMerge *merge)
{
    return merge->merged != NULL && merge->shift.run != NULL &&
           run_assumes(merge->shift.run, ASSUMED_ZONE) && !merge->shift.run->is_refunded &&
           (merge->replaces || !merge->record->utc_offset.given);
}

RunMerge *run_import_prepare(JobHistory *history, const PastRun *run, RunLocation *location,
                             bool replaces)
{
    RunMerge *merge = memory_new(1, sizeof(*merge));
    *merge = prepare_merge(history, run, location, replaces);
    return merge;
}

ImportVerdict run_import_verdict(const RunMerge *merge)
{
    ImportVerdict verdict = merge->verdict;
    bool is_known = verdict.effect == IMPORTED_KNOWN || verdict.effect == IMPORTED_DIFFERENT;
    if (is_known && corrects_zone(merge)) {
        verdict.effect = IMPORTED_CORRECTION;
    }
    return verdict;
}

void run_import_free(RunMerge *merge)
{
    merge_clear(merge);
    free(merge);
}

/* Applying */

/* Whether the job's last run was requeued before `run`, or the job ran again after it. */
static bool may_have_run(const JobHistory *history, const Job *job, const Run *run)
{
    const Run *last = job->run != NULL ? job->run : job_history_last_run(history, job);
    if (last == NULL) {
        return false;
    }
    bool awaits_run = !job_end_is_reported(job) && last->outcome == OUTCOME_REQUEUED &&
                      last->end_time <= run->start_time + CLOCK_SKEW_MAX;
    return awaits_run || (!job->is_imported && last->start_time >= run->end_time);
}

/* The job with the run's submission time, or else the job before that, if it may have had the run.
 */
static Job *find_job(const JobHistory *history, const PastRun *record, const Run *run)
{
    Job *latest = NULL;
    for (size_t i = 0; i < history->jobs.count; i++) {
        Job *job = history->jobs.items[i];
        if (strcmp(job->id, record->id) == 0 && job->submit_time <= run->submit_time.value &&
            (latest == NULL || job->submit_time > latest->submit_time)) {
            latest = job;
        }
    }
    if (latest == NULL || strcmp(job_user(latest), record->user) != 0) {
        return NULL;
    }
    bool is_its_job =
        latest->submit_time == run->submit_time.value || may_have_run(history, latest, run);
    return is_its_job ? latest : NULL;
}

static Job *create_job(JobHistory *history, const PastRun *record, const Run *run,
                       ShareNode *membership)
{
    Job *job = job_create(record->id);
    job->membership = membership;
    job->submit_time = run->submit_time.value;
    job->state = JOB_LOST;
    job->run_number = 1;
    job->priority = PRIORITY_DEFAULT;
    job->not_before = record->not_before;
    job->is_imported = true;
    /* An id and a submission time identify a job, and another user's job may have both. */
    while (job_history_find_job(history, job->id, amount_given(job->submit_time)) != NULL) {
        job->submit_time++;
    }
    ARRAY_PUSH(history->jobs, job);
    return job;
}

/* The first free number after the job's earlier runs. The job's current number is kept for its last
 * run. */
static int64_t choose_number(const JobHistory *history, const Job *job, const Run *run)
{
    int64_t least = 1;
    bool is_last = job->run == NULL;
    for (size_t i = 0; i < history->runs.count; i++) {
        const Run *other = history->runs.items[i];
        if (other->job == job && other->outcome != OUTCOME_MERGED) {
            bool is_earlier = run_precedes(other, run);
            least = is_earlier ? amount_max(least, other->number + 1) : least;
            is_last = is_last && is_earlier;
        }
    }
    if (is_last && run->outcome != OUTCOME_REQUEUED) {
        least = amount_max(least, job->run_number);
    }
    int64_t number = job_history_free_number(history, job, least);
    return number == job->run_number && !is_last ? job_history_free_number(history, job, number + 1)
                                                 : number;
}

/* Whether no event has reported anything that the job's bills could depend on. */
static bool job_is_only_imported(const JobHistory *history, const Job *job)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        const Run *run = history->runs.items[i];
        if (run->job == job && !run_is_only_imported(run)) {
            return false;
        }
    }
    return job->is_imported && job_has_ended(job);
}

/* A job that was only imported takes its fields from its last run. */
static void describe_job(Job *job, const PastRun *record, const RunLocation *location)
{
    job->cluster = location->cluster;
    job->membership = location->membership;
    job->partition = location->partition;
    job->job_class = location->job_class;
    job->shape = (Shape){.size = location->size, .time_limit = record->time_limit};
    job->requirements = requirements_share(location->cluster->requirements,
                                           &(Requirements){.resources = *location->resources});
    job->has_own_limit = record->time_limit > 0;
    job->shape.time_limit = job_effective_limit(job);
    job_set_billing_rate(job, location->stated.rate);
}

static void enter_new_run(JobHistory *history, RunMerge *merge)
{
    const PastRun *record = merge->record;
    Site *site = history->site;
    Run *run = merge->report;
    merge->report = NULL;
    Job *job = find_job(history, record, run);
    if (job == NULL) {
        job = create_job(history, record, run, merge->location->membership);
        job->serial = ++site->last_serial;
        changes_retire_job(&site->changes, job);
    }
    run->job = job;
    job_history_cut_before(history, run);
    run->number = choose_number(history, job, run);
    const Run *last = job_history_last_run(history, job);
    if (job_is_only_imported(history, job)) {
        if (last == NULL || run_precedes(last, run)) {
            describe_job(job, record, merge->location);
        }
        int64_t eligible_time = amount_max(record->submit_time, record->not_before);
        job->waited += amount_max(record->start_time - eligible_time, 0);
        changes_note_job(&site->changes, job);
    } else if (!job->is_imported) {
        run_take_job_terms(run, job_terms_for_run(&history->changes, run));
    }
    run->shape.time_limit = record->time_limit > 0 ? record->time_limit : job->shape.time_limit;
    job_history_enter(history, run);
    if (job_has_ended(job) || run->outcome != OUTCOME_LOST) {
        job_history_update_job(history, job);
    }
    job_history_note_id(history, job, record->raw_id);
}

/* A job that has ended is listed under the membership that its last run is billed to. */
static void update_membership(JobHistory *history, const Run *run)
{
    Job *job = run->job;
    ShareNode *membership = run->lineage.accounts[0]->node;
    if (job_has_ended(job) && job->membership != membership &&
        job_history_last_run(history, job) == run) {
        job->membership = membership;
        changes_note_job(&history->site->changes, job);
    }
}

static void revise_known_run(JobHistory *history, RunMerge *merge)
{
    Run *run = merge->known;
    Job *job = run->job;
    Run *draft = merge->merged;
    merge->merged = NULL;
    for (size_t i = 0; i < merge->parts.count; i++) {
        job_history_merge_away(history, merge->parts.items[i]);
    }
    bool was_open = run_is_open(run);
    if (was_open) {
        /* If the import is undone, what the events said remains as a lost run. */
        job_history_end(history, job, OUTCOME_LOST, draft->end_time);
    }
    if (job_history_revise(history, &run, draft)) {
        job_history_cut_before(history, run);
        job_history_update_job(history, job);
        update_membership(history, run);
    }
    if (was_open && job->state == JOB_REQUEUED) {
        job_history_skip_to_run(history, job, job->run_number, run->end_time);
    }
    job_history_note_id(history, job, merge->record->id);
    job_history_note_id(history, job, merge->record->raw_id);
}

void run_import_apply(Engine *engine, RunMerge *merge)
{
    JobHistory *history = merge->history;
    job_history_open(history, &engine->site);
    RunLocation *location = merge->location;
    bool needs_location =
        merge->verdict.effect == IMPORTED_NEW || (merge->replaces && merge->merged != NULL);
    bool adds_location =
        needs_location && (location->membership == NULL || location->partition == NULL);
    if (adds_location) {
        past_run_complete_location(engine, merge->record, location);
    }
    bool shifts = corrects_zone(merge);
    if (shifts) {
        job_history_shift(history, merge->shift.run, -merge->shift.seconds);
    }
    if (adds_location || shifts) {
        merge_clear(merge);
        *merge = prepare_merge(history, merge->record, location, merge->replaces);
    }
    if (merge->verdict.effect == IMPORTED_NEW) {
        enter_new_run(history, merge);
    } else if (merge->merged != NULL && merge->verdict.effect != IMPORTED_REFUNDED) {
        revise_known_run(history, merge);
    }
}

void run_import_pretend(RunMerge *merge, ShareNode *user)
{
    JobHistory *history = merge->history;
    if (merge->verdict.effect == IMPORTED_NEW) {
        merge->report->job = create_job(history, merge->record, merge->report, user);
        merge->report->import_id = history->import_id;
        ARRAY_PUSH(history->runs, merge->report);
        merge->report = NULL;
    } else if (merge->verdict.effect == IMPORTED_CORRECTION && !run_is_open(merge->known)) {
        for (size_t i = 0; i < merge->parts.count; i++) {
            merge->parts.items[i]->outcome = OUTCOME_MERGED;
        }
        Run replaced = *merge->known;
        *merge->known = *merge->merged;
        *merge->merged = replaced;
    }
}

/* Finding the history */

JobHistoryQuery run_import_history_query(const PastRun *run, const RunLocation *location)
{
    return (JobHistoryQuery){location->cluster, run->id, run->raw_id, run->submit_time,
                             .time = run->start_time};
}

bool run_import_needs_duplicate(JobHistory *history, const PastRun *run, RunLocation *location)
{
    if (!past_run_lacks_an_id(run) || location->cluster == NULL || location->membership == NULL) {
        return false;
    }
    if (history->jobs.count == 0) {
        return true;
    }
    RunMerge merge = {history, run, location, .report = run_of_record(run, location)};
    find_matches(&merge);
    merge_clear(&merge);
    return merge.known == NULL;
}

DuplicateQuery run_import_duplicate_query(const PastRun *run, const RunLocation *location)
{
    return (DuplicateQuery){
        .cluster = location->cluster,
        .membership = location->membership,
        .id = run->id,
        .has_only_raw_id = run->has_only_raw_id,
        .cores = location->size.of[RESOURCE_CORES],
        .submit_time = amount_given(run->submit_time),
        .span = {run->start_time, run->end_time},
    };
}

bool run_import_has_running_tasks(const Engine *engine)
{
    OPEN_RUN_FOREACH(run, &engine->site, NULL) {
        if (run_assumes(run, ASSUMED_RAW_ID)) {
            return true;
        }
    }
    return false;
}

bool run_import_is_running_task(const PastRun *run, const RunLocation *location)
{
    if (!run->has_only_raw_id || location->membership->jobs.running == 0) {
        return false;
    }
    for (const Run *open = location->partition->runs; open != NULL; open = open->next) {
        if (run_assumes(open, ASSUMED_RAW_ID) && open->job->membership == location->membership &&
            llabs(open->start_time - run->start_time) <= CLOCK_SKEW_MAX) {
            return true;
        }
    }
    return false;
}

/* Undoing an import */

bool run_import_keep_refunded(Engine *engine, JobHistory *history, Run *run, Run *earlier)
{
    if (earlier == NULL || refund_fits(run, earlier)) {
        return false;
    }
    job_history_open(history, &engine->site);
    run->import_id = 0;
    ARRAY_PUSH(history->site->changes.redescribed_runs, run);
    run_free(earlier);
    return true;
}

void run_import_undo(Engine *engine, JobHistory *history, Run *run, Run *earlier)
{
    job_history_open(history, &engine->site);
    Job *job = run->job;
    for (size_t i = 0; i < history->runs.count; i++) {
        if (history->runs.items[i] == run) {
            ARRAY_REMOVE(history->runs, i);
        }
    }
    if (earlier != NULL) {
        earlier->job = job;
        ARRAY_PUSH(history->runs, earlier);
        ARRAY_PUSH(history->site->changes.runs, earlier);
    }
    settlement_undo(history->site, run, earlier);
    if (earlier != NULL) {
        update_membership(history, earlier);
    }
    if (!job_has_ended(job) || job_history_drop_if_empty(history, job)) {
        return;
    }
    if (run->number == job->run_number && !job->lacks_start) {
        lifecycle_end_without_run(history->site, job, run->number, OUTCOME_LOST, run->start_time);
    }
    if (earlier != NULL && outcome_is_final(earlier->outcome) && job->state == JOB_LOST &&
        job_history_last_run(history, job) == earlier) {
        /* The job's later runs came from the import. */
        lifecycle_take_outcome(history->site, job, earlier);
    }
    job_history_update_job(history, job);
}

void run_import_separate_runs(Engine *engine, JobHistory *history)
{
    job_history_open(history, &engine->site);
    bool has_assumed_times = false;
    HISTORY_RUN_FOREACH(run, history) {
        has_assumed_times |=
            !run_is_open(run) && (run_assumes(run, ASSUMED_START) || !run_has_stated_end(run));
    }
    if (has_assumed_times) {
        HISTORY_RUN_FOREACH(run, history) {
            job_history_cut_before(history, run);
        }
    }
}
