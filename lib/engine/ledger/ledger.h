/* The ledgers of the domains, and the balances that follow from them.
 *
 * A domain has a Ledger, and a project's account has a Funding. The entries themselves are records
 * of the model (model/allocation.h), and commands/allocations.h checks and adds them.
 *
 * A balance is the allocation less the usage up to this second. Get running_totals once for a
 * domain, then balance_of for each project. The same figures serve both display and enforcement. */
#pragma once

#include "lib/engine/model/site.h"

/* Empty when zeroed. */
typedef struct Ledger {
    ARRAY(Account *) holders; /* the accounts that have entries */
    ARRAY(LedgerYear) years;  /* in order */
    ARRAY(Waiver) waivers;
} Ledger;

/* Sums over the running jobs beneath a project, which give bounds on their usage without a loop. */
typedef struct {
    Wide width;           /* each rounded up */
    Wide width_by_origin; /* each width times its Run.accrual_origin */
    Wide posted;
} Accrual;

/* Empty when zeroed. */
typedef struct Funding {
    EntryList entries;
    MonthUsages posted;
    Accrual accrual;
    bool has_rate;
    Fraction rate; /* the recovery rate that delivers the award; see fairshare/rates.h */

    /* The remaining fields are derived from those above and the time. */
    int64_t year;       /* the present one, if the account has entries */
    bool has_award;     /* a grant of that year has taken effect */
    bool had_award;     /* in an earlier year */
    int64_t allocation; /* of that year */
    int64_t year_posted;
    bool is_exhausted; /* as of the last exhaustion_refresh */
    bool has_changed;  /* has_award has changed since then */
} Funding;

/* NULL for a year without entries. The pointer lasts until another year is added. */
LedgerYear *ledger_find_year(const Ledger *ledger, int64_t year);
LedgerYear *ledger_add_year(Ledger *ledger, LedgerYear year);
void ledger_free(Ledger *ledger);

/* 0 if no month has been closed. */
Month ledger_last_closed_month(const Domain *domain);

/* NULL if the project has no award for the year. */
const LedgerEntry *ledger_find_award(const Account *account, int64_t year);

/* Fails unless the project has entries of its own in the year. The error names the project above
 * that has them, if there is one. */
bool ledger_check_has_entries(const ShareNode *project, const Domain *domain, int64_t year,
                              Error *error);

/* The sum of the year's entries that have taken effect by `time`. */
int64_t allocation_of(const Account *account, int64_t year, int64_t time);

/* Whether a grant of the year takes effect by `time`. */
bool holds_award(const Account *account, int64_t year, int64_t time);

/* When the first entry after `time` takes effect, of whichever year; or TIME_NEVER. */
int64_t next_entry_time(const Account *account, int64_t time);

/* Usage is posted against allocations in the month in which it ran. But a closing never changes, so
 * usage of a closed month goes to the first open month of that year. posting_month sets `*month` to
 * that month. It returns false if the whole year is closed: such usage is not posted. */
bool posting_month(const Ledger *ledger, const Calendar *calendar, Month *month);

/* What a run has used up to `time` in that month, and is not yet posted. It may be negative. */
int64_t posting_owed(const Calendar *calendar, const Run *run, Month month, int64_t time);

/* The year's posted usage, less refunds. */
int64_t posted_in_year(const Account *account, int64_t year);

/* Sums over the running and suspended jobs beneath a node. */
typedef struct {
    int64_t unposted;  /* their usage in the year so far that is not yet posted */
    int64_t unspent;   /* what they may still use before their time limits */
    int64_t charged;   /* width x limit */
    int64_t committed; /* their charges, or their usage if more, less what is posted in the year */
} RunningTotals;

/* By node id. The caller frees the result. */
RunningTotals *running_totals(const Site *site, const Domain *domain, int64_t year);

/* The charges of the pending jobs beneath each node, by its id. The caller frees the result. */
int64_t *pending_charges(const Site *site, const Domain *domain);

typedef struct {
    int64_t allocation;
    int64_t usage;
    int64_t balance;
    bool is_exhausted;
} Balance;

/* The present year's balance of a project that has entries. `running` must be for that year.
 * Without an award the balance is 0. */
Balance balance_of(const Account *account, const RunningTotals *running);

/* Whether the account has an award, or an expired one that still matters. An expired award stops
 * mattering once its project is removed, or is under a project with an award. */
bool balance_is_current(const Account *account);

typedef struct {
    int64_t granted; /* within the period */
    int64_t before;  /* the balance at its end, without what a closing entered in it */
    int64_t after;
} PeriodBalance;

/* `year_usage` is the usage from the start of the year to the end of the period. */
PeriodBalance balance_of_period(const Account *account, int64_t year, Span period,
                                int64_t year_usage);
