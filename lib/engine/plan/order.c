#include "lib/engine/plan/order.h"

#include "lib/common/heap.h"
#include "lib/engine/plan/appraisals.h"
#include "lib/engine/plan/order_entry.h"
#include "lib/engine/queue/queue.h"

typedef OrderEntry Entry;

static void open_branch(Order *order, Entry *entry);

static inline bool is_before(Entry *const *a, Entry *const *b)
{
    return entry_goes_before(*a, *b);
}

static void sink(Entry *branch, size_t position)
{
    Entry **heap = branch->heap;
    HEAP_SIFT_DOWN(heap, branch->heap_size, position, is_before);
}

static void drop_top_if_spent(Entry *branch)
{
    if (entry_is_spent(branch->heap[0])) {
        branch->heap[0] = branch->heap[--branch->heap_size];
    }
}

/* Opens children until the best one has a job, which becomes the branch's. */
static void update_head(Order *order, Entry *branch)
{
    while (branch->heap_size > 0 && branch->heap[0]->unopened != NULL) {
        open_branch(order, branch->heap[0]);
        drop_top_if_spent(branch);
        sink(branch, 0);
    }
    branch->head = NULL;
    if (branch->heap_size == 0) {
        return;
    }
    const Entry *best = branch->heap[0];
    branch->head = best->head;
    branch->sort_key = best->sort_key;
    if (best->share != NULL) {
        branch->next_standing =
            policy_standing(order->policy, &best->share->own, branch->share->beneath);
    }
}

static void update_subqueue_head(Entry *subqueue)
{
    const Candidate *head = &subqueue->cursor->head;
    const Job *job = head->job;
    subqueue->head = job != NULL ? head : NULL;
    if (job != NULL) {
        subqueue->sort_key =
            (SortKey){head->length,
                      job->job_class->spec.tier,
                      head->key,
                      .is_expedited = job->position.precedence == PRECEDENCE_EXPEDITED,
                      .is_exhausted = job->position.exhausted,
                      .is_overdue = job_is_overdue(job)};
    }
}

static void update_standing(const Order *order, const Entry *parent, Entry *child)
{
    if (child->share != NULL) {
        child->standing = policy_standing_among_siblings(order->policy, &child->share->own,
                                                         parent->share->beneath);
    }
}

static void make_heap(Order *order, Entry *branch)
{
    for (size_t i = branch->heap_size / 2; i > 0; i--) {
        sink(branch, i - 1);
    }
    update_head(order, branch);
}

/* The arrays were sized beforehand, so pointers into them last. */
static Entry *add_entry(Order *order)
{
    Entry *entry = &order->entries.items[order->entries.count++];
    *entry = (Entry){0};
    return entry;
}

static void add_to_heap(Order *order, Entry *parent, Entry *child)
{
    order->heaps.items[order->heaps.count++] = child;
    parent->heap_size++;
}

/* `node` is NULL for the root, which has no siblings to be compared with. */
static void add_share(Order *order, Entry *entry, const ShareNode *node)
{
    if (policy_ranks_nodes(order->policy)) {
        entry->share = &order->shares.items[order->shares.count++];
        *entry->share = (BranchShare){.node = node};
        if (node != NULL) {
            entry->share->own = share_reader_state(&order->reader, node);
        }
    }
}

static void add_subqueue(Order *order, Entry *parent, Subqueue *subqueue)
{
    Entry *child = add_entry(order);
    child->cursor = &order->cursors.items[order->cursors.count++];
    cursor_begin(child->cursor, subqueue, &order->walk);
    update_subqueue_head(child);
    if (child->head != NULL) {
        add_to_heap(order, parent, child);
    }
}

static void add_unopened(Order *order, Entry *parent, Branch *branch)
{
    const BestKey *best_key = branch_best_key(branch);
    int64_t precedence = queue_key_precedence(&best_key->key);
    Entry *child = add_entry(order);
    child->unopened = branch;
    child->sort_key = (SortKey){.tier = best_key->tier,
                                .key = best_key->key,
                                .is_expedited = precedence == PRECEDENCE_EXPEDITED,
                                .is_overdue = precedence == PRECEDENCE_OVERDUE};
    /* Only a factor gives standings below 0. */
    bool may_be_negative = order->policy->factor != NULL && branch->children != NULL;
    child->next_standing = may_be_negative ? INT64_MIN : 0;
    add_share(order, child, branch->node);
    update_standing(order, parent, child);
    add_to_heap(order, parent, child);
}

/* Fills the entry's heap, in no order. */
static void add_children(Order *order, Entry *entry, const Branch *branch)
{
    const Filter *filter = order->walk.filter;
    entry->unopened = NULL;
    entry->next_standing = 0;
    entry->heap = &order->heaps.items[order->heaps.count];
    if (order->reader.has_usage) {
        const ShareNode *node = branch->node;
        entry->share->beneath =
            share_reader_total_usage(&order->reader, node ? &node->children : order->top_projects);
    }
    for (Subqueue *subqueue = branch->subqueues; subqueue != NULL; subqueue = subqueue->next) {
        if (filter == NULL || !subqueue->blocked) {
            add_subqueue(order, entry, subqueue);
        }
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        if (filter == NULL || child->ready_count > 0) {
            add_unopened(order, entry, child);
        }
    }
}

static void open_branch(Order *order, Entry *entry)
{
    Branch *branch = entry->unopened;
    if (!filter_may_admit(order->walk.filter, branch)) {
        entry->unopened = NULL;
        return;
    }
    add_children(order, entry, branch);
    make_heap(order, entry);
    if (entry->head == NULL) {
        branch_mend_corners(branch);
    }
}

/* Takes each lane's head as it now is, drops what the filter rules out, and rebuilds the heaps. */
static void rebuild(Order *order, Entry *entry, bool opens_all)
{
    if (entry->cursor != NULL) {
        update_subqueue_head(entry);
        return;
    }
    Branch *branch = entry->unopened;
    if (branch != NULL && !filter_may_admit(order->walk.filter, branch)) {
        entry->unopened = NULL;
        return;
    }
    if (branch != NULL && !opens_all) {
        return;
    }
    if (branch != NULL) {
        add_children(order, entry, branch);
    }
    size_t kept = 0;
    for (size_t i = 0; i < entry->heap_size; i++) {
        rebuild(order, entry->heap[i], opens_all);
        if (!entry_is_spent(entry->heap[i])) {
            entry->heap[kept++] = entry->heap[i];
        }
    }
    entry->heap_size = kept;
    make_heap(order, entry);
    if (branch != NULL && entry->head == NULL) {
        branch_mend_corners(branch);
    }
}

void order_open_all(Order *order)
{
    rebuild(order, &order->entries.items[0], true);
}

static void list_subqueues(Order *order)
{
    ARRAY_RESERVE(order->listed, order->partition->queue->root.job_count + 1);
    for (size_t i = 0; i < order->cursors.count; i++) {
        cursor_list(&order->cursors.items[i], &order->walk, &order->listed);
    }
}

static void restart_subqueues(Order *order)
{
    for (size_t i = 0; i < order->cursors.count; i++) {
        cursor_restart(&order->cursors.items[i], &order->walk);
    }
    rebuild(order, &order->entries.items[0], false);
}

void order_begin(Order *order, const Site *site, const Partition *partition, Filter *filter)
{
    size_t room = partition->queue->part_count + 1;
    ARRAY_RESERVE(order->entries, room);
    ARRAY_RESERVE(order->heaps, room);
    ARRAY_RESERVE(order->shares, room);
    ARRAY_RESERVE(order->cursors, room);
    order->entries.count = 0;
    order->heaps.count = 0;
    order->shares.count = 0;
    order->cursors.count = 0;
    order->listed.count = 0;
    order->partition = partition;
    order->top_projects = &site->top_projects;
    order->policy = partition->settings.policy;
    order->reader = share_reader_begin(partition->domain, site->now, order->policy->factor != NULL);
    order->walk = (Walk){.filter = filter};

    Entry *root = add_entry(order);
    add_share(order, root, NULL);
    add_children(order, root, &partition->queue->root);
    if (!settings_appraise_jobs(&partition->settings)) {
        make_heap(order, root);
        return;
    }
    order_open_all(order);
    list_subqueues(order);
    appraisals_rank(&partition->settings, order->listed.items, order->listed.count, site->now);
    restart_subqueues(order);
}

static void take_head(Order *order, Entry *entry, int64_t charge)
{
    if (entry->cursor != NULL) {
        cursor_advance(entry->cursor, &order->walk);
        update_subqueue_head(entry);
        return;
    }
    Entry *best = entry->heap[0];
    bool is_charged = charge != 0 && best->share != NULL;
    take_head(order, best, charge);
    if (is_charged) {
        share_state_charge(&best->share->own, charge);
        entry->share->beneath += charge;
        update_standing(order, entry, best);
    }
    drop_top_if_spent(entry);
    if (is_charged && policy_reranks_siblings(order->policy)) {
        for (size_t i = 0; i < entry->heap_size; i++) {
            update_standing(order, entry, entry->heap[i]);
        }
        make_heap(order, entry);
    } else {
        sink(entry, 0);
        update_head(order, entry);
    }
}

void order_take(Order *order, int64_t charge)
{
    take_head(order, &order->entries.items[0], charge);
}

static bool is_refused(const Order *order, const Job *job)
{
    const Fit *fit =
        job != NULL ? filter_fit(order->walk.filter, job->membership, job->job_class) : NULL;
    return fit != NULL && !fit_admits(fit, &job->shape);
}

const Candidate *order_best(Order *order)
{
    /* A head that no longer fits is only ever replaced by a worse one, so it can stay in the heaps
     * until it comes to the top. */
    const Entry *root = &order->entries.items[0];
    while (root->head != NULL && is_refused(order, root->head->job)) {
        order_take(order, 0);
    }
    return root->head;
}

void order_by_length(Order *order)
{
    order_open_all(order);
    if (!settings_index_lengths(&order->partition->settings)) {
        list_subqueues(order);
        for (size_t i = 0; i < order->cursors.count; i++) {
            const Cursor *cursor = &order->cursors.items[i];
            for (size_t j = 0; j < cursor->listed_count; j++) {
                cursor->listed[j].length = queue_length(cursor->listed[j].job);
            }
        }
    }
    order->walk.by_length = true;
    restart_subqueues(order);
}

void order_narrow(Order *order)
{
    for (size_t i = 0; i < order->cursors.count; i++) {
        if (is_refused(order, order->cursors.items[i].head.job)) {
            cursor_advance(&order->cursors.items[i], &order->walk);
        }
    }
    rebuild(order, &order->entries.items[0], false);
}

void order_free(Order *order)
{
    ARRAY_FREE(order->entries);
    ARRAY_FREE(order->heaps);
    ARRAY_FREE(order->shares);
    ARRAY_FREE(order->cursors);
    ARRAY_FREE(order->listed);
}
