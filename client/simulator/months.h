/* The months of a replay that has awards: when each ends, and what its closing did.
 *
 * The trace's first submission falls in the first second of an allocation year. */
#pragma once

#include "lib/engine/ledger/closing.h"
#include "proto/codec/arena.h"

/* The fields of both are those of fairshare.v1.ClosingProject and fairshare.v1.Closing. */
typedef struct {
    const char *project;
    ClosingOutcome outcome;
    int64_t grants;
    int64_t usage;
    int64_t before;
    int64_t after;
} ClosedProject;

typedef struct {
    Month month;
    int64_t pool;
    int64_t carried;
    ARRAY(ClosedProject) projects; /* by name; the same ones in every month */
} ClosedMonth;

/* Empty when zeroed. */
typedef struct {
    Calendar calendar;
    int64_t start_time; /* of the first year, on the scheduler's clock */
    Month open_month;
    ARRAY(ClosedMonth) closed; /* from the first month of the first year, without gaps */
    Arena names;
} Months;

void months_begin(Months *months, const Overrides *settings);

/* The seconds from the start to the end of the open month. */
int64_t months_next_end(const Months *months);

/* Records the closing of the open month, and opens the next. Its projects are added after it. */
void months_add_closing(Months *months, int64_t pool, int64_t carried);

/* The name is copied. */
void months_add_project(Months *months, ClosedProject project);

void months_free(Months *months);
