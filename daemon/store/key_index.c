#include "daemon/store/key_index.h"

#include <stdbool.h>

#include "lib/common/memory.h"

enum {
    CAPACITY_MIN = 16
};

/* Open addressing, at most three quarters full. */
typedef struct KeySlot {
    uint32_t tag; /* of the hash; 0 in an empty slot */
    uint32_t low_sequence;
} KeySlot;

/* Folds in the high bits, which a multiplying hash mixes best. */
static size_t part_of(uint64_t hash)
{
    return (hash ^ hash >> 32) % KEY_INDEX_PARTS;
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)((hash ^ hash >> 32) / KEY_INDEX_PARTS) | UINT32_C(1) << 31;
}

static int64_t sequence_of(const KeyIndex *index, const KeySlot *slot)
{
    uint32_t age = (uint32_t)index->latest - slot->low_sequence;
    return index->latest - age;
}

static KeySlot *slot_at(const KeyTable *table, uint32_t tag, size_t probe)
{
    return &table->slots[(tag + probe) & (table->capacity - 1)];
}

static void put(KeyTable *table, KeySlot slot)
{
    size_t probe = 0;
    while (slot_at(table, slot.tag, probe)->tag != 0) {
        probe++;
    }
    *slot_at(table, slot.tag, probe) = slot;
    table->count++;
}

static bool is_kept(const KeyIndex *index, const KeySlot *slot)
{
    return slot->tag != 0 && sequence_of(index, slot) >= index->first_kept;
}

static void rebuild(const KeyIndex *index, KeyTable *table)
{
    KeyTable old = *table;
    size_t kept = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        kept += is_kept(index, &old.slots[i]);
    }
    *table = (KeyTable){.capacity = CAPACITY_MIN};
    while (table->capacity < 2 * kept) {
        table->capacity *= 2;
    }
    table->slots = memory_new(table->capacity, sizeof(KeySlot));
    for (size_t i = 0; i < old.capacity; i++) {
        if (is_kept(index, &old.slots[i])) {
            put(table, old.slots[i]);
        }
    }
    free(old.slots);
}

void key_index_add(KeyIndex *index, uint64_t hash, int64_t sequence)
{
    KeyTable *table = &index->parts[part_of(hash)];
    index->latest = sequence;
    if (table->count >= table->capacity / 4 * 3) {
        rebuild(index, table);
    }
    put(table, (KeySlot){tag_of(hash), (uint32_t)sequence});
}

int64_t key_index_next(const KeyIndex *index, uint64_t hash, size_t *probe)
{
    const KeyTable *table = &index->parts[part_of(hash)];
    uint32_t tag = tag_of(hash);
    while (table->capacity > 0) {
        const KeySlot *slot = slot_at(table, tag, (*probe)++);
        if (slot->tag == 0) {
            break;
        }
        if (slot->tag == tag) {
            return sequence_of(index, slot);
        }
    }
    return 0;
}

void key_index_clear(KeyIndex *index)
{
    for (size_t i = 0; i < KEY_INDEX_PARTS; i++) {
        free(index->parts[i].slots);
    }
    *index = (KeyIndex){0};
}
