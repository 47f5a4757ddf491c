/* A copy of the engine's figures, for another thread to hold the database to. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/balance.h"
#include "proto/codec/arena.h"

typedef struct {
    int64_t domain;
    int64_t project;
    Balance balance;
} RememberedBalance;

typedef struct {
    int64_t sequence;
    int64_t now;
    int64_t last_serial;
    int64_t entry_count;
    JobCounts jobs;

    int64_t domain_count;
    int64_t node_count;
    Calendar *calendars; /* by domain id, less 1 */
    int64_t *usages;     /* see remembered_usage */
    RememberedBalance *balances;
    size_t balance_count;

    char **warnings;
    size_t warning_count;
} Remembered;

/* All of it is in the arena. */
Remembered *remembered_copy(const Engine *engine, int64_t sequence, Arena *arena);

static inline int64_t *remembered_usage(const Remembered *remembered, int64_t domain, int64_t node)
{
    return &remembered->usages[(node - 1) * remembered->domain_count + domain - 1];
}
