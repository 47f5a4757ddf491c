#include "lib/tree/shares.h"

/* Adds the allocations of the node or beneath it. Returns whether there are any. */
static bool add_allocations(const Node *node, const Domain *domain, Wide *sum)
{
    const Funding *funding = &node_account(node, domain)->funding;
    if (funding->has_award) {
        *sum += (uint64_t)amount_max(funding->allocation, 0);
        return true;
    }
    bool has_any = false;
    for (size_t i = 0; domain->books.holders.count > 0 && i < node->children.count; i++) {
        has_any |= add_allocations(node->children.items[i], domain, sum);
    }
    return has_any;
}

/* Adds the account's shares, in 3,600ths. Returns whether it has any but the mean. */
static bool add_shares(const Account *account, Wide *sum)
{
    if (account->spec.shares.given) {
        *sum += (Wide)account->spec.shares.value * SECONDS_PER_HOUR;
        return true;
    }
    return add_allocations(account->node, account->domain, sum);
}

OptionalAmount shares_effective(const Account *account)
{
    Wide sum = 0;
    bool is_known = add_shares(account, &sum);
    int64_t shares = amount_min(amount_divide_up(sum, SECONDS_PER_HOUR), SHARES_MAX);
    return (OptionalAmount){.given = is_known, .value = shares};
}

SharesTotal shares_total(const NodeList *siblings, const Domain *domain)
{
    SharesTotal total = {.count = siblings->count};
    for (size_t i = 0; i < siblings->count; i++) {
        total.known_count += add_shares(node_account(siblings->items[i], domain), &total.sum);
    }
    return total;
}

Fraction shares_fraction(const SharesTotal *total, const Account *account)
{
    if (total->known_count > 0 && total->sum == 0) {
        return FRACTION_ZERO;
    }
    Wide shares = 0;
    if (!add_shares(account, &shares)) {
        return fraction_make(1, total->count);
    }
    /* Filling the gaps with the mean makes the whole sum * count / known_count. */
    return fraction_make(shares * total->known_count, total->sum * total->count);
}
