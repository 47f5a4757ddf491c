/* A worker: a thread that performs work items one after another, and hands each back to the loop.
 * Call the functions from the loop's thread, unless they say otherwise. */
#pragma once

#include <event2/event.h>

#include "lib/common/error.h"

typedef struct Worker Worker;

/* The first member of a struct that has the work's input and result. */
typedef struct WorkItem {
    void (*perform)(struct WorkItem *work); /* on the thread */
    /* Optional. Runs once, on the loop, and frees the item. `is_wanted` is false if the item was
     * dropped or the worker has stopped. The item may then not have been performed. */
    void (*finish)(struct WorkItem *work, bool is_wanted);
    struct WorkItem *prev, *next;
} WorkItem;

/* Returns NULL on failure. */
Worker *worker_start(struct event_base *loop, Error *error);

void worker_add(Worker *worker, WorkItem *work);

/* For the worker's thread: has the loop finish an item that the thread has made itself. */
void worker_hand_back(Worker *worker, WorkItem *work);

/* Finishes the waiting items that match, without performing them. */
void worker_drop(Worker *worker, bool (*matches)(const WorkItem *work));

/* Waits only for the item that is being performed. `worker` may be NULL. */
void worker_stop(Worker *worker);

/* Lowers the priority of the calling thread, or of a forked child. Slow reads do that, because on a
 * small machine they would otherwise delay job events. */
void worker_lower_priority(void);
