/* An ordered set of jobs that answers one query: which is the next job that fits given bounds?
 *
 * The index is a B+ tree. Each page sums up the jobs beneath it by a few corners: shapes such that
 * every job is at least as large and as long as one of them. If no corner fits, no job does, and a
 * search skips the page.
 *
 * One minimum per resource would not do, because a narrow long job and a wide short one would
 * together look like a narrow short one. A page keeps up to CORNER_COUNT_MAX corners exactly.
 * Beyond that it merges the two most alike, which may slow a search but never hides a job.
 *
 * On nodes, sizes do not tell what fits: types, features and the cut into units matter too. So the
 * planner says which requests fit for how long, and each page also has a mask of its jobs' shapes.
 * A request and a time limit have a bit to themselves, until there are more of them than bits. */
#pragma once

#include "lib/engine/model/job.h"

struct IndexPage;

/* A job that runs for longer than `after` seconds may have at most the resources in `bound`. */
typedef struct {
    int64_t after;
    Resources bound;
} FitStep;

enum {
    SHAPE_BITS = 1024
};

typedef struct {
    uint64_t words[SHAPE_BITS / 64];
} ShapeMask;

static inline void shape_mask_set(ShapeMask *mask, size_t bit, bool is_set)
{
    uint64_t word = mask->words[bit / 64] & ~(UINT64_C(1) << bit % 64);
    mask->words[bit / 64] = word | (uint64_t)is_set << bit % 64;
}

static inline bool shape_mask_has(const ShapeMask *mask, size_t bit)
{
    return (mask->words[bit / 64] >> bit % 64 & 1) != 0;
}

/* The jobs that are wanted, by their requests. */
typedef struct {
    ShapeMask mask;         /* has the bit of each */
    const int64_t *longest; /* by request number: the longest time limit */
} ShapeFilter;

/* The bounds within which a job can start now, as a staircase: `after` rises from 0, and `bound`
 * never rises. So if a shape is refused, so is every shape that is at least as large and as
 * long. */
typedef struct {
    ARRAY(FitStep);
    const ShapeFilter *shapes; /* a further condition; or NULL */
    const ShapeMask *skipped;  /* it admits no job that has one of these bits; or NULL */
} Fit;

/* Admits every job. */
const Fit *fit_boundless(void);

/* By the staircase alone. */
static inline bool fit_admits(const Fit *fit, const Shape *shape)
{
    size_t low = 0;
    size_t high = fit->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (fit->items[middle].after < shape->time_limit) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return resources_fit(&shape->size, &fit->items[low].bound);
}

static inline bool fit_admits_job(const Fit *fit, const Job *job)
{
    if (fit->shapes != NULL && job->position.request != 0 &&
        job->shape.time_limit > fit->shapes->longest[job->position.request]) {
        return false;
    }
    return fit_admits(fit, &job->shape) &&
           (fit->skipped == NULL || !shape_mask_has(fit->skipped, job->position.shape_bit));
}

enum {
    CORNER_COUNT_MAX = 15
};

/* Empty when zeroed. */
typedef struct {
    size_t count;
    Shape shapes[CORNER_COUNT_MAX + 1]; /* the last is spare, for merging */
    ShapeMask mask;
} Corners;

void corners_clear(Corners *corners);
void corners_add_job(Corners *corners, const Job *job);
void corners_add_all(Corners *corners, const Corners *others);
bool corners_may_fit(const Corners *corners, const Fit *fit);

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

/* Empty when zeroed. The index borrows the jobs, whose shapes must not change while they are in
 * it. */
typedef struct {
    struct IndexPage *root;
} JobIndex;

void job_index_insert(JobIndex *index, IndexKey key, Job *job);
void job_index_remove(JobIndex *index, IndexKey key);

/* Returns the first job after `*key` that `fit` admits, or NULL. A NULL `fit` admits any job. Sets
 * `*key` to the job's key, and adds the number of pages and jobs looked at to `*steps`.
 *
 * The index is not const, because a search that the corners of removed jobs misled updates them. */
Job *job_index_next(JobIndex *index, IndexKey *key, const Fit *fit, size_t *steps);

/* These two need an index that is not empty. The corners may still include jobs that have left. */
IndexKey job_index_first_key(const JobIndex *index);
const Corners *job_index_corners(const JobIndex *index);

void job_index_free(JobIndex *index);
