/* Works out every node's recovery rate and target share. Private to the engine.
 *
 * One edit can change all rates, but a rate matters only once time passes. So an edit only calls
 * rates_invalidate, a reader calls rates_derive, and the engine calls rates_apply before it
 * advances. A thousand edits in one second then cost one walk of the tree. */
#pragma once

#include "lib/engine/fairshare/account.h"

typedef struct RatesState {
    bool derived; /* each account's `rate` and `share` is up to date */
    bool applied; /* and each value recovers at that rate */
} RatesState;

void rates_invalidate(Site *site);

/* Computes each account's `rate` and `share`. No fairshare value changes yet. */
void rates_derive(Site *site);

/* Makes every value recover at its account's rate from now on. */
void rates_apply(Site *site);

/* Sets `share` and `effective_shares` of each sibling. `capacity` is their parent's, as a width. */
void shares_divide(const ShareNodeList *siblings, const Domain *domain, Fraction capacity);

/* Works out the rates that deliver the accounts' awards. Call it when an entry of each account has
 * taken effect. The accounts are of one domain. */
void award_rates_update(Site *site, Account *const *accounts, size_t count);

/* The same for all of a domain's accounts with entries, after a closing, an import or a reset. */
void award_rates_update_all(Site *site, const Domain *domain);

/* Applies the entries, or the start of a year, that are due now (at Site.ledger_due). */
void award_rates_apply_due(Site *site);

/* Puts the values of the chosen nodes and all beneath them back at the maximum, and clears their
 * decayed usage. Running jobs stay charged. `chosen` is by node id. */
void values_reset(Site *site, const Domain *domain, const bool *chosen);

/* When the ledger may next change rates in the domain: as an entry takes effect, or as the month
 * ends and is closed. TIME_NEVER if there are no awards, now or in the future. */
int64_t rates_next_change(const Site *site, const Domain *domain);

/* When the account's value is next reset, or its rate may change; or TIME_NEVER. Nothing can be
 * extrapolated from the value beyond that. `next_change` is the domain's rates_next_change. */
int64_t rates_horizon(const Account *account, int64_t now, int64_t next_change);

/* Limits `horizon` to OUTLOOK_MAX from now, for showing a prediction about `time`. A horizon of
 * TIME_NEVER is kept if `time` is within that limit or is TIME_NEVER too. */
int64_t rates_outlook(int64_t horizon, int64_t time, int64_t now);
