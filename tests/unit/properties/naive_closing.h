/* The monthly rule, followed in the plainest way, as the reference for closings.
 *
 * It keeps a list of facts, and books nothing: a month's usage is all that is known to have run by
 * its end, less what the closing before had seen. */
#pragma once

#include "lib/engine/ledger/closing.h"

enum {
    NAIVE_PROJECTS = 5
};

typedef struct {
    int month;
    int64_t amount;
    bool adds_to_allocation;
    bool raises_ceiling; /* with the above a grant, and without it a refund */
} NaiveEntry;

/* A manual charge lasts one second, and a refund has a negative width. */
typedef struct {
    Span span;
    int64_t width;
} NaiveUsage;

typedef struct {
    ARRAY(NaiveEntry) entries;
    ARRAY(NaiveUsage) usages;
    bool is_waived[MONTHS_PER_YEAR + 1];
    int64_t usage_seen;

    /* As of the latest closing. */
    bool takes_part;
    bool is_penalized;
    bool is_rewarded;
    int64_t balance;
} NaiveProject;

typedef struct {
    NaiveProject projects[NAIVE_PROJECTS]; /* in order of name */
    int last_closed;
    int64_t carried;
    int64_t released;
} NaiveYear;

void naive_close(NaiveYear *year, int month, const Settings *settings);
void naive_year_free(NaiveYear *year);
