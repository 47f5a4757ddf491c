#include "daemon/verify/buckets.h"

#include "lib/engine/ledger/posting.h"

static void load_mixed_days(Database *database, int64_t domain, Buckets *buckets)
{
    buckets->last_mixed_day = INT64_MIN;
    buckets->last_mixed_month = INT64_MIN;
    Query query =
        query_begin(database, "SELECT " DAY_NUMBER " FROM (SELECT last_mixed_day AS day FROM zones "
                              "WHERE domain = ?) WHERE day IS NOT NULL");
    query_bind(&query, domain);
    while (query_next_row(&query)) {
        buckets->last_mixed_day = query_integer(&query);
        buckets->last_mixed_month = month_of_day(buckets->last_mixed_day);
    }
}

static void load_years(Database *database, int64_t domain, Buckets *buckets)
{
    Query query = query_begin(database, "SELECT year, last_closed FROM ledger_years "
                                        "WHERE domain = ? AND year BETWEEN 0 AND 10000");
    query_bind(&query, domain);
    while (query_next_row(&query)) {
        LedgerYear year = {.year = query_integer(&query)};
        year.last_closed = (int)amount_min(amount_max(query_integer(&query), 0), MONTHS_PER_YEAR);
        ledger_add_year(&buckets->domain.ledger, year);
        Month first = calendar_nth_month(&buckets->domain.calendar, year.year, 1);
        buckets->mixes_closed_year |=
            year.last_closed == MONTHS_PER_YEAR && first <= buckets->last_mixed_month;
    }
    Month month = buckets->last_mixed_month;
    if (month != INT64_MIN && posting_month(&buckets->domain, &month)) {
        buckets->last_mixed_month = month;
    }
}

Buckets *buckets_load(const Verification *verification)
{
    int64_t count = verification->remembered->domain_count;
    Buckets *all = memory_new((size_t)count, sizeof(*all));
    for (int64_t id = 1; id <= count; id++) {
        all[id - 1].domain.calendar = *verification_calendar(verification, id);
        load_mixed_days(verification->database, id, &all[id - 1]);
        load_years(verification->database, id, &all[id - 1]);
    }
    return all;
}

void buckets_free(Buckets *all, const Verification *verification)
{
    for (int64_t i = 0; i < verification->remembered->domain_count; i++) {
        ledger_free(&all[i].domain.ledger);
    }
    free(all);
}

bool bucket_of_month(const Buckets *buckets, Month *month)
{
    if (!posting_month(&buckets->domain, month)) {
        return false;
    }
    *month = amount_max(*month, buckets->last_mixed_month);
    return *month > buckets->last_mixed_month || !buckets->mixes_closed_year;
}

bool bucket_has_earlier_months(const Buckets *buckets, Month month)
{
    Month earlier = month - 1;
    return bucket_of_month(buckets, &earlier) && earlier == month;
}
