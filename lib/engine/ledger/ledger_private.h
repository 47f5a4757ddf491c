/* The functions that change a ledger or enforce it. Private to the engine.
 *
 * To add an entry, check an award with nesting_check_award, call ledger_append, and then
 * award_rates_update (fairshare/rates.h), which refreshes the Funding. A run is in the accruals
 * while it runs, and is posted when it ends. exhaustion_refresh runs before plans are made. */
#pragma once

#include "lib/engine/ledger/ledger.h"

/* Adds a copy of the entry, unchecked, with the next id and the present time. */
LedgerEntry *ledger_append(Site *site, LedgerEntry entry);

/* The same for a stored entry, whose year must have been restored. */
LedgerEntry *ledger_restore(Site *site, LedgerEntry entry);

/* The waiver's position, or the number of waivers if there is none. */
size_t ledger_find_waiver(const Ledger *ledger, const Account *account, Month month);
void ledger_remove_waiver(Ledger *ledger, size_t position);

/* Refuses to change the calendar of a domain that has a ledger. */
bool ledger_check_settings(const Domain *domain, const Settings *settings, Error *error);

/* Brings the Funding of an account with entries up to date, apart from its rate. */
void funding_refresh(const Site *site, Account *account);

/* The same for every such account, after loading. */
void funding_restore(Site *site);

/* Sets Site.ledger_due. Call it when an entry has been added, and when one has taken effect. */
void funding_find_next_due(Site *site);

/* An award covers all usage beneath its project, so awards of one year must not nest. Fails if a
 * project above or beneath has an award for the year. */
bool nesting_check_award(const Account *account, int64_t year, Error *error);

/* The same for a project that is yet to be added beneath `parent`. */
bool nesting_check_above(const char *project, const ShareNode *parent, const Domain *domain,
                         int64_t year, Error *error);

/* Whether the project may go beneath `parent`, given the awards of this year and those to come. */
bool nesting_check_parent(const Site *site, const ShareNode *project, const ShareNode *parent,
                          Error *error);

/* As nesting_check_parent, for only these two projects, whatever is above and beneath them now. */
bool nesting_check_pair(const Site *site, const ShareNode *upper, const ShareNode *lower,
                        Error *error);

/* Sets the error for two nested awards, and returns false. */
bool nesting_refuse(const char *upper, const char *lower, int64_t year, Error *error);

/* The lineage's accounts must last until the engine's changes are cleared. */
void posting_add(Site *site, const Lineage *lineage, MonthUsage ran);

/* Posts what a started job has run up to the end of `month`. The run remembers what is posted. */
void posting_close_month(Site *site, Run *run, Month month);

/* Posts the rest of a run that has ended. */
void posting_settle(Site *site, Run *run);

/* Cancels all that a settled run has posted, by posting negative usage. */
void posting_take_back(Site *site, const Run *run);

/* Enters a run in its projects' accruals, or takes it out. The run must not change meanwhile. */
void accrual_add(Run *run, int64_t now);
void accrual_remove(const Run *run);

/* Returns the projects whose allocations have run out or been restored since the last call. It
 * changes nothing that is stored. The caller moves their pending jobs, and frees the list. */
ShareNodeList exhaustion_refresh(const Site *site);

/* Whether the membership is under an allocation that is used up or has expired, as of the last
 * exhaustion_refresh. Always false if allocation.when_exhausted is `ignore`. */
bool exhaustion_applies(const ShareNode *membership, const Domain *domain);
