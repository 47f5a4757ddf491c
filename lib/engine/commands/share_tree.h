/* The commands on the share tree. Each changes nothing when it fails.
 *
 * A removed node keeps its usage and goes on recovering, for when it is added again. */
#pragma once

#include "lib/engine/model/changes.h"

/* Adds a project beneath `parent` (NULL for the top), or a user's membership of `parent`. */
ShareNode *tree_add(struct Engine *engine, EntityKind kind, const char *name, ShareNode *parent,
                    const AccountEdit *edit, Error *error);

bool tree_change(struct Engine *engine, ShareNode *node, const AccountEdit *edit, Error *error);

/* Moves a project with all that is beneath it. `parent` is NULL for the top. */
bool tree_move_project(struct Engine *engine, ShareNode *project, ShareNode *parent, Error *error);

/* Replaces the membership with one of `project`, which takes over its shares and pending jobs.
 * Its value and usage stay behind, with the project that they were earned in. */
bool tree_move_membership(struct Engine *engine, ShareNode *membership, ShareNode *project,
                          Error *error);

/* As tree_move_membership, but the user may be a member of `project` already, and then keeps the
 * shares there. No job may be running, and `project` must be another than the membership's. */
void tree_merge_membership(struct Engine *engine, ShareNode *membership, ShareNode *project);

/* Refuses a project with anything beneath it, unless `recursive`. */
bool tree_remove(struct Engine *engine, ShareNode *node, bool recursive, Error *error);
