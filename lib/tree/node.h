/* A node of the share tree: a project, or a user's membership of one. */
#pragma once

#include "lib/limits/limits.h"
#include "lib/site/domain.h"
#include "lib/tree/account.h"

enum {
    PROJECT_DEPTH_MAX = 100
};

/* In order of id, so that a walk is the same after a restart. */
typedef ARRAY(struct Node *) NodeList;

typedef struct Node {
    Entity entity;       /* a membership has its user's name */
    struct Node *parent; /* NULL for a top project */
    NodeList children;   /* those that are not removed */
    NameTable members;
    ARRAY(Account *) accounts; /* by domain */
    struct Node *merged_into;  /* of a removed project, or NULL */
    int64_t merge_time;
    JobCounts jobs; /* of a membership */
    Covers covers;  /* likewise */
} Node;

/* Creates a node that is not yet linked. A membership stays with its `parent` for good. */
Node *node_create(struct Engine *engine, EntityKind kind, const char *name, Node *parent);

/* Gives the node an account in each domain where it has none. */
void node_open_accounts(const struct Engine *engine, Node *node);

/* Enters the node among its parent's children, or takes it out. */
void node_link(struct Engine *engine, Node *node);
void node_unlink(struct Engine *engine, Node *node);

static inline Account *node_account(const Node *node, const Domain *domain)
{
    return node->accounts.items[domain->entity.id - 1];
}

/* The project that this one has become by merges, or else itself. */
static inline Node *project_after_merges(Node *project)
{
    while (project->merged_into != NULL) {
        project = project->merged_into;
    }
    return project;
}

static inline bool node_is_project(const Node *node)
{
    return node->entity.kind == ENTITY_PROJECT;
}

/* 1 for a top project, 0 for NULL. */
size_t node_depth(const Node *node);

/* Whether `node`, which may be NULL, is `ancestor` or beneath it. */
bool node_is_within(const Node *node, const Node *ancestor);

JobCounts node_jobs_beneath(const Node *node);

/* Refuses while a job is running beneath it. */
bool node_check_movable(const Node *node, Error *error);

/* Those of `parent`, or the top projects for NULL. */
const NodeList *node_children(const struct Engine *engine, const Node *parent);

/* NULL for one that is unknown or removed, and for a name that is NULL or empty. */
Node *project_find(const struct Engine *engine, const char *name);

/* NULL, with an error, for one that is unknown or removed. */
Node *project_require(const struct Engine *engine, const char *name, Error *error);
Node *membership_require(const struct Engine *engine, const char *project, const char *user,
                         Error *error);

/* Whether the user is, or ever was, a member of any project. */
bool user_check_known(const struct Engine *engine, const char *user, Error *error);

/* For registry_free. */
void node_release(void *entity);
