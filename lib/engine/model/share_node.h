/* A node of the share tree: a project, or a user's membership of one. */
#pragma once

#include "lib/engine/model/account.h"
#include "lib/engine/model/domain.h"
#include "lib/engine/model/limits.h"

enum {
    PROJECT_DEPTH_MAX = 100
};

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
    JobCounts jobs;           /* of a membership */
    AppliedLimitsList covers; /* likewise */
} ShareNode;

/* Creates a node that is not yet linked. A membership stays with its `parent` for good. */
ShareNode *share_node_create(struct Engine *engine, EntityKind kind, const char *name,
                             ShareNode *parent);

/* Gives the node an account in each domain where it has none. */
void share_node_open_accounts(const struct Engine *engine, ShareNode *node);

/* Enters the node among its parent's children, or takes it out. */
void share_node_link(struct Engine *engine, ShareNode *node);
void share_node_unlink(struct Engine *engine, ShareNode *node);

static inline Account *share_node_account(const ShareNode *node, const Domain *domain)
{
    return node->accounts.items[domain->entity.id - 1];
}

/* The project that this one has become by merges, or else itself. */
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

/* Refuses while a job is running beneath it. */
bool share_node_check_movable(const ShareNode *node, Error *error);

/* Those of `parent`, or the top projects for NULL. */
const ShareNodeList *share_node_children(const struct Engine *engine, const ShareNode *parent);

/* NULL for one that is unknown or removed, and for a name that is NULL or empty. */
ShareNode *project_find(const struct Engine *engine, const char *name);

/* NULL, with an error, for one that is unknown or removed. */
ShareNode *project_require(const struct Engine *engine, const char *name, Error *error);
ShareNode *membership_require(const struct Engine *engine, const char *project, const char *user,
                              Error *error);

/* Whether the user is, or ever was, a member of any project. */
bool user_check_known(const struct Engine *engine, const char *user, Error *error);

/* For registry_free. */
void share_node_release(void *entity);
