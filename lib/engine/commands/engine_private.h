/* The inside of the engine, for commands/ and analysis/ only.
 *
 * The engine is the model together with the state that each layer keeps for it. It owns the memory
 * of both, so every record that has such state is created here. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/plan/planner.h"

struct Engine {
    Site site;
    RatesState rates;
    QueueState queues;
    Planner planner;
    RequirementsTable requirements;
    size_t sweep_count; /* of requests and requirements; with more, the unused ones are freed */
};

/* Each of these creates a record with the next id, together with the state that the layers keep for
 * it. Nothing is checked, and nothing enters the change set. */
Domain *domain_create(Engine *engine, const char *name);
Partition *partition_create(Engine *engine, const char *name);
Limits *limits_create(Engine *engine, const Limits *record); /* copies the record and its text */
/* The node is not linked into the tree yet. A membership never changes its `parent`. */
ShareNode *share_node_create(Engine *engine, EntityKind kind, const char *name, ShareNode *parent);

/* These work out the settings in force: for one domain with its calendar, or for everything. */
void domain_resolve_settings(Engine *engine, Domain *domain);
void engine_resolve_settings(Engine *engine);

/* Applies the named part of an edit to a capacity whose `size` has been edited. Each resource that
 * is given or dropped loses all of its types. The caller frees `named` even on failure. This and
 * the next two are in nodes.c. */
bool capacity_edit_named(ResourceSet *capacity, const OptionalAmount size[RESOURCE_COUNT],
                         const ResourceList *given, const ResourceList *dropped, Error *error);

/* Fails if a resource of a node or a pool is also the whole cluster's. `cluster` may be NULL. */
bool cluster_check_local(const Cluster *cluster, const ResourceList *local, Error *error);

/* Takes the partition's nodes out of it, and removes those that are in no other. Fails if jobs run
 * on one of those. Call live_jobs_follow_nodes next. */
bool nodes_leave_partition(Site *site, const Partition *partition, Error *error);

/* Enters the node among its parent's children. This and the rest are in share_tree.c. */
void share_node_link(Engine *engine, ShareNode *node);

/* Finds the project or the membership, or else adds it beneath `parent`. The caller has checked
 * that tree_add would accept it. */
ShareNode *tree_ensure(Engine *engine, EntityKind kind, const char *name, ShareNode *parent);

/* Finds the user's membership. One that is missing is created as removed: it can carry past usage,
 * but the user does not become a member. */
ShareNode *membership_ensure_for_usage(Engine *engine, ShareNode *project, const char *user);

/* If the change set changes the usage of a project that was merged, as a refund or a correction
 * does, this moves the change to the project that it was merged into. */
void project_merge_forward_usage(Engine *engine);
