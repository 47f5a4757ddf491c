#include "client/bridges/slurm/levels.h"

#include <stdbool.h>

#include "lib/common/amount.h"
#include "lib/common/memory.h"

#define NONE SIZE_MAX

size_t levels_capacity(int64_t top, size_t depth)
{
    int64_t capacity = amount_min((int64_t)depth, top / 2);
    return capacity > 1 ? (size_t)capacity : 1;
}

/* Marks the longest subsequence whose keys never rise, and returns its length. Items with a key of
 * 0 are left out. */
static size_t mark_longest_subsequence(const int64_t *keys, size_t count, bool *marks)
{
    size_t *ends = memory_new(count, sizeof(*ends)); /* of the best subsequence of each length */
    size_t *previous = memory_new(count, sizeof(*previous));
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        marks[i] = false;
        if (keys[i] == 0) {
            continue;
        }
        size_t low = 0;
        size_t high = length;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (keys[ends[middle]] >= keys[i]) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        previous[i] = low > 0 ? ends[low - 1] : NONE;
        ends[low] = i;
        length += low == length;
    }
    for (size_t i = length > 0 ? ends[length - 1] : NONE; i != NONE; i = previous[i]) {
        marks[i] = true;
    }
    free(ends);
    free(previous);
    return length;
}

/* Chooses the jobs that keep their levels. Two jobs can both keep theirs if each job between them
 * can get a level in between. That is so if level plus position does not rise. Returns false if it
 * is better to keep none. */
static bool choose_jobs_to_keep(const int64_t *levels, size_t count, int64_t top, bool *kept)
{
    int64_t *keys = memory_new(count, sizeof(*keys));
    size_t ordered_count = mark_longest_subsequence(levels, count, kept);
    for (size_t i = 0; i < count; i++) {
        int64_t key = levels[i] + (int64_t)i;
        keys[i] = levels[i] > 0 && key >= (int64_t)count && key <= top ? key : 0;
    }
    size_t kept_count = mark_longest_subsequence(keys, count, kept);
    free(keys);
    /* Some jobs are in the right order, and must move only to free a level. That leaves the levels
     * tightly packed, so the next change costs more. Once such jobs outnumber the square root of
     * the count, spreading out all jobs costs fewer changes over time. */
    size_t displaced = ordered_count - kept_count;
    return kept_count > 0 && displaced * displaced <= count;
}

/* Gives levels to the jobs from `first` to before `end`, between their neighbours' levels. At
 * either end of the queue they are at most `stride` apart, to leave levels for later jobs. */
static void fill_gap(int64_t *levels, size_t count, size_t first, size_t end, int64_t top,
                     int64_t stride)
{
    int64_t above = first > 0 ? levels[first - 1] : top + 1;
    int64_t below = end < count ? levels[end] : 0;
    int64_t parts = (int64_t)(end - first) + 1;
    int64_t step = (above - below) / parts;
    if (first == 0 || end == count) {
        step = amount_min(step, stride);
    }
    int64_t level = first == 0 ? below + parts * step : above;
    for (size_t i = first; i < end; i++) {
        level -= step;
        levels[i] = level;
    }
}

void levels_assign(int64_t *levels, size_t count, int64_t top, size_t depth)
{
    if (count == 0) {
        return;
    }
    int64_t stride = amount_max(top / (3 * (int64_t)levels_capacity(top, depth)), 1);
    bool *kept = memory_new(count, sizeof(*kept));
    if (!choose_jobs_to_keep(levels, count, top, kept)) {
        memset(kept, 0, count * sizeof(*kept));
        levels[0] = top - top / 4;
        kept[0] = true;
    }
    size_t first = 0;
    for (size_t i = 0; i <= count; i++) {
        if (i == count || kept[i]) {
            fill_gap(levels, count, first, i, top, stride);
            first = i + 1;
        }
    }
    free(kept);
}
