#include "lib/plan/order.h"

#include "lib/engine.h"
#include "lib/plan/appraisals.h"

/* A branch or a lane, as one plan sees it. Lanes stand at 0. */
typedef struct OrderEntry {
    const Candidate *head; /* its best job, or NULL when it has no more */
    int64_t standing;      /* among its siblings */
    int64_t next_standing; /* of the child that has the head, against any node */

    struct OrderEntry **heap; /* of a branch: the children that have a head */
    size_t heap_size;
    BranchStake *stake; /* of a branch, if the policy ranks nodes */
    Cursor *cursor;     /* of a lane */
} Entry;

/* Compares the standings from two siblings down to their heads' lanes. */
static int compare_paths(const Entry *a, const Entry *b)
{
    if (a->standing != b->standing) {
        return amount_compare(a->standing, b->standing);
    }
    while (a->next_standing == b->next_standing && (a->cursor == NULL || b->cursor == NULL)) {
        a = a->cursor == NULL ? a->heap[0] : a;
        b = b->cursor == NULL ? b->heap[0] : b;
    }
    return amount_compare(a->next_standing, b->next_standing);
}

/* For two children of one branch. explain/leads.c names these keys. */
static bool goes_before(const Entry *a, const Entry *b)
{
    const Job *a_job = a->head->job;
    const Job *b_job = b->head->job;
    if (a->head->length != b->head->length) {
        return a->head->length < b->head->length;
    }
    if (a_job->seat.precedence == PRECEDENCE_EXPEDITED ||
        b_job->seat.precedence == PRECEDENCE_EXPEDITED) {
        return a_job->expedited == b_job->expedited
                   ? index_key_compare(&a->head->key, &b->head->key) < 0
                   : a_job->expedited;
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
    return index_key_compare(&a->head->key, &b->head->key) < 0;
}

static void sift_down(Entry *branch, size_t position)
{
    Entry **heap = branch->heap;
    Entry *sinking = heap[position];
    for (size_t child = 2 * position + 1; child < branch->heap_size; child = 2 * position + 1) {
        if (child + 1 < branch->heap_size && goes_before(heap[child + 1], heap[child])) {
            child++;
        }
        if (!goes_before(heap[child], sinking)) {
            break;
        }
        heap[position] = heap[child];
        position = child;
    }
    heap[position] = sinking;
}

static void update_head(const Order *order, Entry *branch)
{
    const Entry *best = branch->heap_size > 0 ? branch->heap[0] : NULL;
    branch->head = best != NULL ? best->head : NULL;
    if (best != NULL && best->stake != NULL) {
        branch->next_standing =
            policy_standing(order->policy, &best->stake->own, branch->stake->beneath);
    }
}

static void update_lane_head(Entry *lane)
{
    lane->head = lane->cursor->head.job != NULL ? &lane->cursor->head : NULL;
}

static void update_standing(const Order *order, const Entry *parent, Entry *child)
{
    if (child->stake != NULL) {
        child->standing = policy_standing_among_siblings(order->policy, &child->stake->own,
                                                         parent->stake->beneath);
    }
}

static void make_heap(const Order *order, Entry *branch)
{
    for (size_t i = branch->heap_size / 2; i > 0; i--) {
        sift_down(branch, i - 1);
    }
    update_head(order, branch);
}

/* The arrays were sized beforehand, so pointers into them last. */
static Entry *add_child(Order *order, Entry *parent)
{
    Entry *child = &order->entries.items[order->entries.count++];
    *child = (Entry){0};
    order->heaps.items[order->heaps.count++] = child;
    parent->heap_size++;
    return child;
}

typedef struct {
    Survey survey;
    bool with_blocked;
    const NodeList *top_projects;
} Scope;

static bool is_in_scope(const Scope *scope, const Branch *branch)
{
    return scope->with_blocked || branch->ready_count > 0;
}

/* `node` is NULL for the root, which has no siblings to be compared with. */
static void add_stake(Order *order, const Scope *scope, Entry *entry, const Node *node)
{
    if (!policy_ranks_nodes(order->policy)) {
        return;
    }
    entry->stake = &order->stakes.items[order->stakes.count++];
    *entry->stake = (BranchStake){.node = node};
    if (node != NULL) {
        entry->stake->own = survey_stake(&scope->survey, node);
    }
    if (scope->survey.has_usage) {
        const NodeList *children = node != NULL ? &node->children : scope->top_projects;
        entry->stake->beneath = survey_total_usage(&scope->survey, children);
    }
}

static void build_branch(Order *order, const Scope *scope, Entry *entry, const Branch *branch)
{
    entry->heap = &order->heaps.items[order->heaps.count];
    for (Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        if (scope->with_blocked || !lane->blocked) {
            Entry *child = add_child(order, entry);
            child->cursor = &order->cursors.items[order->cursors.count++];
            cursor_begin(child->cursor, lane, &order->walk);
            update_lane_head(child);
        }
    }
    /* The heap must be one stretch, so it is filled before any child makes its own. */
    size_t position = entry->heap_size;
    for (const Branch *at = branch->children; at != NULL; at = at->next) {
        if (is_in_scope(scope, at)) {
            Entry *child = add_child(order, entry);
            add_stake(order, scope, child, at->node);
            update_standing(order, entry, child);
        }
    }
    for (const Branch *at = branch->children; at != NULL; at = at->next) {
        if (is_in_scope(scope, at)) {
            build_branch(order, scope, entry->heap[position++], at);
        }
    }
    make_heap(order, entry);
}

/* Takes each lane's head as it now is, and rebuilds the heaps. */
static void rebuild(Order *order, Entry *entry)
{
    if (entry->cursor != NULL) {
        update_lane_head(entry);
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < entry->heap_size; i++) {
        rebuild(order, entry->heap[i]);
        if (entry->heap[i]->head != NULL) {
            entry->heap[kept++] = entry->heap[i];
        }
    }
    entry->heap_size = kept;
    make_heap(order, entry);
}

static void list_lanes(Order *order)
{
    ARRAY_RESERVE(order->listed, order->partition->queue.root.job_count + 1);
    for (size_t i = 0; i < order->cursors.count; i++) {
        cursor_list(&order->cursors.items[i], &order->walk, &order->listed);
    }
}

static void restart_lanes(Order *order)
{
    for (size_t i = 0; i < order->cursors.count; i++) {
        cursor_restart(&order->cursors.items[i], &order->walk);
    }
    rebuild(order, &order->entries.items[0]);
}

void order_begin(Order *order, const Engine *engine, const Partition *partition, Filter *filter)
{
    int64_t now = engine->now;
    bool with_blocked = filter == NULL;
    size_t room = partition->queue.part_count + 1;
    ARRAY_RESERVE(order->entries, room);
    ARRAY_RESERVE(order->heaps, room);
    ARRAY_RESERVE(order->stakes, room);
    ARRAY_RESERVE(order->cursors, room);
    order->entries.count = 1;
    order->heaps.count = 0;
    order->stakes.count = 0;
    order->cursors.count = 0;
    order->listed.count = 0;
    order->partition = partition;
    order->policy = partition->settings.policy;
    order->walk = (Walk){0};

    Scope scope = {survey_begin(partition->domain, now, order->policy->factor != NULL),
                   with_blocked, &engine->top_projects};
    Entry *root = &order->entries.items[0];
    *root = (Entry){0};
    add_stake(order, &scope, root, NULL);
    build_branch(order, &scope, root, &partition->queue.root);
    order->walk.filter = filter;
    if (settings_appraise_jobs(&partition->settings)) {
        list_lanes(order);
        appraisals_rank(&partition->settings, order->listed.items, order->listed.count, now);
        restart_lanes(order);
    }
}

static void take_head(Order *order, Entry *entry, int64_t charge)
{
    if (entry->cursor != NULL) {
        cursor_advance(entry->cursor, &order->walk);
        update_lane_head(entry);
        return;
    }
    Entry *best = entry->heap[0];
    bool is_charged = charge != 0 && best->stake != NULL;
    take_head(order, best, charge);
    if (is_charged) {
        stake_charge(&best->stake->own, charge);
        entry->stake->beneath += charge;
        update_standing(order, entry, best);
    }
    if (best->head == NULL) {
        entry->heap[0] = entry->heap[--entry->heap_size];
    }
    if (is_charged && policy_reranks_siblings(order->policy)) {
        for (size_t i = 0; i < entry->heap_size; i++) {
            update_standing(order, entry, entry->heap[i]);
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
    if (!settings_index_lengths(&order->partition->settings)) {
        list_lanes(order);
        for (size_t i = 0; i < order->cursors.count; i++) {
            const Cursor *cursor = &order->cursors.items[i];
            for (size_t j = 0; j < cursor->listed_count; j++) {
                cursor->listed[j].length = queue_length(cursor->listed[j].job);
            }
        }
    }
    order->walk.by_length = true;
    restart_lanes(order);
}

void order_narrow(Order *order)
{
    for (size_t i = 0; i < order->cursors.count; i++) {
        if (is_refused(order, order->cursors.items[i].head.job)) {
            cursor_advance(&order->cursors.items[i], &order->walk);
        }
    }
    rebuild(order, &order->entries.items[0]);
}

void order_free(Order *order)
{
    ARRAY_FREE(order->entries);
    ARRAY_FREE(order->heaps);
    ARRAY_FREE(order->stakes);
    ARRAY_FREE(order->cursors);
    ARRAY_FREE(order->listed);
}
