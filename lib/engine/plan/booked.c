#include "lib/engine/plan/booked.h"

static void add_over(Timeline *timeline, Span span, const Resources *size)
{
    timeline_add(timeline, span.from, size, 1);
    timeline_add(timeline, span.until, size, -1);
}

static void clear_groups(Booked *booked)
{
    while (booked->groups.count > 0) {
        BookingGroup *group = &booked->groups.items[--booked->groups.count];
        ARRAY_FREE(group->unused);
        ARRAY_FREE(group->wanted);
    }
}

size_t booked_group_of(const Booked *booked, const ShareNode *node)
{
    for (; node != NULL && booked->groups.count > 1; node = node->parent) {
        size_t id = (size_t)node->entity.id;
        if (id < booked->by_project.count && booked->by_project.items[id] != 0) {
            return booked->by_project.items[id];
        }
    }
    return 0;
}

/* Keeps the audiences in order of depth. */
static void ensure_group(Booked *booked, const ShareNode *project)
{
    size_t position = 0;
    for (; position < booked->groups.count; position++) {
        const ShareNode *other = booked->groups.items[position].project;
        if (other == project) {
            return;
        }
        if (share_node_depth(other) > share_node_depth(project)) {
            break;
        }
    }
    ARRAY_INSERT(booked->groups, position, ((BookingGroup){.project = project}));
}

static void index_groups(Booked *booked)
{
    booked->by_project.count = 0;
    for (size_t i = 1; i < booked->groups.count; i++) {
        size_t id = (size_t)booked->groups.items[i].project->entity.id;
        while (booked->by_project.count <= id) {
            ARRAY_PUSH(booked->by_project, 0);
        }
        booked->by_project.items[id] = i;
    }
}

void booked_begin(Booked *booked, const Partition *partition, int64_t now)
{
    const Bookings *bookings = &partition->bookings;
    clear_groups(booked);
    booked->all_unused.count = 0;
    booked->any_is_in_force = false;
    for (size_t i = 0; i < bookings->count; i++) {
        if (bookings->items[i].span.until > now) {
            ensure_group(booked, NULL);
            ensure_group(booked, bookings->items[i].project);
        }
    }
    index_groups(booked);
    BookingGroup *groups = booked->groups.items;
    for (size_t i = 0; i < bookings->count; i++) {
        const Booking *booking = &bookings->items[i];
        if (booking->span.until > now) {
            BookingGroup *group = &groups[booked_group_of(booked, booking->project)];
            Resources size = booking_size(booking);
            Span span = {amount_max(booking->span.from, now), booking->span.until};
            add_over(&group->unused, span, &size);
            add_over(&booked->all_unused, span, &size);
            group->is_in_force |= booking->project != NULL && booking->span.from <= now;
        }
    }
    for (size_t i = 1; i < booked->groups.count; i++) {
        groups[i].parent = booked_group_of(booked, groups[i].project->parent);
        groups[i].is_in_force |= groups[groups[i].parent].is_in_force;
        booked->any_is_in_force |= groups[i].is_in_force;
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

void booked_want(Booked *booked, size_t group, const Resources *size, Span span)
{
    if (group != 0) {
        Timeline *wanted = &booked->groups.items[group].wanted;
        push_step(wanted, span.from, size, 1);
        push_step(wanted, span.until, size, -1);
    }
}

/* Sub-projects go first, and pass on what their own bookings do not cover. */
void booked_use_wanted(Booked *booked)
{
    Timeline *absorbed = &booked->absorbed;
    for (size_t i = booked->groups.count; i > 1; i--) {
        BookingGroup *group = &booked->groups.items[i - 1];
        if (group->wanted.count == 0) {
            continue;
        }
        timeline_sort(&group->wanted);
        timeline_of_least(absorbed, &group->wanted, &group->unused);
        timeline_add_all(&group->unused, absorbed, -1);
        timeline_add_all(&booked->all_unused, absorbed, -1);
        if (group->parent != 0) {
            Timeline *rest = &booked->groups.items[group->parent].wanted;
            push_steps(rest, &group->wanted, 1);
            push_steps(rest, absorbed, -1);
        }
        group->wanted.count = 0;
    }
}

const Timeline *booked_withheld(Booked *booked, size_t group)
{
    Timeline *withheld = &booked->withheld;
    withheld->count = 0;
    push_steps(withheld, &booked->all_unused, -1);
    for (; group != 0; group = booked->groups.items[group].parent) {
        timeline_add_all(withheld, &booked->groups.items[group].unused, 1);
    }
    return withheld;
}

void booked_free(Booked *booked)
{
    clear_groups(booked);
    ARRAY_FREE(booked->groups);
    ARRAY_FREE(booked->by_project);
    ARRAY_FREE(booked->all_unused);
    ARRAY_FREE(booked->withheld);
    ARRAY_FREE(booked->absorbed);
}
