/* Works out the recovery rates that deliver awards, and resets values when a year turns.
 *
 * A project's rate is what it is still owed, divided by the seconds left in the year. It is owed
 * its balance, with running jobs at their full charge, plus what its value lacks of the maximum.
 * The time left counts as at least a day, and the rate is never below 0. */
#pragma once

#include "lib/engine/model/site.h"

/* Call when an entry of each of these accounts, all of one domain, has taken effect. */
void award_rates_update(Site *site, Account *const *accounts, size_t count);

/* The same for all of a domain's holders, after a closing, an import or a reset. */
void award_rates_update_all(Site *site, const Domain *domain);

/* Applies what falls due at engine->ledger_due, which must be now. */
void award_rates_apply_due(Site *site);

/* Puts the values of the chosen nodes and all beneath them back at the maximum, and clears their
 * decayed usage. Running jobs stay charged. `chosen` is by node id. */
void values_reset(Site *site, const Domain *domain, const bool *chosen);
