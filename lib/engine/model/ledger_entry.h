/* What the ledger keeps: its entries, and its parts of a domain and of a project's account. */
#pragma once

#include "lib/common/calendar.h"
#include "lib/common/memory.h"

struct Account;

/* The numbers are those of fairshare.v1.EntryKind. */
typedef enum {
    ENTRY_AWARD = 1,
    ENTRY_SUPPLEMENT,
    ENTRY_WITHDRAWAL,
    ENTRY_TRANSFER_OUT,
    ENTRY_TRANSFER_IN,
    ENTRY_REWARD,
    ENTRY_PENALTY,
    ENTRY_EXPIRY,
    ENTRY_REVERSAL,
} EntryKind;

typedef struct LedgerEntry {
    int64_t id; /* from 1, without gaps. A transfer in comes right after its transfer out. */
    struct Account *account;
    int64_t year;
    EntryKind kind;
    int64_t amount; /* negative for what it takes */
    int64_t effective_time;
    int64_t entry_time;
    const char *author; /* these two are owned, once the entry is in the ledger */
    const char *reason;
    int64_t reverses;
    int64_t reversed_by;
} LedgerEntry;

typedef ARRAY(LedgerEntry *) EntryList;

/* An allocation year that has entries. Its months are numbered from 1. */
typedef struct {
    int64_t year;
    int first_month; /* the first that is to be closed */
    int last_closed; /* or 0 */
    int64_t carried;
    int64_t released; /* of the reserve, so far */
    int64_t granted;  /* by all grants ever entered; bounds every other sum */
} LedgerYear;

typedef struct {
    struct Account *account;
    Month month;
    int64_t entry_time;
    char *author;
    char *reason;
} Waiver;

/* A domain's part. Empty when zeroed. */
typedef struct {
    ARRAY(struct Account *) holders; /* the accounts that have entries */
    ARRAY(LedgerYear) years;         /* in order */
    ARRAY(Waiver) waivers;
} Ledger;

/* The usage and the refunds that are posted in one month. */
typedef struct {
    Month month;
    int64_t usage;
    int64_t refunded;
} MonthUsage;

typedef ARRAY(MonthUsage) MonthUsages;

/* Sums over the runs beneath a project, which bound their usage without a walk. */
typedef struct {
    Wide width; /* each rounded up */
    Wide width_by_origin;
    Wide posted;
} Accrual;

/* A project's part. Empty when zeroed. */
typedef struct {
    EntryList entries;
    MonthUsages posted; /* see posting.h */
    Accrual accrual;
    bool has_rate; /* the rate that delivers its award; see funding.h */
    Fraction rate;

    /* These follow from the above and the time. */
    int64_t year;       /* the present one, if it has entries */
    bool has_award;     /* a grant of that year has taken effect */
    bool had_award;     /* in an earlier year */
    int64_t allocation; /* of that year */
    int64_t year_posted;
    bool is_exhausted; /* as of the last exhaustion_refresh */
    bool has_changed;  /* has_award has, since then */
} Funding;

/* A mistake and its reversal count for nothing. */
static inline bool entry_counts(const LedgerEntry *entry)
{
    return entry->kind != ENTRY_REVERSAL && entry->reversed_by == 0;
}

static inline bool entry_is_grant(const LedgerEntry *entry)
{
    return entry->kind == ENTRY_AWARD || entry->kind == ENTRY_SUPPLEMENT ||
           entry->kind == ENTRY_TRANSFER_IN;
}

/* The word for a kind in messages and in the database. */
const char *entry_kind_name(EntryKind kind);

/* NULL for a year without entries. The pointer lasts until another year is added. */
LedgerYear *ledger_find_year(const Ledger *ledger, int64_t year);
LedgerYear *ledger_add_year(Ledger *ledger, LedgerYear year);

/* The first month that is still to be closed; 13 when the year is closed. */
static inline int ledger_year_next_month(const LedgerYear *year)
{
    return year->last_closed > 0 ? year->last_closed + 1 : year->first_month;
}

/* The waiver's position, or the count of them if there is none. */
size_t ledger_find_waiver(const Ledger *ledger, const struct Account *account, Month month);
void ledger_remove_waiver(Ledger *ledger, size_t position);

/* The month's item, which is added if it is missing. */
MonthUsage *month_usages_at(MonthUsages *usages, Month month);

/* Usage less refunds in the months from `first` to `last`. */
int64_t month_usages_sum(const MonthUsages *usages, Month first, Month last);

void ledger_free(Ledger *ledger);
void entries_free(EntryList *entries);
