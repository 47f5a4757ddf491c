/* Compares the stored sums of usage, and the engine's, with what the history gives. */
#include "daemon/verify/recount.h"

/* Months are held to the stored days, which a change of zone does not move. */
static void read_days_and_months(const Recount *recount)
{
    Query query =
        query_begin(recount->database, "SELECT domain, membership, lineage, partition, " DAY_NUMBER
                                       ", usage FROM daily_usage");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        Day day = query_integer(&query);
        Amount usage = amount_of(query_integer(&query));
        Sum *of_day =
            recount_sum(recount, SUM_DAY, &source,
                        source.buckets != NULL ? bucket_of_day(source.buckets, day) : day);
        amount_include(&of_day->stored, usage);
        usage.gross = amount_max(usage.gross, of_day->expected.gross);
        amount_include(&recount_sum(recount, SUM_MONTH, &source, month_of_day(day))->expected,
                       usage);
    }
    query = query_begin(recount->database,
                        "SELECT domain, membership, lineage, partition, " MONTH_NUMBER
                        ", usage FROM monthly_usage");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        Sum *sum = recount_sum(recount, SUM_MONTH, &source, query_integer(&query));
        amount_include(&sum->stored, amount_of(query_integer(&query)));
    }
}

static void read_postings(const Recount *recount)
{
    Query query =
        query_begin(recount->database, "SELECT domain, membership, lineage, 0, " MONTH_NUMBER
                                       ", usage, refunded FROM posted_usage");
    while (query_next_row(&query)) {
        Source source = recount_read_source(recount, &query);
        Month month = query_integer(&query);
        Amount usage = amount_of(query_integer(&query));
        int64_t refunded = query_integer(&query);
        Sum net = {.stored = usage};
        amount_include(&net.stored, amount_of(amount_multiply(refunded, -1)));
        net.stored.gross = amount_max(net.stored.gross,
                                      recount_sum(recount, SUM_TOTAL, &source, 0)->expected.gross);
        sums_add_to_lineage(recount->sums, source.payer, (SumKey){SUM_POSTED_NET, .period = month},
                            net);
        if (source.buckets != NULL && bucket_of_month(source.buckets, &month)) {
            amount_include(&recount_sum(recount, SUM_POSTED, &source, month)->stored, usage);
            amount_include(&recount_sum(recount, SUM_REFUNDED, &source, month)->stored,
                           amount_of(refunded));
        }
    }
}

static void read_accounts(const Recount *recount)
{
    for (const Payer *payer = recount->sums->payers; payer != NULL; payer = payer->hh.next) {
        Amount total = sums_at(recount->sums, (SumKey){SUM_TOTAL, .payer = payer})->expected;
        sums_add_to_lineage(recount->sums, payer, (SumKey){.kind = SUM_ACCOUNT},
                            (Sum){.expected = total});
    }
    Query query = query_begin(recount->database, "SELECT domain, node, usage FROM accounts");
    while (query_next_row(&query)) {
        SumKey key = {SUM_ACCOUNT, .domain = query_integer(&query)};
        key.node = query_integer(&query);
        sums_at(recount->sums, key)->stored = amount_of(query_integer(&query));
    }
}

static ShortText describe_period(const Recount *recount, const SumKey *key)
{
    bool is_known = verification_calendar(recount->verification, key->payer->domain) != NULL;
    const Buckets *buckets = is_known ? &recount->buckets[key->payer->domain - 1] : NULL;
    if (key->kind == SUM_DAY) {
        bool is_mixed = is_known && key->period == buckets->last_mixed_day;
        return units_format("%s %s", is_mixed ? "up to" : "on", day_format(key->period).text);
    }
    bool is_mixed =
        is_known && key->kind != SUM_MONTH && bucket_has_earlier_months(buckets, key->period);
    return units_format("%s %s", is_mixed ? "up to" : "in", month_format(key->period).text);
}

static void compare_sum(const Recount *recount, const Sum *sum)
{
    static const struct {
        const char *place, *subject, *source;
    } kinds[SUM_UNPOSTED + 1] = {
        [SUM_DAY] = {"daily_usage", "usage", "the history"},
        [SUM_MONTH] = {"monthly_usage", "usage", "daily_usage"},
        [SUM_POSTED] = {"posted_usage", "posted usage", "the history"},
        [SUM_REFUNDED] = {"posted_usage", "posted refund", "the history"},
        [SUM_ACCOUNT] = {"accounts", "usage", "the history"},
    };
    const SumKey *key = &sum->key;
    if (kinds[key->kind].place == NULL || sum->expected.net == sum->stored.net ||
        !amount_is_exact(sum->expected)) {
        return;
    }
    Verification *verification = recount->verification;
    AccountName name = key->payer != NULL ? verification_name(verification, key->payer->domain,
                                                              key->payer->membership)
                                          : verification_name(verification, key->domain, key->node);
    verification_compare(verification,
                         (Comparison){kinds[key->kind].place, kinds[key->kind].source,
                                      sum->expected.net, sum->stored.net},
                         "the %s of %s %s", kinds[key->kind].subject, name.text,
                         key->payer != NULL ? describe_period(recount, key).text : "in all");
}

static void compare_with_memory(const Recount *recount, int64_t domain, int64_t node)
{
    Verification *verification = recount->verification;
    const Sum *sum = sums_at(recount->sums, (SumKey){SUM_ACCOUNT, .domain = domain, .node = node});
    int64_t found = *remembered_usage(verification->remembered, domain, node);
    if (found != sum->expected.net && amount_is_exact(sum->expected)) {
        verification_compare(
            verification, (Comparison){"memory", "the history", sum->expected.net, found},
            "in memory, the usage of %s", verification_name(verification, domain, node).text);
    }
}

void check_usage(Verification *verification)
{
    Recount recount = {verification, verification->database, &verification->sums,
                       buckets_load(verification)};
    recount_history(&recount);
    read_days_and_months(&recount);
    read_postings(&recount);
    read_accounts(&recount);
    for (const Sum *sum = recount.sums->all; sum != NULL; sum = sum->hh.next) {
        compare_sum(&recount, sum);
    }
    for (int64_t domain = 1; domain <= verification->remembered->domain_count; domain++) {
        for (int64_t node = 1; node <= verification->remembered->node_count; node++) {
            compare_with_memory(&recount, domain, node);
        }
    }
    buckets_free(recount.buckets, verification);
}
