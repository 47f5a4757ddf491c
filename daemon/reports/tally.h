/* What statements and reports share: sums of usage, and the runs that are still going. All of it
 * comes from the database alone, so that one transaction sees each second of usage once. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/model/run.h"
#include "proto/codec/arena.h"

typedef struct {
    Month month;
    int64_t membership;
    int64_t partition;
} TallyKey;

typedef struct {
    TallyKey key;
    int64_t usage;
    int64_t refunded;
    UT_hash_handle hh;
} TallyItem;

typedef struct {
    char *project;
    char *user;
} MembershipNames;

/* Begin with the arena, which holds the items. */
typedef struct {
    Arena *arena;
    TallyItem *items;
    ARRAY(MembershipNames) names; /* by id, as far as they have been looked up */
} Tally;

void tally_add(Tally *tally, TallyKey key, int64_t usage, int64_t refunded);
void tally_free(Tally *tally);

MembershipNames tally_names(Tally *tally, Database *database, int64_t membership);

/* Gets a run that has no job and no lineage, and `key` without a month. */
typedef void OpenRunVisitor(void *context, const Run *run, TallyKey key);

/* Visits the domain's running and suspended jobs, beneath `project` unless that is 0. */
void open_runs_visit(Database *database, int64_t domain, int64_t project, OpenRunVisitor *visit,
                     void *context);
