#include "daemon/http/memory_budget.h"

#include <stdio.h>
#include <utlist.h>

#include "lib/common/memory.h"

enum {
    BUDGET_SIZE = 128 << 20
};

typedef struct {
    const char *holder;
    size_t size;
} HolderUsage;

static size_t total_size(const MemoryBudget *budget)
{
    size_t total = 0;
    for (const Reservation *at = budget->reservations; at != NULL; at = at->next) {
        total += at->size;
    }
    return total;
}

static int compare_holders(const void *left, const void *right)
{
    return strcmp(((const HolderUsage *)left)->holder, ((const HolderUsage *)right)->holder);
}

/* In a tie, the requester counts as the largest, so it cannot evict a holder of the same size. */
static const char *find_largest_holder(const MemoryBudget *budget, const char *requester)
{
    ARRAY(HolderUsage) usages = {0};
    for (const Reservation *at = budget->reservations; at != NULL; at = at->next) {
        ARRAY_PUSH(usages, ((HolderUsage){at->holder, at->size}));
    }
    ARRAY_SORT(usages, compare_holders);
    HolderUsage largest = {requester, 0};
    for (size_t i = 0; i < usages.count; i++) {
        HolderUsage *sum = &usages.items[i];
        if (i > 0 && compare_holders(sum, sum - 1) == 0) {
            sum->size += usages.items[i - 1].size;
        }
        if (sum->size > largest.size ||
            (sum->size == largest.size && strcmp(sum->holder, requester) == 0)) {
            largest = *sum;
        }
    }
    ARRAY_FREE(usages);
    return largest.holder;
}

/* The largest holder's oldest reservation that may be evicted, or NULL. */
static Reservation *find_victim(const MemoryBudget *budget, const Reservation *wanted)
{
    const char *holder = find_largest_holder(budget, wanted->holder);
    for (Reservation *at = budget->reservations; at != NULL; at = at->next) {
        if (at != wanted && at->may_be_evicted && at->size > 0 && strcmp(at->holder, holder) == 0) {
            return at;
        }
    }
    return NULL;
}

bool budget_reserve(MemoryBudget *budget, Reservation *reservation, const char *holder, size_t size)
{
    if (reservation->prev == NULL) {
        snprintf(reservation->holder, sizeof(reservation->holder), "%s", holder);
        DL_APPEND(budget->reservations, reservation);
    }
    bool has_grown = size > reservation->size;
    reservation->size = size;
    while (has_grown && total_size(budget) > BUDGET_SIZE) {
        Reservation *victim = size <= BUDGET_SIZE ? find_victim(budget, reservation) : NULL;
        if (victim == NULL) {
            budget_release(budget, reservation);
            return false;
        }
        budget->evict(victim);
    }
    return true;
}

void budget_release(MemoryBudget *budget, Reservation *reservation)
{
    if (reservation->prev != NULL) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the reservation is in the list
        DL_DELETE(budget->reservations, reservation);
        reservation->prev = NULL;
        reservation->size = 0;
    }
}
