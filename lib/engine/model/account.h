/* An account: what one node of the share tree has in one domain. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"
#include "lib/engine/fairshare/decay.h"
#include "lib/engine/fairshare/value.h"
#include "lib/engine/model/ledger_entry.h"
#include "lib/engine/model/recent_runs.h"

struct Domain;
struct Engine;
struct ShareNode;

#define SHARES_MAX INT64_C(1000000000000)

/* What an operator has set. */
typedef struct {
    OptionalAmount shares;
    bool has_rate;
    Fraction rate;
} AccountSpec;

typedef struct Account {
    struct ShareNode *node;
    struct Domain *domain;
    AccountSpec spec;
    Fraction rate; /* what the rules give; see rates.h */
    Value value;
    Fraction share; /* among its siblings; this and the next are derived with the rate */
    OptionalAmount effective_shares; /* in its siblings' unit; not given where it has their mean */
    Decayed decayed;                 /* this and the next two: see decayed_usage.h */
    Wide running_charge;
    int64_t reset_time;
    int64_t usage;          /* of settled runs and manual charges beneath the node, less refunds */
    Funding funding;        /* of a project */
    RecentRuns recent_runs; /* of a membership */
    bool unsaved;           /* listed in the engine's changes */
} Account;

typedef struct {
    const char *domain; /* NULL or empty for the only or default one */
    OptionalAmount shares;
    bool clears_shares;
    const char *rate; /* NULL or empty for no change */
    bool clears_rate;
} AccountEdit;

/* The accounts that one charge falls on: a membership's, then each project's above it. It stays
 * as it was made, so past usage stays with the projects that it was charged to. */
typedef struct {
    Account **accounts;
    size_t count;
} Lineage;

bool account_spec_edit(AccountSpec *spec, const AccountEdit *edit, Error *error);

/* Its value at the rate that holds from now on, which the engine applies only as it advances. */
Value account_value(const Account *account, int64_t now);

/* The caller frees the result with lineage_free. */
Lineage lineage_of(const struct ShareNode *membership, const struct Domain *domain);
Lineage lineage_copy(const Lineage *lineage);
void lineage_free(Lineage *lineage);

bool lineage_equal(const Lineage *a, const Lineage *b);

/* Lowers every value by `charge` and adds `usage`, now. Either may be negative; both saturate. */
void lineage_charge(struct Engine *engine, const Lineage *lineage, int64_t charge, int64_t usage);
