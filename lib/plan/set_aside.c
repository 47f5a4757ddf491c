#include "lib/plan/set_aside.h"

static void add_over(Timeline *timeline, Span span, const Resources *size)
{
    timeline_add(timeline, span.from, size, 1);
    timeline_add(timeline, span.until, size, -1);
}

static void clear_audiences(SetAside *set_aside)
{
    while (set_aside->audiences.count > 0) {
        Audience *audience = &set_aside->audiences.items[--set_aside->audiences.count];
        ARRAY_FREE(audience->unused);
        ARRAY_FREE(audience->wanted);
    }
}

size_t set_aside_audience(const SetAside *set_aside, const Node *node)
{
    for (; node != NULL && set_aside->audiences.count > 1; node = node->parent) {
        size_t id = (size_t)node->entity.id;
        if (id < set_aside->by_project.count && set_aside->by_project.items[id] != 0) {
            return set_aside->by_project.items[id];
        }
    }
    return 0;
}

/* Keeps the audiences in order of depth. */
static void ensure_audience(SetAside *set_aside, const Node *project)
{
    size_t position = 0;
    for (; position < set_aside->audiences.count; position++) {
        const Node *other = set_aside->audiences.items[position].project;
        if (other == project) {
            return;
        }
        if (node_depth(other) > node_depth(project)) {
            break;
        }
    }
    ARRAY_INSERT(set_aside->audiences, position, ((Audience){.project = project}));
}

static void index_audiences(SetAside *set_aside)
{
    set_aside->by_project.count = 0;
    for (size_t i = 1; i < set_aside->audiences.count; i++) {
        size_t id = (size_t)set_aside->audiences.items[i].project->entity.id;
        while (set_aside->by_project.count <= id) {
            ARRAY_PUSH(set_aside->by_project, 0);
        }
        set_aside->by_project.items[id] = i;
    }
}

void set_aside_begin(SetAside *set_aside, const Partition *partition, int64_t now)
{
    const Bookings *bookings = &partition->bookings;
    clear_audiences(set_aside);
    set_aside->all_unused.count = 0;
    set_aside->any_is_in_force = false;
    for (size_t i = 0; i < bookings->count; i++) {
        if (bookings->items[i].span.until > now) {
            ensure_audience(set_aside, NULL);
            ensure_audience(set_aside, bookings->items[i].project);
        }
    }
    index_audiences(set_aside);
    Audience *audiences = set_aside->audiences.items;
    for (size_t i = 0; i < bookings->count; i++) {
        const Booking *booking = &bookings->items[i];
        if (booking->span.until > now) {
            Audience *audience = &audiences[set_aside_audience(set_aside, booking->project)];
            Resources size = booking_size(booking);
            Span span = {amount_max(booking->span.from, now), booking->span.until};
            add_over(&audience->unused, span, &size);
            add_over(&set_aside->all_unused, span, &size);
            audience->is_in_force |= booking->project != NULL && booking->span.from <= now;
        }
    }
    for (size_t i = 1; i < set_aside->audiences.count; i++) {
        audiences[i].parent = set_aside_audience(set_aside, audiences[i].project->parent);
        audiences[i].is_in_force |= audiences[audiences[i].parent].is_in_force;
        set_aside->any_is_in_force |= audiences[i].is_in_force;
    }
}

static void push_step(Timeline *timeline, int64_t time, const Resources *size, int64_t times)
{
    TimelineStep step = {.time = time};
    resources_add(&step.freed, size, times);
    ARRAY_PUSH(*timeline, step);
}

static void push_steps(Timeline *timeline, const Timeline *steps, int64_t times)
{
    for (size_t i = 0; i < steps->count; i++) {
        push_step(timeline, steps->items[i].time, &steps->items[i].freed, times);
    }
}

void set_aside_want(SetAside *set_aside, size_t audience, const Resources *size, Span span)
{
    if (audience != 0) {
        Timeline *wanted = &set_aside->audiences.items[audience].wanted;
        push_step(wanted, span.from, size, 1);
        push_step(wanted, span.until, size, -1);
    }
}

/* Sub-projects go first, and pass on what their own bookings do not cover. */
void set_aside_use_wanted(SetAside *set_aside)
{
    Timeline *absorbed = &set_aside->absorbed;
    for (size_t i = set_aside->audiences.count; i > 1; i--) {
        Audience *audience = &set_aside->audiences.items[i - 1];
        if (audience->wanted.count == 0) {
            continue;
        }
        timeline_sort(&audience->wanted);
        timeline_of_least(absorbed, &audience->wanted, &audience->unused);
        timeline_add_all(&audience->unused, absorbed, -1);
        timeline_add_all(&set_aside->all_unused, absorbed, -1);
        if (audience->parent != 0) {
            Timeline *rest = &set_aside->audiences.items[audience->parent].wanted;
            push_steps(rest, &audience->wanted, 1);
            push_steps(rest, absorbed, -1);
        }
        audience->wanted.count = 0;
    }
}

const Timeline *set_aside_withheld(SetAside *set_aside, size_t audience)
{
    Timeline *withheld = &set_aside->withheld;
    withheld->count = 0;
    push_steps(withheld, &set_aside->all_unused, -1);
    for (; audience != 0; audience = set_aside->audiences.items[audience].parent) {
        timeline_add_all(withheld, &set_aside->audiences.items[audience].unused, 1);
    }
    return withheld;
}

void set_aside_free(SetAside *set_aside)
{
    clear_audiences(set_aside);
    ARRAY_FREE(set_aside->audiences);
    ARRAY_FREE(set_aside->by_project);
    ARRAY_FREE(set_aside->all_unused);
    ARRAY_FREE(set_aside->withheld);
    ARRAY_FREE(set_aside->absorbed);
}
