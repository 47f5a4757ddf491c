/* Takes a database back from a time in the future, where a wrong clock has left it.
 *
 * The times that the wrong clock gave are moved back, and closings that were made in the future are
 * undone. Usage, values and the rates of awards are then calculated again from the history. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    int64_t from;     /* the database's time before the rewind */
    int64_t since;    /* its last time before the clock went wrong, or 0 if it has none */
    int64_t runs;     /* settled runs whose times have changed */
    int64_t closings; /* undone */
    int64_t awards;   /* left in the future, since their projects have one for the present year */
} Rewound;

/* Fails unless the history has a gap as long as the step from `time` to the database's time.
 * Without such a gap, it is more likely that `time` is wrong. */
bool rewind_check_gap(Database *database, int64_t time, Error *error);

/* Use this on a copy, because a failure leaves the transaction open. */
bool rewind_store(Store *store, int64_t time, Rewound *rewound, Error *error);
