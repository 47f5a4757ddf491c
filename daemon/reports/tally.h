/* Adds up usage by month, membership and partition, for statements and reports.
 *
 * A report calls tally_add for the stored sums, and again from open_runs_visit for the jobs that
 * are still running. Those are read from the database too, and not from the engine, so that one
 * transaction sees each second of usage exactly once. */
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
    ResourceList resource_seconds;
    UT_hash_handle hh;
} TallyItem;

typedef struct {
    char *project;
    char *user;
} MembershipNames;

/* Set only `arena` at first. The items are allocated from it. */
typedef struct {
    Arena *arena;
    TallyItem *items;
    ARRAY(MembershipNames) names; /* a cache, by membership id */
} Tally;

TallyItem *tally_add(Tally *tally, TallyKey key, int64_t usage, int64_t refunded);
void tally_free(Tally *tally);

MembershipNames tally_names(Tally *tally, Database *database, int64_t membership);

/* The run has no job and no lineage, and its `resources` are all that it holds. The key has no
 * month. */
typedef void OpenRunVisitor(void *context, const Run *run, TallyKey key);

/* Visits the domain's running and suspended jobs, beneath `project` unless that is 0. */
void open_runs_visit(Database *database, int64_t domain, int64_t project, OpenRunVisitor *visit,
                     void *context);
