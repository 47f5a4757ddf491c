/* The plain scan on nodes: a planner under `recovery` that keeps no index of jobs or nodes.
 *
 * Each plan looks at every node, and each decision at every user. Its shortcuts are the obvious
 * ones. It tries a start only on the nodes that have a free core, and stops when it has room
 * enough. It tries only jobs that would beat the best so far, and no shape that has failed in this
 * plan. A reservation is one pass over the running jobs, which are sorted before the watch starts.
 *
 * It shares only the arithmetic of fairshare values with the engine. */
#include "lib/engine/fairshare/account.h"
#include "tests/benchmark/nodes/journal.h"
#include "tests/benchmark/site/site.h"

#define NO_JOB SIZE_MAX

/* What a running job, or an offer of this plan, holds on a node. */
typedef struct {
    int64_t from;
    int64_t until;
    size_t job;
    Resources size;
} Use;

typedef struct {
    const NodeRange *range;
    bool is_draining;
    Resources free;  /* now, after this plan's starts */
    ARRAY(Use) uses; /* this plan's come last */
    size_t run_count;
    int64_t room; /* for the job that is being placed */
} ScanNode;

/* A time at which a node's room may change. */
typedef struct {
    int64_t time;
    size_t node;
} Change;

typedef ARRAY(Change) NodeChanges;

typedef struct {
    Value value;
    int64_t deficit; /* within one plan */
} Standing;

typedef struct {
    Standing standing;
    Standing *project;
    ARRAY(size_t) pending;
    size_t next; /* the first of those that this plan has not passed */
} User;

typedef struct {
    NodePlanner planner;
    int time_limit;
    int64_t now;
    int64_t reservations;
    size_t expedited; /* or NO_JOB */
    ScanNode *nodes;
    User *users;
    Standing *projects;
    NodeChanges releases; /* of the running jobs, by time */

    /* These are for one plan. */
    ARRAY(ScanNode *) open; /* the nodes that began it with a free core */
    int64_t free_cores;
    ARRAY(size_t) planned;  /* the nodes of its offers */
    ARRAY(bool) has_failed; /* by shape */
    ARRAY(ScanNode *) candidates;
} Scan;

/* Room on a node */

static bool is_eligible(const ScanNode *node, const JobShape *shape)
{
    return !node->is_draining && (shape->traits == 0 || (shape->traits & node->range->traits) != 0);
}

static int64_t room_in(const ScanNode *node, const Resources *free, const JobShape *shape)
{
    if (shape->is_exclusive &&
        free->of[RESOURCE_CORES] < node->range->capacity.of[RESOURCE_CORES]) {
        return 0;
    }
    int64_t count = job_shape_units(shape);
    int64_t room = shape->size.of[RESOURCE_NODES] > 0 ? 1 : count;
    for (Resource i = RESOURCE_CORES; room > 0 && i < RESOURCE_NODES; i++) {
        if (free->of[i] < shape->size.of[i]) {
            room = amount_min(room, free->of[i] * count / shape->size.of[i]);
        }
    }
    return room;
}

static Resources free_at(const ScanNode *node, int64_t time)
{
    Resources free = node->range->capacity;
    ARRAY_FOREACH(const Use, use, node->uses) {
        if (use->from <= time && time < use->until) {
            resources_add(&free, &use->size, -1);
        }
    }
    return free;
}

static int64_t room_from(const Scan *self, const ScanNode *node, const JobShape *shape,
                         int64_t time)
{
    if (!is_eligible(node, shape)) {
        return 0;
    }
    Resources free = time == self->now ? node->free : free_at(node, time);
    int64_t room = room_in(node, &free, shape);
    for (size_t i = node->run_count; room > 0 && i < node->uses.count; i++) {
        int64_t from = node->uses.items[i].from;
        if (from > time && from < time + shape->time_limit) {
            free = free_at(node, from);
            room = amount_min(room, room_in(node, &free, shape));
        }
    }
    return room;
}

/* When a job fits */

static bool fits_now(Scan *self, size_t job)
{
    const Journal *journal = self->planner.journal;
    bool *has_failed = &self->has_failed.items[journal->jobs.items[job].shape];
    const JobShape *shape = journal_shape(journal, job);
    if (*has_failed || shape->size.of[RESOURCE_CORES] > self->free_cores) {
        return false;
    }
    int64_t lacking = job_shape_units(shape);
    for (size_t i = 0; lacking > 0 && i < self->open.count; i++) {
        lacking -= room_from(self, self->open.items[i], shape, self->now);
    }
    *has_failed = lacking > 0;
    return !*has_failed;
}

static int compare_changes(const void *a, const void *b)
{
    return amount_compare(((const Change *)a)->time, ((const Change *)b)->time);
}

/* When this plan's offers end, and when a job with that limit would begin to run into them. */
static NodeChanges list_planned_changes(const Scan *self, int64_t time_limit)
{
    NodeChanges changes = {0};
    ARRAY_FOREACH(const size_t, number, self->planned) {
        const ScanNode *node = &self->nodes[*number];
        for (size_t i = node->run_count; i < node->uses.count; i++) {
            const Use *use = &node->uses.items[i];
            ARRAY_PUSH(changes, ((Change){use->until, *number}));
            if (use->from - time_limit >= self->now) {
                ARRAY_PUSH(changes, ((Change){use->from - time_limit + 1, *number}));
            }
        }
    }
    ARRAY_SORT(changes, compare_changes);
    return changes;
}

static int64_t time_at(const NodeChanges *changes, size_t position)
{
    return position < changes->count ? changes->items[position].time : TIME_NEVER;
}

/* Returns by how much the node's room has grown. */
static int64_t update_room(const Scan *self, ScanNode *node, const JobShape *shape, int64_t time)
{
    int64_t before = node->room;
    node->room = room_from(self, node, shape, time);
    return node->room - before;
}

/* Leaves each node's room as it is then. TIME_NEVER if the nodes that are up are too few. */
static int64_t earliest_start(Scan *self, const JobShape *shape)
{
    int64_t time = self->now;
    int64_t lacking = job_shape_units(shape);
    for (size_t i = 0; i < self->planner.journal->machine.node_count; i++) {
        self->nodes[i].room = room_from(self, &self->nodes[i], shape, time);
        lacking -= self->nodes[i].room;
    }
    NodeChanges planned = list_planned_changes(self, shape->time_limit);
    const NodeChanges *lists[] = {&self->releases, &planned};
    size_t next[] = {0, 0};
    while (lacking > 0 && time != TIME_NEVER) {
        time = amount_min(time_at(lists[0], next[0]), time_at(lists[1], next[1]));
        for (size_t i = 0; time != TIME_NEVER && i < COUNT_OF(lists); i++) {
            for (; time_at(lists[i], next[i]) == time; next[i]++) {
                ScanNode *node = &self->nodes[lists[i]->items[next[i]].node];
                lacking -= update_room(self, node, shape, time);
            }
        }
    }
    ARRAY_FREE(planned);
    return time;
}

/* Where it goes */

static int compare_for_placement(const void *left, const void *right)
{
    const ScanNode *a = *(ScanNode *const *)left;
    const ScanNode *b = *(ScanNode *const *)right;
    const int64_t differences[] = {
        a->range->weight - b->range->weight,
        a->range->capacity.of[RESOURCE_GPUS] - b->range->capacity.of[RESOURCE_GPUS],
        a->range->capacity.of[RESOURCE_CORES] - b->range->capacity.of[RESOURCE_CORES],
        a->free.of[RESOURCE_GPUS] - b->free.of[RESOURCE_GPUS],
        a->free.of[RESOURCE_CORES] - b->free.of[RESOURCE_CORES],
    };
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i] != 0) {
            return amount_compare(differences[i], 0);
        }
    }
    return amount_compare(a - b, 0);
}

static int compare_numbers(const void *a, const void *b)
{
    return amount_compare(*(ScanNode *const *)a - *(ScanNode *const *)b, 0);
}

/* Sets `candidates` to the nodes that the job takes, and their rooms to its units on each. */
static void choose_nodes(Scan *self, const JobShape *shape, int64_t time)
{
    bool is_now = time == self->now;
    size_t count = is_now ? self->open.count : self->planner.journal->machine.node_count;
    self->candidates.count = 0;
    for (size_t i = 0; i < count; i++) {
        ScanNode *node = is_now ? self->open.items[i] : &self->nodes[i];
        node->room = is_now ? room_from(self, node, shape, time) : node->room;
        if (node->room > 0) {
            ARRAY_PUSH(self->candidates, node);
        }
    }
    ARRAY_SORT(self->candidates, compare_for_placement);
    size_t taken = 0;
    for (int64_t lacking = job_shape_units(shape); lacking > 0; taken++) {
        ScanNode *node = self->candidates.items[taken];
        node->room = amount_min(node->room, lacking);
        lacking -= node->room;
    }
    self->candidates.count = taken;
    ARRAY_SORT(self->candidates, compare_numbers);
}

static Resources part_on(const ScanNode *node, const JobShape *shape)
{
    Resources part = node->range->capacity;
    int64_t count = job_shape_units(shape);
    for (Resource i = RESOURCE_CORES; !shape->is_exclusive && i < RESOURCE_NODES; i++) {
        part.of[i] = (shape->size.of[i] * node->room + count - 1) / count;
    }
    return part;
}

/* `held` is the sum over the job's nodes. */
static int64_t width_of(const JobShape *shape, const Resources *held)
{
    const Resources *billed = shape->is_exclusive ? held : &shape->size;
    return billed->of[RESOURCE_CORES] + GPU_WEIGHT * billed->of[RESOURCE_GPUS];
}

static void offer(Scan *self, size_t job, int64_t time, Offers *offers)
{
    const JobShape *shape = journal_shape(self->planner.journal, job);
    Resources held = {0};
    choose_nodes(self, shape, time);
    offers_add(offers, job, time);
    for (size_t i = 0; i < self->candidates.count; i++) {
        ScanNode *node = self->candidates.items[i];
        Use use = {time, time + shape->time_limit, job, part_on(node, shape)};
        if (node->uses.count == node->run_count) {
            ARRAY_PUSH(self->planned, (size_t)(node - self->nodes));
        }
        ARRAY_PUSH(node->uses, use);
        resources_add(&node->free, &use.size, time == self->now ? -1 : 0);
        resources_add(&held, &use.size, 1);
        offers_add_piece(offers, (size_t)(node - self->nodes), use.size);
    }
    if (time == self->now) {
        User *user = &self->users[self->planner.journal->jobs.items[job].user];
        user->standing.deficit += width_of(shape, &held) * shape->time_limit;
        user->project->deficit += width_of(shape, &held) * shape->time_limit;
        self->free_cores -= held.of[RESOURCE_CORES];
    }
}

/* Whose turn it is */

static int compare_users(const User *a, const User *b)
{
    int by_project = amount_compare(a->project->deficit, b->project->deficit);
    return by_project != 0 ? by_project : amount_compare(a->standing.deficit, b->standing.deficit);
}

static size_t next_job(const User *user)
{
    return user->next < user->pending.count ? user->pending.items[user->next] : NO_JOB;
}

static size_t take_best(Scan *self, bool only_fitting)
{
    User *best = NULL;
    for (size_t i = 0; i < self->planner.journal->user_count; i++) {
        User *user = &self->users[i];
        int order = best != NULL ? compare_users(user, best) : -1;
        while (order <= 0 && only_fitting && next_job(user) != NO_JOB &&
               !fits_now(self, next_job(user))) {
            user->next++;
        }
        if (order <= 0 && next_job(user) < (order < 0 ? NO_JOB : next_job(best))) {
            best = user;
        }
    }
    return best != NULL ? best->pending.items[best->next++] : NO_JOB;
}

/* A plan */

static void sort_releases(Scan *self)
{
    self->releases.count = 0;
    for (size_t i = 0; i < self->planner.journal->machine.node_count; i++) {
        ARRAY_FOREACH(const Use, use, self->nodes[i].uses) {
            ARRAY_PUSH(self->releases, ((Change){use->until, i}));
        }
    }
    ARRAY_SORT(self->releases, compare_changes);
}

static void begin_plan(Scan *self)
{
    const Journal *journal = self->planner.journal;
    for (size_t i = 0; i < journal->project_count; i++) {
        self->projects[i].deficit = value_deficit(&self->projects[i].value, self->now);
    }
    for (size_t i = 0; i < journal->user_count; i++) {
        User *user = &self->users[i];
        user->standing.deficit = value_deficit(&user->standing.value, self->now);
        user->next = 0;
    }
    self->open.count = 0;
    self->free_cores = 0;
    for (size_t i = 0; i < journal->machine.node_count; i++) {
        if (self->nodes[i].free.of[RESOURCE_CORES] > 0) {
            ARRAY_PUSH(self->open, &self->nodes[i]);
            self->free_cores += self->nodes[i].free.of[RESOURCE_CORES];
        }
    }
    ARRAY_RESERVE(self->has_failed, journal->shapes.count);
    memset(self->has_failed.items, false, journal->shapes.count * sizeof(bool));
}

static void end_plan(Scan *self)
{
    ARRAY_FOREACH(const size_t, number, self->planned) {
        ScanNode *node = &self->nodes[*number];
        node->uses.count = node->run_count;
        node->free = free_at(node, self->now);
    }
    self->planned.count = 0;
}

static bool plan(NodePlanner *planner, Offers *offers)
{
    Scan *self = (Scan *)planner;
    sort_releases(self);
    Stopwatch watch = stopwatch_start(0);
    begin_plan(self);
    int64_t reservations_left = self->reservations;
    size_t job = self->expedited != NO_JOB ? self->expedited : take_best(self, false);
    for (; job != NO_JOB && !planner->is_over; job = take_best(self, reservations_left == 0)) {
        int64_t time = fits_now(self, job)
                           ? self->now
                           : earliest_start(self, journal_shape(planner->journal, job));
        if (time != TIME_NEVER) {
            offer(self, job, time, offers);
            reservations_left -= time != self->now;
        }
        planner->is_over = seconds_now() > watch.began + self->time_limit;
    }
    end_plan(self);
    stopwatch_stop(&watch, &planner->plans);
    return true;
}

/* Events */

static User *user_of(const Scan *self, size_t job)
{
    return &self->users[self->planner.journal->jobs.items[job].user];
}

static void remove_pending(Scan *self, size_t job)
{
    if (job == self->expedited) {
        self->expedited = NO_JOB;
        return;
    }
    User *user = user_of(self, job);
    size_t at = 0;
    while (user->pending.items[at] != job) {
        at++;
    }
    ARRAY_REMOVE(user->pending, at);
}

/* Returns the time of the job's limit. */
static int64_t remove_run(ScanNode *node, size_t job)
{
    size_t at = 0;
    while (node->uses.items[at].job != job) {
        at++;
    }
    int64_t until = node->uses.items[at].until;
    ARRAY_REMOVE(node->uses, at);
    return until;
}

static void start_or_finish(Scan *self, size_t job, bool starts)
{
    const Journal *journal = self->planner.journal;
    const JobShape *shape = journal_shape(journal, job);
    int64_t until = self->now + shape->time_limit;
    Resources held = {0};
    for (size_t i = 0; i < journal->jobs.items[job].piece_count; i++) {
        const Piece *piece = &journal->pieces.items[journal->jobs.items[job].first_piece + i];
        ScanNode *node = &self->nodes[piece->node];
        if (starts) {
            ARRAY_PUSH(node->uses, ((Use){self->now, until, job, piece->size}));
        } else {
            until = remove_run(node, job);
        }
        node->run_count = node->uses.count;
        resources_add(&node->free, &piece->size, starts ? -1 : 1);
        resources_add(&held, &piece->size, 1);
    }
    int64_t charge = width_of(shape, &held) * (starts ? until - self->now : self->now - until);
    value_charge(&user_of(self, job)->standing.value, self->now, charge);
    value_charge(&user_of(self, job)->project->value, self->now, charge);
}

static bool apply(NodePlanner *planner, NodeStep step)
{
    Scan *self = (Scan *)planner;
    size_t number = (size_t)step.value;
    switch (step.kind) {
    case NODE_STEP_ADVANCE:
        self->now = step.value;
        break;
    case NODE_STEP_SUBMIT:
        ARRAY_PUSH(user_of(self, number)->pending, number);
        break;
    case NODE_STEP_CANCEL:
        remove_pending(self, number);
        break;
    case NODE_STEP_START:
        remove_pending(self, number);
        start_or_finish(self, number, true);
        break;
    case NODE_STEP_FINISH:
        start_or_finish(self, number, false);
        break;
    case NODE_STEP_EXPEDITE:
        remove_pending(self, number);
        self->expedited = number;
        break;
    case NODE_STEP_DRAIN:
    case NODE_STEP_RESUME:
        self->nodes[number].is_draining = step.kind == NODE_STEP_DRAIN;
        break;
    case NODE_STEP_RESERVATIONS:
        self->reservations = step.value;
        break;
    default:
        break;
    }
    return true;
}

static void free_planner(NodePlanner *planner)
{
    Scan *self = (Scan *)planner;
    for (size_t i = 0; i < planner->journal->machine.node_count; i++) {
        ARRAY_FREE(self->nodes[i].uses);
    }
    for (size_t i = 0; i < planner->journal->user_count; i++) {
        ARRAY_FREE(self->users[i].pending);
    }
    free(self->nodes);
    free(self->users);
    free(self->projects);
    ARRAY_FREE(self->releases);
    ARRAY_FREE(self->open);
    ARRAY_FREE(self->planned);
    ARRAY_FREE(self->has_failed);
    ARRAY_FREE(self->candidates);
    free(self);
}

NodePlanner *node_planner_plain_scan(const Journal *journal, int time_limit, Error *error)
{
    Scan *self = memory_new(1, sizeof(*self));
    *self = (Scan){
        .planner = {journal, error, .apply = apply, .plan = plan, .free = free_planner},
        .time_limit = time_limit,
        .now = YEAR_START,
        .reservations = 1,
        .expedited = NO_JOB,
        .nodes = memory_new(journal->machine.node_count, sizeof(ScanNode)),
        .users = memory_new(journal->user_count, sizeof(User)),
        .projects = memory_new(journal->project_count, sizeof(Standing)),
    };
    ARRAY_FOREACH(const NodeRange, range, journal->machine.ranges) {
        for (size_t i = range->first; i < range->first + range->count; i++) {
            self->nodes[i] = (ScanNode){range, .free = range->capacity};
        }
    }
    Standing full = {.value = {.since = YEAR_START, .rate = journal_recovery_rate(journal)}};
    for (size_t i = 0; i < journal->user_count; i++) {
        self->users[i] = (User){full, .project = &self->projects[journal_project_of(journal, i)]};
        *self->users[i].project = full;
    }
    return &self->planner;
}
