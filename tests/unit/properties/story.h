/* A random allocation year, told both to a site and to the naive model. It closes no months. */
#pragma once

#include "tests/unit/properties/naive_closing.h"
#include "tests/unit/support/allocations.h"
#include "tests/unit/support/random.h"

typedef struct {
    TestSite *site;
    Random random;
    NaiveYear model;
    bool has_late_news; /* else nothing is ever said of an earlier time, or reversed */
    int64_t scale;      /* about a month's share of an award */
    int first_month;    /* to be closed */
    OptionalAmount running[NAIVE_PROJECTS]; /* each project's job, by its place in the usages */
} Story;

Story story_begin(int seed, bool has_late_news);

/* Some days pass, and something happens. Returns false, after a last leap, when the year is over.
 */
bool story_continue(Story *story);

ShortText story_project(int index);
void story_free(Story *story);
