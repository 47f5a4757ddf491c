#include "lib/engine/analysis/advice.h"

#include "lib/engine/analysis/trial.h"
#include "lib/engine/commands/engine_private.h"

#define CLEARED "none" /* in a JobEdit */

enum {
    ALTERNATIVES_MAX = 3, /* the most partitions, classes, types or features to suggest, of each */
    SAMPLES_MAX = 12,     /* the amounts that are tried where bisection has nowhere to begin */
    TIME_LIMIT = RESOURCE_COUNT, /* a job's dimensions are its resources and its time limit */
    DIMENSION_COUNT,
};

typedef struct {
    Trial trial;
    /* Part of all advice. It clears a hold and a not-before time, and keeps the type of the GPUs.
     */
    Remedy unblocking;
    AdviceList found;
} AdviceSearch;

static OptionalAmount *field_of(Remedy *remedy, int dimension)
{
    return dimension == TIME_LIMIT ? &remedy->edit.time_limit : &remedy->edit.size[dimension];
}

static int64_t requested(const Job *job, int dimension)
{
    return dimension == TIME_LIMIT ? job->shape.time_limit : job->shape.size.of[dimension];
}

/* The type of the job's GPUs, if it asks for all of them under one name; or NULL. */
static const char *gpu_type_of(const Job *job)
{
    ARRAY_FOREACH(const NamedAmount, item, requirements_or_none(job->requirements)->resources) {
        if (resource_name_is_gpu(item->name) && item->amount == requested(job, RESOURCE_GPUS)) {
            return item->name;
        }
    }
    return NULL;
}

/* `remedy` must be the latest one that started the job. */
static void add_advice(AdviceSearch *search, Remedy remedy)
{
    const char *features = remedy.edit.features;
    remedy.edit.features = features != NULL ? memory_copy_text(features) : NULL;
    remedy.gpu_type = remedy.edit.size[RESOURCE_GPUS].given ? remedy.gpu_type : NULL;
    OptionalAmount limit = remedy.edit.time_limit;
    bool shrinks = limit.given && limit.value != job_longest_limit(search->trial.job);
    ARRAY_PUSH(search->found, ((Advice){remedy, search->trial.charge, shrinks}));
}

static bool advise_if_job_starts(AdviceSearch *search, Remedy remedy)
{
    bool starts = trial_starts(&search->trial, &remedy);
    if (starts) {
        add_advice(search, remedy);
    }
    return starts;
}

/* A smaller job */

/* Grows one dimension of the remedy towards what the job asked for. If the job starts with the full
 * amount, the dimension is removed from the remedy. */
static void grow_dimension(AdviceSearch *search, Remedy *remedy, int dimension)
{
    OptionalAmount *field = field_of(remedy, dimension);
    int64_t asked = requested(search->trial.job, dimension);
    if (field->given) {
        trial_move_towards(&search->trial, remedy, field, asked);
    }
    if (!field->given || field->value == asked) {
        *field = (OptionalAmount){0};
    }
}

/* Sets the field to an amount below `asked` with which the job starts, if it finds one. On nodes,
 * less of one resource with as much of the others makes larger units, so 1 need not be easiest. */
static bool find_smaller_amount(AdviceSearch *search, Remedy *remedy, int dimension)
{
    const Job *job = search->trial.job;
    int64_t asked = requested(job, dimension);
    OptionalAmount *field = field_of(remedy, dimension);
    *field = amount_given(1);
    if (asked <= 1 || trial_starts(&search->trial, remedy)) {
        return asked > 1;
    }
    bool makes_units = dimension != TIME_LIMIT && dimension != RESOURCE_MEMORY;
    if (!makes_units || !partition_has_nodes(job->partition)) {
        return false;
    }
    int64_t step = amount_divide_up((Wide)asked, SAMPLES_MAX);
    for (field->value = asked - step; field->value > 1; field->value -= step) {
        if (trial_starts(&search->trial, remedy)) {
            return true;
        }
    }
    return false;
}

static void reduce_one_dimension(AdviceSearch *search, int dimension)
{
    Remedy remedy = search->unblocking;
    if (find_smaller_amount(search, &remedy, dimension)) {
        grow_dimension(search, &remedy, dimension);
        add_advice(search, remedy);
    }
}

/* The job with `count` of its units, which keep their size. */
static Remedy remedy_for_units(const AdviceSearch *search, int64_t unit_count, int64_t count)
{
    Remedy remedy = search->unblocking;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        int64_t asked = requested(search->trial.job, i);
        int64_t part = amount_divide_up((Wide)asked * (Wide)count, (Wide)unit_count);
        *field_of(&remedy, i) = part < asked ? amount_given(part) : (OptionalAmount){0};
    }
    return remedy;
}

/* Tries fewer nodes, GPUs or cores, with the other amounts in proportion. */
static void reduce_units(AdviceSearch *search)
{
    int64_t unit_count = job_request(search->trial.job)->units.count;
    int64_t good = 0;
    for (int64_t bad = unit_count; bad - good > 1;) {
        int64_t count = good > 0 ? good + (bad - good) / 2 : 1;
        Remedy remedy = remedy_for_units(search, unit_count, count);
        if (trial_starts(&search->trial, &remedy)) {
            good = count;
        } else {
            bad = count;
        }
    }
    Remedy remedy = remedy_for_units(search, unit_count, good);
    int changed = 0;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        changed += field_of(&remedy, i)->given;
    }
    if (good > 0 && changed > 1) {
        add_advice(search, remedy);
    }
}

/* Begins with the smallest job, and grows one dimension after the other, beginning with `first`. A
 * job that asks for GPUs cannot run without any, so no amount goes below 1. */
static void reduce_dimensions(AdviceSearch *search, int first)
{
    Remedy remedy = search->unblocking;
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        *field_of(&remedy, i) =
            (OptionalAmount){.given = requested(search->trial.job, i) > 1, .value = 1};
    }
    if (!trial_starts(&search->trial, &remedy)) {
        return;
    }
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        grow_dimension(search, &remedy, (first + i) % DIMENSION_COUNT);
    }
    bool is_new = search->found.count == 0;
    for (int i = 0; i < DIMENSION_COUNT && !is_new; i++) {
        is_new = field_of(&remedy, i)->value != field_of(&search->found.items[0].remedy, i)->value;
    }
    if (is_new) {
        add_advice(search, remedy);
    }
}

static void try_smaller_jobs(AdviceSearch *search)
{
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        reduce_one_dimension(search, (TIME_LIMIT + i) % DIMENSION_COUNT);
    }
    if (partition_has_nodes(search->trial.job->partition)) {
        reduce_units(search);
    }
    if (search->found.count == 0) {
        reduce_dimensions(search, RESOURCE_CORES);
        reduce_dimensions(search, TIME_LIMIT);
    }
}

/* Other nodes */

/* Tries the same totals on any number of nodes, and on the fewest nodes more that will do. */
static void try_spreading(AdviceSearch *search)
{
    const Job *job = search->trial.job;
    int64_t asked = requested(job, RESOURCE_NODES);
    int64_t gpus = requested(job, RESOURCE_GPUS);
    int64_t most = amount_min(partition_available(job->partition).of[RESOURCE_NODES],
                              gpus > 0 ? gpus : requested(job, RESOURCE_CORES));
    if (asked == 0) {
        return;
    }
    Remedy remedy = search->unblocking;
    OptionalAmount *nodes = field_of(&remedy, RESOURCE_NODES);
    *nodes = amount_given(asked);
    for (int i = 0; i < SAMPLES_MAX && nodes->value < most; i++) {
        int64_t too_few = nodes->value;
        nodes->value = amount_min(too_few + 1 + too_few / 4, most);
        if (trial_starts(&search->trial, &remedy)) {
            trial_move_towards(&search->trial, &remedy, nodes, too_few + 1);
            add_advice(search, remedy);
            break;
        }
    }
    nodes->value = 0;
    advise_if_job_starts(search, remedy);
}

/* A job without a node count fills the fullest nodes first, and so may get more of them than a
 * limit allows. Tries the fewest nodes that will do. */
static void try_node_count(AdviceSearch *search)
{
    const Job *job = search->trial.job;
    int64_t units = job_request(job)->units.count;
    Resources bound = {.of[RESOURCE_NODES] = units};
    limit_check_lower_to_job_size(job, &bound);
    int64_t most = bound.of[RESOURCE_NODES];
    if (requested(job, RESOURCE_NODES) > 0 || most == units || most == 0) {
        return;
    }
    Remedy remedy = search->unblocking;
    OptionalAmount *nodes = field_of(&remedy, RESOURCE_NODES);
    for (int64_t count = 1; count / 2 < most; count *= 2) {
        *nodes = amount_given(amount_min(count, most));
        if (trial_starts(&search->trial, &remedy)) {
            trial_move_towards(&search->trial, &remedy, nodes, count / 2 + 1);
            add_advice(search, remedy);
            return;
        }
    }
}

static void try_other_gpu_types(AdviceSearch *search)
{
    const Job *job = search->trial.job;
    const char *asked = search->unblocking.gpu_type;
    if (!resource_list_has_related(&requirements_or_none(job->requirements)->resources, GPU_NAME)) {
        return;
    }
    Remedy remedy = search->unblocking;
    remedy.edit.size[RESOURCE_GPUS] = amount_given(requested(job, RESOURCE_GPUS));
    remedy.gpu_type = partition_next_gpu_type(job->partition, "");
    for (int kept = 0; kept < ALTERNATIVES_MAX && remedy.gpu_type != NULL;) {
        if (asked == NULL || !resource_name_matches(asked, remedy.gpu_type)) {
            kept += advise_if_job_starts(search, remedy);
        }
        remedy.gpu_type = partition_next_gpu_type(job->partition, remedy.gpu_type);
    }
}

static void try_without_each_feature(AdviceSearch *search, const char *features)
{
    int kept = 0;
    const char *at = features;
    for (int i = 0; i < SAMPLES_MAX && kept < ALTERNATIVES_MAX && *at != '\0'; i++) {
        const char *next = text_after(at, ',');
        int before = (int)(at - features) - (*next == '\0' && at != features);
        TextBuffer rest = {0};
        text_append(&rest, "%.*s%s", before, features, next);
        Remedy remedy = search->unblocking;
        remedy.edit.features = rest.count > 0 ? rest.items : CLEARED;
        kept += advise_if_job_starts(search, remedy);
        ARRAY_FREE(rest);
        at = next;
    }
}

/* Drops each constraint by itself. If none of that is enough, it drops all of them. */
static void try_fewer_constraints(AdviceSearch *search)
{
    const Requirements *wanted = requirements_or_none(search->trial.job->requirements);
    size_t found_before = search->found.count;
    try_without_each_feature(search, wanted->features);
    Remedy all = search->unblocking;
    all.edit.features = text_is_given(wanted->features) ? CLEARED : NULL;
    if (wanted->exclusive) {
        Remedy remedy = search->unblocking;
        all.edit.exclusive = remedy.edit.exclusive = amount_given(0);
        advise_if_job_starts(search, remedy);
    }
    if (text_is_given(wanted->nodes)) {
        Remedy remedy = search->unblocking;
        all.edit.nodes = remedy.edit.nodes = CLEARED;
        advise_if_job_starts(search, remedy);
    }
    if (text_is_given(wanted->excluded_nodes)) {
        Remedy remedy = search->unblocking;
        all.edit.excluded_nodes = remedy.edit.excluded_nodes = CLEARED;
        advise_if_job_starts(search, remedy);
    }
    if (search->found.count == found_before && search->trial.job->requirements != NULL) {
        advise_if_job_starts(search, all);
    }
}

/* Another place in the queue, or another queue */

static void try_higher_priority(AdviceSearch *search)
{
    Remedy remedy = search->unblocking;
    remedy.edit.priority = amount_given(PRIORITY_MAX);
    if (trial_starts(&search->trial, &remedy)) {
        trial_move_towards(&search->trial, &remedy, &remedy.edit.priority,
                           search->trial.job->priority);
        add_advice(search, remedy);
    }
}

static void try_other_partitions(AdviceSearch *search)
{
    const Site *site = &search->trial.engine->site;
    const Job *job = search->trial.job;
    int kept = 0;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        Remedy remedy = search->unblocking;
        remedy.edit.partition = at->entity.name;
        if (kept < ALTERNATIVES_MAX && at != job->partition && at->cluster == job->cluster) {
            kept += advise_if_job_starts(search, remedy);
        }
    }
}

static void try_other_classes(AdviceSearch *search)
{
    const Registry *classes = &search->trial.engine->site.classes;
    int kept = 0;
    for (size_t i = 0; i < classes->all.count && kept < ALTERNATIVES_MAX; i++) {
        const Entity *job_class = classes->all.items[i];
        Remedy remedy = search->unblocking;
        remedy.edit.job_class = job_class->name;
        if (!job_class->removed && job_class != &search->trial.job->job_class->entity) {
            kept += advise_if_job_starts(search, remedy);
        }
    }
}

AdviceList advice_find(Engine *engine, Planner *planner, Job *job)
{
    AdviceSearch search = {trial_begin(engine, planner, job), .unblocking.releases = job->held};
    search.unblocking.edit.not_before.given = job->not_before > engine->site.now;
    search.unblocking.gpu_type = gpu_type_of(job);
    if (!advise_if_job_starts(&search, search.unblocking)) {
        try_smaller_jobs(&search);
        try_other_gpu_types(&search);
        if (partition_has_nodes(job->partition)) {
            try_spreading(&search);
            try_node_count(&search);
            try_fewer_constraints(&search);
        }
        try_higher_priority(&search);
        try_other_partitions(&search);
        try_other_classes(&search);
    }
    return search.found;
}
