/* Works out every node's recovery rate from the rates set, the shares and the capacity.
 *
 * One edit can change all rates, but a rate matters only once time passes. So edits just
 * invalidate, and a thousand of them in one second cost one walk of the tree. */
#pragma once

#include <stdbool.h>

struct Engine;

typedef struct {
    bool derived; /* each Account.rate and Account.share is up to date */
    bool applied; /* and each value recovers at it */
} RatesState;

void rates_invalidate(struct Engine *engine);

/* Brings each Account.rate and Account.share up to date, for reading. Changes no value. */
void rates_derive(struct Engine *engine);

/* Makes every value recover at its account's rate from now on. Must run before time passes. */
void rates_apply(struct Engine *engine);
