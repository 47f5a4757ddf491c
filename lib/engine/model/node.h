/* Nodes: the computers of a cluster. (A project or a membership is a ShareNode.)
 *
 * Nodes that are described alike share one NodeKind. So whatever depends only on the description,
 * such as whether a job may use a node, is worked out once for each kind.
 *
 * Resources that belong to no computer are held by a Node too, so that plans count them in the same
 * way: a pool's named resources by Partition.pooled, and licences and the like by Cluster.pooled.
 * Such a node has no name, the id 0, and a kind of its own. */
#pragma once

#include "lib/common/host_list.h"
#include "lib/engine/model/entity.h"
#include "lib/engine/model/resource_list.h"

struct Cluster;
struct Job;
struct Partition;

/* More than all running jobs can hold, yet small enough that sums do not overflow. */
#define RESOURCE_BOUNDLESS (INT64_MAX / 2)

enum {
    NODES_MAX = 1000000 /* in a site, removed ones included */
};

typedef enum {
    NODE_UP = 1,
    NODE_DRAINING, /* its jobs run on, and plans give it no more */
    NODE_DOWN,
} NodeState;

/* The word for a state in messages and in the database. */
const char *node_state_name(NodeState state);

typedef ARRAY(struct Partition *) PartitionList;

/* What an operator or a resource manager says about a node. */
typedef struct {
    ResourceSet capacity;     /* `nodes` is 1. If memory is 0, plans do not count it. */
    char *features;           /* after features_normalize; never NULL */
    int64_t weight;           /* lower weights are used first */
    PartitionList partitions; /* by id */
} NodeSpec;

typedef struct NodeKind {
    NodeSpec spec; /* owned */
    size_t number; /* its position in NodeKinds.all */
    int64_t node_count;
    int64_t up_count;
    int64_t down_count;
    int64_t busy_count; /* of its nodes on which jobs run */
    int64_t overfull_count;

    /* What plans count on such a node. `idle` is the common resources, with memory boundless if it
     * is not counted. `slots` is the named ones. If all GPUs are of one type, they need no slot:
     * `gpu_type` names them. Otherwise GPUs without a type have the slot "gpu". */
    Resources idle;
    ResourceList slots;
    const char *gpu_type; /* such as "gpu:a100"; or NULL */

    char *key; /* the description as text */
    UT_hash_handle hh;
} NodeKind;

/* A kind lasts as long as the engine, even without nodes. Empty when zeroed. */
typedef struct {
    ARRAY(NodeKind *) all;
    NodeKind *by_key;
} NodeKinds;

/* What a running or suspended job holds on a node. */
typedef struct {
    int64_t end_time; /* at the job's limit; TIME_NEVER while it is suspended */
    const struct Job *job;
    Resources size;            /* `nodes` is 1 */
    const ResourceList *named; /* borrowed from the job's placement */
} NodeRun;

typedef struct Node {
    Entity entity; /* ids are in the order of adding, and names are unique in a cluster */
    struct Cluster *cluster;
    NodeKind *kind;
    NodeState state;
    char *reason; /* why it is not up; owned, or NULL */

    /* queue/node_use.h keeps these up to date. */
    ARRAY(NodeRun) runs; /* by end time */
    Resources in_use;    /* `nodes` counts the runs */
    bool is_changed;
    bool counts_as_overfull; /* in its kind */
} Node;

typedef ARRAY(Node *) NodeList;

/* Sorts the nodes by id, and drops repeats. */
void node_list_sort(NodeList *nodes);

/* Whether a sorted list has the node with that id. */
bool node_list_has(const NodeList *nodes, int64_t id);

/* Appends the nodes' names as a host list. */
void node_list_format(const NodeList *nodes, TextBuffer *text);

/* As host_list_parse, but a short text cannot make it spell out far more names than the table has.
 * With `must_exist` such a list is refused. Otherwise names that the table lacks may be left out.
 */
bool node_names_parse(const NameTable *names, const char *host_list, bool must_exist,
                      HostNames *hosts, Error *error);

/* Adds the nodes of a host list, and sorts the result. Fails if the list is malformed. With
 * `must_exist`, it also fails if a node is unknown or removed; otherwise that node is left out. The
 * caller frees the array even on failure. */
bool node_list_parse(const NameTable *names, const char *host_list, bool must_exist,
                     NodeList *nodes, Error *error);

/* The kind with that description. If there is none yet, it is made with a copy of `spec`. */
NodeKind *node_kind_ensure(NodeKinds *kinds, const NodeSpec *spec);
void node_kinds_free(NodeKinds *kinds);

/* Compares by the keys of the placement order that do not change: weight, GPUs, cores. */
int node_kind_compare(const NodeKind *a, const NodeKind *b);
bool node_kind_is_in(const NodeKind *kind, const struct Partition *partition);

/* Gives the node a kind and a state, and keeps the kinds' counts. A NULL kind removes the node. */
void node_set_kind(Node *node, NodeKind *kind, NodeState state);

/* Enters the node in its kind's counts, or with -1 takes it out. Do both around a change of its
 * runs. */
void node_count_in_kind(Node *node, int64_t change);

/* What the node's jobs hold. The caller frees `named`. */
ResourceSet node_in_use(const Node *node);
bool node_is_overfull(const Node *node);

/* Sets the capacity of Partition.pooled or Cluster.pooled to a copy of `named`. `gpus` is all of a
 * pool's GPUs, with a type or not. Until then, and with an empty list, the node has no kind. */
void pooled_set_capacity(Node *pooled, const ResourceList *named, int64_t gpus);
const ResourceList *pooled_capacity(const Node *pooled);
void pooled_free(Node *pooled);

NodeSpec node_spec_copy(const NodeSpec *spec);
void node_spec_free(NodeSpec *spec);

/* Frees what the node owns, for registry_free. */
void node_release(void *node);
