/* A manual charge: usage that an operator enters, and that no run stands behind. */
#pragma once

#include "lib/engine/model/changes.h"

/* `charge` has no lineage yet. Changes nothing when it fails. */
bool manual_charge_add(struct Engine *engine, const ShareNode *membership, const Domain *domain,
                       ManualCharge charge, Error *error);

/* Takes back the stored charge with that number, and takes over its lineage. */
void manual_charge_reverse(struct Engine *engine, int64_t id, ManualCharge charge);

/* Moves usage from the lineage of `charge`, which it takes over, to `membership`: by one charge of
 * the opposite amount and one of the same. No value changes, since that usage lowered values when
 * it ran. */
void manual_charge_move(struct Engine *engine, ManualCharge charge, const ShareNode *membership);
