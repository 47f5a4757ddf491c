/* A refund: negative usage, for time that a settled run has used. */
#pragma once

#include "lib/changes.h"

/* The most that can be given back for the run's time within `window`. */
int64_t refund_limit(const Run *run, Span window);

/* Gives back refund.amount, which is above 0 and at most that, from the latest time first. Takes
 * over the run, and fills in the days. */
void refund_give(struct Engine *engine, Refund refund, Span window);

/* Takes back the refund of that amount and `until`, as its run is undone. No value moves. Takes
 * over the run. */
void refund_take_back(struct Engine *engine, Refund refund);
