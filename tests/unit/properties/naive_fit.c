#include "tests/unit/properties/naive_fit.h"

#include <check.h>

#include "lib/common/host_list.h"

/* The columns of a vector are the common resources, the GPUs without a type, and then the named
 * resources in the order of their names. */
enum {
    UNTYPED_GPUS = RESOURCE_COUNT,
    FIRST_NAMED,
    COLUMNS_MAX = 16,
};

#define NOT_COUNTED (INT64_MAX / 4)

typedef struct {
    int64_t of[COLUMNS_MAX];
} Vector;

typedef struct {
    Span span;
    Vector amounts;
    const ShareNode *owner; /* a job's membership, a booking's project, or NULL for downtime */
} Use;

typedef ARRAY(Use) Uses;

typedef struct {
    Node *node;            /* NULL for a pool and for the cluster */
    const Partition *pool; /* or NULL */
    Vector capacity;       /* 0 for what is not counted */
    Vector unavailable;
    Uses jobs;
    Uses bookings;
} Place;

struct NaiveFit {
    const Site *site;
    ResourceList names; /* of the columns from FIRST_NAMED on */
    int columns;
    Place *nodes; /* by id */
    Place *pools; /* by the partition's id */
    Place cluster;
};

/* A total that any of some columns may supply. */
typedef struct {
    int64_t total;
    unsigned columns; /* a bit for each */
    bool is_gpu;
} Want;

/* Equal units, and the places to spread them over. */
typedef struct {
    int64_t count;
    int64_t most_on_place;
    bool is_exclusive;
    Resources total;
    ARRAY(Want) wants;
    ARRAY(const Place *) places;
} Units;

struct NaiveDemand {
    const Job *job;
    int64_t time_limit;
    Units local;
    Units of_cluster;
};

/* Names and vectors */

/* Whether a list with that separator has the word. */
static bool list_has(const char *list, size_t list_length, char separator, const char *word,
                     size_t word_length)
{
    for (size_t from = 0, at = 0; at <= list_length; at++) {
        if (at == list_length || list[at] == separator) {
            if (at - from == word_length && strncmp(list + from, word, word_length) == 0) {
                return true;
            }
            from = at + 1;
        }
    }
    return false;
}

static bool is_same_resource(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    return length == strcspn(b, ":") && strncmp(a, b, length) == 0;
}

static bool will_do(const char *name, const char *wanted)
{
    const char *type = strchr(name, ':');
    const char *types = strchr(wanted, ':');
    if (!is_same_resource(name, wanted) || types == NULL) {
        return is_same_resource(name, wanted);
    }
    return type != NULL && list_has(types + 1, strlen(types + 1), '|', type + 1, strlen(type + 1));
}

static const char *column_name(const NaiveFit *fit, int column)
{
    return column == UNTYPED_GPUS ? "gpu" : fit->names.items[column - FIRST_NAMED].name;
}

static unsigned columns_for(const NaiveFit *fit, const char *wanted)
{
    unsigned columns = 0;
    for (int i = UNTYPED_GPUS; i < fit->columns; i++) {
        columns |= will_do(column_name(fit, i), wanted) ? 1U << i : 0;
    }
    return columns;
}

static Vector vector_of(const NaiveFit *fit, const Resources *size, const ResourceList *named)
{
    Vector vector = {0};
    memcpy(vector.of, size->of, sizeof(size->of));
    vector.of[UNTYPED_GPUS] = size->of[RESOURCE_GPUS];
    for (size_t i = 0; i < named->count; i++) {
        vector.of[UNTYPED_GPUS] -=
            strncmp(named->items[i].name, "gpu:", 4) == 0 ? named->items[i].amount : 0;
    }
    vector.of[UNTYPED_GPUS] = amount_max(vector.of[UNTYPED_GPUS], 0);
    for (int i = FIRST_NAMED; i < fit->columns; i++) {
        vector.of[i] = resource_list_get(named, column_name(fit, i));
    }
    return vector;
}

static void vector_add(Vector *sum, const Vector *term, int64_t times)
{
    for (int i = 0; i < COLUMNS_MAX; i++) {
        sum->of[i] += times * term->of[i];
    }
}

static void add_named(const NaiveFit *fit, const Vector *vector, ResourceList *named)
{
    for (int i = FIRST_NAMED; i < fit->columns; i++) {
        if (vector->of[i] != 0) {
            resource_list_add(named, column_name(fit, i), vector->of[i]);
        }
    }
}

/* The places */

static bool node_is_in(const Node *node, const Partition *partition)
{
    const PartitionList *partitions = &node->kind->spec.partitions;
    for (size_t i = 0; i < partitions->count; i++) {
        if (partitions->items[i] == partition) {
            return true;
        }
    }
    return false;
}

static void add_use(Uses *uses, Span span, Vector amounts, const ShareNode *owner)
{
    Use use = {span, amounts, owner};
    ARRAY_PUSH(*uses, use);
}

static Uses *uses_of(Place *place, const Booking *booking)
{
    return booking != NULL ? &place->bookings : &place->jobs;
}

/* For a job, or else for `booking`. `size` is what it takes if the partition is a pool. */
static void add_placed(NaiveFit *fit, const Partition *partition, const Placement *placement,
                       Resources size, Use use, const Booking *booking)
{
    const Placement none = {0};
    placement = placement != NULL ? placement : &none;
    bool keeps_cores = booking != NULL || size.of[RESOURCE_CORES] > 0;
    for (size_t i = 0; i < placement->nodes.count; i++) {
        const ResourceSet *set = placement_set(placement, &placement->nodes.items[i]);
        Place *place = &fit->nodes[placement->nodes.items[i].node->entity.id];
        bool is_whole = booking != NULL && booking->takes_whole_nodes;
        Vector amounts = is_whole ? place->capacity : vector_of(fit, &set->size, &set->named);
        amounts.of[RESOURCE_CORES] *= keeps_cores;
        add_use(uses_of(place, booking), use.span, amounts, use.owner);
    }
    if (!partition->spec.has_nodes) {
        add_use(uses_of(&fit->pools[partition->entity.id], booking), use.span,
                vector_of(fit, &size, &placement->pooled), use.owner);
    }
    if (placement->pooled.count > 0) {
        add_use(uses_of(&fit->cluster, booking), use.span,
                vector_of(fit, &(Resources){0}, &placement->pooled), use.owner);
    }
}

static void add_booking(NaiveFit *fit, const Booking *booking)
{
    const Partition *partition = booking->partition;
    if (!booking->is_whole) {
        Use use = {.span = booking->span, .owner = booking->project};
        add_placed(fit, partition, booking->placement, booking->size, use, booking);
        return;
    }
    Place *pool = &fit->pools[partition->entity.id];
    add_use(&pool->bookings, booking->span, pool->capacity, booking->project);
    REGISTRY_FOREACH(const Node, node, &fit->site->nodes) {
        Place *place = &fit->nodes[node->entity.id];
        if (node_is_in(node, partition)) {
            add_use(&place->bookings, booking->span, place->capacity, booking->project);
        }
    }
}

static void name_columns(NaiveFit *fit, const Cluster *cluster)
{
    resource_list_add_all(&fit->names, pooled_capacity(&cluster->pooled), 1);
    REGISTRY_FOREACH(const Partition, partition, &fit->site->partitions) {
        resource_list_add_all(&fit->names, pooled_capacity(&partition->pooled), 1);
    }
    REGISTRY_FOREACH(const Node, node, &fit->site->nodes) {
        resource_list_add_all(&fit->names, &node->kind->spec.capacity.named, 1);
    }
    fit->columns = FIRST_NAMED + (int)fit->names.count;
    if (fit->columns > COLUMNS_MAX) {
        ck_abort_msg("the site has too many named resources for the naive planner");
    }
}

NaiveFit *naive_fit_create(const Site *site, const Cluster *cluster)
{
    NaiveFit *fit = memory_new(1, sizeof(*fit));
    fit->site = site;
    fit->nodes = memory_new(site->nodes.all.count + 1, sizeof(Place));
    fit->pools = memory_new(site->partitions.all.count + 1, sizeof(Place));
    name_columns(fit, cluster);
    fit->cluster.capacity = vector_of(fit, &(Resources){0}, pooled_capacity(&cluster->pooled));
    REGISTRY_FOREACH(Node, node, &site->nodes) {
        const ResourceSet *capacity = &node->kind->spec.capacity;
        fit->nodes[node->entity.id] =
            (Place){.node = node, .capacity = vector_of(fit, &capacity->size, &capacity->named)};
    }
    REGISTRY_FOREACH(const Partition, partition, &site->partitions) {
        Place *pool = &fit->pools[partition->entity.id];
        pool->pool = partition;
        pool->capacity =
            vector_of(fit, &partition->spec.capacity, pooled_capacity(&partition->pooled));
        memcpy(pool->unavailable.of, partition->spec.unavailable.of, sizeof(Resources));
        for (size_t i = 0; partition->cluster == cluster && i < partition->bookings.count; i++) {
            add_booking(fit, &partition->bookings.items[i]);
        }
    }
    return fit;
}

static void free_places(Place *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ARRAY_FREE(places[i].jobs);
        ARRAY_FREE(places[i].bookings);
    }
}

void naive_fit_free(NaiveFit *fit)
{
    free_places(fit->nodes, fit->site->nodes.all.count + 1);
    free_places(fit->pools, fit->site->partitions.all.count + 1);
    free_places(&fit->cluster, 1);
    free(fit->nodes);
    free(fit->pools);
    resource_list_free(&fit->names);
    free(fit);
}

void naive_take(NaiveFit *fit, const Job *job, const Placement *placement, Span span)
{
    Resources size = job->shape.size;
    if (job->state == JOB_SUSPENDED) {
        size.of[RESOURCE_CORES] = 0;
    }
    Use use = {.span = span, .owner = job->membership};
    add_placed(fit, job->partition, placement, size, use, NULL);
}

void naive_fit_add_started(NaiveFit *fit, const Job *job, int64_t until)
{
    naive_take(fit, job, job->run->placement, (Span){fit->site->now, until});
}

/* Units and eligible nodes */

static bool has_features(const char *present, const char *wanted)
{
    bool has_all = true;
    bool has_one = false;
    while (*wanted != '\0') {
        size_t length = strcspn(wanted, ",|");
        has_one = has_one || list_has(present, strlen(present), ',', wanted, length);
        wanted += length;
        if (*wanted != '|') {
            has_all = has_all && has_one;
            has_one = false;
        }
        wanted += *wanted != '\0';
    }
    return has_all;
}

/* By node id, whether the host list names it. The caller frees the array. */
static bool *mark_listed(const NaiveFit *fit, const Cluster *cluster, const char *host_list)
{
    bool *is_listed = memory_new(fit->site->nodes.all.count + 1, sizeof(bool));
    HostNames names = {0};
    Error error;
    if (*host_list != '\0' && !host_list_parse(host_list, &names, &error)) {
        ck_abort_msg("%s", error.message);
    }
    for (size_t i = 0; i < names.count; i++) {
        const Node *node = name_find_present(&cluster->nodes, names.items[i]);
        is_listed[node != NULL ? node->entity.id : 0] = true;
    }
    host_names_free(&names);
    return is_listed;
}

static void list_eligible_nodes(const NaiveFit *fit, const Job *job, Units *units)
{
    const Requirements *asked = requirements_or_none(job->requirements);
    bool *is_named = mark_listed(fit, job->cluster, asked->nodes);
    bool *is_excluded = mark_listed(fit, job->cluster, asked->excluded_nodes);
    REGISTRY_FOREACH(const Node, node, &fit->site->nodes) {
        int64_t id = node->entity.id;
        if (node_is_in(node, job->partition) && (*asked->nodes == '\0' || is_named[id]) &&
            !is_excluded[id] && has_features(node->kind->spec.features, asked->features)) {
            ARRAY_PUSH(units->places, &fit->nodes[id]);
        }
    }
    free(is_named);
    free(is_excluded);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static void cut_into_units(const Job *job, Units *units)
{
    const int64_t *size = job->shape.size.of;
    int64_t divisor = size[RESOURCE_GPUS];
    for (size_t i = 0; i < units->wants.count; i++) {
        divisor = common_divisor(divisor, units->wants.items[i].total);
    }
    units->total.of[RESOURCE_NODES] = 0;
    units->is_exclusive = requirements_or_none(job->requirements)->exclusive;
    if (size[RESOURCE_NODES] > 0) {
        units->count = size[RESOURCE_NODES];
    } else {
        units->count = divisor > 0 ? divisor : size[RESOURCE_CORES];
        units->most_on_place = units->count;
    }
}

static bool is_of_cluster(const NaiveFit *fit, const char *name)
{
    for (int i = FIRST_NAMED; i < fit->columns; i++) {
        if (fit->cluster.capacity.of[i] > 0 && is_same_resource(column_name(fit, i), name)) {
            return true;
        }
    }
    return false;
}

NaiveDemand *naive_demand_create(const NaiveFit *fit, const Job *job, int64_t time_limit)
{
    NaiveDemand *demand = memory_new(1, sizeof(*demand));
    *demand = (NaiveDemand){
        .job = job,
        .time_limit = time_limit,
        .local = {.count = 1, .most_on_place = 1, .total = job->shape.size},
        .of_cluster = {.count = 1, .most_on_place = 1},
    };
    const ResourceList *named = &requirements_or_none(job->requirements)->resources;
    for (size_t i = 0; i < named->count; i++) {
        const char *name = named->items[i].name;
        Want want = {named->items[i].amount, columns_for(fit, name), is_same_resource(name, "gpu")};
        Units *units = is_of_cluster(fit, name) ? &demand->of_cluster : &demand->local;
        ARRAY_PUSH(units->wants, want);
    }
    ARRAY_PUSH(demand->of_cluster.places, &fit->cluster);
    if (job->partition->spec.has_nodes) {
        cut_into_units(job, &demand->local);
        list_eligible_nodes(fit, job, &demand->local);
    } else {
        ARRAY_PUSH(demand->local.places, &fit->pools[job->partition->entity.id]);
    }
    return demand;
}

void naive_demand_free(NaiveDemand *demand)
{
    ARRAY_FREE(demand->local.wants);
    ARRAY_FREE(demand->local.places);
    ARRAY_FREE(demand->of_cluster.wants);
    ARRAY_FREE(demand->of_cluster.places);
    free(demand);
}

/* What is free */

typedef struct {
    const NaiveFit *fit;
    const ShareNode *membership;
    Span span;
    Counting counting;
} Question;

static bool holds_at(const Use *use, int64_t time)
{
    return use->span.from <= time && time < use->span.until;
}

static void add_owned(Vector *sum, const Uses *uses, const ShareNode *owner, int64_t time)
{
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].owner == owner && holds_at(&uses->items[i], time)) {
            vector_add(sum, &uses->items[i].amounts, 1);
        }
    }
}

/* Takes off `free` the unused part of the bookings at and beneath `owner` that the job may not use.
 * Returns what the jobs there use beyond those bookings. */
static Vector withhold(const Question *question, const Place *place, int64_t time,
                       const ShareNode *owner, Vector *free)
{
    Vector used = {0};
    Vector booked = {0};
    if (question->counting == COUNT_ALL) {
        add_owned(&used, &place->jobs, owner, time);
    }
    add_owned(&booked, &place->bookings, owner, time);
    const ShareNodeList *children = share_node_children(question->fit->site, owner);
    for (size_t i = 0; i < children->count; i++) {
        Vector beyond = withhold(question, place, time, children->items[i], free);
        vector_add(&used, &beyond, owner != NULL);
    }
    bool may_use = owner != NULL && share_node_is_within(question->membership, owner);
    for (int i = 0; i < question->fit->columns; i++) {
        free->of[i] -= may_use ? 0 : amount_max(booked.of[i] - used.of[i], 0);
        used.of[i] = amount_max(used.of[i] - booked.of[i], 0);
    }
    return used;
}

static bool counts_bookings(Counting counting)
{
    return counting == COUNT_BOOKINGS || counting == COUNT_ALL;
}

static Vector free_at(const Question *question, const Place *place, int64_t time)
{
    Vector free = place->capacity;
    if (question->counting >= COUNT_UNAVAILABLE) {
        vector_add(&free, &place->unavailable, -1);
    }
    for (size_t i = 0; question->counting >= COUNT_JOBS && i < place->jobs.count; i++) {
        if (holds_at(&place->jobs.items[i], time)) {
            vector_add(&free, &place->jobs.items[i].amounts, -1);
        }
    }
    for (size_t i = 0; counts_bookings(question->counting) && i < place->bookings.count; i++) {
        if (holds_at(&place->bookings.items[i], time)) {
            withhold(question, place, time, NULL, &free);
            break;
        }
    }
    for (int i = RESOURCE_MEMORY; i <= RESOURCE_NODES; i++) {
        free.of[i] = place->capacity.of[i] > 0 ? free.of[i] : NOT_COUNTED;
    }
    return free;
}

static void lower_at(const Question *question, const Place *place, int64_t time, Vector *least)
{
    if (question->span.from < time && time < question->span.until) {
        Vector free = free_at(question, place, time);
        for (int i = 0; i < COLUMNS_MAX; i++) {
            least->of[i] = amount_min(least->of[i], free.of[i]);
        }
    }
}

static Vector free_throughout(const Question *question, const Place *place)
{
    Vector least = free_at(question, place, question->span.from);
    for (size_t i = 0; i < place->bookings.count; i++) {
        lower_at(question, place, place->bookings.items[i].span.from, &least);
        lower_at(question, place, place->bookings.items[i].span.until, &least);
    }
    for (size_t i = 0; i < place->jobs.count; i++) {
        lower_at(question, place, place->jobs.items[i].span.from, &least);
        /* Without bookings, no end can take anything away. */
        if (place->bookings.count > 0) {
            lower_at(question, place, place->jobs.items[i].span.until, &least);
        }
    }
    return least;
}

/* Room */

static int64_t part_of(int64_t total, int64_t count, const Units *units)
{
    return (total * count + units->count - 1) / units->count;
}

/* Takes what is free of the columns, in their order. Returns whether that was enough. */
static bool take_from(unsigned columns, int64_t amount, const Vector *free, Vector *taken)
{
    for (int i = UNTYPED_GPUS; amount > 0 && i < COLUMNS_MAX; i++) {
        if ((columns & 1U << i) != 0) {
            int64_t part = amount_min(amount, amount_max(free->of[i] - taken->of[i], 0));
            taken->of[i] += part;
            amount -= part;
        }
    }
    return amount == 0;
}

/* Sets `taken` to what that many units take. Returns false if they do not fit. */
static bool take_units(const NaiveFit *fit, const Units *units, int64_t count, const Vector *free,
                       Vector *taken)
{
    *taken = (Vector){0};
    int64_t typed_gpus = 0;
    for (size_t i = 0; i < units->wants.count; i++) {
        const Want *want = &units->wants.items[i];
        int64_t amount = part_of(want->total, count, units);
        typed_gpus += want->is_gpu ? amount : 0;
        if (!take_from(want->columns, amount, free, taken)) {
            return false;
        }
    }
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        taken->of[i] = part_of(units->total.of[i], count, units);
        taken->of[i] = amount_max(taken->of[i], i == RESOURCE_GPUS ? typed_gpus : 0);
        if (taken->of[i] > amount_max(free->of[i], 0)) {
            return false;
        }
    }
    int64_t other_gpus = taken->of[RESOURCE_GPUS] - typed_gpus;
    return other_gpus == 0 || take_from(columns_for(fit, "gpu"), other_gpus, free, taken);
}

static int64_t room_on(const Question *question, const Units *units, const Place *place)
{
    if (question->counting >= COUNT_UNAVAILABLE && place->node != NULL &&
        place->node->state != NODE_UP) {
        return 0;
    }
    Vector free = free_throughout(question, place);
    /* Each job and booking takes one of a node's `nodes`, of which it has one. */
    if (units->is_exclusive && free.of[RESOURCE_NODES] < 1) {
        return 0;
    }
    int64_t room = 0;
    Vector taken;
    while (room < units->most_on_place &&
           take_units(question->fit, units, room + 1, &free, &taken)) {
        room++;
    }
    return room;
}

static bool rooms_suffice(const Question *question, const Units *units)
{
    int64_t sum = 0;
    for (size_t i = 0; i < units->places.count && sum < units->count; i++) {
        sum += room_on(question, units, units->places.items[i]);
    }
    return sum >= units->count;
}

bool naive_fits(const NaiveFit *fit, const NaiveDemand *demand, Span span, Counting counting)
{
    Question question = {fit, demand->job->membership, span, counting};
    return rooms_suffice(&question, &demand->local) &&
           (demand->of_cluster.wants.count == 0 || rooms_suffice(&question, &demand->of_cluster));
}

/* The first time after `time` at which something begins or ends, if that is before `next`. */
static int64_t next_change(const Uses *uses, int64_t time, int64_t next)
{
    for (size_t i = 0; i < uses->count; i++) {
        Span span = uses->items[i].span;
        next = amount_min(next, span.from > time ? span.from : next);
        next = amount_min(next, span.until > time ? span.until : next);
    }
    return next;
}

int64_t naive_earliest_start(const NaiveFit *fit, const NaiveDemand *demand, int64_t not_before)
{
    int64_t time = not_before;
    while (!naive_fits(fit, demand, (Span){time, time + demand->time_limit}, COUNT_ALL)) {
        int64_t next = TIME_NEVER;
        for (size_t i = 0; i <= demand->local.places.count; i++) {
            const Place *place =
                i < demand->local.places.count ? demand->local.places.items[i] : &fit->cluster;
            next = next_change(&place->jobs, time, next_change(&place->bookings, time, next));
        }
        if (next == TIME_NEVER) {
            ck_abort_msg("job %s is not blocked, and yet never fits", demand->job->id);
        }
        time = next;
    }
    return time;
}

/* Placement */

typedef struct {
    int64_t keys[6];
    const Place *place;
} Ranked;

static int compare_ranked(const void *first, const void *second)
{
    const Ranked *a = first;
    const Ranked *b = second;
    for (size_t i = 0; i < COUNT_OF(a->keys); i++) {
        if (a->keys[i] != b->keys[i]) {
            return a->keys[i] < b->keys[i] ? -1 : 1;
        }
    }
    return 0;
}

/* The eligible nodes in the placement order. The caller frees the array. */
static Ranked *rank_nodes(const NaiveFit *fit, const Units *units)
{
    Ranked *ranked = memory_new(units->places.count, sizeof(*ranked));
    for (size_t i = 0; i < units->places.count; i++) {
        const Place *place = units->places.items[i];
        Vector free = free_at(&(Question){fit, .counting = COUNT_JOBS}, place, fit->site->now);
        ranked[i] = (Ranked){
            {place->node->kind->spec.weight, place->capacity.of[RESOURCE_GPUS],
             place->capacity.of[RESOURCE_CORES], free.of[RESOURCE_GPUS], free.of[RESOURCE_CORES],
             place->node->entity.id},
            place,
        };
    }
    qsort(ranked, units->places.count, sizeof(*ranked), compare_ranked);
    return ranked;
}

static Vector taken_on(const Question *question, const Units *units, const Place *place,
                       int64_t count)
{
    Vector free = free_throughout(question, place);
    Vector taken;
    take_units(question->fit, units, count, &free, &taken);
    if (!units->is_exclusive) {
        return taken;
    }
    /* A node that does not count its memory still records what the job asked. */
    Vector whole = place->capacity;
    whole.of[RESOURCE_MEMORY] = amount_max(whole.of[RESOURCE_MEMORY], taken.of[RESOURCE_MEMORY]);
    return whole;
}

static void place_on_nodes(const Question *question, const Units *units, Placement *placement)
{
    Ranked *ranked = rank_nodes(question->fit, units);
    int64_t left = units->count;
    for (const Ranked *next = ranked; left > 0; next++) {
        int64_t count = amount_min(left, room_on(question, units, next->place));
        if (count > 0) {
            Vector taken = taken_on(question, units, next->place, count);
            ResourceSet set = {0};
            memcpy(set.size.of, taken.of, sizeof(set.size.of));
            set.size.of[RESOURCE_NODES] = 1;
            add_named(question->fit, &taken, &set.named);
            PlacedNode placed = {next->place->node, placement_add_set(placement, set)};
            ARRAY_PUSH(placement->nodes, placed);
            left -= count;
        }
    }
    placement_sort(placement);
    free(ranked);
}

Placement *naive_place(const NaiveFit *fit, const NaiveDemand *demand, int64_t start)
{
    Span span = {start, start + demand->time_limit};
    Question question = {fit, demand->job->membership, span, COUNT_ALL};
    Placement placement = {0};
    if (demand->job->partition->spec.has_nodes) {
        place_on_nodes(&question, &demand->local, &placement);
    } else {
        Vector taken = taken_on(&question, &demand->local, demand->local.places.items[0], 1);
        add_named(fit, &taken, &placement.pooled);
    }
    Vector taken = taken_on(&question, &demand->of_cluster, &fit->cluster, 1);
    add_named(fit, &taken, &placement.pooled);
    if (placement.nodes.count + placement.pooled.count == 0) {
        return NULL;
    }
    Placement *result = memory_new(1, sizeof(*result));
    *result = placement;
    return result;
}

/* Partitions */

bool naive_has_booking_now(const Job *job, int64_t now)
{
    const Bookings *bookings = &job->partition->bookings;
    for (size_t i = 0; i < bookings->count; i++) {
        const Booking *booking = &bookings->items[i];
        if (booking->project != NULL && share_node_is_within(job->membership, booking->project) &&
            booking->span.from <= now && now < booking->span.until) {
            return true;
        }
    }
    return false;
}

/* Whether the partition shares a node with one that is marked, by id. */
static bool shares_with_marked(const Site *site, const Partition *partition, const bool *marked)
{
    REGISTRY_FOREACH(const Node, node, &site->nodes) {
        const PartitionList *partitions = &node->kind->spec.partitions;
        for (size_t i = 0; node_is_in(node, partition) && i < partitions->count; i++) {
            if (marked[partitions->items[i]->entity.id]) {
                return true;
            }
        }
    }
    return false;
}

bool naive_are_planned_together(const Site *site, const Partition *a, const Partition *b)
{
    if (a->cluster == b->cluster && pooled_capacity(&a->cluster->pooled)->count > 0) {
        return true;
    }
    bool *marked = memory_new(site->partitions.all.count + 1, sizeof(bool));
    marked[a->entity.id] = true;
    for (size_t step = 0; step < site->partitions.all.count; step++) {
        REGISTRY_FOREACH(const Partition, partition, &site->partitions) {
            marked[partition->entity.id] |= shares_with_marked(site, partition, marked);
        }
    }
    bool are_together = marked[b->entity.id];
    free(marked);
    return are_together;
}
