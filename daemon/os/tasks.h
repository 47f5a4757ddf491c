/* Work that reads the engine and yields bytes. If it is slow, it runs in a forked child, which has
 * the engine as it stood and leaves the loop free. */
#pragma once

#include "daemon/net/connection.h"

typedef struct {
    /* Runs before task_run returns, or in the child. It must touch nothing but memory. */
    void (*produce)(const void *input, struct evbuffer *output);
    const void *input;
    bool is_slow;
    bool is_for_guest; /* so its child yields the processor, and takes nobody else's place */

    /* Runs once, in the daemon. It may take from `output`; `failure` is NULL if that is whole. */
    void (*deliver)(void *context, struct evbuffer *output, const Error *failure);
    void *context;

    /* Or NULL. Runs in the daemon whenever more of a child's output has come, and may take it. */
    void (*take_part)(void *context, struct evbuffer *output);
    bool is_plan; /* other children give way to the loop */
} Task;

typedef struct {
    Connections *connections; /* whose postponed requests are retried when a child ends */
    struct Child *children;
    struct event *rest; /* a fork holds up the loop, so guests' forks are spaced out */
} Tasks;

void tasks_init(Tasks *tasks, Connections *connections);

/* Callers that can wait should not run a slow task while this is false. */
bool tasks_have_room(const Tasks *tasks, bool is_for_guest);

void task_run(Tasks *tasks, const Task *task);

/* For a slow task that changes the engine. It runs in a child or not at all. */
void task_run_on_copy(Tasks *tasks, const Task *task);

/* Ends the children, whose tasks are delivered as failed. */
void tasks_free(Tasks *tasks);
