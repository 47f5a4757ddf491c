#include "lib/engine/model/ledger_entry.h"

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

LedgerYear *ledger_find_year(const Ledger *ledger, int64_t year)
{
    for (size_t i = ledger->years.count; i > 0; i--) {
        if (ledger->years.items[i - 1].year == year) {
            return &ledger->years.items[i - 1];
        }
    }
    return NULL;
}

LedgerYear *ledger_add_year(Ledger *ledger, LedgerYear year)
{
    size_t position = ledger->years.count;
    while (position > 0 && ledger->years.items[position - 1].year > year.year) {
        position--;
    }
    ARRAY_INSERT(ledger->years, position, year);
    return &ledger->years.items[position];
}

size_t ledger_find_waiver(const Ledger *ledger, const struct Account *account, Month month)
{
    size_t position = 0;
    while (position < ledger->waivers.count &&
           (ledger->waivers.items[position].account != account ||
            ledger->waivers.items[position].month != month)) {
        position++;
    }
    return position;
}

void ledger_remove_waiver(Ledger *ledger, size_t position)
{
    free(ledger->waivers.items[position].author);
    free(ledger->waivers.items[position].reason);
    ARRAY_REMOVE(ledger->waivers, position);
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
    for (size_t i = 0; i < usages->count; i++) {
        const MonthUsage *item = &usages->items[i];
        if (item->month >= first && item->month <= last) {
            sum = amount_add(amount_add(sum, item->usage), -item->refunded);
        }
    }
    return sum;
}

void ledger_free(Ledger *ledger)
{
    for (size_t i = 0; i < ledger->waivers.count; i++) {
        free(ledger->waivers.items[i].author);
        free(ledger->waivers.items[i].reason);
    }
    ARRAY_FREE(ledger->waivers);
    ARRAY_FREE(ledger->years);
    ARRAY_FREE(ledger->holders);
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
