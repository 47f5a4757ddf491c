#include "lib/engine/commands/billing_terms.h"

#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/lifecycle.h"

bool job_edit_affects_bill(const JobEdit *edit)
{
    bool gives_size = false;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        gives_size = gives_size || edit->size[i].given;
    }
    return gives_size || edit->sets_billing_rate || text_is_given(edit->partition) ||
           text_is_given(edit->job_class);
}

JobChange job_change_with_all_terms(const Job *job)
{
    JobChange change = {job->serial, .partition = job->partition, .job_class = job->job_class,
                        .sets_rate = true, .rate = job_billing_rate(job)};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        change.size[i] = amount_given(job->shape.size.of[i]);
    }
    return change;
}

/* As in an edit, a new size without a rate removes the rate. */
static void apply_change(JobChange *state, const JobChange *change)
{
    bool resizes = false;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (change->size[i].given) {
            resizes =
                resizes || (state->size[i].given && state->size[i].value != change->size[i].value);
            state->size[i] = change->size[i];
        }
    }
    state->partition = change->partition != NULL ? change->partition : state->partition;
    state->job_class = change->job_class != NULL ? change->job_class : state->job_class;
    if (change->sets_rate || resizes) {
        state->sets_rate = true;
        state->rate = change->rate;
    }
}

/* Whether the change came before the run started. The times decide, because the run's number may be
 * a guess: an import made it up, or the start event gave none. The numbers decide only where the
 * times cannot: when the two are within seconds of each other, or an event gave no time. */
static bool applies_to_run(const JobChange *change, const Run *run)
{
    if (run_is_only_imported(run) || change->run_number == run->number) {
        return change->time <= run->start_time;
    }
    if (change->run_number > run->number) {
        bool are_stated = change->time != 0 && !run_assumes(run, ASSUMED_START);
        return are_stated && change->time < run->start_time - CLOCK_SKEW_MAX;
    }
    if (run_assumes(run, ASSUMED_NO_EARLIER_RUN)) {
        return change->time <= run->start_time;
    }
    return run_assumes(run, ASSUMED_START) || change->time <= run->start_time + CLOCK_SKEW_MAX;
}

/* The job's terms after the changes that apply to `run`, or after all changes if `run` is NULL. */
static BillingTerms terms_after_changes(const JobChanges *changes, const Job *job, const Run *run)
{
    JobChange state = job_change_with_all_terms(job);
    ARRAY_FOREACH(const JobChange, change, *changes) {
        if (change->serial == job->serial && (run == NULL || applies_to_run(change, run))) {
            apply_change(&state, change);
        }
    }
    BillingTerms terms = {state.partition, state.job_class, .stated.rate = state.rate};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        terms.size.of[i] = state.size[i].value;
    }
    return terms;
}

BillingTerms job_terms_for_run(const JobChanges *changes, const Run *run)
{
    return terms_after_changes(changes, run->job, run);
}

BillingTerms run_terms(const Run *run)
{
    return (BillingTerms){run->partition, run->job_class, run->shape.size, run->stated};
}

Width billing_terms_width(BillingTerms terms)
{
    const Weights *weights =
        terms.partition != NULL ? &terms.partition->spec.weights : &WEIGHTS_NONE;
    return billing_width(weights, terms.stated.rate,
                         job_class_factor(&terms.job_class->spec, terms.stated.factor),
                         &terms.size);
}

void run_set_terms(Run *run, BillingTerms terms)
{
    Width width = billing_terms_width(terms);
    if (width.millionths != billing_terms_width(run_terms(run)).millionths) {
        run->width = width;
    }
    if (terms.partition != run->partition && run->lineage.count > 0 &&
        terms.partition->domain != run->lineage.accounts[0]->domain) {
        const ShareNode *membership = run->lineage.accounts[0]->node;
        lineage_free(&run->lineage);
        run->lineage = lineage_of(membership, terms.partition->domain);
    }
    run->partition = terms.partition;
    run->job_class = terms.job_class;
    run->shape.size = terms.size;
    run->stated = terms.stated;
}

void run_take_stated(Run *run, BillingTerms terms, StatedBilling stated)
{
    if (stated.rate.given && run_confirm(run, ASSUMED_RATE)) {
        terms.stated.rate = stated.rate;
    }
    if (stated.factor.given && run_confirm(run, ASSUMED_FACTOR)) {
        terms.stated.factor = stated.factor;
    }
    run_set_terms(run, terms);
}

void run_take_job_terms(Run *run, BillingTerms terms)
{
    BillingTerms own = run_terms(run);
    if (run_assumes(run, ASSUMED_SIZE)) {
        own.partition = terms.partition;
        own.size = terms.size;
    }
    if (run_assumes(run, ASSUMED_CLASS)) {
        own.job_class = terms.job_class;
    }
    if (run_assumes(run, ASSUMED_RATE)) {
        bool is_same_size = own.size.of[RESOURCE_CORES] == terms.size.of[RESOURCE_CORES];
        own.stated.rate = is_same_size ? terms.stated.rate : (OptionalAmount){0};
    }
    run_set_terms(run, own);
}

/* The changes of another job count as earlier. */
static int compare_changes(const JobChange *known, const JobChange *change)
{
    if (known->serial != change->serial) {
        return -1;
    }
    return known->time != change->time ? amount_compare(known->time, change->time)
                                       : amount_compare(known->run_number, change->run_number);
}

/* Stores the change in the history. Two changes in the same second become one. */
static void store_change(JobHistory *history, JobChange change)
{
    JobChanges *changes = &history->changes;
    size_t at = 0;
    while (at < changes->count && compare_changes(&changes->items[at], &change) < 0) {
        at++;
    }
    if (at < changes->count && compare_changes(&changes->items[at], &change) == 0) {
        apply_change(&changes->items[at], &change);
    } else {
        ARRAY_INSERT(*changes, at, change);
    }
    ARRAY_PUSH(history->site->changes.job_changes, changes->items[at]);
}

static bool are_same_terms(const BillingTerms *a, const BillingTerms *b)
{
    return a->partition == b->partition && a->job_class == b->job_class &&
           memcmp(&a->size, &b->size, sizeof(Resources)) == 0 &&
           amount_or(a->stated.rate, -1) == amount_or(b->stated.rate, -1);
}

/* Bills the run again if its terms differ from what the changes `before` gave. Returns whether the
 * bill changed. */
static bool bill_again(JobHistory *history, const JobChanges *before, Run *run)
{
    BillingTerms old = job_terms_for_run(before, run);
    BillingTerms terms = job_terms_for_run(&history->changes, run);
    if (are_same_terms(&old, &terms) || run->is_refunded ||
        !run_assumes(run, ASSUMED_SIZE | ASSUMED_CLASS | ASSUMED_RATE)) {
        return false;
    }
    Run *draft = run_draft(run);
    if (!run_is_open(run)) {
        run_take_job_terms(draft, terms);
        return job_history_revise(history, &run, draft);
    }
    /* The job's class and size may have changed since the start, but not its partition. */
    draft->job_class = old.job_class;
    draft->shape.size = old.size;
    terms.partition = draft->partition;
    run_take_job_terms(draft, terms);
    bool has_billed = lifecycle_correct_start(history->site, run->job, draft);
    run_free(draft);
    return has_billed;
}

bool job_changes_record(JobHistory *history, Job *job, JobChange change, Job *edited)
{
    JobChanges before = {0};
    ARRAY_FOREACH(const JobChange, known, history->changes) {
        if (known->serial == job->serial) {
            ARRAY_PUSH(before, *known);
        }
    }
    if (before.count == 0) {
        store_change(history, job_change_with_all_terms(job));
    }
    store_change(history, change);

    bool has_billed = false;
    HISTORY_RUN_FOREACH(run, history) {
        has_billed |= run->job == job && bill_again(history, &before, run);
    }
    ARRAY_FREE(before);

    BillingTerms terms = terms_after_changes(&history->changes, job, NULL);
    edited->partition = job_is_started(job) ? job->partition : terms.partition;
    edited->job_class = terms.job_class;
    edited->shape.size = terms.size;
    job_set_billing_rate(edited, terms.stated.rate);
    return has_billed;
}
