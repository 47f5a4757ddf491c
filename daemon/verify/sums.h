/* Sums that are added up twice: as the history gives them, and as they are stored. */
#pragma once

#include "daemon/store/database.h"

/* Whom usage was charged to. */
typedef struct Payer {
    int64_t domain;
    int64_t membership;
    int64_t *nodes; /* the lineage, from the membership upward */
    size_t node_count;
    UT_hash_handle hh;
    char key[];
} Payer;

typedef enum {
    SUM_TOTAL,      /* these five are of a payer */
    SUM_DAY,        /* by partition too */
    SUM_MONTH,      /* likewise */
    SUM_POSTED,     /* by month */
    SUM_REFUNDED,   /* likewise */
    SUM_ACCOUNT,    /* these three are of a node */
    SUM_POSTED_NET, /* by month: stored postings less refunds */
    SUM_UNPOSTED,   /* what running jobs have used this year beyond those */
} SumKind;

/* It is hashed as bytes, so it has no padding. */
typedef struct {
    int64_t kind;
    const Payer *payer; /* or NULL, and the next two */
    int64_t domain;
    int64_t node;
    int64_t partition;
    int64_t period;
} SumKey;

/* The daemon's sums saturate, so where one may have, its value depends on the order of events. */
typedef struct {
    int64_t net;
    int64_t gross;
} Amount;

typedef struct Sum {
    SumKey key;
    Amount expected;
    Amount stored;
    UT_hash_handle hh;
} Sum;

/* Empty when zeroed. */
typedef struct {
    Payer *payers;
    Sum *all; /* in the order of first use */
} Sums;

/* Reads the columns domain, membership and lineage. */
const Payer *sums_read_payer(Sums *sums, Query *query);

/* Adds it if it is missing. */
Sum *sums_at(Sums *sums, SumKey key);

/* Adds the two amounts of `parts` to the sum with that key of each node in the payer's lineage. */
void sums_add_to_lineage(Sums *sums, const Payer *payer, SumKey key, Sum parts);

void sums_free(Sums *sums);

void amount_include(Amount *sum, Amount part);

static inline Amount amount_of(int64_t value)
{
    return (Amount){value, value < 0 ? amount_multiply(value, -1) : value};
}

static inline bool amount_is_exact(Amount amount)
{
    return amount.gross < INT64_MAX;
}
