/* Which run of its job an event is about.
 *
 * An event may give the run's number. A start without one gets the next that is free, so the number
 * of such a run is only counted, and is too low if earlier runs have not been reported yet. A dated
 * event goes by its time if it gives no number, or if a counted number contradicts its own. */
#pragma once

#include "lib/engine/commands/transitions.h"

/* Sets the step's run_number and is_numbered. */
void run_number_choose(Transition *step);

/* The lowest of the free numbers just below `number`. This leaves room for the runs between. */
int64_t run_number_after_previous(const Transition *step, int64_t number);
