/* The commands on a cluster's nodes, and on its resources that belong to no node.
 *
 * A command that fails fills in `error` and changes nothing. */
#pragma once

#include "lib/engine/commands/engine.h"

enum {
    NODE_REASON_LENGTH_MAX = 256
};

typedef enum {
    NODES_ADD,    /* none of the nodes may exist */
    NODES_CHANGE, /* all must exist, and keep what is not given */
    NODES_SET,    /* each is added or described afresh, but keeps its partitions and its state */
    NODES_REMOVE, /* no job may run on them */
} NodeAction;

/* What is said about some nodes. It borrows everything. */
typedef struct {
    const char *names; /* a host list */
    OptionalAmount capacity[RESOURCE_COUNT];
    /* After resource_list_fold. These two work as in JobEdit. */
    ResourceList resources;
    ResourceList dropped_resources;
    const char *features; /* with commas between them; "none" for none */
    OptionalAmount weight;
    const char *const *partitions; /* none keeps them, or for a new node means the default one */
    size_t partition_count;
    NodeState state; /* 0 keeps it, or for a new node means up */
    const char *reason;
} NodeEdit;

typedef struct {
    Cluster *cluster;
    NodeAction action;
    const NodeEdit *edits; /* no node may be in two */
    size_t edit_count;
    bool removes_others; /* with NODES_SET. One on which jobs still run is set down instead. */
} NodeCommand;

typedef struct {
    int64_t added;
    int64_t changed;
    int64_t unchanged;
    int64_t removed;
    /* Of those that changed, the first whose jobs hold more than it has, and the first that is down
     * while jobs run on it; or NULL. */
    const Node *overfull;
    const Node *down_in_use;
} NodesChanged;

bool nodes_apply(Engine *engine, const NodeCommand *command, NodesChanged *changed, Error *error);

/* Replaces the cluster's resources that belong to no node. No node or pool of the cluster may have
 * a resource of the same name. */
bool cluster_set_resources(Engine *engine, Cluster *cluster, const ResourceList *resources,
                           Error *error);
