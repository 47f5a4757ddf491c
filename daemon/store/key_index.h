/* Finds the writes that may have had a key, by the key's hash.
 *
 * This stands in for an index in SQLite, which made each keyed write take a quarter longer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Empty when zeroed. */
typedef struct {
    struct KeySlot *slots;
    size_t capacity; /* 0, or a power of two */
    size_t count;
    int64_t first_kept; /* earlier sequences are dropped when room is needed */
} KeyIndex;

/* `sequence` is above 0. */
void key_index_add(KeyIndex *index, uint64_t hash, int64_t sequence);

/* The next sequence with that hash, or 0 when there are no more. `*probe` is 0 at first. */
int64_t key_index_next(const KeyIndex *index, uint64_t hash, size_t *probe);

void key_index_clear(KeyIndex *index);
