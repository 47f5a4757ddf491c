/* Keeps what follows from the ledger up to date as entries take effect and years turn: who has an
 * award, how large, and the recovery rate that delivers it.
 *
 * That rate is the balance, with running jobs at their full charge, plus what the value lacks of
 * the maximum, over the seconds left in the year: at least a day, and never below 0. */
#pragma once

#include "lib/engine/model/share_node.h"

/* Brings a holder's Funding up to date, apart from its rate. */
void funding_refresh(struct Engine *engine, Account *account);

/* The same for every holder. For loading. */
void funding_restore(struct Engine *engine);

/* Call when an entry of each of these accounts, all of one domain, has taken effect. */
void funding_update(struct Engine *engine, Account *const *accounts, size_t count);

/* The same for all of a domain's holders, after a closing, an import or a reset. */
void funding_update_all(struct Engine *engine, const Domain *domain);

/* Applies what falls due at engine->ledger_due, which must be now. */
void funding_apply_due(struct Engine *engine);

/* Puts the values of `top` and all beneath it, or of the whole tree for NULL, back at the maximum,
 * and clears their decayed usage. Running jobs stay charged. */
void funding_reset_values(struct Engine *engine, const Domain *domain, const ShareNode *top);
