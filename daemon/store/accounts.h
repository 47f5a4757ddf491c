/* The tables of accounts: each node's shares, usage and fairshare value in each domain, the values
 * that it had in the last month, and a membership's recent runs. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"

enum {
    PAST_VALUES_DAYS = 31
};

/* The engine must have its entities. */
void accounts_load(Database *database, Engine *engine);
void accounts_save(Database *database, const Changes *changes);

typedef struct {
    int64_t from; /* a whole hour */
    int64_t step; /* whole hours */
    size_t count;
} SampleTimes;

/* Sets `deficits[i]` to how far the account's value was below the maximum at the i-th time. */
void past_values_read(Database *database, int64_t node, int64_t domain, SampleTimes times,
                      int64_t *deficits);
