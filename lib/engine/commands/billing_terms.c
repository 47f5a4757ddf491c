#include "lib/engine/commands/billing_terms.h"

#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/model/node_billing.h"

bool job_edit_affects_bill(const JobEdit *edit)
{
    bool gives_size = false;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        gives_size = gives_size || edit->size[i].given;
    }
    return gives_size || edit->sets_billing_rate || text_is_given(edit->partition) ||
           text_is_given(edit->job_class) || edit->resources.count > 0 ||
           edit->dropped_resources.count > 0 || edit->exclusive.given;
}

void job_change_take_resources(JobChange *change, const JobEdit *edit, const Job *draft)
{
    change->exclusive = edit->exclusive;
    ResourceList changed = resource_list_copy(&edit->resources);
    resource_list_add_all(&changed, &edit->dropped_resources, 1);
    if (edit->size[RESOURCE_GPUS].given) {
        resource_list_add(&changed, GPU_NAME, 1);
    }
    if (changed.count > 0) {
        change->resources = &requirements_or_none(draft->requirements)->resources;
        change->changed_resources =
            requirements_share_resources(draft->cluster->requirements, &changed);
    }
    resource_list_free(&changed);
}

JobChange job_change_with_all_terms(const Job *job)
{
    const Requirements *wanted = requirements_or_none(job->requirements);
    JobChange change = {job->serial,
                        .partition = job->partition,
                        .job_class = job->job_class,
                        .sets_rate = true,
                        .rate = job_billing_rate(job),
                        .exclusive = amount_given(wanted->exclusive),
                        .resources = &wanted->resources};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        change.size[i] = amount_given(job->shape.size.of[i]);
    }
    return change;
}

/* Adds the items of `from` whose resources `names` has, or with `are_named` false the others. */
static void add_selected(ResourceList *list, const ResourceList *from, const ResourceList *names,
                         bool are_named)
{
    ARRAY_FOREACH(const NamedAmount, item, *from) {
        if (resource_list_has_related(names, item->name) == are_named) {
            resource_list_add(list, item->name, item->amount);
        }
    }
}

static void apply_resources(RequirementsTable *table, JobChange *state, const JobChange *change)
{
    if (state->resources == NULL || change->changed_resources == NULL) {
        state->resources = change->resources;
        state->changed_resources = change->changed_resources;
        return;
    }
    ResourceList list = {0};
    add_selected(&list, state->resources, change->changed_resources, false);
    add_selected(&list, change->resources, change->changed_resources, true);
    state->resources = requirements_share_resources(table, &list);
    resource_list_free(&list);
    if (state->changed_resources != NULL) {
        list = resource_list_copy(state->changed_resources);
        add_selected(&list, change->changed_resources, state->changed_resources, false);
        state->changed_resources = requirements_share_resources(table, &list);
        resource_list_free(&list);
    }
}

/* As in an edit, a new size without a rate removes the rate. */
static void apply_change(RequirementsTable *table, JobChange *state, const JobChange *change)
{
    if (change->resources != NULL) {
        apply_resources(table, state, change);
    }
    state->exclusive = change->exclusive.given ? change->exclusive : state->exclusive;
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
            apply_change(job->cluster->requirements, &state, change);
        }
    }
    BillingTerms terms = {state.partition,
                          state.job_class,
                          .stated.rate = state.rate,
                          .resources = state.resources,
                          .exclusive = state.exclusive.value != 0,
                          .placement = run != NULL ? run->placement : NULL};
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
    return (BillingTerms){run->partition,  run->job_class, run->shape.size, run->stated,
                          &run->resources, run->exclusive, run->placement};
}

Width billing_terms_width(BillingTerms terms)
{
    Fraction factor = job_class_factor(&terms.job_class->spec, terms.stated.factor);
    if (terms.partition == NULL) {
        return billing_width(&WEIGHTS_NONE, terms.stated.rate, factor, &terms.size);
    }
    Billable run = {terms.partition, terms.size, terms.resources, terms.exclusive, terms.placement};
    return billable_width(&run, terms.stated.rate, factor);
}

static void set_request(Run *run, const BillingTerms *terms)
{
    ResourceList resources = resource_list_copy(terms->resources);
    resource_list_free(&run->resources);
    run->resources = resources;
    run->exclusive = terms->exclusive;
    run->shape.size = terms->size;
}

static bool ask_the_same(const BillingTerms *a, const BillingTerms *b)
{
    return a->partition == b->partition && memcmp(&a->size, &b->size, sizeof(Resources)) == 0 &&
           a->exclusive == b->exclusive && resource_list_equal(a->resources, b->resources);
}

Placeable billing_terms_placeable(const BillingTerms *terms)
{
    Requirements wanted = {.resources = *terms->resources, .exclusive = terms->exclusive};
    RequirementsTable *table = terms->partition->cluster->requirements;
    return (Placeable){terms->partition, terms->size, requirements_share(table, &wanted), true};
}

/* Whether the placement is of that size already, as when a start has stated each node's amounts. */
static bool has_size_of(const Placement *placement, const BillingTerms *terms)
{
    ResourceSet total = placement_total(placement);
    total.size.of[RESOURCE_NODES] = terms->size.of[RESOURCE_NODES];
    bool is_equal = !terms->exclusive && partition_has_nodes(terms->partition) &&
                    memcmp(&total.size, &terms->size, sizeof(Resources)) == 0;
    ARRAY_FOREACH(const NamedAmount, asked, *terms->resources) {
        is_equal = is_equal && resource_list_total(&total.named, asked->name) == asked->amount;
    }
    ARRAY_FOREACH(const NamedAmount, held, total.named) {
        is_equal = is_equal && (resource_name_is_gpu(held->name) ||
                                resource_list_has_related(terms->resources, held->name));
    }
    resource_list_free(&total.named);
    return is_equal;
}

/* The caller frees it. */
static Placement *placement_for_terms(const Run *run, const BillingTerms *terms)
{
    BillingTerms old = run_terms(run);
    if (terms->placement == NULL || terms->placement != run->placement ||
        ask_the_same(&old, terms) || has_size_of(terms->placement, terms)) {
        return placement_copy(terms->placement);
    }
    Placeable placeable = billing_terms_placeable(terms);
    return placing_again(&placeable, terms->placement);
}

void run_set_terms(Run *run, BillingTerms terms)
{
    Placement *placement = placement_for_terms(run, &terms);
    terms.placement = placement;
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
    run->stated = terms.stated;
    set_request(run, &terms);
    placement_free(run->placement);
    run->placement = placement;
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
    if (run_assumes(run, ASSUMED_SIZE | ASSUMED_RESOURCES) &&
        resource_list_total(terms.resources, GPU_NAME) <= own.size.of[RESOURCE_GPUS]) {
        own.resources = terms.resources;
    }
    own.exclusive = terms.exclusive; /* only a job states this */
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
        apply_change(history->site->requirements, &changes->items[at], &change);
    } else {
        ARRAY_INSERT(*changes, at, change);
    }
    ARRAY_PUSH(history->site->changes.job_changes, changes->items[at]);
}

static bool are_same_terms(const BillingTerms *a, const BillingTerms *b)
{
    return ask_the_same(a, b) && a->job_class == b->job_class &&
           amount_or(a->stated.rate, -1) == amount_or(b->stated.rate, -1);
}

/* Bills the run again if its terms differ from what the changes `before` gave. Returns whether the
 * bill changed. */
static bool bill_again(JobHistory *history, const JobChanges *before, Run *run)
{
    BillingTerms old = job_terms_for_run(before, run);
    BillingTerms terms = job_terms_for_run(&history->changes, run);
    bool follows_job =
        run_assumes(run, ASSUMED_SIZE | ASSUMED_RESOURCES | ASSUMED_CLASS | ASSUMED_RATE);
    if (are_same_terms(&old, &terms) || run->is_refunded ||
        (!follows_job && old.exclusive == terms.exclusive)) {
        return false;
    }
    Run *draft = run_draft(run);
    if (!run_is_open(run)) {
        run_take_job_terms(draft, terms);
        return job_history_revise(history, &run, draft);
    }
    /* The job's class and size may have changed since the start, but not its partition. */
    old.partition = draft->partition;
    old.stated = draft->stated;
    old.placement = draft->placement;
    run_set_terms(draft, old);
    draft->width = run->width;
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
    Requirements wanted = *requirements_or_none(edited->requirements);
    wanted.resources = *terms.resources;
    wanted.exclusive = terms.exclusive;
    edited->requirements = requirements_share(history->site->requirements, &wanted);
    return has_billed;
}
