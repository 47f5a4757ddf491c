/* The recovery policy, from RIKEN's HOKUSAI. A job's charge lowers the fairshare values along its
 * path, each value recovers at a steady rate (rates.c), and the larger value goes first.
 *
 * The rank key is the deficit, so padding a short path with 0 pads it with the maximum value. */
#include "lib/engine/fairshare/account.h"

/* The keys from here up are for the nodes that go last because they have no shares. */
#define RANK_KEY_OF_LAST (INT64_C(1) << 62)

static Value value_recovered_to(const Value *value, int64_t now)
{
    Value result = {.since = now, .rate = value->rate};
    Wide denominator = (Wide)value->rate.denominator;
    Wide gained = (Wide)value->carried + (Wide)value->rate.numerator * (Wide)(now - value->since);
    if (gained < (Wide)value->deficit * denominator) {
        Wide whole = gained / denominator;
        result.deficit = value->deficit - (int64_t)whole;
        result.carried = (int64_t)(gained - whole * denominator);
    }
    return result;
}

int64_t value_deficit(const Value *value, int64_t now)
{
    return value_recovered_to(value, now).deficit;
}

void value_charge(Value *value, int64_t now, int64_t amount)
{
    *value = value_recovered_to(value, now);
    value->deficit = amount_add(value->deficit, amount);
    if (value->deficit <= 0) {
        value->deficit = 0;
        value->carried = 0;
    }
}

void value_set_rate(Value *value, int64_t now, Fraction rate)
{
    *value = (Value){.deficit = value_deficit(value, now), .since = now, .rate = rate};
}

int64_t value_seconds_to_full(const Value *value, int64_t now)
{
    Value present = value_recovered_to(value, now);
    if (present.deficit == 0) {
        return 0;
    }
    if (present.rate.numerator == 0) {
        return TIME_NEVER;
    }
    Wide missing = (Wide)present.deficit * (Wide)present.rate.denominator - (Wide)present.carried;
    return amount_divide_up(missing, (Wide)present.rate.numerator);
}

Value account_value(const Account *account, int64_t now)
{
    Value value = account->fairshare->value;
    if (!fraction_equal(value.rate, account->fairshare->rate)) {
        value_set_rate(&value, now, account->fairshare->rate);
    }
    return value;
}

void lineage_charge(Site *site, const Lineage *lineage, int64_t charge, int64_t usage)
{
    for (size_t i = 0; i < lineage->count; i++) {
        Account *account = lineage->accounts[i];
        value_charge(&account->fairshare->value, site->now, charge);
        account->usage = amount_add(account->usage, usage);
        changes_note_account(&site->changes, account);
    }
}

static int64_t rank_key(const ShareState *share)
{
    int64_t deficit = amount_min(share->deficit, RANK_KEY_OF_LAST - 1);
    return share->goes_last ? RANK_KEY_OF_LAST + deficit : deficit;
}

const Policy recovery_policy = {
    .name = "recovery",
    .honours_priority = true,
    .rank_key = rank_key,
};
