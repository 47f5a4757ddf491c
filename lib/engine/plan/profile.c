#include "lib/engine/plan/profile.h"

/* Bookings */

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

/* The group of the nearest project at or above `node` that has one, or else 0. `node` may be
 * NULL. */
static size_t booked_group_of(const Booked *booked, const ShareNode *node)
{
    for (; node != NULL && booked->groups.count > 1; node = node->parent) {
        size_t id = (size_t)node->entity.id;
        if (id < booked->by_project.count && booked->by_project.items[id] != 0) {
            return booked->by_project.items[id];
        }
    }
    return 0;
}

/* Keeps the groups in order of depth. */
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

static void booked_begin(Booked *booked, const Partition *partition, int64_t now)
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
    ARRAY_FOREACH(const Booking, booking, *bookings) {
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

/* Notes that a job of the group uses these resources. booked_use_wanted then takes all that has
 * been noted from the bookings, in one pass. */
static void booked_want(Booked *booked, size_t group, const Resources *size, Span span)
{
    if (group != 0) {
        Timeline *wanted = &booked->groups.items[group].wanted;
        push_step(wanted, span.from, size, 1);
        push_step(wanted, span.until, size, -1);
    }
}

/* Sub-projects go first. What their own bookings do not cover is wanted of the project above. */
static void booked_use_wanted(Booked *booked)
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

/* The changes, from now on, in what bookings withhold from the group. The steps count what is
 * freed, so the start of a booking is negative. The result lasts until the next call. */
static const Timeline *booked_withheld(Booked *booked, size_t group)
{
    Timeline *withheld = &booked->withheld;
    withheld->count = 0;
    push_steps(withheld, &booked->all_unused, -1);
    for (; group != 0; group = booked->groups.items[group].parent) {
        timeline_add_all(withheld, &booked->groups.items[group].unused, 1);
    }
    return withheld;
}

static void booked_free(Booked *booked)
{
    clear_groups(booked);
    ARRAY_FREE(booked->groups);
    ARRAY_FREE(booked->by_project);
    ARRAY_FREE(booked->all_unused);
    ARRAY_FREE(booked->withheld);
    ARRAY_FREE(booked->absorbed);
}

/* Free resources over time */

/* The steps of one timeline that have not been applied yet. */
typedef struct {
    const TimelineStep *next;
    size_t left;
} TimelineRest;

/* Steps through three timelines together: the releases, the planned changes, and what bookings
 * withhold. */
typedef struct {
    TimelineRest timelines[3];
    Resources free;
} Sweep;

/* `withheld` may be NULL. */
static Sweep sweep_begin(const Profile *profile, const Timeline *withheld)
{
    Sweep sweep = {.free = *profile_free_now(profile)};
    sweep.timelines[0] = (TimelineRest){profile->releases, profile->release_count};
    sweep.timelines[1] = (TimelineRest){profile->planned.items, profile->planned.count};
    if (withheld != NULL) {
        sweep.timelines[2] = (TimelineRest){withheld->items, withheld->count};
    }
    return sweep;
}

static Sweep sweep_from_checkpoint(const Profile *profile, const FitStep *checkpoint)
{
    Sweep sweep = sweep_begin(profile, NULL);
    sweep.free = checkpoint->bound;
    for (TimelineRest *rest = sweep.timelines; rest < sweep.timelines + COUNT_OF(sweep.timelines);
         rest++) {
        size_t past =
            timeline_count_before(rest->next, rest->left, profile->now + checkpoint->after + 1);
        if (past > 0) {
            *rest = (TimelineRest){rest->next + past, rest->left - past};
        }
    }
    return sweep;
}

static int64_t rest_next_time(const TimelineRest *rest)
{
    return rest->left > 0 ? rest->next->time : TIME_NEVER;
}

static int64_t next_time_apart_from_releases(const Sweep *sweep)
{
    return amount_min(rest_next_time(&sweep->timelines[1]), rest_next_time(&sweep->timelines[2]));
}

static int64_t sweep_next_time(const Sweep *sweep)
{
    return amount_min(rest_next_time(&sweep->timelines[0]), next_time_apart_from_releases(sweep));
}

/* Adds every change up to and including `time`, but stops before one that would bring the sum to
 * `cores`. The local copies keep the loop in registers. */
static void apply_steps_below(TimelineRest *rest, int64_t time, int64_t cores, Resources *sum)
{
    TimelineRest copy = *rest;
    Resources total = *sum;
    for (; copy.left > 0 && copy.next->time <= time; copy.left--, copy.next++) {
        if (total.of[RESOURCE_CORES] + copy.next->freed.of[RESOURCE_CORES] >= cores) {
            break;
        }
        resources_add(&total, &copy.next->freed, 1);
    }
    *rest = copy;
    *sum = total;
}

static void apply_steps(TimelineRest *rest, int64_t time, Resources *sum)
{
    apply_steps_below(rest, time, INT64_MAX, sum);
}

/* Skips the releases that leave too few cores free, which is most of the work of a search. */
static void sweep_while_below(Sweep *sweep, int64_t cores)
{
    int64_t time = next_time_apart_from_releases(sweep) - 1;
    apply_steps_below(&sweep->timelines[0], time, cores, &sweep->free);
}

static void sweep_to(Sweep *sweep, int64_t time)
{
    for (size_t i = 0; i < COUNT_OF(sweep->timelines); i++) {
        apply_steps(&sweep->timelines[i], time, &sweep->free);
    }
}

/* Sets `fit` to the least that is free up to each checkpoint, less what bookings withhold. */
static void make_fit(const Profile *profile, TimelineRest withheld, Fit *fit)
{
    Resources change = {0};
    fit->count = 0;
    for (size_t i = 0; i < profile->checkpoints.count; i++) {
        FitStep step = profile->checkpoints.items[i];
        apply_steps(&withheld, profile->now + step.after, &change);
        resources_add(&step.bound, &change, 1);
        if (i > 0 && resources_fit(&fit->items[fit->count - 1].bound, &step.bound)) {
            continue;
        }
        if (i > 0) {
            resources_lower_to(&step.bound, &fit->items[fit->count - 1].bound);
        }
        ARRAY_PUSH(*fit, step);
    }
}

static void update_fit(Profile *profile)
{
    make_fit(profile, (TimelineRest){0}, &profile->fit);
    profile->booked_group = SIZE_MAX;
}

/* Finds or adds the checkpoint that is `after` seconds from now, and returns its position. */
static size_t ensure_checkpoint(Profile *profile, int64_t after)
{
    Fit *checkpoints = &profile->checkpoints;
    size_t position = 0;
    while (position < checkpoints->count && checkpoints->items[position].after < after) {
        position++;
    }
    if (position == checkpoints->count || checkpoints->items[position].after != after) {
        Sweep sweep = sweep_from_checkpoint(profile, &checkpoints->items[position - 1]);
        sweep_to(&sweep, profile->now + after);
        ARRAY_INSERT(*checkpoints, position, ((FitStep){after, sweep.free}));
    }
    return position;
}

static void plan_suspended_ends(Profile *profile, const Run *runs)
{
    for (const Run *run = runs; run != NULL && run->job->state == JOB_SUSPENDED; run = run->next) {
        Resources held = job_held_resources(run->job);
        timeline_add(&profile->planned, job_assumed_end(run->job, profile->now), &held, 1);
    }
}

static void plan_bookings(Profile *profile, const Partition *partition)
{
    Booked *booked = &profile->booked;
    int64_t now = profile->now;
    booked_begin(booked, partition, now);
    for (size_t i = 0; i < partition->bookings.count; i++) {
        ensure_checkpoint(profile, amount_max(partition->bookings.items[i].span.from - now, 0));
    }
    const Run *run = booked->groups.count > 1 ? partition->runs : NULL;
    for (; run != NULL; run = run->next) {
        size_t group = booked_group_of(booked, run->job->membership);
        if (group != 0) {
            Resources held = job_held_resources(run->job);
            booked_want(booked, group, &held, (Span){now, job_assumed_end(run->job, now)});
        }
    }
    booked_use_wanted(booked);
}

void profile_begin(Profile *profile, const Partition *partition, int64_t now)
{
    profile->now = now;
    profile->releases = partition->releases->items;
    profile->release_count = partition->releases->count;
    profile->planned.count = 0;
    while (profile->release_count > 0 && profile->releases->time <= now) {
        timeline_add(&profile->planned, now + OVERRUN_SECONDS, &profile->releases->freed, 1);
        profile->releases++;
        profile->release_count--;
    }
    plan_suspended_ends(profile, partition->runs);

    FitStep present = {.bound = partition_available(partition)};
    resources_add(&present.bound, &partition->in_use, -1);
    profile->checkpoints.count = 0;
    ARRAY_PUSH(profile->checkpoints, present);
    plan_bookings(profile, partition);
    update_fit(profile);
}

const Resources *profile_free_now(const Profile *profile)
{
    return &profile->checkpoints.items[0].bound;
}

const Fit *profile_fit(Profile *profile, const ShareNode *membership)
{
    Booked *booked = &profile->booked;
    if (booked->groups.count == 0) {
        return &profile->fit;
    }
    size_t group = booked_group_of(booked, membership);
    if (group != profile->booked_group) {
        const Timeline *withheld = booked_withheld(booked, group);
        make_fit(profile, (TimelineRest){withheld->items, withheld->count}, &profile->booked_fit);
        profile->booked_group = group;
    }
    return &profile->booked_fit;
}

int64_t profile_earliest_start(Profile *profile, const Job *job, int64_t not_before)
{
    Booked *booked = &profile->booked;
    const Timeline *withheld = NULL;
    if (booked->groups.count > 0) {
        withheld = booked_withheld(booked, booked_group_of(booked, job->membership));
    }
    const Shape *shape = &job->shape;
    const Fit *checkpoints = &profile->checkpoints;
    int64_t last_drop = profile->now + checkpoints->items[checkpoints->count - 1].after;
    int64_t start = TIME_NEVER;
    Sweep sweep = sweep_begin(profile, withheld);
    for (int64_t time = not_before; time != TIME_NEVER; time = sweep_next_time(&sweep)) {
        if (start != TIME_NEVER && (time >= start + shape->time_limit || time > last_drop)) {
            break;
        }
        sweep_to(&sweep, time);
        if (!resources_fit(&shape->size, &sweep.free)) {
            start = TIME_NEVER;
            sweep_while_below(&sweep, shape->size.of[RESOURCE_CORES]);
        } else if (start == TIME_NEVER) {
            start = time;
        }
    }
    return start;
}

void profile_take(Profile *profile, const Job *job, int64_t start)
{
    const Shape *shape = &job->shape;
    Fit *checkpoints = &profile->checkpoints;
    int64_t after = start - profile->now;
    for (size_t i = ensure_checkpoint(profile, after);
         i < checkpoints->count && checkpoints->items[i].after < after + shape->time_limit; i++) {
        resources_add(&checkpoints->items[i].bound, &shape->size, -1);
    }
    if (after > 0) {
        timeline_add(&profile->planned, start, &shape->size, -1);
    }
    timeline_add(&profile->planned, start + shape->time_limit, &shape->size, 1);
    booked_want(&profile->booked, booked_group_of(&profile->booked, job->membership), &shape->size,
                (Span){start, start + shape->time_limit});
    booked_use_wanted(&profile->booked);
    update_fit(profile);
}

bool profile_has_booking_for(const Profile *profile, const ShareNode *membership)
{
    const Booked *booked = &profile->booked;
    return booked->any_is_in_force &&
           booked->groups.items[booked_group_of(booked, membership)].is_in_force;
}

void profile_free(Profile *profile)
{
    ARRAY_FREE(profile->planned);
    ARRAY_FREE(profile->checkpoints);
    ARRAY_FREE(profile->fit);
    ARRAY_FREE(profile->booked_fit);
    booked_free(&profile->booked);
}
