/* A project's balance up to this second. balance_of serves both display and enforcement. */
#pragma once

#include "lib/engine/model/share_node.h"

/* What the running and suspended jobs beneath a node come to. */
typedef struct {
    int64_t unposted;  /* their usage in the year so far that is not yet posted */
    int64_t unspent;   /* what they may still take before their limits */
    int64_t charged;   /* width x limit */
    int64_t committed; /* their charges, or their usage if more, less what is posted in the year */
} RunningTotals;

/* By node id. The caller frees the result. */
RunningTotals *running_totals(const struct Engine *engine, const Domain *domain, int64_t year);

/* The charges of the pending jobs beneath each node, by its id. The caller frees the result. */
int64_t *pending_charges(const struct Engine *engine, const Domain *domain);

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
