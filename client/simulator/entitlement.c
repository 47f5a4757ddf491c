#include "client/simulator/entitlement.h"

#include <math.h>

#include "lib/engine/commands/engine.h"

/* Stands in for no shares, so that such projects split what all others leave. */
#define WEIGHT_MIN 1e-60

/* In millionths. It keeps the sums of widths within 64 bits. */
#define WIDTH_MAX INT64_C(100000000000000)

/* A project with all that is beneath it, or just a project's own members. */
typedef struct Claim {
    struct Claim *parent;
    double weight;  /* its fraction of its siblings' shares */
    int64_t demand; /* the width running and waiting, in millionths */
    int64_t running;
    ARRAY(struct Claim *) active; /* children that have demand, the least for its weight first */
    double weight_onward;         /* of it and the active siblings after it */
    double delivered;             /* width x time, as is the next */
    double entitled;
} Claim;

typedef struct {
    Claim *all; /* the root, then two for each node of the engine */
    size_t count;
} Claims;

/* A change in what one project has running and waiting. */
typedef struct {
    int64_t time;
    Claim *claim;
    int64_t demand;
    int64_t running;
} Step;

typedef ARRAY(Step) Steps;

static Claim *claim_of_subtree(const Claims *claims, const ShareNode *project)
{
    return &claims->all[2 * project->entity.id - 1];
}

static Claim *claim_of_members(const Claims *claims, const ShareNode *project)
{
    return &claims->all[2 * project->entity.id];
}

/* `members` is the claim that the memberships among the siblings make up. */
static void weigh_siblings(const Claims *claims, const ShareNodeList *siblings,
                           const Domain *domain, Claim *parent, Claim *members)
{
    for (size_t i = 0; i < siblings->count; i++) {
        const ShareNode *node = siblings->items[i];
        Fraction share = share_node_account(node, domain)->share;
        Claim *claim = share_node_is_project(node) ? claim_of_subtree(claims, node) : members;
        claim->parent = parent;
        claim->weight += fmax((double)share.numerator / (double)share.denominator, WEIGHT_MIN);
        if (share_node_is_project(node)) {
            weigh_siblings(claims, &node->children, domain, claim, claim_of_members(claims, node));
        }
    }
}

static double level_of(const Claim *claim)
{
    return (double)claim->demand / claim->weight;
}

/* Gives the claim its place among its parent's active ones, after a change of demand. */
static void reseat(Claim *claim)
{
    Claim *parent = claim->parent;
    for (size_t i = 0; i < parent->active.count; i++) {
        if (parent->active.items[i] == claim) {
            ARRAY_REMOVE(parent->active, i);
            break;
        }
    }
    if (claim->demand == 0) {
        return;
    }
    size_t place = 0;
    while (place < parent->active.count &&
           level_of(parent->active.items[place]) < level_of(claim)) {
        place++;
    }
    ARRAY_INSERT(parent->active, place, claim);
}

static void apply_step(const Step *step)
{
    for (Claim *claim = step->claim; claim != NULL; claim = claim->parent) {
        claim->demand = amount_add(claim->demand, step->demand);
        claim->running = amount_add(claim->running, step->running);
        if (step->demand != 0 && claim->parent != NULL) {
            reseat(claim);
        }
    }
}

/* Credits the claim with `width` for that long, and divides the width among its children. */
static void divide(Claim *claim, double width, double seconds)
{
    claim->entitled += width * seconds;
    claim->delivered += (double)claim->running * seconds;
    double weight = 0;
    for (size_t i = claim->active.count; i > 0; i--) {
        weight += claim->active.items[i - 1]->weight;
        claim->active.items[i - 1]->weight_onward = weight;
    }
    for (size_t i = 0; i < claim->active.count; i++) {
        Claim *child = claim->active.items[i];
        double part = fmin((double)child->demand, width * (child->weight / child->weight_onward));
        divide(child, part, seconds);
        width -= part;
    }
}

/* Within a second only the sum of the steps counts, and nothing should go below 0 on the way. */
static int compare_steps(const void *left, const void *right)
{
    const Step *a = left;
    const Step *b = right;
    return a->time != b->time ? amount_compare(a->time, b->time)
                              : amount_compare(b->demand, a->demand);
}

static Steps list_steps(const Trace *trace, Claim *const *by_project)
{
    Steps steps = {0};
    for (size_t i = 0; i < trace->jobs.count; i++) {
        const TraceJob *job = &trace->jobs.items[i];
        Claim *claim = by_project[job->user->project->entity.id - 1];
        int64_t width = amount_min(width_usage(trace_job_width(job), MILLIONTHS), WIDTH_MAX);
        ARRAY_PUSH(steps, ((Step){trace_job_eligible_time(job), claim, .demand = width}));
        ARRAY_PUSH(steps, ((Step){job->start_time, claim, .running = width}));
        ARRAY_PUSH(steps, ((Step){trace_job_end_time(job), claim, -width, -width}));
    }
    ARRAY_SORT(steps, compare_steps);
    return steps;
}

/* Returns the seconds in which jobs were waiting. */
static int64_t sweep(Claim *root, const Steps *steps, Span span)
{
    int64_t contended_time = 0;
    for (size_t i = 0; i + 1 < steps->count; i++) {
        apply_step(&steps->items[i]);
        int64_t from = amount_max(steps->items[i].time, span.from);
        int64_t until = amount_min(steps->items[i + 1].time, span.until);
        if (until > from && root->demand > root->running) {
            divide(root, (double)root->running, (double)(until - from));
            contended_time += until - from;
        }
    }
    return contended_time;
}

static Entitlement entitlement_of(const Claim *members, const Claim *root)
{
    Entitlement entitlement = {.target = 1};
    for (const Claim *claim = members; claim != root; claim = claim->parent) {
        entitlement.target *= claim->weight > sqrt(WEIGHT_MIN) ? claim->weight : 0;
    }
    if (root->delivered > 0) {
        entitlement.delivered = members->delivered / root->delivered;
        entitlement.entitled = members->entitled / root->delivered;
    }
    return entitlement;
}

Entitlements entitlements_of(const Trace *trace, const Engine *site, Span span)
{
    Claims claims = {.count = 2 * site->share_nodes.all.count + 1};
    claims.all = memory_new(claims.count, sizeof(Claim));
    Claim *root = claims.all;
    weigh_siblings(&claims, &site->top_projects, partition_next(site, NULL)->domain, root, root);

    size_t project_count = trace->projects.all.count;
    Claim **by_project = memory_new(project_count, sizeof(*by_project));
    for (size_t i = 0; i < project_count; i++) {
        const ShareNode *node =
            name_find(&site->share_nodes.names, trace->projects.all.items[i]->name);
        by_project[i] = claim_of_members(&claims, node);
    }
    Steps steps = list_steps(trace, by_project);
    Entitlements result = {.contended_time = sweep(root, &steps, span)};
    ARRAY_FREE(steps);

    result.projects = memory_new(project_count, sizeof(Entitlement));
    for (size_t i = 0; i < project_count; i++) {
        result.projects[i] = entitlement_of(by_project[i], root);
        result.misplaced += fmax(result.projects[i].delivered - result.projects[i].entitled, 0);
    }
    for (size_t i = 0; i < claims.count; i++) {
        ARRAY_FREE(claims.all[i].active);
    }
    free(by_project);
    free(claims.all);
    return result;
}
