/* The state of one verification, which all of its checks share.
 *
 * It has three parts: a copy of the engine's figures, the sums of usage as they are added up twice,
 * and the response, to which the checks add the differences that they find. */
#pragma once

#include <fairshare/v1/database.pb-c.h>

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/ledger.h"
#include "proto/codec/arena.h"

/* --- The engine's figures, copied so that another thread can compare the database with them --- */

typedef struct {
    int64_t domain;
    int64_t project;
    Balance balance;
} CopiedBalance;

typedef struct {
    int64_t sequence;
    int64_t now;
    int64_t last_serial;
    int64_t entry_count;
    JobCounts jobs;

    int64_t domain_count;
    int64_t node_count;
    Calendar *calendars; /* by domain id, less 1 */
    int64_t *usages;     /* see figures_usage */
    CopiedBalance *balances;
    size_t balance_count;
} EngineFigures;

static inline int64_t *figures_usage(const EngineFigures *figures, int64_t domain, int64_t node)
{
    return &figures->usages[(node - 1) * figures->domain_count + domain - 1];
}

/* --- Sums that are added up twice: as the history gives them, and as they are stored --- */

/* Whom usage was charged to. */
typedef struct Payer {
    int64_t domain;
    int64_t membership;
    const char *lineage;
    int64_t *nodes; /* of the lineage, from the membership upward */
    size_t node_count;
    UT_hash_handle hh;
    char key[];
} Payer;

typedef enum {
    /* Of a payer: */
    SUM_TOTAL,
    SUM_DAY,      /* by day and partition */
    SUM_MONTH,    /* by month and partition */
    SUM_POSTED,   /* by month */
    SUM_REFUNDED, /* by month */

    /* Of a node, with everything beneath it: */
    SUM_ACCOUNT,
    SUM_POSTED_NET, /* by month: the stored postings less refunds */
    SUM_UNPOSTED,   /* what running jobs have used this year, and is not posted yet */
} SumKind;

/* The key is hashed as bytes, so it must have no padding. */
typedef struct {
    int64_t kind;
    const Payer *payer; /* NULL for the sum of a node, which the next two fields name */
    int64_t domain;
    int64_t node;
    int64_t partition;
    int64_t period;
} SumKey;

/* A sum, and the sum of the absolute values of its terms. The daemon's sums saturate. If `gross`
 * does, the stored sum may depend on the order of events, and cannot be checked. */
typedef struct {
    int64_t net;
    int64_t gross;
} Total;

typedef struct Sum {
    SumKey key;
    Total expected;
    Total stored;
    /* For SUM_DAY and SUM_MONTH: the expected resource-seconds less the stored ones, and the sum of
     * the absolute values of the terms for the largest resource of each. */
    ResourceList missing;
    int64_t resources_gross;
    UT_hash_handle hh;
} Sum;

void total_add(Total *sum, Total part);

static inline Total total_of(int64_t value)
{
    return (Total){value, value < 0 ? amount_multiply(value, -1) : value};
}

static inline bool total_is_exact(Total amount)
{
    return amount.gross < INT64_MAX;
}

static inline bool sum_lacks_resources(const Sum *sum)
{
    return sum->missing.count > 0 && sum->resources_gross < INT64_MAX;
}

/* --- The verification --- */

typedef struct {
    EngineFigures figures;
    Arena *arena;
    Fairshare__V1__VerifyDatabaseResponse *response;
    Database *database; /* set this before the first check */
    Arena scratch;      /* for what follows, which the response does not need */
    Payer *payers;
    Sum *sums; /* in the order of first use */
} Verification;

/* Copies the engine's figures. The result is in the arena, but after check_usage it also needs
 * verification_end. */
Verification *verification_begin(const Engine *engine, int64_t sequence, Arena *arena);
void verification_end(Verification *verification);

/* In recount.c: notes each sum that differs from the history, and leaves both sides in `sums`. */
void check_usage(Verification *verification);

/* Reads the columns domain, membership and lineage. */
const Payer *sums_read_payer(Verification *verification, Query *query);

/* Finds the sum, and creates it if it is missing. */
Sum *sums_at(Verification *verification, SumKey key);

/* Adds the two amounts of `parts` to the sum with that key of each node in the payer's lineage. */
void sums_add_to_lineage(Verification *verification, const Payer *payer, SumKey key, Sum parts);

/* Records a difference. `place` names the table, or "file" or "memory", and must be a literal. If
 * it is NULL, this records only a warning of something that is suspect, but may be right. */
void verification_note(Verification *verification, const char *place, const char *description);

/* For verification_compare, which records a difference if the two numbers differ. It reads:
 * "SUBJECT is FOUND, but SOURCE gives EXPECTED". */
typedef struct {
    const char *place;
    const char *source;
    int64_t expected;
    int64_t found;
} Comparison;

void verification_compare(Verification *verification, Comparison comparison, const char *subject,
                          ...) __attribute__((format(printf, 3, 4)));

/* The name of an account, such as "physics/ada in domain 'default'". */
typedef struct {
    char text[4 * NAME_LENGTH_MAX];
} AccountName;

AccountName verification_name(const Verification *verification, int64_t domain, int64_t node);

/* NULL if the engine has no such domain. */
const Calendar *verification_calendar(const Verification *verification, int64_t domain);

/* The column `month` as a Month, and `day` as a Day. */
#define MONTH_NUMBER "(substr(month, 1, 4) * 12 + substr(month, 6, 2) - 1)"
#define DAY_NUMBER "(unixepoch(day) / 86400)"
