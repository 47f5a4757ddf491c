/* Takes a database back from a time in the future, where a wrong clock has left it.
 *
 * The times that it gave to things move back with it. Closings that were made in the future are
 * undone. Usage, values and the rates of awards are then worked out again from the history. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    int64_t from;     /* the database's time before */
    int64_t since;    /* its last time before the clock went wrong, or 0 if it has none */
    int64_t runs;     /* settled ones whose times have changed */
    int64_t closings; /* undone */
    int64_t awards;   /* left in the future, since their projects have one for the present year */
} Rewound;

/* Fails unless the history has a gap that a step from `time` to the database's could have left.
 * Without one, it is more likely that `time` is wrong. */
bool rewind_check_gap(Database *database, int64_t time, Error *error);

/* Use it on a copy: a failure leaves the transaction open. */
bool rewind_store(Store *store, int64_t time, Rewound *rewound, Error *error);

/* The steps of that, which expect an open transaction. A failure stays with the database. */

/* rewind_rows.c: changes the history. `engine` is as loaded before, and gives the calendars. */
void rewind_rows(Database *database, const Engine *engine, int64_t time, Rewound *rewound);

/* rewind_sums.c: makes the sums of usage those of the history. `engine` is as loaded after that. */
void rewind_sums(Database *database, const Engine *engine);
