/* Counts a run that has ended as usage of every kind, and corrects what was counted.
 *
 * A settled run is never edited. A correction takes it out again and counts a copy in its place. */
#pragma once

#include "lib/engine/model/site.h"

/* Settles a job's open run, whose outcome and end are set. `paid` is what its values were charged.
 * The engine's changes take over the run. */
void settlement_close(Site *site, Run *run, int64_t paid);

/* Counts `run` in the place of `replaced`, which is NULL for a run that is new. The values move by
 * the difference, unless an import wrote `run`: it works them out again when it is done. The
 * engine's changes take over `run`. */
void settlement_replace(Site *site, const Run *replaced, Run *run);

/* Takes out `undone`, and counts the earlier revision `restored` again unless that is NULL. No
 * value moves. Both must last until the changes are cleared. */
void settlement_undo(Site *site, const Run *undone, Run *restored);

/* Fills in the refund's days, and posts them. `sign` is 1 to give the refund, or -1 to take it
 * back. */
void settlement_post_refund(Site *site, Refund *refund, Span window, int64_t sign);
