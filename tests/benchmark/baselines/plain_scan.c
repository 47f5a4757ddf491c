#include "tests/benchmark/baselines/plain_scan.h"

#include "lib/engine/fairshare/account.h"

typedef struct {
    int64_t time; /* of the limit */
    size_t position;
} Release;

typedef struct {
    Scheduler scheduler;
    const Trace *trace;
    int64_t now;
    int64_t free_cores;
    Value *values;     /* of the projects, then of the users */
    int64_t *deficits; /* the same, within one plan */
    size_t value_count;
    ARRAY(size_t) pending;   /* in the order submitted */
    ARRAY(Release) releases; /* in order of time */
} PlainScan;

/* What a job may use without delaying the reserved one. */
typedef struct {
    int64_t free_cores;
    int64_t reserved_time; /* TIME_NEVER until there is a reservation */
    int64_t spare_cores;   /* from then on */
} Room;

static size_t project_of(const TraceJob *job)
{
    return (size_t)job->user->project->entity.id - 1;
}

static size_t user_of(const PlainScan *self, const TraceJob *job)
{
    return self->trace->projects.all.count + (size_t)job->user->entity.id - 1;
}

static void advance(Scheduler *scheduler, int64_t trace_time)
{
    ((PlainScan *)scheduler)->now = trace_time;
}

static void charge(PlainScan *self, const TraceJob *job, int64_t seconds)
{
    value_charge(&self->values[project_of(job)], self->now, job->cores * seconds);
    value_charge(&self->values[user_of(self, job)], self->now, job->cores * seconds);
}

static void finish(PlainScan *self, size_t position)
{
    size_t at = 0;
    while (self->releases.items[at].position != position) {
        at++;
    }
    const TraceJob *job = &self->trace->jobs.items[position];
    charge(self, job, self->now - self->releases.items[at].time);
    self->free_cores += job->cores;
    ARRAY_REMOVE(self->releases, at);
}

/* Every job that a plan offers is started, so the plan has already taken its cores. */
static void report(Scheduler *scheduler, EventKind kind, size_t position)
{
    PlainScan *self = (PlainScan *)scheduler;
    const TraceJob *job = &self->trace->jobs.items[position];
    if (kind == EVENT_SUBMIT) {
        ARRAY_PUSH(self->pending, position);
    } else if (kind == EVENT_START) {
        charge(self, job, job->time_limit);
    } else {
        finish(self, position);
    }
}

static bool fits(const PlainScan *self, const Room *room, const TraceJob *job)
{
    return job->cores <= room->free_cores &&
           (self->now + job->time_limit <= room->reserved_time || job->cores <= room->spare_cores);
}

static bool goes_before(const PlainScan *self, const TraceJob *a, const TraceJob *b)
{
    int by_project = amount_compare(self->deficits[project_of(a)], self->deficits[project_of(b)]);
    return by_project != 0 ? by_project < 0
                           : self->deficits[user_of(self, a)] < self->deficits[user_of(self, b)];
}

/* Its place in `pending`, or the count of those. After the reservation, only a job that fits. */
static size_t find_best(const PlainScan *self, const Room *room)
{
    size_t best = self->pending.count;
    const TraceJob *best_job = NULL;
    for (size_t i = 0; i < self->pending.count; i++) {
        const TraceJob *job = &self->trace->jobs.items[self->pending.items[i]];
        if ((room->reserved_time == TIME_NEVER || fits(self, room, job)) &&
            (best_job == NULL || goes_before(self, job, best_job))) {
            best = i;
            best_job = job;
        }
    }
    return best;
}

static void reserve(const PlainScan *self, Room *room, const TraceJob *job)
{
    room->spare_cores = room->free_cores - job->cores;
    for (size_t i = 0; i < self->releases.count; i++) {
        const Release *release = &self->releases.items[i];
        if (room->spare_cores >= 0 && release->time > room->reserved_time) {
            break;
        }
        room->spare_cores += self->trace->jobs.items[release->position].cores;
        room->reserved_time = release->time;
    }
}

static void take(PlainScan *self, Room *room, size_t position)
{
    const TraceJob *job = &self->trace->jobs.items[position];
    Release release = {self->now + job->time_limit, position};
    room->free_cores -= job->cores;
    room->spare_cores -= release.time > room->reserved_time ? job->cores : 0;
    self->deficits[project_of(job)] += job->cores * job->time_limit;
    self->deficits[user_of(self, job)] += job->cores * job->time_limit;
    size_t at = self->releases.count;
    while (at > 0 && self->releases.items[at - 1].time > release.time) {
        at--;
    }
    ARRAY_INSERT(self->releases, at, release);
}

static bool plan(Scheduler *scheduler, PlannedStarts *starts, Error *error)
{
    (void)error;
    PlainScan *self = (PlainScan *)scheduler;
    for (size_t i = 0; i < self->value_count; i++) {
        self->deficits[i] = value_deficit(&self->values[i], self->now);
    }
    Room room = {.free_cores = self->free_cores, .reserved_time = TIME_NEVER};
    for (size_t at = find_best(self, &room); at < self->pending.count;
         at = find_best(self, &room)) {
        size_t position = self->pending.items[at];
        if (fits(self, &room, &self->trace->jobs.items[position])) {
            take(self, &room, position);
            ARRAY_REMOVE(self->pending, at);
            ARRAY_PUSH(*starts, ((PlannedStart){.position = position}));
        } else {
            reserve(self, &room, &self->trace->jobs.items[position]);
        }
    }
    self->free_cores = room.free_cores;
    return true;
}

static void free_scheduler(Scheduler *scheduler)
{
    PlainScan *self = (PlainScan *)scheduler;
    free(self->values);
    free(self->deficits);
    ARRAY_FREE(self->pending);
    ARRAY_FREE(self->releases);
    free(self);
}

Scheduler *scheduler_plain_scan(ReplaySite site, Error *error)
{
    const Trace *trace = site.trace;
    PlainScan *self = memory_new(1, sizeof(*self));
    self->scheduler =
        (Scheduler){.advance = advance, .report = report, .plan = plan, .free = free_scheduler};
    self->trace = trace;
    self->free_cores = trace->cores;
    self->value_count = trace->projects.all.count + trace->users.all.count;
    self->values = memory_new(self->value_count, sizeof(*self->values));
    self->deficits = memory_new(self->value_count, sizeof(*self->deficits));
    for (size_t i = 0; i < trace->users.all.count; i++) {
        TraceJob job = {.user = (TraceUser *)trace->users.all.items[i]};
        Fraction rate = FRACTION_ZERO;
        units_parse_fraction(trace_recovery_rate(trace, job.user->project).text, &rate, error);
        self->values[project_of(&job)].rate = rate;
        self->values[user_of(self, &job)].rate = rate;
    }
    return &self->scheduler;
}
