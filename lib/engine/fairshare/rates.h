/* Works out every node's recovery rate from the rates set, the shares and the capacity.
 *
 * One edit can change all rates, but a rate matters only once time passes. So edits just
 * invalidate, and a thousand of them in one second cost one walk of the tree. */
#pragma once

#include "lib/engine/model/site.h"

typedef struct RatesState {
    bool derived; /* each Account.rate and Account.share is up to date */
    bool applied; /* and each value recovers at it */
} RatesState;

void rates_invalidate(Site *site);

/* Brings each Account.rate and Account.share up to date, for reading. Changes no value. */
void rates_derive(Site *site);

/* Makes every value recover at its account's rate from now on. Must run before time passes. */
void rates_apply(Site *site);

/* When the ledger may next change rates in the domain: as an entry takes effect, or as the month
 * ends and is closed. TIME_NEVER if there are no awards, now or ahead. */
int64_t rates_next_change(const Site *site, const Domain *domain);

/* When the account's value is next reset, or its rate may change; or TIME_NEVER. Nothing can be
 * extrapolated from the value beyond that. `next_change` is the domain's rates_next_change. */
int64_t rates_horizon(const Account *account, int64_t now, int64_t next_change);

/* How far to look for what recovery brings about at `time`: to the horizon, but at most
 * OUTLOOK_MAX. It stays TIME_NEVER if nothing is cut off, so that "never" can still be told. */
int64_t rates_outlook(int64_t horizon, int64_t time, int64_t now);
