#include "lib/engine/plan/cursor.h"

#include "lib/common/heap.h"

static const Fit *with_shapes(Filter *filter, const Fit *steps, const ShareNode *membership)
{
    if (filter->node_fit == NULL || !(filter->only_fitting || filter->skips_booked)) {
        return steps;
    }
    filter->result = steps != NULL ? *steps : *fit_boundless();
    filter->result.shapes =
        node_fit_shapes(filter->node_fit, filter->partition, membership, filter->only_fitting);
    return &filter->result;
}

bool filter_may_admit(Filter *filter, const Branch *branch)
{
    if (filter == NULL || filter->is_closed) {
        return filter == NULL;
    }
    const Fit *fit = filter->only_fitting && filter->profile != NULL ? &filter->profile->fit : NULL;
    if (filter->node_fit != NULL && node_fit_is_alike_beneath(filter->node_fit, branch->node)) {
        fit = with_shapes(filter, fit, branch->node);
    }
    return fit == NULL || branch_may_fit(branch, fit);
}

/* The bounds on the common resources, or NULL. */
static const Fit *filter_steps(Filter *filter, const ShareNode *membership,
                               const JobClass *job_class)
{
    bool is_pool = filter->profile != NULL;
    const Fit *fit =
        is_pool && filter->only_fitting ? profile_fit(filter->profile, membership) : NULL;
    /* The profile's fit has already taken the bookings into account. */
    bool needs_bookings = is_pool && fit == NULL && filter->partition->bookings.count > 0;
    if (!needs_bookings &&
        (filter->planned->count == 0 || membership->applied_limits->count == 0)) {
        return fit;
    }
    FitStep headroom = fit_boundless()->items[0];
    if (needs_bookings) {
        headroom.bound = booking_resources_left(filter->partition, membership, filter->now);
    }
    limit_check_lower_to_totals(membership, job_class, filter->planned, &headroom.bound);
    filter->scratch.count = 0;
    for (size_t i = 0; i < (fit != NULL ? fit->count : 1); i++) {
        FitStep step = fit != NULL ? fit->items[i] : headroom;
        resources_lower_to(&step.bound, &headroom.bound);
        ARRAY_PUSH(filter->scratch, step);
    }
    return &filter->scratch;
}

const Fit *filter_fit(Filter *filter, const ShareNode *membership, const JobClass *job_class)
{
    static const FitStep nothing = {0};
    static const Fit closed = {.items = (FitStep *)&nothing, .count = 1};
    if (filter == NULL) {
        return NULL;
    }
    return filter->is_closed
               ? &closed
               : with_shapes(filter, filter_steps(filter, membership, job_class), membership);
}

static bool is_before(const Candidate *a, const Candidate *b)
{
    return a->length != b->length ? a->length < b->length : index_key_compare(&a->key, &b->key) < 0;
}

static void sift_down(Cursor *cursor, size_t position)
{
    HEAP_SIFT_DOWN(cursor->listed, cursor->listed_count, position, is_before);
}

static const Fit *fit_of(const Cursor *cursor)
{
    Filter *filter = cursor->walk->filter;
    const Fit *fit = filter_fit(filter, cursor->subqueue->membership, cursor->subqueue->job_class);
    if (cursor->skipped == NULL) {
        return fit;
    }
    filter->result = *(fit != NULL ? fit : fit_boundless());
    filter->result.skipped = cursor->skipped;
    return &filter->result;
}

static bool is_admitted(const Fit *fit, const Job *job)
{
    return fit == NULL || fit_admits_job(fit, job);
}

/* Drops the jobs that no longer fit, and orders the rest. */
static void make_heap(Cursor *cursor)
{
    const Fit *fit = fit_of(cursor);
    size_t kept = 0;
    for (size_t i = 0; i < cursor->listed_count; i++) {
        if (is_admitted(fit, cursor->listed[i].job)) {
            cursor->listed[kept++] = cursor->listed[i];
        }
    }
    cursor->walk->steps += cursor->listed_count;
    cursor->listed_count = kept;
    for (size_t i = kept / 2; i > 0; i--) {
        sift_down(cursor, i - 1);
    }
}

static void next_listed(Cursor *cursor)
{
    cursor->head.job = NULL;
    for (size_t refused = 0; cursor->head.job == NULL && cursor->listed_count > 0; refused++) {
        /* After this many refusals, one pass over the rest costs no more than the refusals did. */
        if (refused > cursor->listed_count / 32) {
            make_heap(cursor);
            if (cursor->listed_count == 0) {
                return;
            }
        }
        if (is_admitted(fit_of(cursor), cursor->listed[0].job)) {
            cursor->head = cursor->listed[0];
        }
        cursor->listed[0] = cursor->listed[--cursor->listed_count];
        sift_down(cursor, 0);
        cursor->walk->steps++;
    }
}

static void next_by_policy(Cursor *cursor)
{
    JobIndex *index = &cursor->subqueue->by_policy;
    cursor->head.job =
        job_index_next(index, &cursor->position, fit_of(cursor), &cursor->walk->steps);
    cursor->head.key = cursor->position;
}

static void next_by_length(Cursor *cursor)
{
    Candidate *head = &cursor->head;
    JobIndex *index = &cursor->subqueue->by_length;
    while ((head->job =
                job_index_next(index, &cursor->position, fit_of(cursor), &cursor->walk->steps))) {
        head->key = queue_policy_key(head->job);
        head->length = head->job->position.length;
        if (index_key_compare(&head->key, &cursor->taken) > 0) {
            return;
        }
    }
}

void cursor_begin(Cursor *cursor, Subqueue *subqueue, Walk *walk)
{
    *cursor = (Cursor){
        .subqueue = subqueue, .walk = walk, .position = INDEX_KEY_FIRST, .taken = INDEX_KEY_FIRST};
    next_by_policy(cursor);
}

bool cursor_is_refused(const Cursor *cursor)
{
    return cursor->head.job != NULL && !is_admitted(fit_of(cursor), cursor->head.job);
}

void cursor_skip_like_head(Cursor *cursor)
{
    const Job *job = cursor->head.job;
    if (queue_bit_is_exact(job->partition->queue, job)) {
        cursor->skipped = cursor->skipped ? cursor->skipped : memory_new(1, sizeof(ShapeMask));
        shape_mask_set(cursor->skipped, job->position.shape_bit, true);
    }
}

void cursor_advance(Cursor *cursor)
{
    if (cursor->listed != NULL) {
        next_listed(cursor);
    } else if (cursor->walk->by_length) {
        next_by_length(cursor);
    } else {
        cursor->taken = cursor->position;
        next_by_policy(cursor);
    }
}

void cursor_list(Cursor *cursor, Candidates *list)
{
    if (cursor->listed == NULL) {
        cursor->listed = list->items + list->count;
        for (; cursor->head.job != NULL; next_by_policy(cursor)) {
            cursor->listed[cursor->listed_count++] = cursor->head;
        }
        list->count += cursor->listed_count;
    } else if (cursor->head.job != NULL) {
        cursor->listed[cursor->listed_count++] = cursor->head;
    }
    cursor->head.job = NULL;
}

void cursor_restart(Cursor *cursor)
{
    if (cursor->listed != NULL) {
        make_heap(cursor);
        next_listed(cursor);
    } else {
        cursor->position = INDEX_KEY_FIRST;
        next_by_length(cursor);
    }
}
