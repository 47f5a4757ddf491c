#include "client/simulator/machine_use.h"

static double seconds_within(Span span, int64_t from, int64_t until)
{
    return (double)amount_max(amount_min(until, span.until) - amount_max(from, span.from), 0);
}

/* ---- Stranded GPUs ---- */

typedef struct {
    const Node *node;
    NodeFree free;
    int64_t wanting; /* the waiting requests that could use its idle GPUs */
    int64_t fitting; /* those of them that have the cores and memory too */
} GpuNode;

typedef struct {
    const ResourceRequest *request;
    int64_t job_count;
} WaitingRequest;

/* Goes through the schedule in order of time. */
typedef struct {
    GpuNode *nodes;
    size_t node_count;
    GpuNode **by_id; /* NULL for a node without GPUs */
    ARRAY(WaitingRequest) waiting;
    int64_t stranded;
} Sweep;

typedef struct {
    int64_t time;
    const TraceJob *job;
    int waiting; /* the change to its request's waiting jobs: 1, 0 or -1 */
    int running; /* likewise */
} LoadEvent;

typedef ARRAY(LoadEvent) LoadEvents;

static int64_t stranded_on(const GpuNode *node)
{
    return node->wanting > 0 && node->fitting == 0 ? node->free.size.of[RESOURCE_GPUS] : 0;
}

static void count_request(GpuNode *node, const ResourceRequest *request, int sign)
{
    Resources *free = &node->free.size;
    if (free->of[RESOURCE_GPUS] < request->units.least.of[RESOURCE_GPUS] ||
        !resource_request_allows_node(request, node->node)) {
        return;
    }
    const NodeKind *kind = node->node->kind;
    bool fits = job_units_room(&request->units, kind, &node->free) > 0;
    /* What other jobs hold is the cause only if the job would fit with the node's own amounts. */
    Resources real = *free;
    free->of[RESOURCE_CORES] = kind->idle.of[RESOURCE_CORES];
    free->of[RESOURCE_MEMORY] = kind->idle.of[RESOURCE_MEMORY];
    bool wants = fits || job_units_room(&request->units, kind, &node->free) > 0;
    *free = real;
    node->wanting += wants ? sign : 0;
    node->fitting += fits ? sign : 0;
}

static void change_waiting(Sweep *sweep, const ResourceRequest *request, int sign)
{
    size_t position = 0;
    while (position < sweep->waiting.count && sweep->waiting.items[position].request != request) {
        position++;
    }
    if (position == sweep->waiting.count) {
        ARRAY_PUSH(sweep->waiting, ((WaitingRequest){request, 0}));
    }
    int64_t job_count = sweep->waiting.items[position].job_count += sign;
    if (job_count == 0) {
        ARRAY_REMOVE(sweep->waiting, position);
    }
    bool is_first_or_last = job_count == (sign > 0 ? 1 : 0);
    for (size_t i = 0; is_first_or_last && i < sweep->node_count; i++) {
        sweep->stranded -= stranded_on(&sweep->nodes[i]);
        count_request(&sweep->nodes[i], request, sign);
        sweep->stranded += stranded_on(&sweep->nodes[i]);
    }
}

static void change_running(Sweep *sweep, GpuNode *node, const ResourceSet *held, int sign)
{
    const NodeKind *kind = node->node->kind;
    sweep->stranded -= stranded_on(node);
    resources_add(&node->free.size, &held->size, -sign);
    for (size_t slot = 0; slot < kind->slots.count; slot++) {
        node->free.slots[slot] -= sign * node_slot_taken(kind, slot, &held->size, &held->named);
    }
    node->wanting = 0;
    node->fitting = 0;
    ARRAY_FOREACH(const WaitingRequest, waiting, sweep->waiting) {
        count_request(node, waiting->request, 1);
    }
    sweep->stranded += stranded_on(node);
}

static void apply_change(Sweep *sweep, const LoadEvent *change)
{
    if (change->waiting != 0) {
        change_waiting(sweep, change->job->details->demand.request, change->waiting);
    }
    const Placement *placement = change->job->placement;
    for (size_t i = 0; change->running != 0 && i < placement->nodes.count; i++) {
        const PlacedNode *placed = &placement->nodes.items[i];
        GpuNode *node = sweep->by_id[placed->node->entity.id];
        if (node != NULL) {
            change_running(sweep, node, placement_set(placement, placed), change->running);
        }
    }
}

static int compare_times(const void *a, const void *b)
{
    return amount_compare(((const LoadEvent *)a)->time, ((const LoadEvent *)b)->time);
}

static LoadEvents list_changes(const Trace *trace)
{
    LoadEvents changes = {0};
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        int64_t eligible = trace_job_eligible_time(job);
        int waits = job->start_time > eligible && job->details->demand.size.of[RESOURCE_GPUS] > 0;
        if (waits) {
            ARRAY_PUSH(changes, ((LoadEvent){eligible, job, 1, 0}));
        }
        ARRAY_PUSH(changes, ((LoadEvent){job->start_time, job, -waits, 1}));
        ARRAY_PUSH(changes, ((LoadEvent){trace_job_end_time(job), job, 0, -1}));
    }
    ARRAY_SORT(changes, compare_times);
    return changes;
}

static bool has_gpus(const Node *node)
{
    return node->kind->idle.of[RESOURCE_GPUS] > 0;
}

static Sweep sweep_begin(const Registry *nodes)
{
    size_t count = 0;
    REGISTRY_FOREACH(const Node, node, nodes) {
        count += has_gpus(node);
    }
    Sweep sweep = {.nodes = memory_new(count, sizeof(GpuNode)),
                   .by_id = memory_new(nodes->all.count + 1, sizeof(GpuNode *))};
    REGISTRY_FOREACH(const Node, node, nodes) {
        if (has_gpus(node)) {
            GpuNode *added = &sweep.nodes[sweep.node_count++];
            added->node = node;
            node_free_init(&added->free, node->kind);
            sweep.by_id[node->entity.id] = added;
        }
    }
    return sweep;
}

static double stranded_gpu_seconds(const Trace *trace, Span span)
{
    Sweep sweep = sweep_begin(&engine_site(trace->machine->model)->nodes);
    LoadEvents changes = list_changes(trace);
    double sum = 0;
    for (size_t i = 0; i + 1 < changes.count; i++) {
        apply_change(&sweep, &changes.items[i]);
        sum += (double)sweep.stranded *
               seconds_within(span, changes.items[i].time, changes.items[i + 1].time);
    }
    ARRAY_FREE(changes);
    ARRAY_FREE(sweep.waiting);
    free(sweep.by_id);
    free(sweep.nodes);
    return sum;
}

/* ---- The use of each resource ---- */

size_t machine_use_size(const Trace *trace)
{
    size_t named = trace->machine != NULL ? trace->machine->capacity.named.count : 0;
    return sizeof(MachineUse) + (RESOURCE_COUNT + named) * sizeof(ResourceUse);
}

static void list_resources(MachineUse *use, const Trace *trace)
{
    const ResourceSet *capacity = &trace->machine->capacity;
    const ResourceUse common[] = {
        {"cores", trace->cores, 0},
        {"memory", capacity->size.of[RESOURCE_MEMORY], 0},
        {GPU_NAME, capacity->size.of[RESOURCE_GPUS], 0},
    };
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        if (common[i].capacity > 0) {
            use->of[use->count++] = common[i];
        }
    }
    ARRAY_FOREACH(const NamedAmount, item, capacity->named) {
        int64_t total = resource_list_total(&capacity->named, item->name);
        use->of[use->count++] = (ResourceUse){item->name, total, 0};
    }
}

/* The caller frees `named`. Memory counts only on the nodes that count it. */
static ResourceSet held_by(const TraceJob *job)
{
    const Placement *placement = job->placement;
    ResourceSet held = placement != NULL ? placement_total(placement) : (ResourceSet){0};
    if (placement == NULL || placement->nodes.count == 0) {
        held.size = job->details->demand.size;
        return held;
    }
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        if (placed->node->kind->spec.capacity.size.of[RESOURCE_MEMORY] == 0) {
            held.size.of[RESOURCE_MEMORY] -=
                placement_set(placement, placed)->size.of[RESOURCE_MEMORY];
        }
    }
    return held;
}

MachineUse *machine_use_of(const Trace *trace, Span span)
{
    const ReplayMachine *machine = trace->machine;
    if (machine == NULL) {
        return NULL;
    }
    MachineUse *use = memory_new(1, machine_use_size(trace));
    use->seconds = (double)(span.until - span.from);
    list_resources(use, trace);
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        double seconds = seconds_within(span, job->start_time, trace_job_end_time(job));
        ResourceSet held = held_by(job);
        for (size_t i = 0; i < use->count; i++) {
            use->of[i].held += (double)resource_set_total(&held, use->of[i].name) * seconds;
        }
        resource_list_free(&held.named);
    }
    int64_t gpus = machine->capacity.size.of[RESOURCE_GPUS];
    use->has_gpu_nodes = machine_has_nodes(machine) && gpus > 0;
    if (use->has_gpu_nodes) {
        use->stranded_gpu_seconds = stranded_gpu_seconds(trace, span);
        use->stranded_fraction = use->stranded_gpu_seconds / (double)gpus / use->seconds;
    }
    return use;
}
