/* A node's target share: its fraction of the shares among its siblings.
 *
 * A node's weight is its shares; else its allocation in core-hours; else the allocations beneath
 * it; else the mean of its siblings' weights, unless that mean is 0; else 1. When the total is 0,
 * every fraction is 0.
 *
 * Shares and core-hours are never compared as numbers. Where siblings have both, a node that is
 * weighted by allocations gets the fraction of the parent's capacity that delivers them by the end
 * of the year. Such nodes together get at most 90%, and the other siblings split the rest by their
 * shares. */
#include "lib/engine/fairshare/rates.h"

#define AWARDED_PART_MAX ((Fraction){9, 10})

typedef enum {
    BASIS_SHARES,      /* that are set on the node */
    BASIS_ALLOCATIONS, /* on or beneath it */
    BASIS_MEAN,

} Basis;

typedef struct {
    Basis basis;
    Wide amount; /* in 3,600ths of a share, or in core-seconds */
} Weight;

/* The siblings that split one part of the whole by their weights. */
typedef struct {
    Wide sum; /* of the weights that are known */
    size_t known_count;
    size_t mean_count;
} Group;

/* Adds the allocations of the node or beneath it. Returns whether there are any. */
static bool add_allocations(const ShareNode *node, const Domain *domain, Wide *sum)
{
    const Funding *funding = share_node_account(node, domain)->funding;
    if (funding->has_award) {
        *sum += (uint64_t)amount_max(funding->allocation, 0);
        return true;
    }
    bool has_any = false;
    for (size_t i = 0; domain->ledger->holders.count > 0 && i < node->children.count; i++) {
        has_any |= add_allocations(node->children.items[i], domain, sum);
    }
    return has_any;
}

static Weight weight_of(const Account *account)
{
    if (account->spec.shares.given) {
        return (Weight){BASIS_SHARES, (Wide)account->spec.shares.value * SECONDS_PER_HOUR};
    }
    Wide sum = 0;
    bool has_any = add_allocations(account->node, account->domain, &sum);
    return (Weight){has_any ? BASIS_ALLOCATIONS : BASIS_MEAN, sum};
}

static Fraction fraction_in_group(const Group *group, Weight weight)
{
    size_t count = group->known_count + group->mean_count;
    if (group->sum == 0) {
        return weight.basis == BASIS_MEAN ? fraction_make(1, group->mean_count) : FRACTION_ZERO;
    }
    if (weight.basis == BASIS_MEAN) {
        return fraction_make(1, count);
    }
    /* With the mean for each unknown weight, the total is sum * count / known_count. */
    return fraction_make(weight.amount * group->known_count, group->sum * count);
}

static OptionalAmount as_whole_shares(Weight weight)
{
    int64_t shares = amount_min(amount_divide_up(weight.amount, SECONDS_PER_HOUR), SHARES_MAX);
    return (OptionalAmount){.given = weight.basis != BASIS_MEAN, .value = shares};
}

/* An award's period is from its first grant to the end of the year, and at least a day. */
static int64_t award_period_seconds(const Account *account)
{
    const Funding *funding = account->funding;
    int64_t end = calendar_year_span(&account->domain->calendar, funding->year).until;
    int64_t seconds = SECONDS_PER_DAY;
    for (size_t i = 0; i < funding->entries.count; i++) {
        const LedgerEntry *entry = funding->entries.items[i];
        if (entry->year == funding->year && entry_is_grant(entry) && entry_counts(entry)) {
            seconds = amount_max(seconds, end - entry->effective_time);
        }
    }
    return seconds;
}

/* The usage per second that delivers the allocations on or beneath the node in their periods. */
static Fraction awarded_width(const ShareNode *node, const Domain *domain)
{
    const Account *account = share_node_account(node, domain);
    if (account->funding->has_award) {
        return fraction_make((uint64_t)amount_max(account->funding->allocation, 0),
                             (uint64_t)award_period_seconds(account));
    }
    Fraction width = FRACTION_ZERO;
    for (size_t i = 0; i < node->children.count; i++) {
        if (share_node_is_project(node->children.items[i])) {
            width = fraction_add(width, awarded_width(node->children.items[i], domain));
        }
    }
    return width;
}

/* `b` may be 0 only if `a` is 0. */
static Fraction quotient(Fraction a, Fraction b)
{
    return a.numerator > 0 ? fraction_multiply(a, (Fraction){b.denominator, b.numerator}) : a;
}

static bool is_less(Fraction a, Fraction b)
{
    return (Wide)a.numerator * (Wide)b.denominator < (Wide)b.numerator * (Wide)a.denominator;
}

/* The weight that would give a member of the group `fraction` of what the group has. */
static Weight equivalent_weight(const Group *group, Fraction fraction)
{
    Wide whole = group->sum * (group->known_count + group->mean_count) / group->known_count;
    long double amount = (long double)whole * fraction.numerator / fraction.denominator;
    return (Weight){BASIS_SHARES, (Wide)amount};
}

/* Some siblings are weighted by allocations, and the `others` by shares. */
static void divide_between_awards_and_shares(const ShareNodeList *siblings, const Domain *domain,
                                             const Group *others, Fraction capacity)
{
    Fraction awarded = FRACTION_ZERO;
    for (size_t i = 0; i < siblings->count; i++) {
        if (!share_node_account(siblings->items[i], domain)->spec.shares.given) {
            awarded = fraction_add(awarded, awarded_width(siblings->items[i], domain));
        }
    }
    Fraction least_whole = quotient(awarded, AWARDED_PART_MAX);
    Fraction whole = is_less(capacity, least_whole) ? least_whole : capacity;
    Fraction taken = quotient(awarded, whole);
    Fraction rest = {taken.denominator - taken.numerator, taken.denominator};
    for (size_t i = 0; i < siblings->count; i++) {
        Account *account = share_node_account(siblings->items[i], domain);
        Weight weight = weight_of(account);
        if (weight.basis == BASIS_ALLOCATIONS) {
            account->fairshare->share = quotient(awarded_width(account->node, domain), whole);
            weight = equivalent_weight(others, quotient(account->fairshare->share, rest));
        } else {
            account->fairshare->share = fraction_multiply(rest, fraction_in_group(others, weight));
        }
        account->fairshare->effective_shares = as_whole_shares(weight);
    }
}

void shares_divide(const ShareNodeList *siblings, const Domain *domain, Fraction capacity)
{
    Group by_shares = {0};
    Group by_allocations = {0};
    for (size_t i = 0; i < siblings->count; i++) {
        Weight weight = weight_of(share_node_account(siblings->items[i], domain));
        Group *group = weight.basis == BASIS_ALLOCATIONS ? &by_allocations : &by_shares;
        group->sum += weight.amount;
        group->known_count += weight.basis != BASIS_MEAN;
        group->mean_count += weight.basis == BASIS_MEAN;
    }
    /* Siblings whose shares are all 0 could not use the capacity that the awards leave. */
    if (by_shares.sum > 0 && by_allocations.known_count > 0) {
        divide_between_awards_and_shares(siblings, domain, &by_shares, capacity);
        return;
    }
    Group all = by_shares;
    all.sum += by_allocations.sum;
    all.known_count += by_allocations.known_count;
    for (size_t i = 0; i < siblings->count; i++) {
        Account *account = share_node_account(siblings->items[i], domain);
        Weight weight = weight_of(account);
        account->fairshare->share = fraction_in_group(&all, weight);
        account->fairshare->effective_shares = as_whole_shares(weight);
    }
}

ShareReader share_reader_begin(const Domain *domain, int64_t now, bool has_usage)
{
    ShareReader reader = {.domain = domain, .time = now, .has_usage = has_usage};
    if (has_usage) {
        reader.instant = decay_instant(domain->settings.half_life, now);
    }
    return reader;
}

ShareState share_reader_state(const ShareReader *reader, const ShareNode *node)
{
    const Account *account = share_node_account(node, reader->domain);
    if (!reader->has_usage) {
        return (ShareState){.deficit = value_deficit(&account->fairshare->value, reader->time),
                            .goes_last = shares_put_last(account)};
    }
    return (ShareState){
        .target = (long double)account->fairshare->share.numerator /
                  account->fairshare->share.denominator,
        .usage = decayed_usage_of(account, reader->instant),
    };
}

Usage share_reader_total_usage(const ShareReader *reader, const ShareNodeList *siblings)
{
    Usage total = 0;
    for (size_t i = 0; reader->has_usage && i < siblings->count; i++) {
        total += decayed_usage_of(share_node_account(siblings->items[i], reader->domain),
                                  reader->instant);
    }
    return total;
}
