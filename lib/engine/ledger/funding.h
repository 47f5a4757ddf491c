/* Keeps what follows from the ledger up to date as entries take effect and years turn: who has an
 * award, how large, and the recovery rate that delivers it.
 *
 * That rate is the balance, with running jobs at their full charge, plus what the value lacks of
 * the maximum, over the seconds left in the year: at least a day, and never below 0. */
#pragma once

#include "lib/engine/model/site.h"

/* Brings a holder's Funding up to date, apart from its rate. */
void funding_refresh(const Site *site, Account *account);

/* The same for every holder. For loading. */
void funding_restore(Site *site);

/* Sets Site.ledger_due. Call it when an entry has been added, and when one has taken effect. */
void funding_find_next_due(Site *site);

/* Looks at each balance, and returns the projects that have run out or are back in credit. Their
 * pending jobs must then be moved in the queue. The caller frees the list. */
ShareNodeList exhaustion_refresh(const Site *site);

/* As of the last review. False where the domain ignores exhaustion. */
bool exhaustion_applies(const ShareNode *membership, const Domain *domain);
