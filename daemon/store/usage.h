/* A lineage as the tables have it: a JSON list of node ids, from the membership up. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/project_merge.h"
#include "lib/engine/model/share_node.h"

enum {
    LINEAGE_COUNT_MAX = PROJECT_DEPTH_MAX + 1,
};

typedef struct {
    int64_t items[LINEAGE_COUNT_MAX];
    size_t count;
} LineageIds;

/* Returns whether the text is well formed. If it is not, `ids` has those before the fault. */
bool lineage_ids_parse(const char *text, LineageIds *ids);

/* The rows of usage: manual charges and refunds, and the sums that they share with runs. */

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

void usage_save(Database *database, const Changes *changes, int64_t now, const char *author);

/* Call whenever the domain's time zone may have changed. */
void zone_save(Database *database, const Domain *domain);

int64_t manual_charge_last_id(Database *database);

/* Finds a charge that is no reversal and has none. The caller owns its lineage. */
bool manual_charge_find_reversible(Database *database, const Engine *engine, int64_t id,
                                   ManualCharge *charge);

/* Reads the columns domain and lineage. The caller frees the result with lineage_free. */
Lineage query_lineage(Query *query, const Engine *engine);

/* A condition on the column lineage: that it has the project bound to the parameter, unless that
 * is 0. A project is never the first in one. */
#define LINEAGE_HAS(parameter)                                                                     \
    "(" parameter " = 0 OR instr(lineage, ',' || " parameter " || ',') "                           \
    "OR instr(lineage, ',' || " parameter " || ']'))"

/* Reads what a project has used in the present allocation year, for a merge. */

/* One charge for each domain, lineage and month, dated at the end of that month or else now. The
 * caller frees the array and the lineages. */
ManualCharges year_usage_read(Database *database, const Engine *engine, const ShareNode *project,
                              const char *reason);
