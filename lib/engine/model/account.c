#include "lib/engine/model/account.h"

#include <inttypes.h>

#include "lib/engine/commands/engine.h"

bool account_spec_edit(AccountSpec *spec, const AccountEdit *edit, Error *error)
{
    if (edit->shares.given && (edit->shares.value < 0 || edit->shares.value > SHARES_MAX)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "shares must be from 0 to 10^12, not %" PRId64,
                    edit->shares.value);
    }
    if (edit->shares.given || edit->clears_shares) {
        spec->shares = edit->shares;
    }
    if (edit->clears_rate) {
        spec->has_rate = false;
    } else if (text_is_given(edit->rate)) {
        spec->has_rate = true;
        if (!units_parse_fraction(edit->rate, &spec->rate, error)) {
            return FAIL_IN(error, "the recovery rate");
        }
    }
    return true;
}

Value account_value(const Account *account, int64_t now)
{
    Value value = account->value;
    if (!fraction_equal(value.rate, account->rate)) {
        value_set_rate(&value, now, account->rate);
    }
    return value;
}

Lineage lineage_of(const ShareNode *membership, const Domain *domain)
{
    Lineage lineage = {.accounts = memory_new(share_node_depth(membership), sizeof(Account *))};
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        lineage.accounts[lineage.count++] = share_node_account(node, domain);
    }
    return lineage;
}

Lineage lineage_copy(const Lineage *lineage)
{
    Lineage copy = {.accounts = memory_new(lineage->count, sizeof(Account *))};
    for (; copy.count < lineage->count; copy.count++) {
        copy.accounts[copy.count] = lineage->accounts[copy.count];
    }
    return copy;
}

bool lineage_equal(const Lineage *a, const Lineage *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->accounts, b->accounts, a->count * sizeof(Account *)) == 0);
}

void lineage_free(Lineage *lineage)
{
    free(lineage->accounts);
    *lineage = (Lineage){0};
}

void lineage_charge(Engine *engine, const Lineage *lineage, int64_t charge, int64_t usage)
{
    for (size_t i = 0; i < lineage->count; i++) {
        Account *account = lineage->accounts[i];
        value_charge(&account->value, engine->now, charge);
        account->usage = amount_add(account->usage, usage);
        changes_note_account(&engine->changes, account);
    }
}
