/* A thread that does chores one after another, and hands each back to the loop. */
#pragma once

#include <event2/event.h>

#include "lib/base/error.h"

typedef struct Worker Worker;

/* The first member of a struct with the chore's input and result. */
typedef struct Chore {
    void (*perform)(struct Chore *chore); /* on the thread */
    /* On the loop, once. It frees the chore. `is_wanted` is false when the worker has stopped, and
     * the chore may then not have been performed. */
    void (*finish)(struct Chore *chore, bool is_wanted);
    bool is_urgent; /* goes before those that are not */
    struct Chore *prev, *next;
} Chore;

Worker *worker_start(struct event_base *loop, Error *error);

void worker_add(Worker *worker, Chore *chore);

/* How many chores have been added and not finished. */
size_t worker_backlog(const Worker *worker);

/* Waits for the chore in hand only. Takes NULL. */
void worker_stop(Worker *worker);
