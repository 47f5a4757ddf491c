/* The commands on the ledger. Each changes nothing when it fails. New entries are at the end of
 * engine->entries. */
#pragma once

#include "lib/engine/model/share_node.h"

/* Who makes an entry, and why. */
typedef struct {
    const char *author;
    const char *reason;
} Signature;

typedef struct {
    int64_t year;
    int64_t time;
} EntryDate;

/* `year` is 0 for that of the date. `date` is empty for now or, in another year, its first second.
 * Refuses a year that is closed, before the last, or over ten years ahead. */
bool ledger_resolve_date(const struct Engine *engine, const Domain *domain, int64_t year,
                         const char *date, EntryDate *resolved, Error *error);

typedef struct {
    EntryKind kind; /* an award, a supplement, a withdrawal or a transfer out */
    Account *account;
    Account *recipient; /* of a transfer */
    int64_t amount;     /* above 0 */
    EntryDate date;
    Signature signature;
} EntryRequest;

bool ledger_enter(struct Engine *engine, const EntryRequest *request, Error *error);
bool ledger_reverse(struct Engine *engine, int64_t id, Signature signature, Error *error);

/* Whether a grant of `amount` may be added to the year's, with `pending` more on its way. */
bool ledger_check_grant_size(const Domain *domain, int64_t year, int64_t amount, int64_t pending,
                             Error *error);

/* The project's award for the year, or NULL. */
const LedgerEntry *ledger_find_award(const Account *account, int64_t year);

/* Always false. `award` is the one that the project has. */
bool ledger_refuse_second_award(const LedgerEntry *award, Error *error);

/* Adds a copy of the entry, unchecked, with the next id and the present time. The caller then sees
 * to funding_update. */
LedgerEntry *ledger_append(struct Engine *engine, LedgerEntry entry);

/* The same for a stored entry, whose year must have been restored. */
LedgerEntry *ledger_restore(struct Engine *engine, LedgerEntry entry);

/* Refuses to move the calendar under a ledger. */
bool ledger_check_settings(const Domain *domain, const Settings *settings, Error *error);
