/* Counts a run that has ended as usage of every kind, and corrects what was counted.
 *
 * A settled run is never edited. A correction takes it out again and counts a copy in its place. */
#pragma once

#include "lib/engine/model/job.h"

/* Settles a job's open run, whose outcome and end are set. `paid` is what its values were charged.
 * The engine's changes take over the run. */
void settlement_close(struct Engine *engine, Run *run, int64_t paid);

/* Counts `run` in the place of `replaced`, which is NULL for a run that is new. The values move by
 * the difference, unless an import wrote `run`: it works them out again when it is done. The
 * engine's changes take over `run`. */
void settlement_replace(struct Engine *engine, const Run *replaced, Run *run);

/* Takes out `undone`, and counts the earlier revision `restored` again unless that is NULL. No
 * value moves. Both must last until the changes are cleared. */
void settlement_undo(struct Engine *engine, const Run *undone, Run *restored);
