/* The rows of usage: manual charges and refunds, and the sums that they share with runs. */
#pragma once

#include "daemon/store/lineage_ids.h"
#include "daemon/store/store.h"

enum {
    ID_DIGITS_MAX = 19,
};

/* Whom usage was charged to, as the tables have it. */
typedef struct {
    int64_t domain;
    int64_t membership;
    char lineage[LINEAGE_COUNT_MAX * (ID_DIGITS_MAX + 1) + 2];
} PayerColumns;

void payer_fill(PayerColumns *payer, const Lineage *lineage);

/* Binds the columns domain, membership and lineage. */
void query_bind_payer(Query *query, const PayerColumns *payer);

/* Adds `sign` times what a settled run has used to the sums by day and month. */
void run_add_to_days(Database *database, const PayerColumns *payer, const Run *run, int64_t sign);

void manual_charge_save(Database *database, const ManualCharge *charge, int64_t now,
                        const char *author);
void refund_save(Database *database, const Refund *refund, int64_t now, const char *author);
void posting_save(Database *database, const Posting *posting);

/* Call whenever the domain's time zone may have changed. */
void zone_save(Database *database, const Domain *domain);

int64_t manual_charge_last_id(Database *database);

/* Finds a charge that is no reversal and has none. The caller owns its lineage. */
bool manual_charge_find_standing(Database *database, const Engine *engine, int64_t id,
                                 ManualCharge *charge);

/* Reads the columns domain and lineage. The caller frees the result with lineage_free. */
Lineage query_lineage(Query *query, const Engine *engine);

/* A condition on the column lineage: that it has the project bound to the parameter, unless that
 * is 0. A project is never the first in one. */
#define LINEAGE_HAS(parameter)                                                                     \
    "(" parameter " = 0 OR instr(lineage, ',' || " parameter " || ',') "                           \
    "OR instr(lineage, ',' || " parameter " || ']'))"
