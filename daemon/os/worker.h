/* A thread that does chores one after another, and hands each back to the loop. */
#pragma once

#include <event2/event.h>

#include "lib/common/error.h"

typedef struct Worker Worker;

/* The first member of a struct with the chore's input and result. */
typedef struct WorkItem {
    void (*perform)(struct WorkItem *work); /* on the thread */
    /* On the loop, once. It frees the chore. `is_wanted` is false if it was dropped or the worker
     * has stopped, and it may then not have been performed. */
    void (*finish)(struct WorkItem *work, bool is_wanted);
    struct WorkItem *prev, *next;
} WorkItem;

Worker *worker_start(struct event_base *loop, Error *error);

void worker_add(Worker *worker, WorkItem *work);

/* Finishes, unperformed, the waiting chores that match. */
void worker_drop(Worker *worker, bool (*matches)(const WorkItem *work));

/* Waits for the chore in hand only. Takes NULL. */
void worker_stop(Worker *worker);
