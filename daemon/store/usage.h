/* The tables of usage: manual charges and refunds, and the sums by day, by month and against
 * allocations, to which settled runs add too.
 *
 * Each row says whom the usage was charged to, in three columns: the domain, the membership, and
 * the lineage. The lineage is a JSON list of node ids, from the membership up to its top project.
 * It does not change when the tree does, so past usage stays where it was charged. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/share_tree.h"

/* --- Lineages --- */

enum {
    LINEAGE_COUNT_MAX = PROJECT_DEPTH_MAX + 1,
    ID_DIGITS_MAX = 19,
};

typedef struct {
    int64_t items[LINEAGE_COUNT_MAX];
    size_t count;
} LineageIds;

/* The three columns that say whom usage was charged to. */
typedef struct {
    int64_t domain;
    int64_t membership;
    char lineage[LINEAGE_COUNT_MAX * (ID_DIGITS_MAX + 1) + 2];
} PayerColumns;

/* Returns whether the text is well formed. If it is not, `ids` has the ids before the fault. */
bool lineage_ids_parse(const char *text, LineageIds *ids);

/* Reads the columns domain and lineage. The caller frees the result with lineage_free. */
Lineage query_lineage(Query *query, const Engine *engine);

/* Binds a Lineage to the column lineage. */
void query_bind_lineage(Query *query, const void *lineage);

/* An SQL condition: that the column lineage contains the project whose id is bound to `parameter`,
 * or that the id is 0. A project is never the first item of a lineage. */
#define LINEAGE_HAS(parameter)                                                                     \
    "(" parameter " = 0 OR instr(lineage, ',' || " parameter " || ',') "                           \
    "OR instr(lineage, ',' || " parameter " || ']'))"

/* --- Writing --- */

/* Writes the manual charges, refunds and postings of the change set. */
void usage_save(Database *database, const Changes *changes, int64_t now, const char *author);

/* Adds `sign` times the usage of a settled run to the sums by day and by month. */
void usage_add_run(Database *database, const Run *run, int64_t sign);

/* Adds to the sums by day and by month. `partition` is 0 for a manual charge. */
void usage_add_to_day(Database *database, const PayerColumns *payer, int64_t partition, Day day,
                      int64_t usage);

/* The same, and adds `seconds` of the resources that are held. */
void usage_add_held_to_day(Database *database, const PayerColumns *payer, int64_t partition,
                           DayUsage piece, const ResourceList *held, int64_t seconds);

/* Adds to the month's sums against allocations. */
void usage_add_posted(Database *database, const PayerColumns *payer, Month month, int64_t usage,
                      int64_t refunded);

/* Records in which time zone the domain's days are counted. Call whenever it may have changed. */
void usage_save_zone(Database *database, const Domain *domain);

/* --- Reading --- */

/* The id that the next charge to be saved will get. */
int64_t manual_charge_next_id(Database *database);

/* Finds the charge, unless it is a reversal, has been reversed, or was made by a merge. The caller
 * owns its lineage. */
bool manual_charge_find_reversible(Database *database, const Engine *engine, int64_t id,
                                   ManualCharge *charge);

/* What the project has used in the present allocation year, for a merge to move. There is one
 * charge for each domain, lineage and month, dated at the end of that month or else now. The caller
 * frees the array and the lineages. */
ManualCharges year_usage_read(Database *database, const Engine *engine, const ShareNode *project,
                              const char *reason);
