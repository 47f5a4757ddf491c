#include "lib/engine/plan/order.h"

#include "lib/common/heap.h"

/* What jobs are compared by, apart from the ranks of their nodes. */
typedef struct {
    int64_t length;
    int64_t tier;
    IndexKey key;
    int32_t partition_tier;
    bool is_expedited;
    bool is_exhausted;
    bool is_overdue;
} SortKey;

/* A branch or a subqueue, as one plan sees it.
 *
 * An unopened branch has no head yet. Its sort key is at least as good as that of any of its jobs,
 * so it comes to the top of its heap no later than they would. A subqueue's rank is 0. */
typedef struct OrderEntry {
    const Candidate *head; /* its best job, or NULL when it has no more */
    Branch *unopened;
    Walk *walk;              /* of `unopened` */
    struct OrderEntry *also; /* holds the same node's unopened branch in another partition */
    SortKey sort_key;        /* of the head */
    int64_t rank;            /* among its siblings; the lower goes first */
    int64_t head_rank;       /* of the child that has the head, comparable with any node's */

    struct OrderEntry **heap; /* of an open branch: the children that may have a job */
    size_t heap_size;
    BranchShare *share; /* of a branch, if the policy ranks nodes */
    Cursor *cursor;     /* of a subqueue */
} OrderEntry;

static inline bool entry_is_empty(const OrderEntry *entry)
{
    return entry->head == NULL && entry->unopened == NULL;
}

/* Compares the ranks along the paths from two siblings down to the subqueues of their heads. */
static inline int entry_compare_paths(const OrderEntry *a, const OrderEntry *b)
{
    if (a->rank != b->rank) {
        return amount_compare(a->rank, b->rank);
    }
    while (a->head_rank == b->head_rank && (a->heap != NULL || b->heap != NULL)) {
        a = a->heap != NULL ? a->heap[0] : a;
        b = b->heap != NULL ? b->heap[0] : b;
    }
    return amount_compare(a->head_rank, b->head_rank);
}

/* The order of the queue, for two children of one branch. Explanations name the key that decides,
 * so analysis/ must ask about the keys in this same order. */
static inline bool entry_goes_before(const OrderEntry *left, const OrderEntry *right)
{
    const SortKey *a = &left->sort_key;
    const SortKey *b = &right->sort_key;
    if (a->partition_tier != b->partition_tier) {
        return a->partition_tier > b->partition_tier;
    }
    if (a->length != b->length) {
        return a->length < b->length;
    }
    if (a->is_expedited || b->is_expedited) {
        return a->is_expedited == b->is_expedited ? index_key_compare(&a->key, &b->key) < 0
                                                  : a->is_expedited;
    }
    if (a->is_exhausted != b->is_exhausted) {
        return b->is_exhausted;
    }
    if (a->tier != b->tier) {
        return a->tier > b->tier;
    }
    int by_path = a->is_overdue || b->is_overdue ? 0 : entry_compare_paths(left, right);
    return by_path != 0 ? by_path < 0 : index_key_compare(&a->key, &b->key) < 0;
}

static void open_branch(Order *order, OrderEntry *entry);

static inline bool is_before(OrderEntry *const *a, OrderEntry *const *b)
{
    return entry_goes_before(*a, *b);
}

static void sift_down(OrderEntry *branch, size_t position)
{
    OrderEntry **heap = branch->heap;
    HEAP_SIFT_DOWN(heap, branch->heap_size, position, is_before);
}

static void drop_top_if_empty(OrderEntry *branch)
{
    if (entry_is_empty(branch->heap[0])) {
        branch->heap[0] = branch->heap[--branch->heap_size];
    }
}

/* Opens children until the best child has a job. That job becomes the branch's head. */
static void update_head(Order *order, OrderEntry *branch)
{
    while (branch->heap_size > 0 && branch->heap[0]->unopened != NULL) {
        open_branch(order, branch->heap[0]);
        drop_top_if_empty(branch);
        sift_down(branch, 0);
    }
    branch->head = NULL;
    if (branch->heap_size == 0) {
        return;
    }
    const OrderEntry *best = branch->heap[0];
    branch->head = best->head;
    branch->sort_key = best->sort_key;
    if (best->share != NULL) {
        branch->head_rank =
            policy_rank_key(order->policy, &best->share->own, branch->share->beneath);
    }
}

static void update_subqueue_head(OrderEntry *subqueue)
{
    const Candidate *head = &subqueue->cursor->head;
    const Job *job = head->job;
    subqueue->head = job != NULL ? head : NULL;
    if (job != NULL) {
        subqueue->sort_key =
            (SortKey){head->length,
                      job->job_class->spec.tier,
                      head->key,
                      subqueue->cursor->walk->partition->spec.tier,
                      .is_expedited = job->position.precedence == PRECEDENCE_EXPEDITED,
                      .is_exhausted = job->position.exhausted,
                      .is_overdue = job_is_overdue(job)};
    }
}

static void update_rank(const Order *order, const OrderEntry *parent, OrderEntry *child)
{
    if (child->share != NULL) {
        child->rank = policy_rank_key_among_siblings(order->policy, &child->share->own,
                                                     parent->share->beneath);
    }
}

static void make_heap(Order *order, OrderEntry *branch)
{
    for (size_t i = branch->heap_size / 2; i > 0; i--) {
        sift_down(branch, i - 1);
    }
    update_head(order, branch);
}

/* order_begin has sized the arrays, so pointers into them stay valid. */
static OrderEntry *add_entry(Order *order)
{
    OrderEntry *entry = &order->entries.items[order->entries.count++];
    *entry = (OrderEntry){0};
    return entry;
}

static void add_to_heap(Order *order, OrderEntry *parent, OrderEntry *child)
{
    order->heaps.items[order->heaps.count++] = child;
    parent->heap_size++;
}

/* `node` is NULL for the root, which has no siblings to be compared with. */
static void add_share(Order *order, OrderEntry *entry, const ShareNode *node)
{
    if (policy_ranks_nodes(order->policy)) {
        entry->share = &order->shares.items[order->shares.count++];
        *entry->share = (BranchShare){.node = node};
        if (node != NULL) {
            entry->share->own = share_reader_state(&order->reader, node);
        }
    }
}

static void add_subqueue(Order *order, OrderEntry *parent, Subqueue *subqueue, Walk *walk)
{
    OrderEntry *child = add_entry(order);
    child->cursor = &order->cursors.items[order->cursors.count++];
    cursor_begin(child->cursor, subqueue, walk);
    update_subqueue_head(child);
    if (child->head != NULL) {
        add_to_heap(order, parent, child);
    }
}

/* Makes the entry's sort key at least as good as that of any job beneath the branch. */
static void cover_branch(const Order *order, OrderEntry *entry, Branch *branch, const Walk *walk)
{
    const BestKey *best = branch_best_key(branch);
    SortKey *own = &entry->sort_key;
    if (branch == entry->unopened || index_key_compare(&best->key, &own->key) < 0) {
        int64_t precedence = queue_key_precedence(&best->key);
        own->key = best->key;
        own->is_expedited = precedence == PRECEDENCE_EXPEDITED;
        own->is_overdue = precedence == PRECEDENCE_OVERDUE;
    }
    own->tier = amount_max(own->tier, best->tier);
    own->partition_tier = (int32_t)amount_max(own->partition_tier, walk->partition->spec.tier);
    /* Only a policy with a factor gives ranks below 0. */
    if (order->policy->factor != NULL && branch->children != NULL) {
        entry->head_rank = INT64_MIN;
    }
}

/* The entry that another partition has already given the node, or NULL. Otherwise `added` becomes
 * that entry. */
static OrderEntry *earlier_entry(const Order *order, const OrderEntry *added)
{
    if (order->walks.count == 1) {
        return NULL;
    }
    const ShareNode *node = added->unopened->node;
    size_t *position = &order->node_entries.items[node->entity.id];
    size_t own_position = (size_t)(added - order->entries.items);
    const Branch *found =
        *position < own_position ? order->entries.items[*position].unopened : NULL;
    if (found != NULL && found->node == node) {
        return &order->entries.items[*position];
    }
    *position = own_position;
    return NULL;
}

static void add_unopened(Order *order, OrderEntry *parent, Branch *branch, Walk *walk)
{
    OrderEntry *child = add_entry(order);
    child->unopened = branch;
    child->walk = walk;
    OrderEntry *earlier = earlier_entry(order, child);
    if (earlier != NULL) {
        child->also = earlier->also;
        earlier->also = child;
        cover_branch(order, earlier, branch, walk);
        return;
    }
    child->sort_key = (SortKey){.tier = INT64_MIN, .partition_tier = INT32_MIN};
    cover_branch(order, child, branch, walk);
    add_share(order, child, branch->node);
    update_rank(order, parent, child);
    add_to_heap(order, parent, child);
}

static void add_children_of(Order *order, OrderEntry *entry, const Branch *branch, Walk *walk)
{
    for (Subqueue *subqueue = branch->subqueues; subqueue != NULL; subqueue = subqueue->next) {
        if (walk->filter == NULL || !subqueue->blocked) {
            add_subqueue(order, entry, subqueue, walk);
        }
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        if (walk->filter == NULL || child->ready_count > 0) {
            add_unopened(order, entry, child, walk);
        }
    }
}

/* Prepares the entry's heap for the node's children. */
static void begin_heap(Order *order, OrderEntry *entry, const ShareNode *node)
{
    entry->unopened = NULL;
    entry->head_rank = 0;
    entry->heap = &order->heaps.items[order->heaps.count];
    if (order->reader.has_usage) {
        entry->share->beneath =
            share_reader_total_usage(&order->reader, share_node_children(order->site, node));
    }
}

/* Fills the heap of an unopened entry, in no order. */
static void add_children(Order *order, OrderEntry *entry)
{
    const Branch *branch = entry->unopened;
    begin_heap(order, entry, branch->node);
    add_children_of(order, entry, branch, entry->walk);
    for (const OrderEntry *also = entry->also; also != NULL; also = also->also) {
        add_children_of(order, entry, also->unopened, also->walk);
    }
}

static bool may_have_offer(const OrderEntry *unopened)
{
    while (unopened != NULL && !filter_may_admit(unopened->walk->filter, unopened->unopened)) {
        unopened = unopened->also;
    }
    return unopened != NULL;
}

/* For an entry that was opened in vain. `branch` was its own. */
static void tighten_corners(const OrderEntry *entry, Branch *branch)
{
    branch_tighten_corners(branch);
    for (const OrderEntry *also = entry->also; also != NULL; also = also->also) {
        branch_tighten_corners(also->unopened);
    }
}

static void open_branch(Order *order, OrderEntry *entry)
{
    Branch *branch = entry->unopened;
    if (!may_have_offer(entry)) {
        entry->unopened = NULL;
        return;
    }
    add_children(order, entry);
    make_heap(order, entry);
    if (entry->head == NULL) {
        tighten_corners(entry, branch);
    }
}

/* Reads each subqueue's head again, drops what the filter rules out, and rebuilds the heaps. */
static void rebuild(Order *order, OrderEntry *entry, bool opens_all)
{
    if (entry->cursor != NULL) {
        update_subqueue_head(entry);
        return;
    }
    Branch *branch = entry->unopened;
    if (branch != NULL && !may_have_offer(entry)) {
        entry->unopened = NULL;
        return;
    }
    if (branch != NULL && !opens_all) {
        return;
    }
    if (branch != NULL) {
        add_children(order, entry);
    }
    size_t kept = 0;
    for (size_t i = 0; i < entry->heap_size; i++) {
        rebuild(order, entry->heap[i], opens_all);
        if (!entry_is_empty(entry->heap[i])) {
            entry->heap[kept++] = entry->heap[i];
        }
    }
    entry->heap_size = kept;
    make_heap(order, entry);
    if (branch != NULL && entry->head == NULL) {
        tighten_corners(entry, branch);
    }
}

void order_open_all(Order *order)
{
    rebuild(order, &order->entries.items[0], true);
}

/* Returns the position in Order.listed at which the partition's jobs begin. */
static size_t list_subqueues(Order *order, const Walk *walk)
{
    size_t job_count = 1;
    for (size_t i = 0; i < order->walks.count; i++) {
        job_count += order->walks.items[i]->partition->queue->root.job_count;
    }
    ARRAY_RESERVE(order->listed, job_count);
    size_t first = order->listed.count;
    ARRAY_FOREACH(Cursor, cursor, order->cursors) {
        if (cursor->walk == walk) {
            cursor_list(cursor, &order->listed);
        }
    }
    return first;
}

static void restart_subqueues(Order *order, const Walk *walk)
{
    ARRAY_FOREACH(Cursor, cursor, order->cursors) {
        if (cursor->walk == walk) {
            cursor_restart(cursor);
        }
    }
    rebuild(order, &order->entries.items[0], false);
}

/* Keys by net value */

/* A candidate, with what it is sorted by. */
typedef struct {
    int64_t first_key; /* a tier or a serial */
    IndexKey key;
    Candidate *candidate;
} Ranked;

typedef ARRAY(Ranked) RankedList;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->first_key != b->first_key ? amount_compare(a->first_key, b->first_key)
                                        : index_key_compare(&a->key, &b->key);
}

static bool is_blocked_by_bookings(const Site *site, const Job *job)
{
    Demand demand = demand_of_job(job);
    return job_is_blocked_by_bookings(job, site->now) ||
           (demand.request != NULL && node_fit_blocking_booking(site->node_fit, &demand) != NULL);
}

/* Blocked jobs are not appraised, and do not count in the others' values. Overdue and expedited
 * jobs do count. The jobs go in order of arrival, so that the sums round alike after a restart. */
static void appraise(const Policy *policy, Candidate *candidates, size_t count, const Site *site)
{
    RankedList ready = {0};
    for (size_t i = 0; i < count; i++) {
        const Job *job = candidates[i].job;
        candidates[i].is_appraised = !job->position.blocked && !is_blocked_by_bookings(site, job) &&
                                     limit_check_start(job, NULL, NULL).reason == REASON_NONE;
        if (candidates[i].is_appraised) {
            ARRAY_PUSH(ready, ((Ranked){candidates[i].key.serial, .candidate = &candidates[i]}));
        }
    }
    if (ready.count == 0) {
        return;
    }
    ARRAY_SORT(ready, compare_ranked);
    const Job **jobs = memory_new(ready.count, sizeof(*jobs));
    Appraisal *appraisals = memory_new(ready.count, sizeof(*appraisals));
    for (size_t i = 0; i < ready.count; i++) {
        jobs[i] = ready.items[i].candidate->job;
    }
    policy->appraise(jobs, ready.count, site->now, appraisals);
    for (size_t i = 0; i < ready.count; i++) {
        ready.items[i].candidate->appraisal = appraisals[i];
    }
    free(appraisals);
    free(jobs);
    ARRAY_FREE(ready);
}

static int64_t net_value_key(const Candidate *candidate)
{
    return rank_key_of_number(appraisal_net(candidate->appraisal));
}

static void rank_partition(const Policy *policy, Candidate *candidates, size_t count,
                           const Site *site)
{
    appraise(policy, candidates, count, site);
    for (size_t i = 0; i < count; i++) {
        Candidate *candidate = &candidates[i];
        if (job_is_overdue_or_expedited(candidate->job)) {
            candidate->key.major = candidate->job->expedited ? INT64_MIN : INT64_MIN + 1;
        } else {
            candidate->key.major = candidate->is_appraised ? net_value_key(candidate) : INT64_MAX;
        }
    }
}

static void rank_membership(const Policy *policy, Candidate *candidates, size_t count,
                            const Site *site)
{
    appraise(policy, candidates, count, site);
    RankedList by_submission = {0};
    RankedList by_value = {0};
    for (size_t i = 0; i < count; i++) {
        const Job *job = candidates[i].job;
        if (candidates[i].is_appraised && !job_is_overdue_or_expedited(job)) {
            Ranked ranked = {job->job_class->spec.tier, candidates[i].key, &candidates[i]};
            ARRAY_PUSH(by_submission, ranked);
            ranked.key.major = net_value_key(&candidates[i]);
            ARRAY_PUSH(by_value, ranked);
        }
    }
    ARRAY_SORT(by_submission, compare_ranked);
    ARRAY_SORT(by_value, compare_ranked);
    for (size_t i = 0; i < by_value.count; i++) {
        by_value.items[i].candidate->key = by_submission.items[i].key;
    }
    ARRAY_FREE(by_submission);
    ARRAY_FREE(by_value);
}

/* Gives the listed jobs their keys by net value. The candidates are all of a partition's, with
 * those of each membership side by side. Overdue and expedited jobs keep their order of submission.
 *
 * Under a policy that appraises, the lower net value goes first, and blocked jobs go last. Under
 * order.within_user, a membership's jobs trade keys within each tier: the best job gets the key of
 * the first submitted, and so on. So the membership's order against others does not change. */
static void rank_by_net_value(const Settings *settings, Candidate *candidates, size_t count,
                              const Site *site)
{
    if (settings->policy->appraise != NULL) {
        rank_partition(settings->policy, candidates, count, site);
        return;
    }
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || candidates[end].job->membership != candidates[first].job->membership) {
            rank_membership(settings->within_user, candidates + first, end - first, site);
            first = end;
        }
    }
}

/* Taking jobs */

void order_reset(Order *order, const Domain *domain, const Policy *policy)
{
    order->walks.count = 0;
    order->domain = domain;
    order->policy = policy;
}

void order_add_partition(Order *order, Walk *walk)
{
    ARRAY_PUSH(order->walks, walk);
}

static void clear_cursors(Order *order)
{
    ARRAY_FOREACH(Cursor, cursor, order->cursors) {
        free(cursor->skipped);
    }
    order->cursors.count = 0;
}

static void size_arrays(Order *order)
{
    size_t parts = 1;
    for (size_t i = 0; i < order->walks.count; i++) {
        parts += order->walks.items[i]->partition->queue->part_count;
    }
    ARRAY_RESERVE(order->entries, parts);
    ARRAY_RESERVE(order->heaps, parts);
    ARRAY_RESERVE(order->shares, parts);
    ARRAY_RESERVE(order->cursors, parts);
    order->entries.count = 0;
    order->heaps.count = 0;
    order->shares.count = 0;
    clear_cursors(order);
    order->listed.count = 0;
    while (order->walks.count > 1 &&
           order->node_entries.count <= order->site->share_nodes.all.count) {
        ARRAY_PUSH(order->node_entries, 0);
    }
}

void order_begin(Order *order, const Site *site)
{
    order->site = site;
    order->reader = share_reader_begin(order->domain, site->now, order->policy->factor != NULL);
    size_arrays(order);
    OrderEntry *root = add_entry(order);
    add_share(order, root, NULL);
    begin_heap(order, root, NULL);
    for (size_t i = 0; i < order->walks.count; i++) {
        Walk *walk = order->walks.items[i];
        add_children_of(order, root, &walk->partition->queue->root, walk);
    }
    make_heap(order, root);
    for (size_t i = 0; i < order->walks.count; i++) {
        const Walk *walk = order->walks.items[i];
        if (settings_appraise_jobs(&walk->partition->settings)) {
            order_open_all(order);
            size_t first = list_subqueues(order, walk);
            rank_by_net_value(&walk->partition->settings, order->listed.items + first,
                              order->listed.count - first, site);
            restart_subqueues(order, walk);
        }
    }
}

static void take_head(Order *order, OrderEntry *entry, int64_t charge)
{
    if (entry->cursor != NULL) {
        cursor_advance(entry->cursor);
        update_subqueue_head(entry);
        return;
    }
    OrderEntry *best = entry->heap[0];
    bool is_charged = charge != 0 && best->share != NULL;
    take_head(order, best, charge);
    if (is_charged) {
        share_state_charge(&best->share->own, charge);
        entry->share->beneath += charge;
        update_rank(order, entry, best);
    }
    drop_top_if_empty(entry);
    if (is_charged && policy_reranks_siblings(order->policy)) {
        for (size_t i = 0; i < entry->heap_size; i++) {
            update_rank(order, entry, entry->heap[i]);
        }
        make_heap(order, entry);
    } else {
        sift_down(entry, 0);
        update_head(order, entry);
    }
}

void order_take(Order *order, int64_t charge)
{
    take_head(order, &order->entries.items[0], charge);
}

const Candidate *order_best(Order *order)
{
    /* A head that no longer fits can only be replaced by a worse job. So it may stay in the heaps
     * until it comes to the top. */
    const OrderEntry *root = &order->entries.items[0];
    while (root->head != NULL && cursor_is_refused(cursor_of_head(root->head))) {
        order_take(order, 0);
    }
    return root->head;
}

void order_by_length(Order *order, Walk *walk)
{
    order_open_all(order);
    if (!settings_index_lengths(&walk->partition->settings)) {
        list_subqueues(order, walk);
        ARRAY_FOREACH(const Cursor, cursor, order->cursors) {
            for (size_t i = 0; cursor->walk == walk && i < cursor->listed_count; i++) {
                cursor->listed[i].length = queue_length(cursor->listed[i].job);
            }
        }
    }
    walk->by_length = true;
    restart_subqueues(order, walk);
}

void order_narrow(Order *order)
{
    ARRAY_FOREACH(Cursor, cursor, order->cursors) {
        if (cursor_is_refused(cursor)) {
            cursor_advance(cursor);
        }
    }
    rebuild(order, &order->entries.items[0], false);
}

void order_free(Order *order)
{
    ARRAY_FREE(order->entries);
    ARRAY_FREE(order->heaps);
    ARRAY_FREE(order->shares);
    clear_cursors(order);
    ARRAY_FREE(order->cursors);
    ARRAY_FREE(order->listed);
    ARRAY_FREE(order->walks);
    ARRAY_FREE(order->node_entries);
}
