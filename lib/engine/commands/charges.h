/* A manual charge: usage that an operator enters, and that no run stands behind. */
#pragma once

#include "lib/engine/commands/engine.h"

/* `charge` has no lineage yet. Changes nothing when it fails. */
bool manual_charge_add(Engine *engine, const ShareNode *membership, const Domain *domain,
                       ManualCharge charge, Error *error);

/* Takes back the stored charge with that number, and takes over its lineage. */
void manual_charge_reverse(Engine *engine, int64_t id, ManualCharge charge);

/* Moves usage from the lineage of `charge`, which it takes over, to `membership`: by one charge of
 * the opposite amount and one of the same. No value changes, since that usage lowered values when
 * it ran. */
void manual_charge_move(Engine *engine, ManualCharge charge, const ShareNode *membership);

/* Gives back refund.amount, which is above 0 and at most that, from the latest time first. Takes
 * over the run, and fills in the days. */
void refund_give(Engine *engine, Refund refund, Span window);
