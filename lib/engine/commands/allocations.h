/* The commands on allocations: awards, supplements, withdrawals, transfers and reversals.
 *
 * Get an entry's date from ledger_resolve_date, then call ledger_enter. New entries are at the end
 * of Site.entries. A command that fails fills in `error` and changes nothing. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct {
    int64_t year;
    int64_t time;
} EntryDate;

/* A `year` of 0 means the year of the date. An empty `date` means now or, in another year, that
 * year's first second. Refuses a year that is closed, before last year, or over ten years ahead. */
bool ledger_resolve_date(const Engine *engine, const Domain *domain, int64_t year, const char *date,
                         EntryDate *resolved, Error *error);

typedef struct {
    EntryKind kind; /* an award, a supplement, a withdrawal or a transfer out */
    Account *account;
    Account *recipient; /* of a transfer */
    int64_t amount;     /* above 0 */
    EntryDate date;
    Signature signature;
} EntryRequest;

bool ledger_enter(Engine *engine, const EntryRequest *request, Error *error);
bool ledger_reverse(Engine *engine, int64_t id, Signature signature, Error *error);

/* The first penalty that was calculated with the grant and has not been reversed; or NULL. */
const LedgerEntry *ledger_find_dependent_penalty(const LedgerEntry *grant);

/* Checks that the year can take a grant of `amount`, besides `pending` that is not entered yet. */
bool ledger_check_grant_size(const Domain *domain, int64_t year, int64_t amount, int64_t pending,
                             Error *error);

/* Fills in the error for a project that has `award` already, and returns false. */
bool ledger_refuse_second_award(const LedgerEntry *award, Error *error);

/* Puts the values of `top` and all beneath it back at the maximum, and clears their decayed usage.
 * A NULL `top` means the whole tree. Running jobs stay charged. */
void allocations_reset_values(Engine *engine, const Domain *domain, const ShareNode *top);
