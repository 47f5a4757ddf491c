/* What a rehearsal changes in an engine, kept so that the next one can begin from the same state:
 * the time, the live jobs and the accounts. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/rates.h"

typedef struct {
    Account *account;
    Account state;
    FairshareAccount fairshare;
    Funding funding; /* owns `posted`, and shares `entries` with the account */
} SavedAccount;

typedef struct {
    int64_t time;
    int64_t last_serial;
    int64_t ledger_due;
    RatesState rates;
    JobList jobs; /* copies of the live ones, in order of serial */
    ARRAY(SavedAccount) accounts;
} Checkpoint;

/* Reviews the engine and drops its changes. */
Checkpoint checkpoint_take(Engine *engine);

/* Undoes the passing of time, and the arrivals, starts and cancellations of jobs. Nothing else may
 * have happened. Pointers to jobs do not last. */
void checkpoint_restore(const Checkpoint *checkpoint, Engine *engine);

void checkpoint_free(Checkpoint *checkpoint);
