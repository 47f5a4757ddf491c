/* A refund: negative usage, for time that a settled run has used. */
#pragma once

#include "lib/engine/model/changes.h"

/* The most that can be given back for the run's time within `window`. */
int64_t refund_limit(const Run *run, Span window);

/* Gives back refund.amount, which is above 0 and at most that, from the latest time first. Takes
 * over the run, and fills in the days. */
void refund_give(struct Engine *engine, Refund refund, Span window);

/* Whether the refund of `run` can stay as it is with `corrected` in the run's place. */
bool refund_fits(const Run *run, const Run *corrected);

/* For a refunded run that is corrected: takes the refund out of the days of the one revision, and
 * puts it into those of the other. Without the second step the refund is gone. No value moves. */
void refund_take_out(struct Engine *engine, const Run *run, bool is_for_good);
void refund_put_back(struct Engine *engine, const Run *run);
