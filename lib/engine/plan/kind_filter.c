#include "lib/engine/plan/kind_filter.h"

enum {
    EXACT_LEVELS = 8, /* each amount below this has a level of its own */
    LEVELS_PER_DOUBLING = 4,
    LEVEL_COUNT = 96, /* the last is for all amounts from about 30 million on */
};

static size_t level_of(int64_t amount)
{
    if (amount < EXACT_LEVELS) {
        return (size_t)amount_max(amount, 0);
    }
    /* What is left after the shift is the first three bits, from 4 to 7. */
    int shift = 61 - __builtin_clzll((uint64_t)amount);
    return (size_t)amount_min((int64_t)shift * LEVELS_PER_DOUBLING + (amount >> shift),
                              LEVEL_COUNT - 1);
}

static uint64_t *set_at(const KindFilter *filter, size_t resource, size_t level)
{
    return filter->words.items + (resource * LEVEL_COUNT + level) * filter->word_count;
}

void kind_filter_begin(KindFilter *filter, size_t kind_count)
{
    filter->word_count = kind_count / 64 + 1;
    filter->words.count = filter->word_count * LEVEL_COUNT * RESOURCE_COUNT;
    ARRAY_RESERVE(filter->words, filter->words.count);
    memset(filter->words.items, 0, filter->words.count * sizeof(uint64_t));
}

void kind_filter_add(KindFilter *filter, size_t number, const Resources *most)
{
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        set_at(filter, i, level_of(most->of[i]))[number / 64] |= UINT64_C(1) << number % 64;
    }
}

void kind_filter_finish(KindFilter *filter)
{
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        uint64_t *words = set_at(filter, i, 0);
        for (size_t word = (LEVEL_COUNT - 1) * filter->word_count; word > 0; word--) {
            words[word - 1] |= words[word - 1 + filter->word_count];
        }
    }
}

KindSets kind_filter_sets(const KindFilter *filter, const Resources *unit)
{
    KindSets sets;
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        sets.of[i] = set_at(filter, i, level_of(unit->of[i]));
    }
    return sets;
}
