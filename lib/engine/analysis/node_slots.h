/* The slots that nodes and types of GPU leave, at one point of a plan. Private to analysis/.
 *
 * What is free changes only where a reservation or a booking begins. For each such length of time,
 * and for each type of GPU and for none, there are slots on one node: on those with the most GPUs,
 * cores and memory. There is also one for a job that is spread over all nodes. */
#pragma once

#include "lib/engine/analysis/slots.h"
#include "lib/engine/plan/planner.h"

typedef ARRAY(int64_t) Times;

typedef struct {
    const Site *site;
    NodeFit *fit;
    const Partition *partition;
    const ShareNode *membership; /* NULL may use no bookings */
    Resources ceiling;
    int64_t longest;
} SlotSearch;

/* `reserved` has the times of the plan's reservations so far. The fit has admitted each slot. */
Slots node_slots_find(const SlotSearch *search, const Times *reserved);

/* For a pool with types of GPU: lowers each slot to what the types leave, and adds a slot for each
 * type. */
void node_slots_split_by_type(const SlotSearch *search, Slots *slots);

/* Adds the slot unless another has all that it has. Drops those of which it has all. */
void slots_add(Slots *slots, Slot slot);
