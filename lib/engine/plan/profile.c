#include "lib/engine/plan/profile.h"

#include "lib/engine/queue/releases.h"

/* One timeline, from a position on. */
typedef struct {
    const TimelineStep *next;
    size_t left;
} Strand;

/* Steps through the releases, the planned changes and what bookings withhold, together. */
typedef struct {
    Strand strands[3];
    Resources free;
} Sweep;

/* `withheld` may be NULL. */
static Sweep sweep_begin(const Profile *profile, const Timeline *withheld)
{
    Sweep sweep = {.free = *profile_free_now(profile)};
    sweep.strands[0] = (Strand){profile->releases, profile->release_count};
    sweep.strands[1] = (Strand){profile->planned.items, profile->planned.count};
    if (withheld != NULL) {
        sweep.strands[2] = (Strand){withheld->items, withheld->count};
    }
    return sweep;
}

static Sweep sweep_from_checkpoint(const Profile *profile, const FitStep *checkpoint)
{
    Sweep sweep = sweep_begin(profile, NULL);
    sweep.free = checkpoint->room;
    for (Strand *strand = sweep.strands; strand < sweep.strands + COUNT_OF(sweep.strands);
         strand++) {
        size_t past =
            timeline_count_before(strand->next, strand->left, profile->now + checkpoint->after + 1);
        if (past > 0) {
            *strand = (Strand){strand->next + past, strand->left - past};
        }
    }
    return sweep;
}

static int64_t strand_next_time(const Strand *strand)
{
    return strand->left > 0 ? strand->next->time : TIME_NEVER;
}

static int64_t next_time_apart_from_releases(const Sweep *sweep)
{
    return amount_min(strand_next_time(&sweep->strands[1]), strand_next_time(&sweep->strands[2]));
}

static int64_t sweep_next_time(const Sweep *sweep)
{
    return amount_min(strand_next_time(&sweep->strands[0]), next_time_apart_from_releases(sweep));
}

/* Adds every change up to and including `time`, but stops short of one that would bring the sum to
 * `cores`. The copies keep the loop in registers. */
static void follow_strand_below(Strand *strand, int64_t time, int64_t cores, Resources *sum)
{
    Strand rest = *strand;
    Resources total = *sum;
    for (; rest.left > 0 && rest.next->time <= time; rest.left--, rest.next++) {
        if (total.of[RESOURCE_CORES] + rest.next->freed.of[RESOURCE_CORES] >= cores) {
            break;
        }
        resources_add(&total, &rest.next->freed, 1);
    }
    *strand = rest;
    *sum = total;
}

static void follow_strand(Strand *strand, int64_t time, Resources *sum)
{
    follow_strand_below(strand, time, INT64_MAX, sum);
}

/* Most of a search is a run of releases that leave too few cores free. */
static void sweep_while_below(Sweep *sweep, int64_t cores)
{
    int64_t time = next_time_apart_from_releases(sweep) - 1;
    follow_strand_below(&sweep->strands[0], time, cores, &sweep->free);
}

static void sweep_to(Sweep *sweep, int64_t time)
{
    for (size_t i = 0; i < COUNT_OF(sweep->strands); i++) {
        follow_strand(&sweep->strands[i], time, &sweep->free);
    }
}

static void make_fit(const Profile *profile, Strand withheld, Fit *fit)
{
    Resources change = {0};
    fit->count = 0;
    for (size_t i = 0; i < profile->checkpoints.count; i++) {
        FitStep step = profile->checkpoints.items[i];
        follow_strand(&withheld, profile->now + step.after, &change);
        resources_add(&step.room, &change, 1);
        if (i > 0 && resources_fit(&fit->items[fit->count - 1].room, &step.room)) {
            continue;
        }
        if (i > 0) {
            resources_lower_to(&step.room, &fit->items[fit->count - 1].room);
        }
        ARRAY_PUSH(*fit, step);
    }
}

static void update_fit(Profile *profile)
{
    make_fit(profile, (Strand){0}, &profile->fit);
    profile->booked_group = SIZE_MAX;
}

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
    const Releases *releases = partition->releases;
    profile->now = now;
    profile->releases = releases->timeline.items;
    profile->release_count = releases->timeline.count;
    profile->planned.count = 0;
    while (profile->release_count > 0 && profile->releases->time <= now) {
        timeline_add(&profile->planned, now + OVERRUN_SECONDS, &profile->releases->freed, 1);
        profile->releases++;
        profile->release_count--;
    }
    plan_suspended_ends(profile, partition->runs);

    FitStep present = {.room = partition_available(partition)};
    resources_add(&present.room, &partition->in_use, -1);
    profile->checkpoints.count = 0;
    ARRAY_PUSH(profile->checkpoints, present);
    plan_bookings(profile, partition);
    update_fit(profile);
}

const Resources *profile_free_now(const Profile *profile)
{
    return &profile->checkpoints.items[0].room;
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
        make_fit(profile, (Strand){withheld->items, withheld->count}, &profile->booked_fit);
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
        resources_add(&checkpoints->items[i].room, &shape->size, -1);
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

void profile_free(Profile *profile)
{
    ARRAY_FREE(profile->planned);
    ARRAY_FREE(profile->checkpoints);
    ARRAY_FREE(profile->fit);
    ARRAY_FREE(profile->booked_fit);
    booked_free(&profile->booked);
}
