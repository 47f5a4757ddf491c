/* The commands by which an operator corrects usage. A manual charge adds usage that no run stands
 * behind. A refund gives back usage of a settled run. */
#pragma once

#include "lib/engine/commands/engine.h"

/* Leave the charge's lineage empty. A failure changes nothing. */
bool manual_charge_add(Engine *engine, const ShareNode *membership, const Domain *domain,
                       ManualCharge charge, Error *error);

/* Takes back the stored charge with that number, and takes over its lineage. */
void manual_charge_reverse(Engine *engine, int64_t id, ManualCharge charge);

/* Moves usage from the lineage of `charge` to `membership`, as a pair of opposite charges. It takes
 * over that lineage. No value changes, because the usage lowered the values when it ran. */
void manual_charge_move(Engine *engine, ManualCharge charge, const ShareNode *membership);

/* Gives back refund.amount of the run's usage within `window`, latest time first. The amount must
 * be above 0 and at most refund_limit. Takes over the run, and fills in the days. */
void refund_give(Engine *engine, Refund refund, Span window);
