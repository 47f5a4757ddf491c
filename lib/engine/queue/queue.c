#include "lib/engine/queue/queue.h"

#include <utlist.h>

#include "lib/engine/fairshare/policy.h"

static void best_key_add(BestKey *best_key, const BestKey *other)
{
    if (index_key_compare(&other->key, &best_key->key) < 0) {
        best_key->key = other->key;
    }
    best_key->tier = amount_max(best_key->tier, other->tier);
}

/* Counts a job that has been put in a subqueue beneath the branch. */
static void branch_add_job(Branch *branch, const Job *job, const IndexKey *key)
{
    BestKey own = {*key, job->job_class->spec.tier};
    if (branch->job_count++ == 0) {
        branch->best_key = own;
    }
    best_key_add(&branch->best_key, &own);
    resources_raise_to(&branch->largest, &job->shape.size);
    if (!job->position.blocked) {
        branch->ready_count++;
        if (branch->corners != NULL) {
            corners_add_job(branch->corners, job);
        }
    }
}

const BestKey *branch_best_key(Branch *branch)
{
    if (!branch->is_best_key_stale) {
        return &branch->best_key;
    }
    branch->is_best_key_stale = false;
    branch->best_key = (BestKey){{.major = INT64_MAX}, INT64_MIN};
    for (const Subqueue *subqueue = branch->subqueues; subqueue != NULL;
         subqueue = subqueue->next) {
        best_key_add(&branch->best_key, &(BestKey){job_index_first_key(&subqueue->by_policy),
                                                   subqueue->job_class->spec.tier});
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        best_key_add(&branch->best_key, branch_best_key(child));
    }
    return &branch->best_key;
}

bool branch_may_fit(const Branch *branch, const Fit *fit)
{
    for (const Subqueue *subqueue = branch->subqueues; subqueue != NULL;
         subqueue = subqueue->next) {
        if (!subqueue->blocked && corners_may_fit(job_index_corners(&subqueue->by_policy), fit)) {
            return true;
        }
    }
    return branch->corners != NULL && corners_may_fit(branch->corners, fit);
}

void branch_tighten_corners(Branch *branch)
{
    if (branch->corners == NULL) {
        return;
    }
    corners_clear(branch->corners);
    for (const Branch *child = branch->children; child != NULL; child = child->next) {
        if (child->corners != NULL) {
            corners_add_all(branch->corners, child->corners);
        }
        for (const Subqueue *subqueue = child->subqueues; subqueue != NULL;
             subqueue = subqueue->next) {
            if (!subqueue->blocked) {
                corners_add_all(branch->corners, job_index_corners(&subqueue->by_policy));
            }
        }
    }
}

bool branch_has_fit(Branch *branch, const Fit *fit)
{
    if (branch->corners != NULL && !corners_may_fit(branch->corners, fit)) {
        return false;
    }
    for (Subqueue *subqueue = branch->subqueues; subqueue != NULL; subqueue = subqueue->next) {
        IndexKey first = INDEX_KEY_FIRST;
        size_t steps = 0;
        if (!subqueue->blocked &&
            job_index_next(&subqueue->by_policy, &first, fit, &steps) != NULL) {
            return true;
        }
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        if (branch_has_fit(child, fit)) {
            return true;
        }
    }
    branch_tighten_corners(branch);
    return false;
}

/* Keys, and adding and removing jobs */

/* Small enough that a key can hold a length and a precedence together. */
#define LENGTH_MAX (INT64_MAX / (PRECEDENCE_OVERDUE + 1) - 1)

enum {
    CONTINUOUS_BINS = 64 /* a continuous duration costs about as much as this many bins */
};

IndexKey queue_policy_key(const Job *job)
{
    return (IndexKey){PRECEDENCE_OVERDUE - job->position.precedence, job->submit_time, job->serial};
}

int64_t queue_length(const Job *job)
{
    const Partition *partition = job->partition;
    int64_t length = job->expedited ? 0 : job_expected_seconds(job);
    if (partition->settings.backfill_order == BACKFILL_SMALLEST) {
        length = width_usage(job_width_by_factor(job, FRACTION_ONE), length);
    }
    return amount_min(length, LENGTH_MAX);
}

/* `sign` is 1, or (size_t)-1 to subtract. */
static void count_loss_terms(Queue *queue, const Job *job, size_t sign)
{
    size_t bins = 1;
    if (job->duration != NULL) {
        bins = job->duration->bin_count > 0 ? job->duration->bin_count : CONTINUOUS_BINS;
    }
    if (job->value != NULL) {
        queue->loss_terms += sign * bins * (job->value->fall_count + 1);
    } else {
        queue->default_curve_bins += sign * bins;
    }
}

/* Bit 0 is for the jobs that have no request. */
static uint16_t least_used_bit(const Queue *queue)
{
    uint16_t least = 1;
    for (uint16_t bit = 2; bit < SHAPE_BITS && queue->jobs_by_bit[least] > 0; bit++) {
        least = queue->jobs_by_bit[bit] < queue->jobs_by_bit[least] ? bit : least;
    }
    return least;
}

/* `change` is 1, or (uint32_t)-1 to subtract. Returns the job's bit. */
static uint16_t count_in_request(Queue *queue, const Job *job, uint32_t change)
{
    ResourceRequest *request = (ResourceRequest *)job_request(job);
    if (request == NULL) {
        return 0;
    }
    int64_t time_limit = job->shape.time_limit;
    size_t position = resource_request_count_shorter(request, time_limit);
    if (position == request->limits.count ||
        request->limits.items[position].time_limit != time_limit) {
        ARRAY_INSERT(request->limits, position,
                     ((LimitCount){time_limit, .bit = least_used_bit(queue)}));
    }
    LimitCount *count = &request->limits.items[position];
    uint16_t bit = count->bit;
    count->pending += change;
    count->ready += job->position.blocked ? 0 : change;
    queue->jobs_by_bit[bit] += change;
    if (count->pending == 0) {
        ARRAY_REMOVE(request->limits, position);
    }
    return bit;
}

bool queue_bit_is_exact(const Queue *queue, const Job *job)
{
    const ResourceRequest *request = job_request(job);
    if (request == NULL) {
        return false;
    }
    size_t position = resource_request_count_shorter(request, job->shape.time_limit);
    return request->limits.items[position].pending == queue->jobs_by_bit[job->position.shape_bit];
}

static IndexKey length_key(const Job *job)
{
    IndexKey key = queue_policy_key(job);
    key.major += job->position.length * (PRECEDENCE_OVERDUE + 1);
    return key;
}

static Branch *ensure_branch(Queue *queue, const ShareNode *node)
{
    if (node == NULL) {
        return &queue->root;
    }
    size_t id = (size_t)node->entity.id;
    while (queue->branches.count <= id) {
        ARRAY_PUSH(queue->branches, NULL);
    }
    if (queue->branches.items[id] == NULL) {
        Branch *branch = memory_new(1, sizeof(*branch));
        branch->node = node;
        branch->corners = share_node_is_project(node) ? memory_new(1, sizeof(Corners)) : NULL;
        branch->parent = ensure_branch(queue, node->parent);
        DL_APPEND(branch->parent->children, branch);
        branch->parent->child_count++;
        queue->branches.items[id] = branch;
        queue->part_count++;
    }
    return queue->branches.items[id];
}

static bool is_subqueue_of(const Subqueue *subqueue, const Job *job)
{
    return subqueue->job_class == job->job_class && subqueue->blocked == job->position.blocked;
}

/* The link that points to the job's subqueue, or the NULL link at which that subqueue would go. */
static Subqueue **find_subqueue(Branch *branch, const Job *job)
{
    Subqueue **link = &branch->subqueues;
    while (*link != NULL && !is_subqueue_of(*link, job)) {
        link = &(*link)->next;
    }
    return link;
}

void queue_insert(Queue *queue, Job *job, QueuePosition position)
{
    job->position = position;
    job->position.shape_bit = count_in_request(queue, job, 1) % SHAPE_BITS;
    count_loss_terms(queue, job, 1);
    Branch *branch = ensure_branch(queue, job->membership);
    Subqueue **link = find_subqueue(branch, job);
    if (*link == NULL) {
        *link = memory_new(1, sizeof(Subqueue));
        **link = (Subqueue){.membership = job->membership,
                            .job_class = job->job_class,
                            .blocked = position.blocked};
        queue->part_count++;
    }
    IndexKey key = queue_policy_key(job);
    job_index_insert(&(*link)->by_policy, key, job);
    if (position.by_length) {
        job_index_insert(&(*link)->by_length, length_key(job), job);
    }
    for (; branch != NULL; branch = branch->parent) {
        branch_add_job(branch, job, &key);
    }
}

/* Returns whether the job was the last in its subqueue. */
static bool remove_from_subqueue(Queue *queue, Branch *branch, const Job *job)
{
    Subqueue **link = &branch->subqueues;
    while (!is_subqueue_of(*link, job)) {
        link = &(*link)->next;
    }
    Subqueue *subqueue = *link;
    job_index_remove(&subqueue->by_policy, queue_policy_key(job));
    if (job->position.by_length) {
        job_index_remove(&subqueue->by_length, length_key(job));
    }
    if (subqueue->by_policy.root != NULL) {
        return false;
    }
    *link = subqueue->next;
    free(subqueue);
    queue->part_count--;
    return true;
}

static void free_branch(Branch *branch)
{
    while (branch->subqueues != NULL) {
        Subqueue *subqueue = branch->subqueues;
        branch->subqueues = subqueue->next;
        job_index_free(&subqueue->by_policy);
        job_index_free(&subqueue->by_length);
        free(subqueue);
    }
    free(branch->corners);
    free(branch);
}

void queue_remove(Queue *queue, Job *job)
{
    Branch *branch = queue->branches.items[job->membership->entity.id];
    bool ends_subqueue = remove_from_subqueue(queue, branch, job);
    IndexKey key = queue_policy_key(job);
    count_loss_terms(queue, job, (size_t)-1);
    count_in_request(queue, job, (uint32_t)-1);
    while (branch != NULL) {
        Branch *parent = branch->parent;
        branch->job_count--;
        branch->ready_count -= !job->position.blocked;
        branch->is_best_key_stale |= ends_subqueue || key.serial == branch->best_key.key.serial;
        if (branch->job_count == 0 && parent != NULL) {
            DL_DELETE(parent->children, branch);
            parent->child_count--;
            queue->branches.items[branch->node->entity.id] = NULL;
            queue->part_count--;
            free_branch(branch);
        }
        branch = parent;
    }
}

Branch *queue_branch(const Queue *queue, const ShareNode *node)
{
    size_t id = (size_t)node->entity.id;
    return id < queue->branches.count ? queue->branches.items[id] : NULL;
}

void queue_note_tiers(Queue *queue)
{
    for (size_t i = 0; i < queue->branches.count; i++) {
        if (queue->branches.items[i] != NULL) {
            queue->branches.items[i]->is_best_key_stale = true;
        }
    }
}

void queue_free(Queue *queue)
{
    for (size_t i = 0; i < queue->branches.count; i++) {
        if (queue->branches.items[i] != NULL) {
            free_branch(queue->branches.items[i]);
        }
    }
    ARRAY_FREE(queue->branches);
}
