/* The months of a replay that has awards: when each month ends, and what its closing did.
 *
 * The trace's first submission is placed at the first second of an allocation year. After
 * months_begin, the replay runs until months_next_end. The scheduler then closes the month, and
 * records that with months_add_closing and one months_add_project for each project. */
#pragma once

#include "lib/common/calendar.h"
#include "lib/engine/model/allocation.h"
#include "lib/engine/model/settings.h"
#include "proto/codec/arena.h"

/* ClosedProject and ClosedMonth have the fields of the API's ClosingProject and Closing. */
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

/* The seconds from `start_time` to the end of the open month. */
int64_t months_next_end(const Months *months);

/* Records the closing of the open month, and opens the next. */
void months_add_closing(Months *months, int64_t pool, int64_t carried);

/* Adds a project to the latest closing. Its name is copied. */
void months_add_project(Months *months, ClosedProject project);

void months_free(Months *months);
