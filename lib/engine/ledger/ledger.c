#include "lib/engine/ledger/ledger.h"

#include <inttypes.h>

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

size_t ledger_find_waiver(const Ledger *ledger, const struct Account *account, Month month)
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
    for (size_t i = 0; i < ledger->waivers.count; i++) {
        free(ledger->waivers.items[i].author);
        free(ledger->waivers.items[i].reason);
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

/* Closings begin with the month of the first award. A year that is over has only its expiry left.
 */
static void open_year(Site *site, Domain *domain, int64_t year)
{
    const Calendar *calendar = &domain->calendar;
    int64_t months_gone =
        calendar_month(calendar, site->now) - calendar_nth_month(calendar, year, 1);
    int first_month = (int)amount_min(amount_max(months_gone + 1, 1), MONTHS_PER_YEAR);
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

bool posting_month(const Ledger *ledger, const Calendar *calendar, Month *month)
{
    const LedgerYear *year = ledger_find_year(ledger, calendar_year_of_month(calendar, *month));
    if (year == NULL || calendar_month_number(calendar, *month) > year->last_closed) {
        return true;
    }
    *month = calendar_nth_month(calendar, year->year, year->last_closed + 1);
    return year->last_closed < MONTHS_PER_YEAR;
}

int64_t posting_owed(const Calendar *calendar, const Run *run, Month month, int64_t time)
{
    Span span = calendar_month_span(calendar, month);
    span.until = amount_min(span.until, time);
    return run_usage_within(run, span) - month_usages_sum(&run->posted, month, month);
}

static RunningTotals totals_of_run(const Run *run, int64_t now, Span so_far, Month first_month)
{
    int64_t usage = run_usage(run, now);
    int64_t charge = job_running_charge(run->job);
    int64_t posted = month_usages_sum(&run->posted, first_month, first_month + MONTHS_PER_YEAR - 1);
    return (RunningTotals){
        .unposted = run_usage_within(run, so_far) - posted,
        .unspent = amount_max(charge - usage, 0),
        .charged = charge,
        .committed = amount_max(charge, usage) - posted,
    };
}

static void add_to_lineage(RunningTotals *by_node, const Lineage *lineage, RunningTotals own)
{
    for (size_t i = 0; i < lineage->count; i++) {
        RunningTotals *totals = &by_node[lineage->accounts[i]->node->entity.id];
        totals->unposted = amount_add(totals->unposted, own.unposted);
        totals->unspent = amount_add(totals->unspent, own.unspent);
        totals->charged = amount_add(totals->charged, own.charged);
        totals->committed = amount_add(totals->committed, own.committed);
    }
}

RunningTotals *running_totals(const Site *site, const Domain *domain, int64_t year)
{
    RunningTotals *by_node = memory_new(site->share_nodes.all.count + 1, sizeof(*by_node));
    Span so_far = calendar_year_span(&domain->calendar, year);
    so_far.until = amount_min(so_far.until, site->now);
    Month first_month = calendar_nth_month(&domain->calendar, year, 1);
    for (const Run *run = domain_next_run(site, domain, NULL); run != NULL;
         run = domain_next_run(site, domain, run)) {
        add_to_lineage(by_node, &run->lineage, totals_of_run(run, site->now, so_far, first_month));
    }
    return by_node;
}

int64_t *pending_charges(const Site *site, const Domain *domain)
{
    int64_t *by_node = memory_new(site->share_nodes.all.count + 1, sizeof(*by_node));
    for (size_t i = 0; i < site->clusters.all.count; i++) {
        const Cluster *cluster = (const Cluster *)site->clusters.all.items[i];
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
            if (job->state != JOB_PENDING || job->partition->domain != domain) {
                continue;
            }
            int64_t charge = job_charge(job);
            for (const ShareNode *node = job->membership; node != NULL; node = node->parent) {
                by_node[node->entity.id] = amount_add(by_node[node->entity.id], charge);
            }
        }
    }
    return by_node;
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

int64_t posted_in_year(const Account *account, int64_t year)
{
    Month first = calendar_nth_month(&account->domain->calendar, year, 1);
    return month_usages_sum(&account->funding->posted, first, first + MONTHS_PER_YEAR - 1);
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

Balance balance_of(const Account *account, const RunningTotals *running)
{
    const Funding *funding = account->funding;
    Balance result = {
        .usage = amount_add(funding->year_posted, running[account->node->entity.id].unposted),
    };
    if (funding->has_award) {
        result.allocation = funding->allocation;
        result.balance = amount_add(result.allocation, -result.usage);
    }
    result.is_exhausted = result.balance <= 0 && (funding->has_award || funding->had_award);
    return result;
}
