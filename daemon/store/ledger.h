/* The rows of the ledger, written and read. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

void ledger_save(Database *database, const Changes *changes);

/* The domain's years and waivers. */
void books_save(Database *database, const Domain *domain);

/* Into an engine that has its tree, and no jobs yet. */
void ledger_load(Database *database, Engine *engine);

/* 0 lets every entry pass, except for the domain. */
typedef struct {
    int64_t domain;
    int64_t project;
    bool includes_beneath;
    int64_t year;
    int64_t first_id;
    Calendar calendar;
} EntryFilter;

/* In the order entered. It needs no engine. */
Fairshare__V1__Entry **entries_read(Database *database, const EntryFilter *filter, Arena *arena,
                                    size_t *count);
