#include "lib/engine/analysis/margin.h"

#include "lib/engine/fairshare/account.h"

#define CHARGE_MAX (INT64_C(1) << 53) /* beyond it, rounding would pass for a tie */

static bool leads_after(const Policy *policy, Contender rival, Contender own, int64_t charge)
{
    share_state_charge(&rival.share, charge);
    rival.siblings_usage += charge;
    own.siblings_usage += contenders_are_siblings(&rival, &own) ? charge : 0;
    return contender_leads(policy, &rival, &own);
}

int64_t margin_of(const Policy *policy, Contender rival, Contender own)
{
    int64_t too_little = 0;
    int64_t enough = CHARGE_MAX;
    if (rival.is_padding || leads_after(policy, rival, own, enough)) {
        return 0;
    }
    while (enough - too_little > 1) {
        int64_t charge = too_little + (enough - too_little) / 2;
        if (leads_after(policy, rival, own, charge)) {
            too_little = charge;
        } else {
            enough = charge;
        }
    }
    return enough;
}

/* With what the plan has charged it. */
static Value planned_value(const Domain *domain, int64_t now, const Contender *contender)
{
    Value value = account_value(share_node_account(contender->node, domain), now);
    value_charge(&value, now, contender->share.deficit - value_deficit(&value, now));
    return value;
}

/* The gap is straight until the rival is full, and shrinks after that, so it closes only once. */
int64_t margin_turn_time(const Domain *domain, int64_t now, const Contender *rival,
                         const Contender *own)
{
    Value rival_value = planned_value(domain, now, rival);
    Value own_value = planned_value(domain, now, own);
    int64_t too_soon = now;
    int64_t late_enough = TIME_MAX;
    if (value_deficit(&rival_value, late_enough) < value_deficit(&own_value, late_enough)) {
        return TIME_NEVER;
    }
    while (late_enough - too_soon > 1) {
        int64_t time = too_soon + (late_enough - too_soon) / 2;
        if (value_deficit(&rival_value, time) < value_deficit(&own_value, time)) {
            too_soon = time;
        } else {
            late_enough = time;
        }
    }
    return late_enough;
}
