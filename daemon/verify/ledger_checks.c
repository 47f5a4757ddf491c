/* Holds closings and balances to the ledger and the posted usage. */
#include "daemon/verify/verification.h"

/* The project's posted usage, less refunds, from the start of the year to the end of `last`. */
static Amount posted_up_to(Verification *verification, int64_t domain, int64_t project, Month last)
{
    const Calendar *calendar = verification_calendar(verification, domain);
    SumKey key = {SUM_POSTED_NET, .domain = domain, .node = project};
    Amount posted = {0};
    for (key.period = last + 1 - calendar_month_number(calendar, last); key.period <= last;
         key.period++) {
        amount_include(&posted, sums_at(&verification->sums, key)->stored);
    }
    return posted;
}

/* Begins a query with the table `allocations`: each project's sum of entries, and how many are
 * grants. Of domain ?1 and year ?2, in effect by the time ?3, as the ledger stood at entry ?4. */
#define WITH_ALLOCATIONS                                                                           \
    "WITH allocations AS (SELECT project AS node, sum(amount) AS allocation, "                     \
    "sum(kind IN ('award', 'supplement', 'transfer in')) AS grant_count FROM ledger AS this "      \
    "WHERE domain = ?1 AND year = ?2 AND effective_time <= ?3 AND id <= ?4 AND reverses IS NULL "  \
    "AND NOT EXISTS (SELECT 1 FROM ledger WHERE reverses = this.id AND id <= ?4) GROUP BY 1) "

static void check_closing(Verification *verification, int64_t domain, Month month,
                          int64_t last_entry)
{
    const Calendar *calendar = verification_calendar(verification, domain);
    Query query = query_begin(verification->database, WITH_ALLOCATIONS
                              "SELECT nodes.id, allocation, year_usage, after FROM nodes "
                              "CROSS JOIN closing_projects ON project = name AND domain = ?1 "
                              "AND month = ?5 LEFT JOIN allocations ON node = nodes.id "
                              "WHERE kind = 'project'");
    query_bind(&query, domain);
    query_bind(&query, calendar_year_of_month(calendar, month));
    query_bind(&query, calendar_month_span(calendar, month).until - 1);
    query_bind(&query, last_entry);
    query_bind_short_text(&query, month_format(month));
    while (query_next_row(&query)) {
        int64_t project = query_integer(&query);
        Amount posted = posted_up_to(verification, domain, project, month);
        int64_t balance = amount_add(query_integer(&query), amount_multiply(posted.net, -1));
        Comparison usage = {"closings", "posted_usage", posted.net, query_integer(&query)};
        Comparison after = {"closings", "the ledger", balance, query_integer(&query)};
        if (amount_is_exact(posted)) {
            AccountName name = verification_name(verification, domain, project);
            verification_compare(verification, usage, "the year's usage of %s at the closing of %s",
                                 name.text, month_format(month).text);
            verification_compare(verification, after, "the balance of %s after the closing of %s",
                                 name.text, month_format(month).text);
        }
    }
}

/* The row of a year repeats what its closings add up to. */
static void check_year(Verification *verification, Query *year)
{
    int64_t domain = query_integer(year);
    int64_t number = query_integer(year);
    const Calendar *calendar = verification_calendar(verification, domain);
    Query query = query_begin(verification->database,
                              "SELECT " MONTH_NUMBER
                              " AS number, last_entry, carried, released FROM closings "
                              "WHERE domain = ? AND number - ? BETWEEN 0 AND 11 ORDER BY month");
    query_bind(&query, domain);
    query_bind(&query, calendar_nth_month(calendar, number, 1));
    int64_t expected[3] = {0};
    while (query_next_row(&query)) {
        Month month = query_integer(&query);
        check_closing(verification, domain, month, query_integer(&query));
        expected[0]++;
        expected[1] = query_integer(&query);
        expected[2] = amount_add(expected[2], query_integer(&query));
    }
    static const char *const subjects[COUNT_OF(expected)] = {"number of closed months",
                                                             "carried pool", "released reserve"};
    const char *name = query_text(year);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        verification_compare(
            verification,
            (Comparison){"ledger_years", "the table closings", expected[i], query_integer(year)},
            "the %s of %d in domain '%s'", subjects[i], (int)number, name);
    }
}

void check_closings(Verification *verification)
{
    Query query = query_begin(verification->database,
                              "SELECT domain, year, (SELECT name FROM domains WHERE id = domain), "
                              "max(last_closed - first_month + 1, 0), carried, released "
                              "FROM ledger_years "
                              "WHERE domain BETWEEN 1 AND ? AND year BETWEEN 0 AND 10000");
    query_bind(&query, verification->remembered->domain_count);
    while (query_next_row(&query)) {
        check_year(verification, &query);
    }
}

/* The allocation of each project that holds an award now, by its id. The caller frees it. */
static int64_t *read_allocations(const Verification *verification, int64_t domain, int64_t year)
{
    const Remembered *remembered = verification->remembered;
    int64_t *by_node = memory_new((size_t)remembered->node_count + 1, sizeof(*by_node));
    Query query = query_begin(verification->database,
                              WITH_ALLOCATIONS "SELECT node, allocation FROM allocations "
                                               "WHERE grant_count > 0 AND node BETWEEN 1 AND ?5");
    query_bind(&query, domain);
    query_bind(&query, year);
    query_bind(&query, remembered->now);
    query_bind(&query, INT64_MAX);
    query_bind(&query, remembered->node_count);
    while (query_next_row(&query)) {
        int64_t *allocation = &by_node[query_integer(&query)];
        *allocation = query_integer(&query);
    }
    return by_node;
}

/* A balance is the one less the other. */
static void check_balance(Verification *verification, const RememberedBalance *held, int64_t year,
                          int64_t allocation)
{
    const Calendar *calendar = verification_calendar(verification, held->domain);
    Amount usage = posted_up_to(verification, held->domain, held->project,
                                calendar_nth_month(calendar, year, MONTHS_PER_YEAR));
    SumKey unposted = {SUM_UNPOSTED, .domain = held->domain, .node = held->project, .period = year};
    amount_include(&usage, sums_at(&verification->sums, unposted)->expected);
    AccountName name = verification_name(verification, held->domain, held->project);
    verification_compare(verification,
                         (Comparison){"memory", "the ledger", allocation, held->balance.allocation},
                         "in memory, the allocation in the balance of %s", name.text);
    if (amount_is_exact(usage)) {
        verification_compare(verification,
                             (Comparison){"memory", "the database", usage.net, held->balance.usage},
                             "in memory, the usage in the balance of %s", name.text);
    }
}

void check_balances(Verification *verification)
{
    const Remembered *remembered = verification->remembered;
    const RememberedBalance *held = remembered->balances;
    const RememberedBalance *end = held + remembered->balance_count;
    while (held < end) {
        int64_t domain = held->domain;
        int64_t year = calendar_year(verification_calendar(verification, domain), remembered->now);
        int64_t *allocations = read_allocations(verification, domain, year);
        for (; held < end && held->domain == domain; held++) {
            check_balance(verification, held, year, allocations[held->project]);
        }
        free(allocations);
    }
}
