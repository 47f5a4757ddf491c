/* A ledger's years, entries and waivers, the awards that follow from them, and the rule that awards
 * must not nest. */
#include <inttypes.h>

#include "lib/engine/ledger/ledger_private.h"

LedgerYear *ledger_find_year(const Ledger *ledger, int64_t year)
{
    for (size_t i = ledger->years.count; i > 0; i--) {
        if (ledger->years.items[i - 1].year == year) {
            return &ledger->years.items[i - 1];
        }
    }
    return NULL;
}

LedgerYear *ledger_add_year(Ledger *ledger, LedgerYear year)
{
    size_t position = ledger->years.count;
    while (position > 0 && ledger->years.items[position - 1].year > year.year) {
        position--;
    }
    ARRAY_INSERT(ledger->years, position, year);
    return &ledger->years.items[position];
}

size_t ledger_find_waiver(const Ledger *ledger, const Account *account, Month month)
{
    size_t position = 0;
    while (position < ledger->waivers.count &&
           (ledger->waivers.items[position].account != account ||
            ledger->waivers.items[position].month != month)) {
        position++;
    }
    return position;
}

void ledger_remove_waiver(Ledger *ledger, size_t position)
{
    free(ledger->waivers.items[position].author);
    free(ledger->waivers.items[position].reason);
    ARRAY_REMOVE(ledger->waivers, position);
}

void ledger_free(Ledger *ledger)
{
    while (ledger->waivers.count > 0) {
        ledger_remove_waiver(ledger, ledger->waivers.count - 1);
    }
    ARRAY_FREE(ledger->waivers);
    ARRAY_FREE(ledger->years);
    ARRAY_FREE(ledger->holders);
}

const LedgerEntry *ledger_find_award(const Account *account, int64_t year)
{
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        if (entry->kind == ENTRY_AWARD && entry->year == year && entry_counts(entry)) {
            return entry;
        }
    }
    return NULL;
}

LedgerEntry *ledger_restore(Site *site, LedgerEntry entry)
{
    LedgerEntry *stored = memory_new(1, sizeof(*stored));
    *stored = entry;
    stored->author = memory_copy_text(entry.author);
    stored->reason = memory_copy_text(entry.reason);
    ARRAY_PUSH(site->entries, stored);
    stored->id = (int64_t)site->entries.count;

    Ledger *ledger = entry.account->domain->ledger;
    if (entry.account->funding->entries.count == 0) {
        ARRAY_PUSH(ledger->holders, entry.account);
    }
    ARRAY_PUSH(entry.account->funding->entries, stored);
    if (entry_is_grant(stored)) {
        ledger_find_year(ledger, entry.year)->granted += entry.amount;
    }
    if (entry.reverses != 0) {
        site->entries.items[entry.reverses - 1]->reversed_by = stored->id;
    }
    return stored;
}

/* Closings begin with the month of the year's first entry. For a past year, they begin at 12. */
static void open_year(Site *site, Domain *domain, int64_t year)
{
    const Calendar *calendar = &domain->calendar;
    int64_t months_elapsed =
        calendar_month(calendar, site->now) - calendar_nth_month(calendar, year, 1);
    int first_month = (int)amount_min(amount_max(months_elapsed + 1, 1), MONTHS_PER_YEAR);
    ledger_add_year(domain->ledger, (LedgerYear){.year = year, .first_month = first_month});
    changes_note_entity(&site->changes, &domain->entity);
}

LedgerEntry *ledger_append(Site *site, LedgerEntry entry)
{
    Domain *domain = entry.account->domain;
    if (ledger_find_year(domain->ledger, entry.year) == NULL) {
        open_year(site, domain, entry.year);
    }
    entry.entry_time = site->now;
    LedgerEntry *stored = ledger_restore(site, entry);
    ARRAY_PUSH(site->changes.entries, stored);
    return stored;
}

bool ledger_check_settings(const Domain *domain, const Settings *settings, Error *error)
{
    const Calendar *calendar = &domain->calendar;
    if (domain->ledger->years.count > 0 &&
        (settings->year_start != calendar->year_start ||
         strcmp(settings->time_zone, calendar->zone.name) != 0)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "domain '%s' has a ledger, so its calendar is fixed; keep "
                    "allocation.year_start = %" PRId64 " and allocation.time_zone = %s",
                    domain->entity.name, calendar->year_start, calendar->zone.name);
    }
    return true;
}

static bool is_in_effect(const LedgerEntry *entry, int64_t year, int64_t time)
{
    return entry->year == year && entry->effective_time <= time && entry_counts(entry);
}

int64_t allocation_of(const Account *account, int64_t year, int64_t time)
{
    int64_t allocation = 0;
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        allocation = amount_add(allocation, is_in_effect(entry, year, time) ? entry->amount : 0);
    }
    return allocation;
}

bool holds_award(const Account *account, int64_t year, int64_t time)
{
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        if (entry_is_grant(entry) && is_in_effect(entry, year, time)) {
            return true;
        }
    }
    return false;
}

int64_t next_entry_time(const Account *account, int64_t time)
{
    int64_t next = TIME_NEVER;
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        if (entry->effective_time > time && entry_counts(entry)) {
            next = amount_min(next, entry->effective_time);
        }
    }
    return next;
}

void funding_refresh(const Site *site, Account *account)
{
    int64_t year = calendar_year(&account->domain->calendar, site->now);
    Funding *funding = account->funding;
    bool has_award = holds_award(account, year, site->now);
    funding->has_changed |= has_award != funding->has_award;
    funding->year = year;
    funding->has_award = has_award;
    funding->had_award = false;
    for (size_t i = 0; i < funding->entries.count; i++) {
        const LedgerEntry *entry = funding->entries.items[i];
        funding->had_award |= entry->year < year && entry_is_grant(entry) && entry_counts(entry);
    }
    funding->allocation = allocation_of(account, year, site->now);
    funding->year_posted = posted_in_year(account, year);
}

void funding_find_next_due(Site *site)
{
    site->ledger_due = TIME_NEVER;
    for (size_t i = 0; i < site->domains.all.count; i++) {
        const Domain *domain = (const Domain *)site->domains.all.items[i];
        if (domain->ledger->years.count > 0) {
            const Calendar *calendar = &domain->calendar;
            Span year = calendar_year_span(calendar, calendar_year(calendar, site->now));
            site->ledger_due = amount_min(site->ledger_due, year.until);
        }
        for (size_t j = 0; j < domain->ledger->holders.count; j++) {
            int64_t next = next_entry_time(domain->ledger->holders.items[j], site->now);
            site->ledger_due = amount_min(site->ledger_due, next);
        }
    }
}

void funding_restore(Site *site)
{
    for (size_t i = 0; i < site->entries.count; i++) {
        Account *account = site->entries.items[i]->account;
        if (account->funding->entries.items[0] == site->entries.items[i]) {
            funding_refresh(site, account);
        }
    }
    funding_find_next_due(site);
}

bool nesting_refuse(const char *upper, const char *lower, int64_t year, Error *error)
{
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "project '%s' and project '%s' beneath it cannot both have an award for %" PRId64
                ", since an award covers all that is beneath it; keep one",
                upper, lower, year);
}

bool nesting_check_above(const char *project, const ShareNode *parent, const Domain *domain,
                         int64_t year, Error *error)
{
    for (const ShareNode *upper = parent; upper != NULL; upper = upper->parent) {
        if (holds_award(share_node_account(upper, domain), year, TIME_NEVER)) {
            return nesting_refuse(upper->entity.name, project, year, error);
        }
    }
    return true;
}

static const ShareNode *holder_beneath(const ShareNode *node, const Domain *domain, int64_t year)
{
    const ShareNode *holder = NULL;
    for (size_t i = 0; holder == NULL && i < node->children.count; i++) {
        const ShareNode *child = node->children.items[i];
        holder = holds_award(share_node_account(child, domain), year, TIME_NEVER)
                     ? child
                     : holder_beneath(child, domain, year);
    }
    return holder;
}

bool nesting_check_award(const Account *account, int64_t year, Error *error)
{
    const ShareNode *project = account->node;
    if (!nesting_check_above(project->entity.name, project->parent, account->domain, year, error)) {
        return false;
    }
    const ShareNode *lower = holder_beneath(project, account->domain, year);
    return lower == NULL || nesting_refuse(project->entity.name, lower->entity.name, year, error);
}

bool nesting_check_pair(const Site *site, const ShareNode *upper, const ShareNode *lower,
                        Error *error)
{
    for (size_t i = 0; i < site->domains.all.count; i++) {
        const Domain *domain = (const Domain *)site->domains.all.items[i];
        for (size_t j = 0; j < domain->ledger->years.count; j++) {
            int64_t year = domain->ledger->years.items[j].year;
            if (holds_award(share_node_account(lower, domain), year, TIME_NEVER) &&
                holds_award(share_node_account(upper, domain), year, TIME_NEVER) &&
                year >= calendar_year(&domain->calendar, site->now)) {
                return nesting_refuse(upper->entity.name, lower->entity.name, year, error);
            }
        }
    }
    return true;
}

bool nesting_check_parent(const Site *site, const ShareNode *project, const ShareNode *parent,
                          Error *error)
{
    for (const ShareNode *upper = parent; share_node_is_project(project) && upper != NULL;
         upper = upper->parent) {
        if (!nesting_check_pair(site, upper, project, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < project->children.count; i++) {
        if (!nesting_check_parent(site, project->children.items[i], parent, error)) {
            return false;
        }
    }
    return true;
}

Month ledger_last_closed_month(const Domain *domain)
{
    for (size_t i = domain->ledger->years.count; i > 0; i--) {
        const LedgerYear *year = &domain->ledger->years.items[i - 1];
        if (year->last_closed > 0) {
            return calendar_nth_month(&domain->calendar, year->year, year->last_closed);
        }
    }
    return 0;
}

static bool has_entries(const ShareNode *project, const Domain *domain, int64_t year)
{
    const EntryList *entries = &share_node_account(project, domain)->funding->entries;
    for (size_t i = 0; i < entries->count; i++) {
        if (entries->items[i]->year == year) {
            return true;
        }
    }
    return false;
}

bool ledger_check_has_entries(const ShareNode *project, const Domain *domain, int64_t year,
                              Error *error)
{
    const ShareNode *holder = project;
    while (!has_entries(holder, domain, year)) {
        holder = holder->parent;
        if (holder == NULL) {
            return FAIL(error, ERROR_NOT_FOUND,
                        "project '%s' has no award for %" PRId64
                        "; give another year, or ask for a report",
                        project->entity.name, year);
        }
    }
    return holder == project ||
           FAIL(error, ERROR_NOT_FOUND,
                "project '%s' is under the award of '%s'; ask for that statement",
                project->entity.name, holder->entity.name);
}
