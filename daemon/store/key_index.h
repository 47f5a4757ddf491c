/* A hash index in memory for the table request_keys. Given the hash of a key, it finds the sequence
 * numbers of the writes that may have had that key.
 *
 * An index in SQLite would make each keyed write take a quarter longer. This index is split
 * into parts that grow one at a time, so that no write waits for a million keys to move. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    KEY_INDEX_PARTS = 256
};

typedef struct {
    struct KeySlot *slots;
    uint32_t capacity; /* 0, or a power of two */
    uint32_t count;
} KeyTable;

/* Empty when zeroed. */
typedef struct {
    KeyTable parts[KEY_INDEX_PARTS];
    int64_t first_kept; /* earlier sequences are dropped when room is needed */
    int64_t latest;
} KeyIndex;

/* `sequence` must be above 0, and above every sequence that was added before. */
void key_index_add(KeyIndex *index, uint64_t hash, int64_t sequence);

/* The next sequence that may have that hash, or 0 when there are no more. `*probe` is 0 at first.
 * Only sequences among the latest 2^32 writes are sure to be found. */
int64_t key_index_next(const KeyIndex *index, uint64_t hash, size_t *probe);

void key_index_clear(KeyIndex *index);
