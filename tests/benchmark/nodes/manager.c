#include "tests/benchmark/nodes/manager.h"

#include "lib/common/heap.h"
#include "tests/benchmark/site/site.h"

enum {
    SHAPE_COUNT = 1000,
    JOBS_PER_SHAPE_MIN = 10,
    WARM_UP_QUEUE_PART = 20,
    WARM_UP_PLANS = 200,
    WARM_UP_ENDS_PART = 100, /* of the running jobs, between two plans */
};

static bool ends_before(const JobEnd *a, const JobEnd *b)
{
    return a->time != b->time ? a->time < b->time : a->job < b->job;
}

bool manager_open(Manager *manager, const NodeSiteSize *size, Error *error)
{
    *manager = (Manager){.size = *size, .now = YEAR_START, .seed = {7, 8, 9}};
    Journal *journal = &manager->journal;
    journal->machine = machine_make(size->node_count, size->kind_count);
    journal->user_count = size->user_count;
    journal->project_count = size->project_count;
    int64_t shape_count =
        amount_min(SHAPE_COUNT, (int64_t)size->pending_count / JOBS_PER_SHAPE_MIN);
    journal->shapes = job_shapes_make(&journal->machine, (size_t)shape_count, size->scale);
    manager->engine = node_planner_in_process(journal, error);
    return manager->engine != NULL;
}

void manager_close(Manager *manager)
{
    node_planner_free(manager->engine);
    journal_free(&manager->journal);
    ARRAY_FREE(manager->ends);
    offers_free(&manager->offers);
}

bool manager_step(Manager *manager, NodeStepKind kind, int64_t value)
{
    NodeStep step = {kind, value};
    ARRAY_PUSH(manager->journal.steps, step);
    return manager->engine->apply(manager->engine, step);
}

bool manager_submit(Manager *manager, size_t shape)
{
    Journal *journal = &manager->journal;
    size_t user = (size_t)nrand48(manager->seed) % journal->user_count;
    ARRAY_PUSH(journal->jobs, ((JournalJob){.shape = (uint32_t)shape, .user = (uint32_t)user}));
    return manager_step(manager, NODE_STEP_SUBMIT, (int64_t)journal->jobs.count - 1);
}

bool manager_submit_new(Manager *manager, JobShape shape)
{
    ARRAY_PUSH(manager->journal.shapes, shape);
    return manager_submit(manager, manager->journal.shapes.count - 1);
}

static void count_in_use(Manager *manager, const JournalJob *job, int64_t times)
{
    for (size_t i = 0; i < job->piece_count; i++) {
        resources_add(&manager->in_use, &manager->journal.pieces.items[job->first_piece + i].size,
                      times);
    }
}

/* The job runs for a tenth to nine tenths of its limit. */
static bool start(Manager *manager, const Offer *offer)
{
    Journal *journal = &manager->journal;
    JournalJob *job = &journal->jobs.items[offer->job];
    job->first_piece = journal->pieces.count;
    job->piece_count = offer->piece_count;
    for (size_t i = 0; i < offer->piece_count; i++) {
        ARRAY_PUSH(journal->pieces, manager->offers.pieces.items[offer->first_piece + i]);
    }
    count_in_use(manager, job, 1);
    int64_t limit = journal_shape(journal, offer->job)->time_limit;
    JobEnd end = {manager->now + (int64_t)((double)limit * (0.1 + 0.8 * erand48(manager->seed))),
                  offer->job, manager->now + limit};
    HEAP_PUSH(manager->ends, end, ends_before);
    return manager_step(manager, NODE_STEP_START, (int64_t)offer->job);
}

bool manager_follow(Manager *manager, bool replaces)
{
    ARRAY_FOREACH(const Offer, offer, manager->offers.all) {
        size_t shape = manager->journal.jobs.items[offer->job].shape;
        if (offer->start_time == manager->now &&
            (!start(manager, offer) || (replaces && !manager_submit(manager, shape)))) {
            return false;
        }
    }
    return true;
}

static bool ask_engine(Manager *manager)
{
    offers_clear(&manager->offers);
    return manager->engine->plan(manager->engine, &manager->offers);
}

bool manager_plan(Manager *manager)
{
    if (!ask_engine(manager)) {
        return false;
    }
    NodeStep step = {NODE_STEP_PLAN, offers_digest(&manager->offers)};
    ARRAY_PUSH(manager->journal.steps, step);
    ARRAY_FOREACH(const Offer, offer, manager->offers.all) {
        manager->start_count += offer->start_time == manager->now;
    }
    return true;
}

bool manager_settle(Manager *manager)
{
    if (!ask_engine(manager)) {
        return false;
    }
    manager->engine->plans.seconds.count--;
    return manager_follow(manager, true);
}

bool manager_end_jobs(Manager *manager, size_t count)
{
    if (manager->ends.count < count) {
        return FAIL(manager->engine->error, ERROR_INTERNAL, "too few jobs run");
    }
    ARRAY(size_t) ended = {0};
    while (ended.count < count) {
        manager->now = manager->ends.items[0].time;
        ARRAY_PUSH(ended, manager->ends.items[0].job);
        HEAP_POP(manager->ends, ends_before);
    }
    bool is_going = manager_step(manager, NODE_STEP_ADVANCE, manager->now);
    ARRAY_FOREACH(const size_t, job, ended) {
        count_in_use(manager, &manager->journal.jobs.items[*job], -1);
        is_going = is_going && manager_step(manager, NODE_STEP_FINISH, (int64_t)*job);
    }
    ARRAY_FREE(ended);
    return is_going;
}

static bool cancel_queue(Manager *manager)
{
    const Journal *journal = &manager->journal;
    bool is_going = true;
    for (size_t job = 0; is_going && job < journal->jobs.count; job++) {
        is_going = journal->jobs.items[job].piece_count > 0 ||
                   manager_step(manager, NODE_STEP_CANCEL, (int64_t)job);
    }
    manager->first_queued = journal->jobs.count;
    return is_going;
}

bool manager_warm_up(Manager *manager)
{
    size_t shape_count = manager->journal.shapes.count;
    size_t queue_length = shape_count + manager->size.pending_count / WARM_UP_QUEUE_PART;
    bool is_going = true;
    for (size_t i = 0; is_going && i < queue_length; i++) {
        is_going = manager_submit(manager, i % shape_count);
    }
    for (int i = 0; is_going && i < WARM_UP_PLANS; i++) {
        is_going = manager_settle(manager) &&
                   manager_end_jobs(manager, 1 + manager->ends.count / WARM_UP_ENDS_PART);
    }
    return is_going && manager_settle(manager) && cancel_queue(manager);
}

/* Up to 1 GiB and 1,000 s more. */
static JobShape vary(JobShape shape, size_t turn, unsigned short *seed)
{
    shape.size.of[RESOURCE_MEMORY] += 1 + (int64_t)turn % 1024;
    shape.time_limit += nrand48(seed) % 1000;
    return shape;
}

bool manager_fill_queue(Manager *manager, QueueSort sort)
{
    JobShapes *shapes = &manager->journal.shapes;
    size_t count = shapes->count;
    for (size_t i = 0; sort == QUEUE_LONG && i < count; i++) {
        JobShape longer = shapes->items[i];
        longer.time_limit += SHAPE_LIMIT_MAX;
        ARRAY_PUSH(*shapes, longer);
    }
    size_t first = shapes->count - count;
    bool is_going = manager_step(manager, NODE_STEP_WEIGH, 0);
    for (size_t i = 0; is_going && count > 0 && i < manager->size.pending_count; i++) {
        size_t shape = first + i % count;
        is_going =
            sort == QUEUE_OWN_SHAPES
                ? manager_submit_new(manager, vary(shapes->items[shape], i / count, manager->seed))
                : manager_submit(manager, shape);
    }
    return is_going && manager_step(manager, NODE_STEP_WEIGH, 0);
}
