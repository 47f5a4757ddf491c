/* Settlement: counts a run that has ended as usage, for balances, values and decayed usage alike.
 *
 * A settled run is never edited. A correction takes its usage out again, and counts a copy
 * instead. */
#pragma once

#include "lib/engine/model/site.h"

/* Settles a job's open run, whose outcome and end are set. `paid` is what its values were charged
 * at the start. The change set takes over the run. */
void settlement_close(Site *site, Run *run, int64_t paid);

/* Counts `run` in the place of `replaced`, which is NULL for a new run. The values move by the
 * difference, unless an import wrote `run`; an import works them out again when it is done. The
 * change set takes over `run`. */
void settlement_replace(Site *site, const Run *replaced, Run *run);

/* Takes out `undone`, and counts the earlier revision `restored` again unless that is NULL. No
 * value moves. Both runs must last until the change set is cleared. */
void settlement_undo(Site *site, const Run *undone, Run *restored);

/* Fills in the refund's days, and posts them. `sign` is 1 to give the refund, or -1 to take it
 * back. */
void settlement_post_refund(Site *site, Refund *refund, Span window, int64_t sign);
