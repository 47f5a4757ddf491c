#include "lib/engine/fairshare/share_state.h"

#include "lib/engine/fairshare/account.h"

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
