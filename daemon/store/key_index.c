#include "daemon/store/key_index.h"

#include <stdbool.h>

#include "lib/base/memory.h"

enum {
    CAPACITY_MIN = 1024
};

/* Open addressing, at most three quarters full. */
typedef struct KeySlot {
    uint64_t hash;
    int64_t sequence; /* 0 in an empty slot */
} KeySlot;

/* Folds in the high bits, which a multiplying hash mixes best. */
static KeySlot *slot_at(const KeyIndex *index, uint64_t hash, size_t probe)
{
    return &index->slots[((hash ^ hash >> 32) + probe) & (index->capacity - 1)];
}

static void put(KeyIndex *index, KeySlot slot)
{
    size_t probe = 0;
    while (slot_at(index, slot.hash, probe)->sequence != 0) {
        probe++;
    }
    *slot_at(index, slot.hash, probe) = slot;
    index->count++;
}

static bool is_kept(const KeyIndex *index, const KeySlot *slot)
{
    return slot->sequence != 0 && slot->sequence >= index->first_kept;
}

static void rebuild(KeyIndex *index)
{
    KeyIndex old = *index;
    size_t kept = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        kept += is_kept(&old, &old.slots[i]);
    }
    index->capacity = CAPACITY_MIN;
    while (index->capacity < 2 * kept) {
        index->capacity *= 2;
    }
    index->slots = memory_new(index->capacity, sizeof(KeySlot));
    index->count = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        if (is_kept(&old, &old.slots[i])) {
            put(index, old.slots[i]);
        }
    }
    free(old.slots);
}

void key_index_add(KeyIndex *index, uint64_t hash, int64_t sequence)
{
    if (index->count >= index->capacity / 4 * 3) {
        rebuild(index);
    }
    put(index, (KeySlot){hash, sequence});
}

int64_t key_index_next(const KeyIndex *index, uint64_t hash, size_t *probe)
{
    while (index->capacity > 0) {
        const KeySlot *slot = slot_at(index, hash, (*probe)++);
        if (slot->sequence == 0 || slot->hash == hash) {
            return slot->sequence;
        }
    }
    return 0;
}

void key_index_clear(KeyIndex *index)
{
    free(index->slots);
    *index = (KeyIndex){0};
}
