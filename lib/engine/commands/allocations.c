#include "lib/engine/commands/allocations.h"

#include <inttypes.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/ledger_private.h"

enum {
    YEARS_AHEAD_MAX = 10
};

/* Small enough that adding the reserve, or taking a difference, cannot overflow. */
#define YEAR_GRANTS_MAX (INT64_C(1) << 61)

static const char *name_of(const Account *account)
{
    return account->node->entity.name;
}

static bool check_year_is_open(const Domain *domain, int64_t year, Error *error)
{
    const LedgerYear *known = ledger_find_year(domain->ledger, year);
    if (known != NULL && known->last_closed == MONTHS_PER_YEAR) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "the allocation year %" PRId64 " is closed; make amends in the present one",
                    year);
    }
    return true;
}

bool ledger_resolve_date(const Engine *engine, const Domain *domain, int64_t year, const char *date,
                         EntryDate *resolved, Error *error)
{
    const Calendar *calendar = &domain->calendar;
    int64_t present = calendar_year(calendar, engine->site.now);
    resolved->time = engine->site.now;
    if (text_is_given(date) && !calendar_parse_date(calendar, date, &resolved->time, error)) {
        return FAIL_IN(error, "the date");
    }
    int64_t year_of_date = calendar_year(calendar, resolved->time);
    resolved->year = year != 0 ? year : year_of_date;
    if (resolved->year < present - 1 || resolved->year > present + YEARS_AHEAD_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the allocation year %" PRId64 " is out of reach; give one from %" PRId64
                    " to %" PRId64,
                    resolved->year, present - 1, present + YEARS_AHEAD_MAX);
    }
    int64_t start = calendar_year_span(calendar, resolved->year).from;
    if (resolved->year != year_of_date && text_is_given(date)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "%s is not in the allocation year %" PRId64 ", which begins on %s; check both",
                    date, year, day_format(calendar_day(calendar, start)).text);
    }
    resolved->time = resolved->year == year_of_date ? resolved->time : start;
    return check_year_is_open(domain, resolved->year, error);
}

/* Brings the projects up to date with the new entries, from position `first` on. A command adds at
 * most two. */
static void update_funding_since(Site *site, size_t first)
{
    Account *affected[2] = {0};
    size_t count = 0;
    for (size_t i = first; i < site->entries.count && count < COUNT_OF(affected); i++) {
        const LedgerEntry *entry = site->entries.items[i];
        if (entry->effective_time <= site->now) {
            affected[count++] = entry->account;
        } else {
            funding_refresh(site, entry->account);
            rates_invalidate(site);
        }
    }
    award_rates_update(site, affected, count);
}

static bool check_amount(int64_t amount, Error *error)
{
    return amount > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the amount must be at least one core-second");
}

bool ledger_check_grant_size(const Domain *domain, int64_t year, int64_t amount, int64_t pending,
                             Error *error)
{
    if (!check_amount(amount, error)) {
        return false;
    }
    const LedgerYear *known = ledger_find_year(domain->ledger, year);
    if (amount_add(amount_add(amount, pending), known ? known->granted : 0) > YEAR_GRANTS_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a year's grants may come to %s core-hours at most; check the amount",
                    units_format_count(YEAR_GRANTS_MAX / SECONDS_PER_HOUR).text);
    }
    return true;
}

bool ledger_refuse_second_award(const LedgerEntry *award, Error *error)
{
    return FAIL(error, ERROR_ALREADY_EXISTS,
                "project '%s' already has an award of %s core-hours for %" PRId64
                "; add a supplement, or reverse entry %" PRId64,
                name_of(award->account), units_format_core_hours(award->amount).text, award->year,
                award->id);
}

static bool check_first_award(const Account *account, int64_t year, Error *error)
{
    const LedgerEntry *award = ledger_find_award(account, year);
    return award != NULL ? ledger_refuse_second_award(award, error)
                         : nesting_check_award(account, year, error);
}

/* The most that can be taken from the project as of `date`. The amount must be there on that date,
 * and also after each later entry. The usage so far counts only from now on. */
static int64_t most_to_take(const Site *site, const Account *account, EntryDate date)
{
    RunningTotals *running = running_totals(site, account->domain, date.year);
    int64_t usage =
        amount_add(posted_in_year(account, date.year), running[account->node->entity.id].unposted);
    free(running);
    int64_t present = amount_max(date.time, site->now);
    int64_t most = amount_min(allocation_of(account, date.year, date.time),
                              amount_add(allocation_of(account, date.year, present), -usage));
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        int64_t time = account->funding->entries.items[i]->effective_time;
        if (time > date.time) {
            int64_t allocation = allocation_of(account, date.year, time);
            most = amount_min(most, amount_add(allocation, time > present ? -usage : 0));
        }
    }
    return most;
}

static bool check_affordable(const Site *site, const EntryRequest *request, Error *error)
{
    const Account *account = request->account;
    int64_t left = most_to_take(site, account, request->date);
    if (request->amount > left) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "project '%s' has a balance of only %s core-hours, on that date or later; take "
                    "no more than that",
                    name_of(account), units_format_core_hours(left).text);
    }
    return true;
}

static bool check_recipient(const EntryRequest *request, Error *error)
{
    if (request->recipient == request->account) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a transfer needs two projects; name another");
    }
    return nesting_check_award(request->recipient, request->date.year, error);
}

static bool check_request(const Site *site, const EntryRequest *request, Error *error)
{
    const Account *account = request->account;
    int64_t year = request->date.year;
    bool is_in_range =
        request->kind == ENTRY_WITHDRAWAL
            ? check_amount(request->amount, error)
            : ledger_check_grant_size(account->domain, year, request->amount, 0, error);
    if (!is_in_range) {
        return false;
    }
    if (request->kind == ENTRY_AWARD) {
        return check_first_award(account, year, error);
    }
    if (!holds_award(account, year, TIME_NEVER)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "project '%s' has no award for %" PRId64 "; enter one first", name_of(account),
                    year);
    }
    return request->kind == ENTRY_SUPPLEMENT ||
           ((request->kind == ENTRY_WITHDRAWAL || check_recipient(request, error)) &&
            check_affordable(site, request, error));
}

bool ledger_enter(Engine *engine, const EntryRequest *request, Error *error)
{
    if (!check_request(&engine->site, request, error)) {
        return false;
    }
    size_t first = engine->site.entries.count;
    LedgerEntry entry = {
        .account = request->account,
        .year = request->date.year,
        .kind = request->kind,
        .effective_time = request->date.time,
        .author = request->signature.author,
        .reason = request->signature.reason,
    };
    entry.amount = entry_is_grant(&entry) ? request->amount : -request->amount;
    ledger_append(&engine->site, entry);
    if (request->kind == ENTRY_TRANSFER_OUT) {
        entry.account = request->recipient;
        entry.kind = ENTRY_TRANSFER_IN;
        entry.amount = request->amount;
        ledger_append(&engine->site, entry);
    }
    update_funding_since(&engine->site, first);
    return true;
}

/* A grant cannot be reversed while a withdrawal or a transfer out depends on it. */
static bool check_nothing_depends_on(const LedgerEntry *grant, Error *error)
{
    const EntryList *entries = &grant->account->funding->entries;
    const LedgerEntry *last_taken = NULL;
    int64_t cover = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const LedgerEntry *entry = entries->items[i];
        bool takes = entry->kind == ENTRY_WITHDRAWAL || entry->kind == ENTRY_TRANSFER_OUT;
        if (entry != grant && entry->year == grant->year && entry_counts(entry) &&
            (takes || entry->amount > 0)) {
            cover = amount_add(cover, entry->amount);
            last_taken = takes ? entry : last_taken;
        }
    }
    return cover >= 0 || last_taken == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "entry %" PRId64 ", a %s of project '%s', rests on entry %" PRId64
                "; reverse that first, or first enter the right amount as a supplement",
                last_taken->id, entry_kind_name(last_taken->kind), name_of(grant->account),
                grant->id);
}

static bool check_reversible(const Site *site, int64_t id, Error *error)
{
    if (id < 1 || id > (int64_t)site->entries.count) {
        return FAIL(error, ERROR_NOT_FOUND, "there is no entry %" PRId64 "; list the ledger", id);
    }
    const LedgerEntry *entry = site->entries.items[id - 1];
    if (!entry_counts(entry)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "entry %" PRId64 " %s; make a new entry instead", id,
                    entry->kind == ENTRY_REVERSAL ? "is a reversal" : "has been reversed already");
    }
    const LedgerEntry *grant = entry->kind == ENTRY_TRANSFER_OUT ? site->entries.items[id] : entry;
    return check_year_is_open(entry->account->domain, entry->year, error) &&
           (!entry_is_grant(grant) || check_nothing_depends_on(grant, error));
}

bool ledger_reverse(Engine *engine, int64_t id, Signature signature, Error *error)
{
    if (!check_reversible(&engine->site, id, error)) {
        return false;
    }
    size_t first = engine->site.entries.count;
    EntryKind kind = engine->site.entries.items[id - 1]->kind;
    int64_t last_id = id + (kind == ENTRY_TRANSFER_OUT);
    for (int64_t at = id - (kind == ENTRY_TRANSFER_IN); at <= last_id; at++) {
        LedgerEntry reversal = *engine->site.entries.items[at - 1];
        reversal.kind = ENTRY_REVERSAL;
        reversal.amount = -reversal.amount;
        reversal.author = signature.author;
        reversal.reason = signature.reason;
        reversal.reverses = at;
        ledger_append(&engine->site, reversal);
    }
    update_funding_since(&engine->site, first);
    return true;
}

void allocations_reset_values(Engine *engine, const Domain *domain, const ShareNode *top)
{
    bool *chosen = memory_new(engine->site.share_nodes.all.count + 1, sizeof(*chosen));
    for (size_t i = 0; i < engine->site.share_nodes.all.count; i++) {
        const Entity *node = engine->site.share_nodes.all.items[i];
        chosen[node->id] = top == NULL || node == &top->entity;
    }
    values_reset(&engine->site, domain, chosen);
    free(chosen);
    award_rates_update_all(&engine->site, domain);
}

const LedgerEntry *ledger_find_dependent_penalty(const LedgerEntry *grant)
{
    const EntryList *entries = &grant->account->funding->entries;
    for (size_t i = 0; entry_is_grant(grant) && i < entries->count; i++) {
        const LedgerEntry *entry = entries->items[i];
        if (entry->kind == ENTRY_PENALTY && entry->year == grant->year && entry->id > grant->id &&
            entry_counts(entry)) {
            return entry;
        }
    }
    return NULL;
}
