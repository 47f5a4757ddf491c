/* What a partition's running jobs hold, and when their limits give it back. Kept up to date as
 * jobs start and end, so that no plan has to sort them. */
#pragma once

#include "lib/engine/queue/timeline.h"

struct Job;
struct Run;

/* Empty when zeroed. */
typedef struct {
    Resources in_use;
    Timeline timeline; /* leaves out suspended jobs, whose ends move with the clock */
    struct Run *runs;  /* a list of all, the suspended ones first */
} Releases;

/* The job's shape, state and run must stay as they are until it is removed. */
void releases_add(Releases *releases, struct Job *job);
void releases_remove(Releases *releases, struct Job *job);

void releases_free(Releases *releases);
