#include "lib/engine/plan/node_timeline.h"

/* What is free from `time` until the next step. */
typedef struct {
    int64_t time;
    Resources free;
} FreeStep;

struct NodeTimeline {
    uint64_t stamp; /* of the plan and the view */
    const NodeKind *kind;
    bool has_usable_bookings; /* what they withhold depends on their projects' jobs */
    ARRAY(FreeStep) steps;    /* the first is at now */
    ARRAY(int64_t) slots;     /* for each step in turn, what is free in each slot of the kind */
};

static int64_t *slots_at(const NodeTimeline *timeline, size_t step)
{
    return timeline->slots.items + step * timeline->kind->slots.count;
}

/* The step that holds at that time. */
static size_t step_at(const NodeTimeline *timeline, int64_t time)
{
    size_t low = 0;
    size_t high = timeline->steps.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (timeline->steps.items[middle].time <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Inserts a copy of a step after it. */
static void split_step(NodeTimeline *timeline, size_t step, int64_t time)
{
    FreeStep copy = {time, timeline->steps.items[step].free};
    ARRAY_INSERT(timeline->steps, step + 1, copy);
    size_t width = timeline->kind->slots.count;
    if (width > 0) {
        ARRAY_RESERVE(timeline->slots, timeline->slots.count + width);
        memmove(slots_at(timeline, step + 1), slots_at(timeline, step),
                (timeline->slots.count - step * width) * sizeof(int64_t));
        timeline->slots.count += width;
    }
}

/* Finds or adds the step that begins at that time. */
static size_t ensure_step(NodeTimeline *timeline, int64_t time)
{
    size_t step = step_at(timeline, time);
    if (timeline->steps.items[step].time == time) {
        return step;
    }
    split_step(timeline, step, time);
    return step + 1;
}

/* Takes the resources from the steps `first` to `end`. With `times` -1, it gives them back. */
static void take_in_steps(NodeTimeline *timeline, size_t first, size_t end, const ResourceSet *set,
                          int64_t times)
{
    for (size_t step = first; step < end; step++) {
        resources_add(&timeline->steps.items[step].free, &set->size, -times);
    }
    for (size_t slot = 0; slot < timeline->kind->slots.count; slot++) {
        int64_t taken = times * node_slot_taken(timeline->kind, slot, &set->size, &set->named);
        for (size_t step = first; taken != 0 && step < end; step++) {
            slots_at(timeline, step)[slot] -= taken;
        }
    }
}

static void take_during(NodeTimeline *timeline, Span span, const ResourceSet *set)
{
    size_t first = ensure_step(timeline, span.from);
    take_in_steps(timeline, first, ensure_step(timeline, span.until), set, 1);
}

/* Running jobs */

/* The result borrows `named`. */
static ResourceSet held_by_run(const NodeKind *kind, const NodeRun *run)
{
    return (ResourceSet){run->size, kind->slots.count > 0 ? *run->named : (ResourceList){0}};
}

static bool ends_at_limit(const NodeRun *run, int64_t now)
{
    return run->end_time > now && run->end_time != TIME_NEVER;
}

static void begin_with_runs(NodeTimeline *timeline, const Node *node, int64_t now)
{
    timeline->kind = node->kind;
    timeline->steps.count = 0;
    timeline->slots.count = 0;
    ARRAY_RESERVE(timeline->steps, node->runs.count + 3);
    ARRAY_PUSH(timeline->steps, ((FreeStep){now, node->kind->idle}));
    ARRAY_FOREACH(const NamedAmount, slot, node->kind->slots) {
        ARRAY_PUSH(timeline->slots, slot->amount);
    }
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        ResourceSet held = held_by_run(node->kind, run);
        take_in_steps(timeline, 0, ends_at_limit(run, now), &held, 1);
    }
    /* The runs are in order of their ends, so each step is added at the end. */
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        if (ends_at_limit(run, now)) {
            if (timeline->steps.items[timeline->steps.count - 1].time != run->end_time) {
                split_step(timeline, timeline->steps.count - 1, run->end_time);
            }
            ResourceSet held = held_by_run(node->kind, run);
            take_in_steps(timeline, timeline->steps.count - 1, timeline->steps.count, &held, -1);
        }
    }
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        if (!ends_at_limit(run, now)) {
            ResourceSet held = held_by_run(node->kind, run);
            take_during(timeline, (Span){now, job_assumed_end(run->job, now)}, &held);
        }
    }
}

/* Bookings of a part of a node for a project */

/* A job or a booking on the node. */
typedef struct {
    const ShareNode *owner;
    Span span;
    ResourceSet set; /* borrows `named` */
    int64_t amount;  /* of the resource being worked on */
    int64_t used;    /* of a booking's amount by its project, in the step being worked on */
} Occupant;

typedef ARRAY(Occupant) Occupants;

static int compare_deepest_first(const void *a, const void *b)
{
    return amount_compare((int64_t)share_node_depth(((const Occupant *)b)->owner),
                          (int64_t)share_node_depth(((const Occupant *)a)->owner));
}

static bool holds_at(const Occupant *occupant, int64_t time)
{
    return occupant->span.from <= time && time < occupant->span.until;
}

/* How much of the bookings their projects' jobs use at that time. The deepest booking is first. */
static int64_t used_of_bookings(const Occupants *bookings, const Occupants *jobs, int64_t time)
{
    int64_t sum = 0;
    ARRAY_FOREACH(Occupant, booking, *bookings) {
        int64_t wanted = 0;
        ARRAY_FOREACH(const Occupant, job, *jobs) {
            if (holds_at(job, time) && share_node_is_within(job->owner, booking->owner)) {
                wanted += job->amount;
            }
        }
        for (const Occupant *earlier = bookings->items; earlier < booking; earlier++) {
            wanted -= share_node_is_within(earlier->owner, booking->owner) ? earlier->used : 0;
        }
        booking->used = holds_at(booking, time) ? amount_min(wanted, booking->amount) : 0;
        sum += booking->used;
    }
    return sum;
}

/* `column` counts the common resources, and then the slots. */
static void select_column(const Occupants *occupants, const NodeKind *kind, size_t column)
{
    ARRAY_FOREACH(Occupant, at, *occupants) {
        at->amount = column < RESOURCE_COUNT ? at->set.size.of[column]
                                             : node_slot_taken(kind, column - RESOURCE_COUNT,
                                                               &at->set.size, &at->set.named);
    }
}

/* The jobs and the bookings have both been taken in full. This gives back what was thus taken
 * twice. */
static void give_back_used(NodeTimeline *timeline, Occupants *bookings, const Occupants *jobs)
{
    ARRAY_SORT(*bookings, compare_deepest_first);
    for (size_t column = 0; column < RESOURCE_COUNT + timeline->kind->slots.count; column++) {
        select_column(bookings, timeline->kind, column);
        select_column(jobs, timeline->kind, column);
        for (size_t i = 0; i < timeline->steps.count; i++) {
            FreeStep *step = &timeline->steps.items[i];
            int64_t *free = column < RESOURCE_COUNT
                                ? &step->free.of[column]
                                : &slots_at(timeline, i)[column - RESOURCE_COUNT];
            *free += used_of_bookings(bookings, jobs, step->time);
        }
    }
}

static bool is_usable_booking(const PlanNodes *plan, const Hold *hold, View view)
{
    const PlannedUse *use = &plan->uses.items[hold->use];
    return hold->set != HOLD_WHOLE && use->owner != NULL && plan_nodes_is_withheld(plan, use, view);
}

static void count_use_of_bookings(const PlanNodes *plan, const Node *node, const NodeStatus *status,
                                  View view)
{
    Occupants bookings = {0};
    Occupants jobs = {0};
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        Span span = {plan->now, job_assumed_end(run->job, plan->now)};
        ARRAY_PUSH(jobs, ((Occupant){run->job->membership, span, .set = {run->size, *run->named}}));
    }
    for (uint32_t at = status->first_hold; at != 0; at = plan->holds.items[at].next) {
        const Hold *hold = &plan->holds.items[at];
        const PlannedUse *use = &plan->uses.items[hold->use];
        Occupant occupant = {use->owner, use->span, .set = plan_nodes_held(plan, hold, node->kind)};
        if (use->job != NULL) {
            ARRAY_PUSH(jobs, occupant);
        } else if (is_usable_booking(plan, hold, view)) {
            ARRAY_PUSH(bookings, occupant);
        }
    }
    give_back_used(status->timeline, &bookings, &jobs);
    ARRAY_FREE(bookings);
    ARRAY_FREE(jobs);
}

/* Making a timeline */

static void take_holds(const PlanNodes *plan, NodeTimeline *timeline, uint32_t first, View view)
{
    for (uint32_t at = first; at != 0; at = plan->holds.items[at].next) {
        const Hold *hold = &plan->holds.items[at];
        const PlannedUse *use = &plan->uses.items[hold->use];
        if (use->job != NULL || plan_nodes_is_withheld(plan, use, view)) {
            ResourceSet held = plan_nodes_held(plan, hold, timeline->kind);
            take_during(timeline, use->span, &held);
            timeline->has_usable_bookings |= is_usable_booking(plan, hold, view);
        }
    }
}

/* The bookings of whole partitions, which are not listed with each node. */
static uint32_t first_hold_of_kind(const PlanNodes *plan, const Node *node)
{
    return node->entity.id != 0 ? plan->kinds.items[node->kind->number].first_hold : 0;
}

const NodeTimeline *node_timeline_of(PlanNodes *plan, const Node *node, View view)
{
    NodeStatus *status = plan_nodes_status(plan, node);
    if (status->timeline == NULL) {
        status->timeline = memory_new(1, sizeof(NodeTimeline));
    }
    NodeTimeline *timeline = status->timeline;
    if (timeline->stamp == plan->first_stamp + view) {
        return timeline;
    }
    timeline->stamp = plan->first_stamp + view;
    status->timeline_plan = (uint32_t)plan->first_stamp;
    timeline->has_usable_bookings = false;
    begin_with_runs(timeline, node, plan->now);
    take_holds(plan, timeline, status->first_hold, view);
    take_holds(plan, timeline, first_hold_of_kind(plan, node), view);
    if (timeline->has_usable_bookings) {
        count_use_of_bookings(plan, node, status, view);
    }
    return timeline;
}

void node_timeline_update(const PlanNodes *plan, const NodeStatus *status, const NodeKind *kind,
                          const Hold *hold)
{
    NodeTimeline *timeline = status->timeline;
    /* The first test spares a wide reservation a look at the old timeline of each node. */
    if (status->timeline_plan != (uint32_t)plan->first_stamp || timeline == NULL ||
        timeline->stamp < plan->first_stamp) {
        return;
    }
    if (timeline->has_usable_bookings) {
        timeline->stamp = 0;
        return;
    }
    ResourceSet held = plan_nodes_held(plan, hold, kind);
    take_during(timeline, plan->uses.items[hold->use].span, &held);
}

void node_timeline_free(NodeTimeline *timeline)
{
    if (timeline != NULL) {
        ARRAY_FREE(timeline->steps);
        ARRAY_FREE(timeline->slots);
        free(timeline);
    }
}

/* Reading a timeline */

static void read_step(const NodeTimeline *timeline, size_t step, NodeFree *free)
{
    free->size = timeline->steps.items[step].free;
    for (size_t slot = 0; slot < timeline->kind->slots.count; slot++) {
        free->slots[slot] = slots_at(timeline, step)[slot];
    }
}

int64_t node_timeline_least(const NodeTimeline *timeline, Span span, NodeFree *least)
{
    const FreeStep *steps = timeline->steps.items;
    size_t step = step_at(timeline, span.from);
    int64_t last_fall = span.from;
    read_step(timeline, step, least);
    while (++step < timeline->steps.count && steps[step].time < span.until) {
        for (int i = 0; i < RESOURCE_COUNT; i++) {
            last_fall = steps[step].free.of[i] < least->size.of[i] ? steps[step].time : last_fall;
        }
        resources_lower_to(&least->size, &steps[step].free);
        for (size_t slot = 0; slot < timeline->kind->slots.count; slot++) {
            least->slots[slot] = amount_min(least->slots[slot], slots_at(timeline, step)[slot]);
        }
    }
    return last_fall;
}

static bool step_has_room(const NodeTimeline *timeline, size_t step, const JobUnits *units)
{
    if (!job_units_need_slots(units, timeline->kind)) {
        return resources_fit(&units->least, &timeline->steps.items[step].free);
    }
    NodeFree free;
    read_step(timeline, step, &free);
    return job_units_room(units, timeline->kind, &free) > 0;
}

/* The first time from span.from on that begins a span of that length in which no step is without
 * room; or TIME_NEVER. */
static int64_t skip_steps_without_room(const NodeTimeline *timeline, const JobUnits *units,
                                       Span span)
{
    const FreeStep *steps = timeline->steps.items;
    int64_t length = span.until - span.from;
    int64_t start = span.from;
    for (size_t step = step_at(timeline, start);
         step < timeline->steps.count && steps[step].time - length < start; step++) {
        if (!step_has_room(timeline, step, units)) {
            start = step + 1 < timeline->steps.count ? steps[step + 1].time : TIME_NEVER;
        }
    }
    return start;
}

int64_t node_timeline_room(const NodeTimeline *timeline, const JobUnits *units, Span span,
                           int64_t *until)
{
    *until = skip_steps_without_room(timeline, units, span);
    if (*until > span.from) {
        return 0;
    }
    /* The room may rise when the span's first step ends, and fall when the span reaches another. */
    const FreeStep *steps = timeline->steps.items;
    size_t second = step_at(timeline, span.from) + 1;
    size_t beyond = step_at(timeline, span.until - 1) + 1;
    *until = second < timeline->steps.count ? steps[second].time : TIME_NEVER;
    if (beyond < timeline->steps.count) {
        *until = amount_min(*until, steps[beyond].time - (span.until - span.from) + 1);
    }
    NodeFree least;
    node_timeline_least(timeline, span, &least);
    return job_units_room(units, timeline->kind, &least);
}

void node_left_by_bookings(PlanNodes *plan, const Node *node, View view, NodeFree *left)
{
    node_free_init(left, node->kind);
    uint32_t lists[] = {plan_nodes_status(plan, node)->first_hold, first_hold_of_kind(plan, node)};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (uint32_t at = lists[i]; at != 0; at = plan->holds.items[at].next) {
            const Hold *hold = &plan->holds.items[at];
            const PlannedUse *use = &plan->uses.items[hold->use];
            if (use->span.from == plan->now && plan_nodes_is_withheld(plan, use, view)) {
                ResourceSet held = plan_nodes_held(plan, hold, node->kind);
                node_free_take(left, node->kind, &held.size, &held.named);
            }
        }
    }
}
