/* A resource manager that follows the engine's plans on a machine of nodes, and writes a journal.
 *
 * Call manager_open, usually manager_warm_up, then manager_fill_queue, and then a round at a time.
 * Whatever starts is replaced by a job of the same shape, so the queue keeps its length and mix. */
#pragma once

#include "tests/benchmark/nodes/journal.h"

typedef struct {
    size_t pending_count;
    size_t node_count;
    size_t kind_count; /* see machine_make */
    double scale;      /* see job_shapes_make */
    size_t user_count;
    size_t project_count;
} NodeSiteSize;

typedef struct {
    int64_t time;
    size_t job;
    int64_t limit_time;
} JobEnd;

typedef struct {
    NodeSiteSize size;
    Journal journal;
    NodePlanner *engine;
    int64_t now;
    ARRAY(JobEnd) ends;  /* of the running jobs: a heap */
    size_t first_queued; /* the first job after those of the warm-up */
    Resources in_use;
    Offers offers;      /* of the latest plan */
    size_t start_count; /* in timed plans */
    unsigned short seed[3];
} Manager;

/* The manager must not move. Call manager_close even if this fails. */
bool manager_open(Manager *manager, const NodeSiteSize *size, Error *error);
void manager_close(Manager *manager);

/* Runs a short queue until the running jobs have been replaced twice over, and cancels what still
 * waits. It plans only once for each hundredth of them that ends. */
bool manager_warm_up(Manager *manager);

typedef enum {
    QUEUE_USUAL,
    QUEUE_LONG,       /* each time limit is longer than that of any job of the warm-up */
    QUEUE_OWN_SHAPES, /* each job asks for other memory and time */
} QueueSort;

bool manager_fill_queue(Manager *manager, QueueSort sort);

/* Does what no other function here does, such as draining a node. */
bool manager_step(Manager *manager, NodeStepKind kind, int64_t value);

/* Submits a job of that shape, or of a new one, for any user. */
bool manager_submit(Manager *manager, size_t shape);
bool manager_submit_new(Manager *manager, JobShape shape);

/* Moves the clock to the end of the last of the next `count` jobs, and reports their ends. */
bool manager_end_jobs(Manager *manager, size_t count);

/* Makes a plan that is timed, and that other planners repeat. */
bool manager_plan(Manager *manager);

/* Starts what the latest plan offers, and with `replaces` submits as many jobs. */
bool manager_follow(Manager *manager, bool replaces);

/* Makes a plan that is not timed, and follows it. */
bool manager_settle(Manager *manager);
