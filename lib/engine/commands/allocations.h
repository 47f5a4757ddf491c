/* The commands on the ledger. Each changes nothing when it fails. New entries are at the end of
 * engine->site.entries. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct {
    int64_t year;
    int64_t time;
} EntryDate;

/* `year` is 0 for that of the date. `date` is empty for now or, in another year, its first second.
 * Refuses a year that is closed, before the last, or over ten years ahead. */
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

/* Whether a grant of `amount` may be added to the year's, with `pending` more on its way. */
bool ledger_check_grant_size(const Domain *domain, int64_t year, int64_t amount, int64_t pending,
                             Error *error);

/* Always false. `award` is the one that the project has. */
bool ledger_refuse_second_award(const LedgerEntry *award, Error *error);

/* Puts the values of `top` and all beneath it, or of the whole tree for NULL, back at the maximum,
 * and clears their decayed usage. Running jobs stay charged. */
void allocations_reset_values(Engine *engine, const Domain *domain, const ShareNode *top);
