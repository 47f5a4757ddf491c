/* A placement: the nodes of a run, a reservation or a booking, and what it takes on each.
 *
 * In a pool it has no nodes, and says only which named resources are taken. A run that takes
 * nothing but a pool's common resources has no placement, but NULL. */
#pragma once

#include "lib/engine/model/node.h"

typedef struct {
    Node *node;
    size_t set; /* a position in Placement.sets */
} PlacedNode;

/* It owns its arrays, and is empty when zeroed. */
typedef struct Placement {
    ARRAY(PlacedNode) nodes; /* by id */
    ARRAY(ResourceSet) sets; /* what is taken on one node, so `nodes` is 1; many nodes share one */
    ResourceList pooled;     /* what is taken of Partition.pooled and Cluster.pooled */
} Placement;

static inline const ResourceSet *placement_set(const Placement *placement, const PlacedNode *placed)
{
    return &placement->sets.items[placed->set];
}

/* Takes over `set`, and returns its position, or that of an equal set. */
size_t placement_add_set(Placement *placement, ResourceSet set);

/* Call it after nodes have been added in another order than that of their ids. */
void placement_sort(Placement *placement);

/* The sum over the nodes, and `pooled`. Without nodes the size is 0. The caller frees `named`. */
ResourceSet placement_total(const Placement *placement);
Resources placement_size(const Placement *placement);

/* Appends the names of the nodes as a host list. */
void placement_format_nodes(const Placement *placement, TextBuffer *text);

/* Appends all of it as text, for the database: a host list with what is taken on each of its nodes,
 * and so on, and last the pooled resources. "c[1-2] cores=4;g1 cores=2,gpu=1,gpu:t4=1;fpga=1". */
void placement_format(const Placement *placement, TextBuffer *text);

/* Reads that text. The nodes may have been removed since. Returns NULL if it fails. */
Placement *placement_parse(const NameTable *node_names, const char *text, Error *error);

/* These three take NULL too. placement_free also frees the struct. */
bool placement_equal(const Placement *a, const Placement *b);
Placement *placement_copy(const Placement *placement);
void placement_free(Placement *placement);
