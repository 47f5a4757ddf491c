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
};

/* Each of these creates a record with the next id, together with the state that the layers keep for
 * it. Nothing is checked, and nothing enters the change set. */
Domain *domain_create(Engine *engine, const char *name);
Partition *partition_create(Engine *engine, const char *name);
Limits *limits_create(Engine *engine, LimitScope scope);
/* The node is not linked yet. A membership stays with its `parent` for good. */
ShareNode *share_node_create(Engine *engine, EntityKind kind, const char *name, ShareNode *parent);

/* Work out the settings in force: those of one domain with its calendar, or all. */
void domain_resolve_settings(Engine *engine, Domain *domain);
void engine_resolve_settings(Engine *engine);

/* The next two are in share_tree.c. This one enters the node among its parent's children. */
void share_node_link(Engine *engine, ShareNode *node);

/* If the change set changes the usage of a project that was merged, as a refund or a correction
 * does, this moves the change to the project that it was merged into. */
void project_merge_follow(Engine *engine);
