/* The share tree: its nodes, their accounts, and the lineage of accounts that a charge falls on.
 *
 * A node is a project, or one user's membership of a project. Memberships are the leaves, and each
 * job belongs to one. A node has one account in each domain. */
#pragma once

#include "lib/engine/model/job_estimates.h"
#include "lib/engine/model/partition.h"

struct AppliedLimitsList;
struct FairshareAccount;
struct Funding;
struct ShareNode;

enum {
    PROJECT_DEPTH_MAX = 100
};

#define SHARES_MAX INT64_C(1000000000000)

/* What an operator has set for an account. */
typedef struct {
    OptionalAmount shares;
    bool has_rate;
    Fraction rate;
} AccountSpec;

/* What one node of the share tree has in one domain. */
typedef struct Account {
    struct ShareNode *node;
    Domain *domain;
    AccountSpec spec;
    struct FairshareAccount *fairshare; /* see fairshare/account.h */
    struct Funding *funding;            /* of a project; see ledger/ledger.h */
    int64_t usage;          /* of settled runs and manual charges beneath the node, less refunds */
    RecentRuns recent_runs; /* of a membership */
    bool unsaved;           /* it is listed in the change set */
} Account;

/* The accounts that one charge falls on: first a membership's, then those of the projects above it.
 * A lineage does not follow later moves in the tree, so past usage stays where it was charged. */
typedef struct {
    Account **accounts;
    size_t count;
} Lineage;

/* In order of id, so that a walk is the same after a restart. */
typedef ARRAY(struct ShareNode *) ShareNodeList;

typedef struct ShareNode {
    Entity entity;            /* a membership has its user's name */
    struct ShareNode *parent; /* NULL for a top project */
    ShareNodeList children;   /* those that are not removed */
    NameTable members;
    ARRAY(Account *) accounts;     /* by domain */
    struct ShareNode *merged_into; /* of a removed project, or NULL */
    int64_t merge_time;
    JobCounts jobs;                           /* of a membership */
    struct AppliedLimitsList *applied_limits; /* of a membership; see queue/limit_check.h */
} ShareNode;

static inline Account *share_node_account(const ShareNode *node, const Domain *domain)
{
    return node->accounts.items[domain->entity.id - 1];
}

/* The project that `project` has been merged into, through any number of merges; or itself. */
static inline ShareNode *project_after_merges(ShareNode *project)
{
    while (project->merged_into != NULL) {
        project = project->merged_into;
    }
    return project;
}

static inline bool share_node_is_project(const ShareNode *node)
{
    return node->entity.kind == ENTITY_PROJECT;
}

/* 1 for a top project, 0 for NULL. */
size_t share_node_depth(const ShareNode *node);

/* Whether `node`, which may be NULL, is `ancestor` or beneath it. */
bool share_node_is_within(const ShareNode *node, const ShareNode *ancestor);

JobCounts share_node_jobs_beneath(const ShareNode *node);

/* Fails while a job is running beneath the node. `verb` is for the message, such as "move". */
bool share_node_check_idle(const ShareNode *node, const char *verb, Error *error);

/* The caller frees the result with lineage_free. */
Lineage lineage_of(const ShareNode *membership, const Domain *domain);
Lineage lineage_copy(const Lineage *lineage);
void lineage_free(Lineage *lineage);

bool lineage_equal(const Lineage *a, const Lineage *b);
