/* Finds the kinds of node that may have room for a unit, without a look at each kind.
 *
 * For each common resource and each level of its amount, a set of bits has the kinds on which some
 * node has about that much free, or more. Call kind_filter_begin, kind_filter_add for each kind,
 * and kind_filter_finish. */
#pragma once

#include "lib/engine/model/resources.h"

/* Empty when zeroed. */
typedef struct {
    size_t word_count; /* of one set */
    ARRAY(uint64_t) words;
} KindFilter;

void kind_filter_begin(KindFilter *filter, size_t kind_count);

/* `most` is the most that is free of each resource on a node of the kind with that number. */
void kind_filter_add(KindFilter *filter, size_t number, const Resources *most);
void kind_filter_finish(KindFilter *filter);

/* The sets for one unit. They borrow from the filter. */
typedef struct {
    const uint64_t *of[RESOURCE_COUNT];
} KindSets;

KindSets kind_filter_sets(const KindFilter *filter, const Resources *unit);

/* The bits of the kinds from 64 x `word` on that may have room. */
static inline uint64_t kind_sets_word(const KindSets *sets, size_t word)
{
    uint64_t bits = UINT64_MAX;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        bits &= sets->of[i][word];
    }
    return bits;
}
