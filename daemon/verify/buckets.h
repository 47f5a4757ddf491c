/* Which days and months can be told apart afterwards.
 *
 * The history does not say whether a row came before or after a closing, or a change of time zone.
 * Periods among which that could have moved it share a bucket, named by the last of them. */
#pragma once

#include "daemon/verify/verification.h"

typedef struct {
    Domain domain;      /* only its calendar and its ledger's years */
    Day last_mixed_day; /* see the table zones */
    Month last_mixed_month;
    bool mixes_closed_year;
} Buckets;

/* For each domain of the engine, by its id less 1. */
Buckets *buckets_load(const Verification *verification);
void buckets_free(Buckets *all, const Verification *verification);

static inline Day bucket_of_day(const Buckets *buckets, Day day)
{
    return amount_max(day, buckets->last_mixed_day);
}

/* For posted usage. False in a closed year, where late usage is not posted at all. */
bool bucket_of_month(const Buckets *buckets, Month *month);

/* Whether earlier months are in this one's bucket. */
bool bucket_has_earlier_months(const Buckets *buckets, Month month);
