#include "lib/engine/model/allocation.h"

const char *entry_kind_name(EntryKind kind)
{
    static const char *const names[] = {
        [ENTRY_AWARD] = "award",
        [ENTRY_SUPPLEMENT] = "supplement",
        [ENTRY_WITHDRAWAL] = "withdrawal",
        [ENTRY_TRANSFER_OUT] = "transfer out",
        [ENTRY_TRANSFER_IN] = "transfer in",
        [ENTRY_REWARD] = "reward",
        [ENTRY_PENALTY] = "penalty",
        [ENTRY_EXPIRY] = "expiry",
        [ENTRY_REVERSAL] = "reversal",
    };
    return names[kind];
}

MonthUsage *month_usages_at(MonthUsages *usages, Month month)
{
    size_t position = usages->count;
    while (position > 0 && usages->items[position - 1].month >= month) {
        position--;
    }
    if (position == usages->count || usages->items[position].month != month) {
        ARRAY_INSERT(*usages, position, ((MonthUsage){.month = month}));
    }
    return &usages->items[position];
}

int64_t month_usages_sum(const MonthUsages *usages, Month first, Month last)
{
    int64_t sum = 0;
    ARRAY_FOREACH(const MonthUsage, item, *usages) {
        if (item->month >= first && item->month <= last) {
            sum = amount_add(amount_add(sum, item->usage), -item->refunded);
        }
    }
    return sum;
}

void entries_free(EntryList *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        free((char *)entries->items[i]->author);
        free((char *)entries->items[i]->reason);
        free(entries->items[i]);
    }
    ARRAY_FREE(*entries);
}

const char *closing_outcome_name(ClosingOutcome outcome)
{
    static const char *const names[] = {
        [CLOSING_UNCHANGED] = "unchanged", [CLOSING_PENALIZED] = "penalized",
        [CLOSING_REWARDED] = "rewarded",   [CLOSING_WAIVED] = "waived",
        [CLOSING_EXEMPT] = "exempt",       [CLOSING_EXPIRED] = "expired",
    };
    return names[outcome];
}

Closing closing_copy(const Closing *closing)
{
    Closing copy = *closing;
    memset(&copy.projects, 0, sizeof(copy.projects));
    for (size_t i = 0; i < closing->projects.count; i++) {
        ClosingProject project = closing->projects.items[i];
        project.explanation = memory_copy_text(project.explanation);
        ARRAY_PUSH(copy.projects, project);
    }
    memset(&copy.settings, 0, sizeof(copy.settings));
    for (size_t i = 0; i < closing->settings.count; i++) {
        ARRAY_PUSH(copy.settings, closing->settings.items[i]);
    }
    return copy;
}

void closings_free(Closings *closings)
{
    ARRAY_FOREACH(Closing, closing, *closings) {
        for (size_t j = 0; j < closing->projects.count; j++) {
            free(closing->projects.items[j].explanation);
        }
        ARRAY_FREE(closing->projects);
        ARRAY_FREE(closing->settings);
    }
    ARRAY_FREE(*closings);
}
