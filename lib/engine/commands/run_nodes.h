/* Where an event puts a run: on the nodes that it names, or else where the plan would.
 *
 * run_nodes_read checks the event's nodes before anything changes. The other functions cannot fail,
 * because the resource manager has the last word. A placement that they return belongs to the
 * caller, and is NULL for a run that needs none. */
#pragma once

#include "lib/engine/commands/transitions.h"

/* Fills step->nodes, and may set step->warning. The caller frees the list even on failure. */
bool run_nodes_read(Transition *step);

/* For the pending job, which starts now. */
Placement *run_nodes_for_start(const Transition *step);

/* For a run that is over. It needs its job, its partition and its size. */
Placement *run_nodes_for_past_run(const Transition *step, const Run *run);

/* For an open or a settled run of which the event names other nodes, or other amounts on them.
 * Returns NULL if the event names none, or agrees with the run. */
Placement *run_nodes_if_moved(const Transition *step, const Run *run);

/* For a started job that has a new size or new requirements. It keeps its nodes, unless the event
 * names others. */
Placement *run_nodes_for_change(const Transition *step);

/* Sets step->warning if the started job's nodes are not fit for it. */
void run_nodes_warn(Transition *step);
