/* The rows of usage: settled runs, manual charges and refunds, and their sums. */
#pragma once

#include "daemon/store/store.h"

void settlement_save(Database *database, const Settlement *settlement);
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
