/* Tasks: work that reads the engine and produces bytes. A slow task runs in a forked child, which
 * has a copy of the engine as it stood, and so leaves the loop free.
 *
 * A caller that can wait asks tasks_have_room first, and tries again when `on_room` is called. Up
 * to four children run at a time, and two more for guests. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>

#include "lib/common/error.h"

/* Runs once, in the daemon. It may take from `output`, which is whole if `failure` is NULL. */
typedef void TaskDelivery(void *context, struct evbuffer *output, const Error *failure);

typedef struct {
    /* Runs before task_run returns, or in the child. It must touch nothing but memory. */
    void (*produce)(const void *input, struct evbuffer *output);
    const void *input;
    bool is_slow;
    bool is_for_guest; /* its child has a low priority, and counts against the guests' limit */
    TaskDelivery *deliver;
    void *context;

    /* Optional. Runs in the daemon whenever more of a child's output has come, and may take it. */
    void (*take_part)(void *context, struct evbuffer *output);
    bool is_plan; /* a resource manager waits for it, so its child keeps the normal priority */
    bool changes_engine; /* it needs a child's copy of the engine, so is_slow must be set too */
} Task;

typedef struct Tasks Tasks;

/* `on_room` is called from the loop whenever a further child may be started. */
Tasks *tasks_create(struct event_base *loop, void (*on_room)(void *context), void *context);

/* Kills the children. Their tasks are delivered as failed. */
void tasks_free(Tasks *tasks);

bool tasks_have_room(const Tasks *tasks, bool is_for_guest);

/* If no child can be started, a slow task runs on the loop: a late answer is better than none. A
 * task that changes the engine is delivered as failed instead. */
void task_run(Tasks *tasks, const Task *task);
