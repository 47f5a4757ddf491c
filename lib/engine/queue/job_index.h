/* An ordered set of jobs that answers one query: the next job that fits.
 *
 * It is a B+ tree whose pages each summarise the shapes beneath them by their corners, so a search
 * passes over a whole page when none of its corners fits. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/queue/corners.h"

struct IndexPage;

/* Lower keys come first. */
typedef struct {
    int64_t major;
    int64_t submit_time;
    int64_t serial;
} IndexKey;

#define INDEX_KEY_FIRST ((IndexKey){.major = INT64_MIN})

static inline int index_key_compare(const IndexKey *a, const IndexKey *b)
{
    if (a->major != b->major) {
        return a->major < b->major ? -1 : 1;
    }
    if (a->submit_time != b->submit_time) {
        return a->submit_time < b->submit_time ? -1 : 1;
    }
    return amount_compare(a->serial, b->serial);
}

/* Empty when zeroed. It borrows the jobs, whose shapes must not change while they are in it. */
typedef struct {
    struct IndexPage *root;
} JobIndex;

void job_index_insert(JobIndex *index, IndexKey key, Job *job);
void job_index_remove(JobIndex *index, IndexKey key);

/* The first job after `*key` that `fit` admits (any job, for NULL), or NULL. Sets `*key` to that
 * job's. Adds the number of pages and jobs that it looked at to `*steps`.
 *
 * A search that was misled by the corners of removed jobs mends them, so this is not const. */
Job *job_index_next(JobIndex *index, IndexKey *key, const Fit *fit, size_t *steps);

/* These two are for an index that is not empty. The corners may allow for jobs that have left. */
IndexKey job_index_first_key(const JobIndex *index);
const Corners *job_index_corners(const JobIndex *index);

void job_index_free(JobIndex *index);
