#include "lib/engine/plan/cursor.h"

#include "lib/common/heap.h"

const Fit *filter_fit(Filter *filter, const ShareNode *membership, const JobClass *job_class)
{
    if (filter == NULL) {
        return NULL;
    }
    const Fit *fit = filter->profile != NULL ? profile_fit(filter->profile, membership) : NULL;
    /* The profile's fit has already taken the bookings into account. */
    bool needs_bookings = fit == NULL && filter->partition->bookings.count > 0;
    if (!needs_bookings &&
        (filter->planned->count == 0 || membership->applied_limits->count == 0)) {
        return fit;
    }
    FitStep headroom = {
        .bound = needs_bookings ? booking_resources_left(filter->partition, membership, filter->now)
                                : partition_available(filter->partition)};
    limit_check_lower_to_totals(membership, job_class, filter->planned, &headroom.bound);
    filter->scratch.count = 0;
    for (size_t i = 0; i < (fit != NULL ? fit->count : 1); i++) {
        FitStep step = fit != NULL ? fit->items[i] : headroom;
        resources_lower_to(&step.bound, &headroom.bound);
        ARRAY_PUSH(filter->scratch, step);
    }
    return &filter->scratch;
}

static bool is_before(const Candidate *a, const Candidate *b)
{
    return a->length != b->length ? a->length < b->length : index_key_compare(&a->key, &b->key) < 0;
}

static void sift_down(Cursor *cursor, size_t position)
{
    HEAP_SIFT_DOWN(cursor->listed, cursor->listed_count, position, is_before);
}

static const Fit *fit_of(const Cursor *cursor, const Walk *walk)
{
    return filter_fit(walk->filter, cursor->subqueue->membership, cursor->subqueue->job_class);
}

static bool is_admitted(const Fit *fit, const Job *job)
{
    return fit == NULL || fit_admits(fit, &job->shape);
}

/* Drops the jobs that no longer fit, and orders the rest. */
static void make_heap(Cursor *cursor, Walk *walk)
{
    const Fit *fit = fit_of(cursor, walk);
    size_t kept = 0;
    for (size_t i = 0; i < cursor->listed_count; i++) {
        if (is_admitted(fit, cursor->listed[i].job)) {
            cursor->listed[kept++] = cursor->listed[i];
        }
    }
    walk->steps += cursor->listed_count;
    cursor->listed_count = kept;
    for (size_t i = kept / 2; i > 0; i--) {
        sift_down(cursor, i - 1);
    }
}

static void next_listed(Cursor *cursor, Walk *walk)
{
    cursor->head.job = NULL;
    for (size_t refused = 0; cursor->head.job == NULL && cursor->listed_count > 0; refused++) {
        /* After this many refusals, one pass over the rest costs no more than the refusals did. */
        if (refused > cursor->listed_count / 32) {
            make_heap(cursor, walk);
            if (cursor->listed_count == 0) {
                return;
            }
        }
        if (is_admitted(fit_of(cursor, walk), cursor->listed[0].job)) {
            cursor->head = cursor->listed[0];
        }
        cursor->listed[0] = cursor->listed[--cursor->listed_count];
        sift_down(cursor, 0);
        walk->steps++;
    }
}

static void next_by_policy(Cursor *cursor, Walk *walk)
{
    JobIndex *index = &cursor->subqueue->by_policy;
    cursor->head.job = job_index_next(index, &cursor->position, fit_of(cursor, walk), &walk->steps);
    cursor->head.key = cursor->position;
}

static void next_by_length(Cursor *cursor, Walk *walk)
{
    Candidate *head = &cursor->head;
    JobIndex *index = &cursor->subqueue->by_length;
    while ((head->job =
                job_index_next(index, &cursor->position, fit_of(cursor, walk), &walk->steps))) {
        head->key = queue_policy_key(head->job);
        head->length = head->job->position.length;
        if (index_key_compare(&head->key, &cursor->taken) > 0) {
            return;
        }
    }
}

void cursor_begin(Cursor *cursor, Subqueue *subqueue, Walk *walk)
{
    *cursor = (Cursor){.subqueue = subqueue, .position = INDEX_KEY_FIRST, .taken = INDEX_KEY_FIRST};
    next_by_policy(cursor, walk);
}

void cursor_advance(Cursor *cursor, Walk *walk)
{
    if (cursor->listed != NULL) {
        next_listed(cursor, walk);
    } else if (walk->by_length) {
        next_by_length(cursor, walk);
    } else {
        cursor->taken = cursor->position;
        next_by_policy(cursor, walk);
    }
}

void cursor_list(Cursor *cursor, Walk *walk, Candidates *list)
{
    if (cursor->listed == NULL) {
        cursor->listed = list->items + list->count;
        for (; cursor->head.job != NULL; next_by_policy(cursor, walk)) {
            cursor->listed[cursor->listed_count++] = cursor->head;
        }
        list->count += cursor->listed_count;
    } else if (cursor->head.job != NULL) {
        cursor->listed[cursor->listed_count++] = cursor->head;
    }
    cursor->head.job = NULL;
}

void cursor_restart(Cursor *cursor, Walk *walk)
{
    if (cursor->listed != NULL) {
        make_heap(cursor, walk);
        next_listed(cursor, walk);
    } else {
        cursor->position = INDEX_KEY_FIRST;
        next_by_length(cursor, walk);
    }
}
