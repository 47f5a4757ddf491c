#include "lib/engine/ledger/funding.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/decayed_usage.h"
#include "lib/engine/ledger/balance.h"

static int64_t present_year(const Engine *engine, const Domain *domain)
{
    return calendar_year(&domain->calendar, engine->now);
}

static bool had_award_before(const Account *account, int64_t year)
{
    for (size_t i = 0; i < account->funding.entries.count; i++) {
        const LedgerEntry *entry = account->funding.entries.items[i];
        if (entry->year < year && entry_is_grant(entry) && entry_counts(entry)) {
            return true;
        }
    }
    return false;
}

static void refresh(Engine *engine, Account *account, int64_t year)
{
    Funding *funding = &account->funding;
    bool has_award = holds_award(account, year, engine->now);
    funding->has_changed |= has_award != funding->has_award;
    funding->year = year;
    funding->has_award = has_award;
    funding->had_award = had_award_before(account, year);
    funding->allocation = allocation_of(account, year, engine->now);
    funding->year_posted = posted_in_year(account, year);
    rates_invalidate(engine);
}

static Fraction delivery_rate(const Engine *engine, const Account *account, Span year,
                              const RunningTotals *running)
{
    const Funding *funding = &account->funding;
    int64_t owed = funding->allocation;
    if (engine->now > year.from) {
        owed = amount_add(owed, -funding->year_posted);
        owed = amount_add(owed, -running[account->node->entity.id].committed);
        owed = amount_add(owed, value_deficit(&account->value, engine->now));
    }
    return fraction_make((uint64_t)amount_max(owed, 0),
                         (uint64_t)amount_max(year.until - engine->now, SECONDS_PER_DAY));
}

static void find_next_due(Engine *engine)
{
    engine->ledger_due = TIME_NEVER;
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine->domains.all.items[i];
        if (domain->ledger.years.count > 0) {
            Span year = calendar_year_span(&domain->calendar, present_year(engine, domain));
            engine->ledger_due = amount_min(engine->ledger_due, year.until);
        }
    }
    for (size_t i = 0; i < engine->entries.count; i++) {
        const LedgerEntry *entry = engine->entries.items[i];
        if (entry->effective_time > engine->now && entry_counts(entry)) {
            engine->ledger_due = amount_min(engine->ledger_due, entry->effective_time);
        }
    }
}

void funding_refresh(Engine *engine, Account *account)
{
    refresh(engine, account, present_year(engine, account->domain));
}

void funding_restore(Engine *engine)
{
    for (size_t i = 0; i < engine->entries.count; i++) {
        Account *account = engine->entries.items[i]->account;
        if (account->funding.entries.items[0] == engine->entries.items[i]) {
            funding_refresh(engine, account);
        }
    }
    find_next_due(engine);
}

void funding_update(Engine *engine, Account *const *accounts, size_t count)
{
    if (count > 0) {
        const Domain *domain = accounts[0]->domain;
        int64_t year = present_year(engine, domain);
        Span span = calendar_year_span(&domain->calendar, year);
        RunningTotals *running = running_totals(engine, domain, year);
        for (size_t i = 0; i < count; i++) {
            refresh(engine, accounts[i], year);
            accounts[i]->funding.has_rate = accounts[i]->funding.has_award;
            accounts[i]->funding.rate = delivery_rate(engine, accounts[i], span, running);
            changes_note_account(&engine->changes, accounts[i]);
        }
        free(running);
    }
    find_next_due(engine);
}

void funding_update_all(Engine *engine, const Domain *domain)
{
    funding_update(engine, domain->ledger.holders.items, domain->ledger.holders.count);
}

/* `chosen` is by node id, and stands for all that is beneath a node too. */
static bool is_chosen(const ShareNode *node, const bool *chosen)
{
    return chosen[node->entity.id] || (node->parent != NULL && is_chosen(node->parent, chosen));
}

static void reset_values(Engine *engine, const Domain *domain, const bool *chosen)
{
    RunningTotals *running = running_totals(engine, domain, present_year(engine, domain));
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->share_nodes.all.items[i];
        Account *account = share_node_account(node, domain);
        int64_t charged = running[node->entity.id].charged;
        if (is_chosen(node, chosen)) {
            decayed_usage_reset(account, engine->now);
            account->value = (Value){charged, .since = engine->now, .rate = account->value.rate};
            changes_note_account(&engine->changes, account);
        }
    }
    free(running);
}

void funding_reset_values(Engine *engine, const Domain *domain, const ShareNode *top)
{
    bool *chosen = memory_new(engine->share_nodes.all.count + 1, sizeof(*chosen));
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        const Entity *node = engine->share_nodes.all.items[i];
        chosen[node->id] = top == NULL || node == &top->entity;
    }
    reset_values(engine, domain, chosen);
    free(chosen);
    funding_update_all(engine, domain);
}

static void turn_year(Engine *engine, const Domain *domain, int64_t year)
{
    if (domain->settings.resets_at_year_start) {
        bool *chosen = memory_new(engine->share_nodes.all.count + 1, sizeof(*chosen));
        for (size_t i = 0; i < domain->ledger.holders.count; i++) {
            const Account *account = domain->ledger.holders.items[i];
            chosen[account->node->entity.id] = holds_award(account, year - 1, engine->now) ||
                                               holds_award(account, year, engine->now);
        }
        reset_values(engine, domain, chosen);
        free(chosen);
    }
    funding_update_all(engine, domain);
}

static void apply_entries_due(Engine *engine, const Domain *domain)
{
    ARRAY(Account *) due = {0};
    for (size_t i = 0; i < engine->entries.count; i++) {
        const LedgerEntry *entry = engine->entries.items[i];
        if (entry->account->domain == domain && entry->effective_time == engine->now &&
            entry_counts(entry)) {
            ARRAY_PUSH(due, entry->account);
        }
    }
    funding_update(engine, due.items, due.count);
    ARRAY_FREE(due);
}

void funding_apply_due(Engine *engine)
{
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine->domains.all.items[i];
        int64_t year = present_year(engine, domain);
        if (calendar_year_span(&domain->calendar, year).from == engine->now) {
            turn_year(engine, domain, year);
        } else {
            apply_entries_due(engine, domain);
        }
    }
}
