#include "lib/plan/set_aside.h"

static void clear_audiences(SetAside *set_aside)
{
    while (set_aside->audiences.count > 0) {
        Audience *audience = &set_aside->audiences.items[--set_aside->audiences.count];
        ARRAY_FREE(audience->unused);
        ARRAY_FREE(audience->withheld);
    }
}

size_t set_aside_audience(const SetAside *set_aside, const Node *node)
{
    for (; node != NULL && set_aside->audiences.count > 1; node = node->parent) {
        for (size_t i = 1; i < set_aside->audiences.count; i++) {
            if (set_aside->audiences.items[i].project == node) {
                return i;
            }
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

void set_aside_begin(SetAside *set_aside, const Partition *partition, int64_t now)
{
    const Bookings *bookings = &partition->bookings;
    clear_audiences(set_aside);
    set_aside->now = now;
    set_aside->any_is_in_force = false;
    for (size_t i = 0; i < bookings->count; i++) {
        if (bookings->items[i].span.until > now) {
            ensure_audience(set_aside, NULL);
            ensure_audience(set_aside, bookings->items[i].project);
        }
    }
    Audience *audiences = set_aside->audiences.items;
    for (size_t i = 0; i < bookings->count; i++) {
        const Booking *booking = &bookings->items[i];
        if (booking->span.until > now) {
            Audience *audience = &audiences[set_aside_audience(set_aside, booking->project)];
            Resources size = booking_size(booking);
            timeline_add(&audience->unused, amount_max(booking->span.from, now), &size, 1);
            timeline_add(&audience->unused, booking->span.until, &size, -1);
            audience->is_in_force |= booking->project != NULL && booking->span.from <= now;
        }
    }
    for (size_t i = 1; i < set_aside->audiences.count; i++) {
        audiences[i].parent = set_aside_audience(set_aside, audiences[i].project->parent);
        audiences[i].is_in_force |= audiences[audiences[i].parent].is_in_force;
        set_aside->any_is_in_force |= audiences[i].is_in_force;
    }
}

void set_aside_use(SetAside *set_aside, size_t audience, const Resources *size, Span span)
{
    if (audience == 0) {
        return;
    }
    timeline_add(&set_aside->audiences.items[audience].unused, span.from, size, -1);
    timeline_add(&set_aside->audiences.items[audience].unused, span.until, size, 1);
    for (size_t i = 0; i < set_aside->audiences.count; i++) {
        set_aside->audiences.items[i].is_current = false;
    }
}

/* Brings each audience's `own` to that time. Returns the time of the next change. */
static int64_t sweep_to(SetAside *set_aside, int64_t time)
{
    int64_t next = TIME_NEVER;
    for (size_t i = 0; i < set_aside->audiences.count; i++) {
        Audience *audience = &set_aside->audiences.items[i];
        const Timeline *unused = &audience->unused;
        if (audience->next_step < unused->count &&
            unused->items[audience->next_step].time == time) {
            resources_add(&audience->own, &unused->items[audience->next_step++].freed, 1);
        }
        if (audience->next_step < unused->count) {
            next = amount_min(next, unused->items[audience->next_step].time);
        }
        audience->level = audience->own;
    }
    return next;
}

/* Deepest first, since what a project uses beyond its bookings falls on those above it. */
static Resources sum_withheld(SetAside *set_aside, size_t from_audience)
{
    Audience *audiences = set_aside->audiences.items;
    Resources sum = audiences[0].level;
    size_t next_usable = from_audience;
    for (size_t i = set_aside->audiences.count - 1; i > 0; i--) {
        bool is_usable = i == next_usable;
        next_usable = is_usable ? audiences[i].parent : next_usable;
        for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
            int64_t level = audiences[i].level.of[resource];
            audiences[audiences[i].parent].level.of[resource] += amount_min(level, 0);
            sum.of[resource] += is_usable ? 0 : amount_max(level, 0);
        }
    }
    return sum;
}

const Timeline *set_aside_withheld(SetAside *set_aside, size_t audience)
{
    Audience *wanted = &set_aside->audiences.items[audience];
    if (wanted->is_current) {
        return &wanted->withheld;
    }
    for (size_t i = 0; i < set_aside->audiences.count; i++) {
        set_aside->audiences.items[i].own = (Resources){0};
        set_aside->audiences.items[i].next_step = 0;
    }
    wanted->is_current = true;
    wanted->withheld.count = 0;
    Resources before = {0};
    for (int64_t time = set_aside->now; time != TIME_NEVER;) {
        int64_t next = sweep_to(set_aside, time);
        Resources withheld = sum_withheld(set_aside, audience);
        resources_add(&before, &withheld, -1);
        timeline_add(&wanted->withheld, time, &before, 1);
        before = withheld;
        time = next;
    }
    return &wanted->withheld;
}

const Booking *set_aside_first_foreign(const Partition *partition, const Node *node, Span span)
{
    const Booking *first = NULL;
    for (size_t i = 0; i < partition->bookings.count; i++) {
        const Booking *booking = &partition->bookings.items[i];
        bool is_usable = booking->project != NULL && node_is_within(node, booking->project);
        bool overlaps = booking->span.from < span.until && booking->span.until > span.from;
        if (!is_usable && overlaps && (first == NULL || booking->span.from < first->span.from)) {
            first = booking;
        }
    }
    return first;
}

void set_aside_free(SetAside *set_aside)
{
    clear_audiences(set_aside);
    ARRAY_FREE(set_aside->audiences);
}
