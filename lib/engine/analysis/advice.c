#include "lib/engine/analysis/advice.h"

#include "lib/engine/commands/engine_private.h"

enum {
    MOVES_MAX = 3, /* to other partitions, and again to other classes */
    TIME_LIMIT = RESOURCE_COUNT,
    DIMENSION_COUNT,
};

typedef struct {
    Trial *trial;
    const Job *job;
    Remedy unblocking; /* lifts a hold and a not-before time; part of all advice */
    AdviceList found;
} Search;

/* A dimension is a resource, or TIME_LIMIT. */
static OptionalAmount *field_of(Remedy *remedy, int dimension)
{
    return dimension == TIME_LIMIT ? &remedy->edit.time_limit : &remedy->edit.size[dimension];
}

static int64_t asked_of(const Job *job, int dimension)
{
    return dimension == TIME_LIMIT ? job->shape.time_limit : job->shape.size.of[dimension];
}

/* For the remedy of the latest trial that started the job. */
static void keep(Search *search, Remedy remedy)
{
    OptionalAmount limit = remedy.edit.time_limit;
    bool shrinks = limit.given && limit.value != job_longest_limit(search->job);
    ARRAY_PUSH(search->found, ((Advice){remedy, search->trial->charge, shrinks}));
}

static bool keep_if_it_starts(Search *search, Remedy remedy)
{
    bool starts = trial_starts(search->trial, &remedy);
    if (starts) {
        keep(search, remedy);
    }
    return starts;
}

/* A job that asks for GPUs is of no use without any, so nothing is cut below 1. */
static Remedy smallest_of(const Search *search)
{
    Remedy remedy = search->unblocking;
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        *field_of(&remedy, i) = (OptionalAmount){.given = asked_of(search->job, i) > 1, .value = 1};
    }
    return remedy;
}

static void stretch(Search *search, Remedy *remedy, int dimension)
{
    OptionalAmount *field = field_of(remedy, dimension);
    int64_t asked = asked_of(search->job, dimension);
    if (field->given) {
        trial_stretch(search->trial, remedy, field, asked);
    }
    if (!field->given || field->value == asked) {
        *field = (OptionalAmount){0};
    }
}

static void cut_one(Search *search, int dimension)
{
    Remedy remedy = search->unblocking;
    *field_of(&remedy, dimension) = amount_given(1);
    if (asked_of(search->job, dimension) > 1 && trial_starts(search->trial, &remedy)) {
        stretch(search, &remedy, dimension);
        keep(search, remedy);
    }
}

/* From the smallest job, grows one dimension after the other, beginning with `first`. */
static void cut_several(Search *search, int first)
{
    Remedy remedy = smallest_of(search);
    if (!trial_starts(search->trial, &remedy)) {
        return;
    }
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        stretch(search, &remedy, (first + i) % DIMENSION_COUNT);
    }
    bool is_new = search->found.count == 0;
    for (int i = 0; i < DIMENSION_COUNT && !is_new; i++) {
        is_new = field_of(&remedy, i)->value != field_of(&search->found.items[0].remedy, i)->value;
    }
    if (is_new) {
        keep(search, remedy);
    }
}

static void find_cuts(Search *search)
{
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        cut_one(search, (TIME_LIMIT + i) % DIMENSION_COUNT);
    }
    if (search->found.count == 0) {
        cut_several(search, RESOURCE_CORES);
        cut_several(search, TIME_LIMIT);
    }
}

static void find_priority(Search *search)
{
    Remedy remedy = search->unblocking;
    remedy.edit.priority = amount_given(PRIORITY_MAX);
    if (trial_starts(search->trial, &remedy)) {
        trial_stretch(search->trial, &remedy, &remedy.edit.priority, search->job->priority);
        keep(search, remedy);
    }
}

static void find_partitions(Search *search)
{
    const Engine *engine = search->trial->engine;
    int kept = 0;
    for (const Partition *at = partition_next(&engine->site, NULL); at;
         at = partition_next(&engine->site, at)) {
        Remedy remedy = search->unblocking;
        remedy.edit.partition = at->entity.name;
        if (at != search->job->partition && at->cluster == search->job->cluster) {
            kept += kept < MOVES_MAX && keep_if_it_starts(search, remedy);
        }
    }
}

static void find_classes(Search *search)
{
    const Registry *classes = &search->trial->engine->site.classes;
    int kept = 0;
    for (size_t i = 0; i < classes->all.count && kept < MOVES_MAX; i++) {
        const Entity *job_class = classes->all.items[i];
        Remedy remedy = search->unblocking;
        remedy.edit.job_class = job_class->name;
        if (!job_class->removed && job_class != &search->job->job_class->entity) {
            kept += keep_if_it_starts(search, remedy);
        }
    }
}

AdviceList advice_find(Trial *trial)
{
    const Job *job = trial->job;
    Search search = {trial, job, .unblocking.releases = job->held};
    search.unblocking.edit.not_before.given = job->not_before > trial->engine->site.now;
    if (!keep_if_it_starts(&search, search.unblocking)) {
        find_cuts(&search);
        find_priority(&search);
        find_partitions(&search);
        find_classes(&search);
    }
    return search.found;
}
