#include "lib/policy/stake.h"

#include "lib/tree/decayed_usage.h"
#include "lib/tree/shares.h"

Survey survey_begin(const Domain *domain, int64_t now, bool has_usage)
{
    Survey survey = {.domain = domain, .time = now, .has_usage = has_usage};
    if (has_usage) {
        survey.instant = decay_instant(domain->settings.half_life, now);
    }
    return survey;
}

Stake survey_stake(const Survey *survey, const Node *node)
{
    const Account *account = node_account(node, survey->domain);
    if (!survey->has_usage) {
        return (Stake){.deficit = value_deficit(&account->value, survey->time),
                       .goes_last = shares_put_last(account)};
    }
    return (Stake){
        .target = (long double)account->share.numerator / account->share.denominator,
        .usage = decayed_usage_of(account, survey->instant),
    };
}

Usage survey_total_usage(const Survey *survey, const NodeList *siblings)
{
    Usage total = 0;
    for (size_t i = 0; survey->has_usage && i < siblings->count; i++) {
        total +=
            decayed_usage_of(node_account(siblings->items[i], survey->domain), survey->instant);
    }
    return total;
}
