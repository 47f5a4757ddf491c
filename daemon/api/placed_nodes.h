/* Writes the nodes of a placement into QueuedJob.placement.
 *
 * A reservation may have every node of a large machine, and protobuf-c would size and pack each
 * node's amounts anew. So there is a second form, which packs each distinct set of amounts once. */
#pragma once

#include <fairshare/v1/plan.pb-c.h>

#include "lib/engine/model/placement.h"
#include "proto/codec/arena.h"

/* The message borrows the nodes' names. */
void placed_nodes_add(Arena *arena, const Placement *placement, Fairshare__V1__QueuedJob *job);

/* Adds them as unknown fields, which protobuf-c packs as they are. The receiver sees no difference.
 */
void placed_nodes_add_packed(Arena *arena, const Placement *placement,
                             Fairshare__V1__QueuedJob *job);
