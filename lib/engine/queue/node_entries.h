/* Amounts on nodes, in a sorted list that is quick both to change and to read through.
 *
 * The entries lie by value in blocks of a few kilobytes. Two lists are of this form: the nodes of a
 * kind in placement order, and what running jobs hold in order of their ends. */
#pragma once

#include "lib/engine/model/resources.h"

/* Entries are sorted by the two keys, and then by node. No two are equal in all three. */
typedef struct {
    int64_t keys[2];
    int64_t node; /* an id */
    Resources amounts;
} NodeEntry;

/* What a reader has found out about some entries, so that it can skip them. See
 * plan/node_search.c. Nothing is known when it is zeroed. */
typedef struct {
    bool is_known;
    Resources most; /* no entry has more */
    /* In the plan and view with that stamp, no node keeps more than `most_later` free for longer
     * than `after` seconds. */
    uint64_t stamp;
    int64_t after;
    Resources most_later;
} EntryBounds;

typedef struct {
    NodeEntry *entries;
    size_t count;       /* at least 1 */
    EntryBounds bounds; /* zeroed whenever the block changes */
} EntryBlock;

/* Empty when zeroed. */
typedef ARRAY(EntryBlock) NodeEntries;

void node_entries_insert(NodeEntries *list, const NodeEntry *entry);

/* The list must have an entry with those keys and that node. */
void node_entries_remove(NodeEntries *list, const NodeEntry *entry);

/* Makes the block's `most` known. */
void entry_block_find_most(EntryBlock *block);

/* The same for every block. Returns the bounds of the whole list. */
EntryBounds node_entries_bounds(NodeEntries *list);

void node_entries_free(NodeEntries *list);
