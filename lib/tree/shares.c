#include "lib/tree/shares.h"

SharesTotal shares_total(const NodeList *siblings, const Domain *domain)
{
    SharesTotal total = {.count = siblings->count};
    for (size_t i = 0; i < siblings->count; i++) {
        OptionalAmount shares = node_account(siblings->items[i], domain)->spec.shares;
        if (shares.given) {
            total.sum += (uint64_t)shares.value;
            total.set_count++;
        }
    }
    return total;
}

Fraction shares_fraction(const SharesTotal *total, const Account *account)
{
    if (total->set_count > 0 && total->sum == 0) {
        return FRACTION_ZERO;
    }
    if (!account->spec.shares.given) {
        return fraction_make(1, total->count);
    }
    /* Filling the gaps with the mean makes the whole sum * count / set_count. */
    return fraction_make((Wide)account->spec.shares.value * total->set_count,
                         total->sum * total->count);
}
