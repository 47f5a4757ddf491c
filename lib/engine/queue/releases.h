/* What a partition's running jobs hold, and when their limits give it back. Kept up to date as
 * jobs start and end, so that no plan has to sort them. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/queue/timeline.h"

/* Empty when zeroed. */
typedef struct Releases {
    Timeline timeline; /* leaves out suspended jobs, whose ends move with the clock */
} Releases;

/* The job's shape, state and run must stay as they are until it is removed. */
void releases_add(Job *job);
void releases_remove(Job *job);

void releases_free(Releases *releases);
