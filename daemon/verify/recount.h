/* Adds up runs, manual charges, refunds and archived usage as the daemon should have. */
#pragma once

#include "daemon/verify/buckets.h"

typedef struct {
    Verification *verification;
    Database *database;
    Sums *sums;
    Buckets *buckets;
} Recount;

/* Where a row's usage went. */
typedef struct {
    const Payer *payer;
    int64_t partition;
    const Buckets *buckets; /* NULL for an unknown domain, which check_file reports */
} Source;

/* Reads the columns domain, membership, lineage and partition. */
Source recount_read_source(const Recount *recount, Query *query);

Sum *recount_sum(const Recount *recount, SumKind kind, const Source *source, int64_t period);

/* Fills in what is expected of the sums, and notes runs that are at odds with themselves. */
void recount_history(const Recount *recount);
