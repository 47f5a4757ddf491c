#include "lib/ledger/books.h"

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

LedgerYear *books_find_year(const Books *books, int64_t year)
{
    for (size_t i = books->years.count; i > 0; i--) {
        if (books->years.items[i - 1].year == year) {
            return &books->years.items[i - 1];
        }
    }
    return NULL;
}

LedgerYear *books_add_year(Books *books, LedgerYear year)
{
    size_t position = books->years.count;
    while (position > 0 && books->years.items[position - 1].year > year.year) {
        position--;
    }
    ARRAY_INSERT(books->years, position, year);
    return &books->years.items[position];
}

size_t books_find_waiver(const Books *books, const struct Account *account, Month month)
{
    size_t position = 0;
    while (position < books->waivers.count && (books->waivers.items[position].account != account ||
                                               books->waivers.items[position].month != month)) {
        position++;
    }
    return position;
}

void books_remove_waiver(Books *books, size_t position)
{
    free(books->waivers.items[position].author);
    free(books->waivers.items[position].reason);
    ARRAY_REMOVE(books->waivers, position);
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

void books_free(Books *books)
{
    for (size_t i = 0; i < books->waivers.count; i++) {
        free(books->waivers.items[i].author);
        free(books->waivers.items[i].reason);
    }
    ARRAY_FREE(books->waivers);
    ARRAY_FREE(books->years);
    ARRAY_FREE(books->holders);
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
