#include "lib/plan/profile.h"

#include "lib/jobs/job.h"

/* Steps through the releases and the planned changes together. */
typedef struct {
    const Profile *profile;
    size_t next_release;
    size_t next_planned;
    Resources free;
} Walk;

static Walk walk_begin(const Profile *profile)
{
    return (Walk){.profile = profile, .free = *profile_free_now(profile)};
}

static int64_t walk_next_time(const Walk *walk)
{
    const Profile *profile = walk->profile;
    int64_t time = TIME_NEVER;
    if (walk->next_release < profile->release_count) {
        time = profile->releases[walk->next_release].time;
    }
    if (walk->next_planned < profile->planned.count) {
        time = amount_min(time, profile->planned.items[walk->next_planned].time);
    }
    return time;
}

/* Applies every change up to and including `time`. */
static void walk_to(Walk *walk, int64_t time)
{
    const Profile *profile = walk->profile;
    while (walk->next_release < profile->release_count &&
           profile->releases[walk->next_release].time <= time) {
        resources_add(&walk->free, &profile->releases[walk->next_release++].freed, 1);
    }
    while (walk->next_planned < profile->planned.count &&
           profile->planned.items[walk->next_planned].time <= time) {
        resources_add(&walk->free, &profile->planned.items[walk->next_planned++].freed, 1);
    }
}

static void update_fit(Profile *profile)
{
    Resources least = *profile_free_now(profile);
    profile->fit.count = 0;
    ARRAY_PUSH(profile->fit, profile->checkpoints.items[0]);
    for (size_t i = 1; i < profile->checkpoints.count; i++) {
        const FitStep *checkpoint = &profile->checkpoints.items[i];
        if (!resources_fit(&least, &checkpoint->room)) {
            resources_lower_to(&least, &checkpoint->room);
            ARRAY_PUSH(profile->fit, ((FitStep){checkpoint->after, least}));
        }
    }
}

/* A suspended job is assumed to resume now. */
static void plan_suspended_ends(Profile *profile, const Run *runs)
{
    for (const Run *run = runs; run != NULL && run->job->state == JOB_SUSPENDED; run = run->next) {
        int64_t left = run->job->shape.time_limit - run_seconds(run, profile->now);
        Resources held = job_held_resources(run->job);
        timeline_add(&profile->planned, profile->now + (left > 0 ? left : OVERRUN_SECONDS), &held,
                     1);
    }
}

void profile_begin(Profile *profile, const Partition *partition, int64_t now)
{
    const Releases *releases = &partition->releases;
    profile->now = now;
    profile->releases = releases->timeline.items;
    profile->release_count = releases->timeline.count;
    profile->planned.count = 0;
    while (profile->release_count > 0 && profile->releases->time <= now) {
        timeline_add(&profile->planned, now + OVERRUN_SECONDS, &profile->releases->freed, 1);
        profile->releases++;
        profile->release_count--;
    }
    plan_suspended_ends(profile, releases->runs);

    FitStep present = {.room = partition_available_room(partition)};
    resources_add(&present.room, &releases->in_use, -1);
    profile->checkpoints.count = 0;
    ARRAY_PUSH(profile->checkpoints, present);
    update_fit(profile);
}

const Resources *profile_free_now(const Profile *profile)
{
    return &profile->checkpoints.items[0].room;
}

int64_t profile_earliest_start(const Profile *profile, const Shape *shape, int64_t not_before)
{
    const Fit *checkpoints = &profile->checkpoints;
    int64_t last_drop = profile->now + checkpoints->items[checkpoints->count - 1].after;
    int64_t start = TIME_NEVER;
    Walk walk = walk_begin(profile);
    for (int64_t time = not_before; time != TIME_NEVER; time = walk_next_time(&walk)) {
        if (start != TIME_NEVER && (time >= start + shape->time_limit || time > last_drop)) {
            break;
        }
        walk_to(&walk, time);
        if (!resources_fit(&shape->size, &walk.free)) {
            start = TIME_NEVER;
        } else if (start == TIME_NEVER) {
            start = time;
        }
    }
    return start;
}

static size_t ensure_checkpoint(Profile *profile, int64_t after)
{
    Fit *checkpoints = &profile->checkpoints;
    size_t position = 0;
    while (position < checkpoints->count && checkpoints->items[position].after < after) {
        position++;
    }
    if (position == checkpoints->count || checkpoints->items[position].after != after) {
        Walk walk = walk_begin(profile);
        walk_to(&walk, profile->now + after);
        ARRAY_INSERT(*checkpoints, position, ((FitStep){after, walk.free}));
    }
    return position;
}

void profile_take(Profile *profile, const Shape *shape, int64_t start)
{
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
    update_fit(profile);
}

void profile_free(Profile *profile)
{
    ARRAY_FREE(profile->planned);
    ARRAY_FREE(profile->checkpoints);
    ARRAY_FREE(profile->fit);
}
