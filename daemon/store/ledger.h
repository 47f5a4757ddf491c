/* The tables of allocations: the ledger's entries, its years and waivers, and the closings.
 *
 * Entries and closings are only ever added. The engine loads all but the closings, which are read
 * only to be shown. The functions that read into messages need no engine, so any thread may call
 * them. */
#pragma once

#include <fairshare/v1/jeopardy.pb-c.h>
#include <fairshare/v1/ledger.pb-c.h>

#include "daemon/identity/visibility.h"
#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

/* Writes the domain's years and waivers. Call it whenever the domain is saved. */
void ledger_save_domain(Database *database, const Domain *domain);

/* Writes the entries and closings of the change set. */
void ledger_save(Database *database, const Changes *changes);

/* The engine must have its entities and accounts, and no jobs yet. */
void ledger_load(Database *database, Engine *engine);

/* The domain is required. Any other field of 0 matches every entry. */
typedef struct {
    int64_t domain;
    int64_t project;
    bool includes_beneath;
    int64_t year;
    int64_t first_id;
    Calendar calendar;
} EntryFilter;

/* Lists the entries in the order in which they were entered. */
Fairshare__V1__Entry **entries_read(Database *database, const EntryFilter *filter, Arena *arena,
                                    size_t *count);

bool closing_exists(Database *database, const Domain *domain, Month month);

/* Whose closings to read. It borrows nothing from the engine. */
typedef struct {
    int64_t domain;
    char *domain_name;
    Visibility visibility; /* projects that the caller may not see are left out */
} ClosingFilter;

/* The closing as it was stored, whatever has changed since. NULL if the month is not closed. */
Fairshare__V1__Closing *closing_read(Database *database, const ClosingFilter *filter, Month month,
                                     Arena *arena);
