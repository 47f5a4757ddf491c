/* A branch or a lane as one plan sees it, and which of two siblings goes first. For order.c. */
#pragma once

#include "lib/engine/plan/order.h"

/* What jobs are compared by, apart from the standings of their nodes. */
typedef struct {
    int64_t length;
    int64_t tier;
    IndexKey key;
    bool is_expedited;
    bool is_exhausted;
    bool is_overdue;
} SortKey;

/* An unopened branch has no head yet. It stands for a job that is at least as good as any of its
 * own, so it comes to the top of its heap no later than they would. Lanes stand at 0. */
typedef struct OrderEntry {
    const Candidate *head; /* its best job, or NULL when it has no more */
    Branch *unopened;
    SortKey sort_key;      /* of the head */
    int64_t standing;      /* among its siblings */
    int64_t next_standing; /* of the child that has the head, against any node */

    struct OrderEntry **heap; /* of an open branch: the children that may have a job */
    size_t heap_size;
    BranchShare *share; /* of a branch, if the policy ranks nodes */
    Cursor *cursor;     /* of a lane */
} OrderEntry;

static inline bool entry_is_spent(const OrderEntry *entry)
{
    return entry->head == NULL && entry->unopened == NULL;
}

/* Compares the standings from two siblings down to their heads' lanes. */
static inline int entry_compare_paths(const OrderEntry *a, const OrderEntry *b)
{
    if (a->standing != b->standing) {
        return amount_compare(a->standing, b->standing);
    }
    while (a->next_standing == b->next_standing && (a->heap != NULL || b->heap != NULL)) {
        a = a->heap != NULL ? a->heap[0] : a;
        b = b->heap != NULL ? b->heap[0] : b;
    }
    return amount_compare(a->next_standing, b->next_standing);
}

/* For two children of one branch. explain/leads.c names these keys. */
static inline bool entry_goes_before(const OrderEntry *left, const OrderEntry *right)
{
    const SortKey *a = &left->sort_key;
    const SortKey *b = &right->sort_key;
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
