#include "lib/plan/order.h"

#include "lib/jobs/job.h"
#include "lib/policy/policy.h"

/* A branch or a lane, as one plan sees it. */
typedef struct OrderEntry {
    const Job *head; /* its best job, or NULL when it has no more */

    struct OrderEntry **heap; /* of a branch: the children that have a head */
    size_t heap_size;
    int64_t standing;

    Lane *lane;
    IndexKey cursor; /* the head's key */
    IndexKey taken;  /* the last job taken in the policy's order */
} Entry;

/* Compares the standings from the entries down to their heads' lanes, which stand at 0. */
static int compare_paths(const Entry *a, const Entry *b)
{
    while (a->standing == b->standing && (a->lane == NULL || b->lane == NULL)) {
        a = a->lane == NULL ? a->heap[0] : a;
        b = b->lane == NULL ? b->heap[0] : b;
    }
    return amount_compare(a->standing, b->standing);
}

/* For two children of one branch. */
static bool goes_before(const Order *order, const Entry *a, const Entry *b)
{
    const Job *a_job = a->head;
    const Job *b_job = b->head;
    if (order->by_length && a_job->shape.time_limit != b_job->shape.time_limit) {
        return a_job->shape.time_limit < b_job->shape.time_limit;
    }
    if (a_job->seat.exhausted != b_job->seat.exhausted) {
        return b_job->seat.exhausted;
    }
    if (a_job->job_class->spec.tier != b_job->job_class->spec.tier) {
        return a_job->job_class->spec.tier > b_job->job_class->spec.tier;
    }
    if (!job_is_overdue(a_job) && !job_is_overdue(b_job)) {
        int by_path = compare_paths(a, b);
        if (by_path != 0) {
            return by_path < 0;
        }
    }
    IndexKey a_key = queue_policy_key(a_job);
    IndexKey b_key = queue_policy_key(b_job);
    return index_key_compare(&a_key, &b_key) < 0;
}

static void sift_down(const Order *order, Entry *branch, size_t position)
{
    Entry **heap = branch->heap;
    Entry *sinking = heap[position];
    for (size_t child = 2 * position + 1; child < branch->heap_size; child = 2 * position + 1) {
        if (child + 1 < branch->heap_size && goes_before(order, heap[child + 1], heap[child])) {
            child++;
        }
        if (!goes_before(order, heap[child], sinking)) {
            break;
        }
        heap[position] = heap[child];
        position = child;
    }
    heap[position] = sinking;
}

static void update_head(Entry *branch)
{
    branch->head = branch->heap_size > 0 ? branch->heap[0]->head : NULL;
}

static void make_heap(const Order *order, Entry *branch)
{
    for (size_t i = branch->heap_size / 2; i > 0; i--) {
        sift_down(order, branch, i - 1);
    }
    update_head(branch);
}

static bool was_taken(const Entry *entry, const Job *job)
{
    IndexKey key = queue_policy_key(job);
    return index_key_compare(&key, &entry->taken) <= 0;
}

static void advance_lane(Order *order, Entry *entry)
{
    JobIndex *index = order->by_length ? &entry->lane->by_length : &entry->lane->by_policy;
    do {
        entry->head = job_index_next(index, &entry->cursor, order->fit, &order->steps);
    } while (order->by_length && entry->head != NULL && was_taken(entry, entry->head));
}

/* The arrays were sized beforehand, so pointers into them last. */
static Entry *add_child(Order *order, Entry *parent)
{
    Entry *child = &order->entries.items[order->entries.count++];
    *child = (Entry){.cursor = INDEX_KEY_FIRST, .taken = INDEX_KEY_FIRST};
    order->heaps.items[order->heaps.count++] = child;
    parent->heap_size++;
    return child;
}

typedef struct {
    const Domain *domain;
    int64_t now;
    bool with_blocked;
} Scope;

static bool is_in_scope(const Scope *scope, const Branch *branch)
{
    return scope->with_blocked || branch->ready_count > 0;
}

static void build_branch(Order *order, const Scope *scope, Entry *entry, const Branch *branch)
{
    entry->heap = &order->heaps.items[order->heaps.count];
    for (Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        if (scope->with_blocked || !lane->blocked) {
            Entry *child = add_child(order, entry);
            child->lane = lane;
            advance_lane(order, child);
        }
    }
    /* The heap must be one stretch, so it is filled before any child makes its own. */
    size_t position = entry->heap_size;
    for (const Branch *at = branch->children; at != NULL; at = at->next) {
        if (is_in_scope(scope, at)) {
            const Account *account = node_account(at->node, scope->domain);
            add_child(order, entry)->standing = order->policy->standing(account, scope->now);
        }
    }
    for (const Branch *at = branch->children; at != NULL; at = at->next) {
        if (is_in_scope(scope, at)) {
            build_branch(order, scope, entry->heap[position++], at);
        }
    }
    make_heap(order, entry);
}

void order_begin(Order *order, const Partition *partition, int64_t now, bool with_blocked)
{
    ARRAY_RESERVE(order->entries, partition->queue.part_count + 1);
    ARRAY_RESERVE(order->heaps, partition->queue.part_count + 1);
    order->entries.items[0] = (Entry){0};
    order->entries.count = 1;
    order->heaps.count = 0;
    order->policy = partition->settings.policy;
    order->fit = NULL;
    order->by_length = false;
    order->steps = 0;

    Scope scope = {partition->domain, now, with_blocked};
    build_branch(order, &scope, &order->entries.items[0], &partition->queue.root);
}

static void take_head(Order *order, Entry *entry, int64_t charge)
{
    if (entry->lane != NULL) {
        if (!order->by_length) {
            entry->taken = entry->cursor;
        }
        advance_lane(order, entry);
        return;
    }
    entry->standing = order->policy->standing_after(entry->standing, charge);
    take_head(order, entry->heap[0], charge);
    if (entry->heap[0]->head == NULL) {
        entry->heap[0] = entry->heap[--entry->heap_size];
    }
    sift_down(order, entry, 0);
    update_head(entry);
}

void order_take(Order *order, int64_t charge)
{
    take_head(order, &order->entries.items[0], charge);
}

static bool is_refused(const Order *order, const Job *job)
{
    return order->fit != NULL && !fit_admits(order->fit, &job->shape);
}

const Job *order_best(Order *order)
{
    /* A head that no longer fits is only ever replaced by a worse one, so it can stay in the heaps
     * until it comes to the top. */
    const Entry *root = &order->entries.items[0];
    while (root->head != NULL && is_refused(order, root->head)) {
        order_take(order, 0);
    }
    return root->head;
}

/* Finds each lane's head anew, from the beginning if `rewind`, and rebuilds the heaps. */
static void rebuild(Order *order, Entry *entry, bool rewind)
{
    if (entry->lane != NULL) {
        if (rewind) {
            entry->cursor = INDEX_KEY_FIRST;
        }
        if (rewind || is_refused(order, entry->head)) {
            advance_lane(order, entry);
        }
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < entry->heap_size; i++) {
        rebuild(order, entry->heap[i], rewind);
        if (entry->heap[i]->head != NULL) {
            entry->heap[kept++] = entry->heap[i];
        }
    }
    entry->heap_size = kept;
    make_heap(order, entry);
}

void order_by_length(Order *order)
{
    order->by_length = true;
    rebuild(order, &order->entries.items[0], true);
}

void order_narrow(Order *order, const Fit *fit)
{
    order->fit = fit;
    rebuild(order, &order->entries.items[0], false);
}

void order_free(Order *order)
{
    ARRAY_FREE(order->entries);
    ARRAY_FREE(order->heaps);
}
