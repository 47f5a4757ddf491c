/* The part of a bill that depends on nodes and on types.
 *
 * By weights, a run is billed for the totals that it asked, with the types and the number of nodes
 * that it got. An exclusive run is billed for its whole nodes.
 *
 * Without weights or a stated rate, it is billed its part of each node: the largest fraction that
 * it takes of the node's cores, memory or GPUs, times the node's cores.
 *
 * billing_bound.h has the most that this can come to for a pending job. */
#pragma once

#include "lib/engine/model/partition.h"

struct Site;

/* All is borrowed. */
typedef struct {
    const Partition *partition;
    Resources size;
    const ResourceList *resources; /* the named totals that were asked */
    bool exclusive;
    /* It may be NULL. If a partition of nodes is given no nodes, the run is billed as on the
     * commonest kind of node that holds it, or else by what it asked. */
    const Placement *placement;
} Billable;

/* The rate by the partition's weights, or without them by the nodes or the cores. */
BillingRate billable_rate(const Billable *run);

Width billable_width(const Billable *run, OptionalAmount stated_rate, Fraction factor);

/* What a node's part comes to, in cores. */
BillingRate node_part_rate(const NodeKind *kind, const Resources *taken);

/* The configured capacity of the domain's partitions, as a width. A node that several of them share
 * counts once, in the one where it is worth most. */
Fraction domain_width(const struct Site *site, const Domain *domain);
