#include "client/simulator/entitlement.h"

#include <math.h>

#include "lib/engine/fairshare/account.h"

/* The weight of a project without shares. Such projects share what the others leave unused. */
#define WEIGHT_MIN 1e-60

/* The cap on one job's width, in millionths. It keeps the sums within 64 bits. */
#define WIDTH_MAX INT64_C(100000000000000)

/* A node of the tree that the width is divided among. Each project has two: one for its whole
 * subtree, and beneath that, one for its own members. */
typedef struct Consumer {
    struct Consumer *parent;
    double weight;  /* its fraction of its siblings' shares */
    int64_t demand; /* the width running and waiting, in millionths */
    int64_t running;
    ARRAY(struct Consumer *) active; /* children with demand, sorted by demand / weight */
    double remaining_weight;         /* of this node and the active siblings after it */
    double delivered;                /* width x time, like `entitled` */
    double entitled;
} Consumer;

typedef struct {
    Consumer *all; /* the root, then two for each node of the engine */
    size_t count;
} Consumers;

/* A change in what one project has running and waiting. */
typedef struct {
    int64_t time;
    Consumer *consumer;
    int64_t demand;
    int64_t running;
} DemandChange;

typedef ARRAY(DemandChange) DemandChanges;

static Consumer *subtree_of(const Consumers *consumers, const ShareNode *project)
{
    return &consumers->all[2 * project->entity.id - 1];
}

static Consumer *members_of(const Consumers *consumers, const ShareNode *project)
{
    return &consumers->all[2 * project->entity.id];
}

/* Sets the parent and the weight of the siblings' consumers, and of all beneath them. Siblings
 * that are users add their weights to `members`. */
static void set_sibling_weights(const Consumers *consumers, const ShareNodeList *siblings,
                                const Domain *domain, Consumer *parent, Consumer *members)
{
    for (size_t i = 0; i < siblings->count; i++) {
        const ShareNode *node = siblings->items[i];
        Fraction share = share_node_account(node, domain)->fairshare->share;
        Consumer *consumer = share_node_is_project(node) ? subtree_of(consumers, node) : members;
        consumer->parent = parent;
        consumer->weight += fmax((double)share.numerator / (double)share.denominator, WEIGHT_MIN);
        if (share_node_is_project(node)) {
            set_sibling_weights(consumers, &node->children, domain, consumer,
                                members_of(consumers, node));
        }
    }
}

static double demand_per_weight(const Consumer *consumer)
{
    return (double)consumer->demand / consumer->weight;
}

/* After a change of demand, moves the consumer to its position in the `active` list of its
 * parent. */
static void update_active_position(Consumer *consumer)
{
    Consumer *parent = consumer->parent;
    for (size_t i = 0; i < parent->active.count; i++) {
        if (parent->active.items[i] == consumer) {
            ARRAY_REMOVE(parent->active, i);
            break;
        }
    }
    if (consumer->demand == 0) {
        return;
    }
    size_t position = 0;
    while (position < parent->active.count &&
           demand_per_weight(parent->active.items[position]) < demand_per_weight(consumer)) {
        position++;
    }
    ARRAY_INSERT(parent->active, position, consumer);
}

static void apply_change(const DemandChange *change)
{
    for (Consumer *consumer = change->consumer; consumer != NULL; consumer = consumer->parent) {
        consumer->demand = amount_add(consumer->demand, change->demand);
        consumer->running = amount_add(consumer->running, change->running);
        if (change->demand != 0 && consumer->parent != NULL) {
            update_active_position(consumer);
        }
    }
}

/* Adds `width` for `seconds` to the consumer's entitlement, and divides that width among its
 * children. */
static void divide_entitlement(Consumer *consumer, double width, double seconds)
{
    consumer->entitled += width * seconds;
    consumer->delivered += (double)consumer->running * seconds;
    double weight = 0;
    for (size_t i = consumer->active.count; i > 0; i--) {
        weight += consumer->active.items[i - 1]->weight;
        consumer->active.items[i - 1]->remaining_weight = weight;
    }
    for (size_t i = 0; i < consumer->active.count; i++) {
        Consumer *child = consumer->active.items[i];
        double part =
            fmin((double)child->demand, width * (child->weight / child->remaining_weight));
        divide_entitlement(child, part, seconds);
        width -= part;
    }
}

/* Within one second only the sum of the changes matters. Increases go first, so that no demand is
 * negative in between. */
static int compare_changes(const void *left, const void *right)
{
    const DemandChange *a = left;
    const DemandChange *b = right;
    return a->time != b->time ? amount_compare(a->time, b->time)
                              : amount_compare(b->demand, a->demand);
}

static DemandChanges list_changes(const Trace *trace, Consumer *const *by_project)
{
    DemandChanges changes = {0};
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        Consumer *consumer = by_project[job->user->project->entity.id - 1];
        int64_t width = amount_min(width_usage(trace_job_width(job), MILLIONTHS), WIDTH_MAX);
        ARRAY_PUSH(changes,
                   ((DemandChange){trace_job_eligible_time(job), consumer, .demand = width}));
        ARRAY_PUSH(changes, ((DemandChange){job->start_time, consumer, .running = width}));
        ARRAY_PUSH(changes, ((DemandChange){trace_job_end_time(job), consumer, -width, -width}));
    }
    ARRAY_SORT(changes, compare_changes);
    return changes;
}

/* Applies the changes in order, and adds up the entitlements. Returns the seconds in which jobs
 * were waiting. */
static int64_t accumulate_entitlements(Consumer *root, const DemandChanges *changes, Span span)
{
    int64_t contended_time = 0;
    for (size_t i = 0; i + 1 < changes->count; i++) {
        apply_change(&changes->items[i]);
        int64_t from = amount_max(changes->items[i].time, span.from);
        int64_t until = amount_min(changes->items[i + 1].time, span.until);
        if (until > from && root->demand > root->running) {
            divide_entitlement(root, (double)root->running, (double)(until - from));
            contended_time += until - from;
        }
    }
    return contended_time;
}

static Entitlement entitlement_of(const Consumer *members, const Consumer *root)
{
    Entitlement entitlement = {.target = 1};
    for (const Consumer *consumer = members; consumer != root; consumer = consumer->parent) {
        entitlement.target *= consumer->weight > sqrt(WEIGHT_MIN) ? consumer->weight : 0;
    }
    if (root->delivered > 0) {
        entitlement.delivered = members->delivered / root->delivered;
        entitlement.entitled = members->entitled / root->delivered;
    }
    return entitlement;
}

Entitlements entitlements_of(const Trace *trace, const Site *site, Span span)
{
    Consumers consumers = {.count = 2 * site->share_nodes.all.count + 1};
    consumers.all = memory_new(consumers.count, sizeof(Consumer));
    Consumer *root = consumers.all;
    set_sibling_weights(&consumers, &site->top_projects, partition_next(site, NULL)->domain, root,
                        root);

    size_t project_count = trace->projects.all.count;
    Consumer **by_project = memory_new(project_count, sizeof(*by_project));
    for (size_t i = 0; i < project_count; i++) {
        const ShareNode *node =
            name_find(&site->share_nodes.names, trace->projects.all.items[i]->name);
        by_project[i] = members_of(&consumers, node);
    }
    DemandChanges changes = list_changes(trace, by_project);
    Entitlements result = {.contended_time = accumulate_entitlements(root, &changes, span)};
    ARRAY_FREE(changes);

    result.projects = memory_new(project_count, sizeof(Entitlement));
    for (size_t i = 0; i < project_count; i++) {
        result.projects[i] = entitlement_of(by_project[i], root);
        result.misplaced += fmax(result.projects[i].delivered - result.projects[i].entitled, 0);
    }
    for (size_t i = 0; i < consumers.count; i++) {
        ARRAY_FREE(consumers.all[i].active);
    }
    free(by_project);
    free(consumers.all);
    return result;
}
