/* Makes two projects one. History is not rewritten: each job keeps its project and its bill, and
 * manual charges move the usage of the present allocation year. */
#pragma once

#include "lib/engine/model/changes.h"

typedef ARRAY(ManualCharge) ManualCharges;

/* Whether `project` can be merged into `target`. */
bool project_merge_check(const struct Engine *engine, const ShareNode *project,
                         const ShareNode *target, Error *error);

/* For a merge that has been checked. Gives the members and their pending jobs to `target`, and
 * removes `project`. `usage` is what is to be moved, and its lineages are taken over. */
void project_merge(struct Engine *engine, ShareNode *project, ShareNode *target,
                   const ManualCharges *usage);

/* Call after a command, before its changes are read. If it has changed the usage of a project that
 * was merged, as by a refund or a correction, this moves that change too. */
void project_merge_follow(struct Engine *engine);
