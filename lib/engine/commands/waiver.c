#include "lib/engine/commands/waiver.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/balance.h"

/* The first month that is open, in a year for which the project has an award, from `from` on. */
static OptionalAmount first_open_month(const Account *account, Month from)
{
    const Domain *domain = account->domain;
    for (size_t i = 0; i < domain->ledger.years.count; i++) {
        const LedgerYear *year = &domain->ledger.years.items[i];
        Month open =
            calendar_nth_month(&domain->calendar, year->year, ledger_year_next_month(year));
        Month month = amount_max(open, from);
        if (calendar_year_of_month(&domain->calendar, month) == year->year &&
            holds_award(account, year->year, TIME_NEVER)) {
            return amount_given(month);
        }
    }
    return (OptionalAmount){0};
}

bool jeopardy_waive(Engine *engine, Account *account, OptionalAmount *month, bool revokes,
                    Signature signature, Error *error)
{
    OptionalAmount open = first_open_month(account, amount_or(*month, 0));
    if (!open.given || open.value != amount_or(*month, open.value)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "project '%s' has no award for %s that is still to be closed; name another "
                    "month, or reverse a penalty that has been entered",
                    account->node->entity.name,
                    month->given ? month_format(month->value).text : "any month");
    }
    *month = open;
    Ledger *ledger = &account->domain->ledger;
    size_t position = ledger_find_waiver(ledger, account, open.value);
    if (position < ledger->waivers.count) {
        ledger_remove_waiver(ledger, position);
    } else if (revokes) {
        return FAIL(error, ERROR_NOT_FOUND, "project '%s' has no waiver for %s; check the month",
                    account->node->entity.name, month_format(open.value).text);
    }
    if (!revokes) {
        Waiver waiver = {account, open.value, engine->now, memory_copy_text(signature.author),
                         memory_copy_text(signature.reason)};
        ARRAY_PUSH(ledger->waivers, waiver);
    }
    changes_note_entity(&engine->changes, &account->domain->entity);
    return true;
}
