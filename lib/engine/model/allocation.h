/* The records of allocations: ledger entries, allocation years, waivers, posted usage and closings.
 *
 * A project's allocation is the sum of its entries. An entry is never deleted; a mistake is
 * cancelled by a reversal. A closing records what the end of one month did to the allocations of
 * one domain. ledger/ has the rules. All amounts are in core-seconds. */
#pragma once

#include "lib/engine/model/share_node.h"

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

/* Who makes an entry, and why. */
typedef struct {
    const char *author;
    const char *reason;
} Signature;

typedef struct LedgerEntry {
    int64_t id; /* from 1, without gaps. A transfer in comes right after its transfer out. */
    Account *account;
    int64_t year;
    EntryKind kind;
    int64_t amount; /* negative if the entry lowers the allocation */
    int64_t effective_time;
    int64_t entry_time;
    const char *author; /* the texts are owned once the entry is in the ledger */
    const char *reason;
    int64_t reverses; /* this field and the next are ids of entries, or 0 */
    int64_t reversed_by;
} LedgerEntry;

typedef ARRAY(LedgerEntry *) EntryList;

/* An allocation year that has entries. Its months are numbered from 1. */
typedef struct {
    int64_t year;
    int first_month;  /* the first month that is to be closed */
    int last_closed;  /* the last month that has been closed, or 0 */
    int64_t carried;  /* the pool that the last closing left for the next */
    int64_t released; /* the part of the reserve that has gone into the pool */
    int64_t granted;  /* the sum of all grants ever entered, which bounds every other sum */
} LedgerYear;

typedef struct {
    Account *account;
    Month month;
    int64_t entry_time;
    char *author;
    char *reason;
} Waiver;

/* The usage and the refunds that are posted in one month. */
typedef struct {
    Month month;
    int64_t usage;
    int64_t refunded;
} MonthUsage;

typedef ARRAY(MonthUsage) MonthUsages;

/* False for a reversal and for the entry that it reverses, since the two cancel out. */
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

/* The first month that is still to be closed; 13 when the year is closed. */
static inline int ledger_year_next_month(const LedgerYear *year)
{
    return year->last_closed > 0 ? year->last_closed + 1 : year->first_month;
}

/* Finds the month's item, and adds it if it is missing. */
MonthUsage *month_usages_at(MonthUsages *usages, Month month);

/* Usage less refunds in the months from `first` to `last`. */
int64_t month_usages_sum(const MonthUsages *usages, Month first, Month last);
void entries_free(EntryList *entries);

typedef enum {
    CLOSING_UNCHANGED = 1,
    CLOSING_PENALIZED,
    CLOSING_REWARDED,
    CLOSING_WAIVED,
    CLOSING_EXEMPT,
    CLOSING_EXPIRED,
} ClosingOutcome;

/* The word for an outcome in output and in the database. */
const char *closing_outcome_name(ClosingOutcome outcome);

#define CLOSING_NO_BOUND INT64_C(-1)

typedef struct {
    Account *account;
    size_t sheet_position; /* the project's position in the closing's worksheet */
    ClosingOutcome outcome;
    int64_t before; /* the balance at the month's end */
    int64_t after;  /* the balance after the penalty, reward or expiry */
    int64_t usage;  /* in the month */
    int64_t year_usage;
    int64_t grants;           /* in the year so far */
    int64_t ceiling;          /* the most that the project may keep, or CLOSING_NO_BOUND */
    int64_t reward_threshold; /* the least usage that earns a reward, or CLOSING_NO_BOUND */
    char *explanation;        /* owned; NULL in a forecast */
} ClosingProject;

typedef struct {
    const Domain *domain;
    Month month;
    int month_of_year; /* from 1 */
    int64_t pool;
    int64_t carried;                /* the part of the pool that goes on to the next month */
    int64_t carried_in;             /* the part that came from the month before */
    int64_t released;               /* from the reserve into the pool */
    int64_t unreleased;             /* what is left of the reserve */
    ARRAY(ClosingProject) projects; /* by name */

    /* A forecast leaves the rest zero. The text is borrowed until the next command. */
    bool is_forced; /* a cluster with running jobs had not reported since the month ended */
    int64_t closing_time;
    const char *author;
    int64_t last_entry;          /* the id of the ledger's last entry afterwards */
    ARRAY(SettingEdit) settings; /* those that affect closings, as they were in force */
} Closing;

typedef ARRAY(Closing) Closings;

/* Put the copy in a list, which closings_free releases. */
Closing closing_copy(const Closing *closing);

void closings_free(Closings *closings);
