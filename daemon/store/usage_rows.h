/* The rows of usage: settled runs, manual charges, and their sums per day. */
#pragma once

#include "daemon/store/save.h"

void settlement_save(Database *database, const Settlement *settlement);
void manual_charge_save(Database *database, const ManualCharge *charge, int64_t time,
                        Origin origin);

/* Reads the columns domain and lineage. The caller frees the result with lineage_free. */
Lineage query_lineage(Query *query, const Engine *engine);
