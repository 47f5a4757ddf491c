#include "lib/engine/queue/node_entries.h"

enum {
    BLOCK_ENTRIES = 64
};

static bool is_before(const NodeEntry *a, const NodeEntry *b)
{
    if (a->keys[0] != b->keys[0]) {
        return a->keys[0] < b->keys[0];
    }
    return a->keys[1] != b->keys[1] ? a->keys[1] < b->keys[1] : a->node < b->node;
}

/* The last block that begins no later than the entry, or else the first. */
static size_t find_block(const NodeEntries *list, const NodeEntry *entry)
{
    size_t low = 0;
    size_t high = list->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (is_before(entry, &list->items[middle].entries[0])) {
            high = middle;
        } else {
            low = middle;
        }
    }
    return low;
}

static size_t count_before(const EntryBlock *block, const NodeEntry *entry)
{
    size_t low = 0;
    size_t high = block->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (is_before(&block->entries[middle], entry)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void insert_block(NodeEntries *list, size_t position, const NodeEntry *entries, size_t count)
{
    EntryBlock block = {memory_allocate(BLOCK_ENTRIES * sizeof(NodeEntry)), .count = count};
    memcpy(block.entries, entries, count * sizeof(NodeEntry));
    ARRAY_INSERT(*list, position, block);
}

void node_entries_insert(NodeEntries *list, const NodeEntry *entry)
{
    if (list->count == 0) {
        insert_block(list, 0, entry, 1);
        return;
    }
    size_t number = find_block(list, entry);
    EntryBlock *block = &list->items[number];
    block->bounds = (EntryBounds){0};
    if (block->count == BLOCK_ENTRIES) {
        block->count = BLOCK_ENTRIES / 2;
        insert_block(list, number + 1, block->entries + block->count, BLOCK_ENTRIES / 2);
        block = &list->items[number + !is_before(entry, list->items[number + 1].entries)];
    }
    size_t position = count_before(block, entry);
    memmove(&block->entries[position + 1], &block->entries[position],
            (block->count - position) * sizeof(NodeEntry));
    block->entries[position] = *entry;
    block->count++;
}

/* Moves a block's entries to the one before it, if they are few, so that blocks stay well
 * filled. */
static void merge_with_previous(NodeEntries *list, size_t number)
{
    EntryBlock *block = &list->items[number];
    EntryBlock *previous = number > 0 ? block - 1 : NULL;
    if (previous != NULL && previous->count + block->count <= BLOCK_ENTRIES / 2) {
        memcpy(previous->entries + previous->count, block->entries,
               block->count * sizeof(NodeEntry));
        previous->count += block->count;
        previous->bounds = (EntryBounds){0};
        block->count = 0;
    }
    if (block->count == 0) {
        free(block->entries);
        ARRAY_REMOVE(*list, number);
    }
}

void node_entries_remove(NodeEntries *list, const NodeEntry *entry)
{
    size_t number = find_block(list, entry);
    EntryBlock *block = &list->items[number];
    size_t position = count_before(block, entry);
    block->count--;
    block->bounds = (EntryBounds){0};
    memmove(&block->entries[position], &block->entries[position + 1],
            (block->count - position) * sizeof(NodeEntry));
    merge_with_previous(list, number);
}

void entry_block_find_most(EntryBlock *block)
{
    block->bounds = (EntryBounds){.is_known = true};
    for (size_t i = 0; i < block->count; i++) {
        resources_raise_to(&block->bounds.most, &block->entries[i].amounts);
    }
}

EntryBounds node_entries_bounds(NodeEntries *list)
{
    EntryBounds bounds = {.is_known = true};
    ARRAY_FOREACH(EntryBlock, block, *list) {
        if (!block->bounds.is_known) {
            entry_block_find_most(block);
        }
        resources_raise_to(&bounds.most, &block->bounds.most);
    }
    return bounds;
}

void node_entries_free(NodeEntries *list)
{
    ARRAY_FOREACH(EntryBlock, block, *list) {
        free(block->entries);
    }
    ARRAY_FREE(*list);
}
