/* A waiver spares a project the penalty of one month that is still open. */
#pragma once

#include "lib/engine/ledger/ledger.h"

/* `month` becomes the project's first open one, unless it is given. Changes nothing on failure. */
bool jeopardy_waive(struct Engine *engine, Account *account, OptionalAmount *month, bool revokes,
                    Signature signature, Error *error);
