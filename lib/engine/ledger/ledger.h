/* The ledgers of the domains, and the balances that follow from them.
 *
 * A domain has a Ledger, and a project's account has a Funding. The entries themselves are records
 * of the model (model/allocation.h), and commands/allocations.h checks and adds them.
 *
 * A balance is the allocation less the usage up to this second. Get running_totals once for a
 * domain, then balance_of for each project. The same figures serve both display and enforcement.
 * Outside the engine, use only the functions that read. */
#pragma once

#include "lib/engine/model/site.h"

/* A domain's part. Empty when zeroed. */
typedef struct Ledger {
    ARRAY(Account *) holders; /* the accounts that have entries */
    ARRAY(LedgerYear) years;  /* in order */
    ARRAY(Waiver) waivers;
} Ledger;

/* Sums over the runs beneath a project, which bound their usage without a walk. */
typedef struct {
    Wide width; /* each rounded up */
    Wide width_by_origin;
    Wide posted;
} Accrual;

/* A project's part. Empty when zeroed. */
typedef struct Funding {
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

/* NULL for a year without entries. The pointer lasts until another year is added. */
LedgerYear *ledger_find_year(const Ledger *ledger, int64_t year);
LedgerYear *ledger_add_year(Ledger *ledger, LedgerYear year);

/* The waiver's position, or the count of them if there is none. */
size_t ledger_find_waiver(const Ledger *ledger, const Account *account, Month month);
void ledger_remove_waiver(Ledger *ledger, size_t position);

void ledger_free(Ledger *ledger);

/* The project's award for the year, or NULL. */
const LedgerEntry *ledger_find_award(const Account *account, int64_t year);

/* Adds a copy of the entry, unchecked, with the next id and the present time. The caller then sees
 * to award_rates_update. */
LedgerEntry *ledger_append(Site *site, LedgerEntry entry);

/* The same for a stored entry, whose year must have been restored. */
LedgerEntry *ledger_restore(Site *site, LedgerEntry entry);

/* Refuses to move the calendar under a ledger. */
bool ledger_check_settings(const Domain *domain, const Settings *settings, Error *error);

/* Where usage that ran in `*month` is posted. False if nowhere. */
bool posting_month(const Ledger *ledger, const Calendar *calendar, Month *month);

/* What a run has used up to `time` in that month, and is not yet posted. It may be negative. */
int64_t posting_owed(const Calendar *calendar, const Run *run, Month month, int64_t time);

/* What the running and suspended jobs beneath a node come to. */
typedef struct {
    int64_t unposted;  /* their usage in the year so far that is not yet posted */
    int64_t unspent;   /* what they may still take before their limits */
    int64_t charged;   /* width x limit */
    int64_t committed; /* their charges, or their usage if more, less what is posted in the year */
} RunningTotals;

/* By node id. The caller frees the result. */
RunningTotals *running_totals(const Site *site, const Domain *domain, int64_t year);

/* The charges of the pending jobs beneath each node, by its id. The caller frees the result. */
int64_t *pending_charges(const Site *site, const Domain *domain);

/* The sum of the year's entries that have taken effect by `time`. */
int64_t allocation_of(const Account *account, int64_t year, int64_t time);

/* When the first entry after `time` takes effect, of whichever year; or TIME_NEVER. */
int64_t next_entry_time(const Account *account, int64_t time);

/* The year's posted usage, less refunds. */
int64_t posted_in_year(const Account *account, int64_t year);

/* Whether a grant of the year takes effect by `time`. */
bool holds_award(const Account *account, int64_t year, int64_t time);

typedef struct {
    int64_t allocation;
    int64_t usage;
    int64_t balance;
    bool is_exhausted;
} Balance;

/* Of a project that has entries, in the present year, which `running` must be for. Without an award
 * the balance is 0. */
Balance balance_of(const Account *account, const RunningTotals *running);
