/* Usage against allocations: posting it by month, the balance that is left, and exhaustion, which
 * is when the balance has run out or the award has expired. */
#include "lib/engine/ledger/ledger_private.h"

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

int64_t posted_in_year(const Account *account, int64_t year)
{
    Month first = calendar_nth_month(&account->domain->calendar, year, 1);
    return month_usages_sum(&account->funding->posted, first, first + MONTHS_PER_YEAR - 1);
}

void posting_add(Site *site, const Lineage *lineage, MonthUsage ran)
{
    const Domain *domain = lineage->accounts[0]->domain;
    if ((ran.usage == 0 && ran.refunded == 0) ||
        !posting_month(domain->ledger, &domain->calendar, &ran.month)) {
        return;
    }
    int64_t year = calendar_year_of_month(&domain->calendar, ran.month);
    for (size_t i = 1; i < lineage->count; i++) {
        Funding *funding = lineage->accounts[i]->funding;
        MonthUsage *posted = month_usages_at(&funding->posted, ran.month);
        posted->usage = amount_add(posted->usage, ran.usage);
        posted->refunded = amount_add(posted->refunded, ran.refunded);
        if (funding->year == year) {
            funding->year_posted = posted_in_year(lineage->accounts[i], year);
        }
    }
    ARRAY_PUSH(site->changes.postings, ((Posting){*lineage, .usage = ran}));
}

/* Begins with the earliest month posted, because a corrected start may be in a later month. */
static void post_months(Site *site, Run *run, Month last, int64_t time)
{
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    Month first = calendar_month(calendar, run->start_time);
    if (run->posted.count > 0) {
        first = amount_min(first, run->posted.items[0].month);
    }
    for (Month month = first; month <= last; month++) {
        int64_t owed = posting_owed(calendar, run, month, time);
        month_usages_at(&run->posted, month)->usage += owed;
        posting_add(site, &run->lineage, (MonthUsage){month, owed, 0});
    }
}

void posting_close_month(Site *site, Run *run, Month month)
{
    accrual_remove(run);
    post_months(site, run, month, TIME_NEVER);
    accrual_add(run, site->now);
    changes_note_job(&site->changes, run->job);
}

void posting_settle(Site *site, Run *run)
{
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    Month last = calendar_month(calendar, run->end_time);
    if (run->posted.count == 0 && last == calendar_month(calendar, run->start_time)) {
        posting_add(site, &run->lineage, (MonthUsage){last, run_total_usage(run), 0});
        return;
    }
    if (run->posted.count > 0) {
        last = amount_max(last, run->posted.items[run->posted.count - 1].month);
    }
    post_months(site, run, last, run->end_time);
}

void posting_take_back(Site *site, const Run *run)
{
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    Month last = calendar_month(calendar, run->end_time);
    for (Month month = calendar_month(calendar, run->start_time); month <= last; month++) {
        Span span = calendar_month_span(calendar, month);
        span.until = amount_min(span.until, run->end_time);
        posting_add(site, &run->lineage, (MonthUsage){month, -run_usage_within(run, span), 0});
    }
}

/* `sign` is 1, or -1 converted to the unsigned type. */
static void update_accruals(const Run *run, Wide sign)
{
    Wide posted = (Wide)month_usages_sum(&run->posted, 0, INT64_MAX);
    Wide width = (uint64_t)width_rounded_up(run->width);
    for (size_t i = 1; i < run->lineage.count; i++) {
        Accrual *accrual = &run->lineage.accounts[i]->funding->accrual;
        accrual->width += sign * width;
        accrual->width_by_origin += sign * width * (uint64_t)run->accrual_origin;
        accrual->posted += sign * posted;
    }
}

void accrual_add(Run *run, int64_t now)
{
    run->accrual_origin = amount_min(run->start_time, now);
    update_accruals(run, 1);
}

void accrual_remove(const Run *run)
{
    update_accruals(run, (Wide)-1);
}

static void add_to_running_totals(RunningTotals *by_node, const Run *run, int64_t now, Span so_far,
                                  Month first_month)
{
    int64_t usage = run_usage(run, now);
    int64_t charge = job_running_charge(run->job);
    int64_t posted = month_usages_sum(&run->posted, first_month, first_month + MONTHS_PER_YEAR - 1);
    int64_t unposted = run_usage_within(run, so_far) - posted;
    for (size_t i = 0; i < run->lineage.count; i++) {
        RunningTotals *totals = &by_node[run->lineage.accounts[i]->node->entity.id];
        totals->unposted = amount_add(totals->unposted, unposted);
        totals->unspent = amount_add(totals->unspent, amount_max(charge - usage, 0));
        totals->charged = amount_add(totals->charged, charge);
        totals->committed = amount_add(totals->committed, amount_max(charge, usage) - posted);
    }
}

RunningTotals *running_totals(const Site *site, const Domain *domain, int64_t year)
{
    RunningTotals *by_node = memory_new(site->share_nodes.all.count + 1, sizeof(*by_node));
    Span so_far = calendar_year_span(&domain->calendar, year);
    so_far.until = amount_min(so_far.until, site->now);
    Month first_month = calendar_nth_month(&domain->calendar, year, 1);
    OPEN_RUN_FOREACH(run, site, domain) {
        add_to_running_totals(by_node, run, site->now, so_far, first_month);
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

/* The usage of running jobs is between 0 and their width times the seconds since their starts. If
 * both bounds give the same answer, returns true, and the runs need not be visited. */
static bool bounds_decide_exhaustion(const Funding *funding, int64_t now, bool *is_exhausted)
{
    if (!funding->has_award) {
        *is_exhausted = funding->had_award;
        return true;
    }
    const Accrual *accrual = &funding->accrual;
    int64_t left = amount_add(funding->allocation, -funding->year_posted);
    int64_t most_used = amount_from_wide(accrual->width * (uint64_t)now - accrual->width_by_origin);
    *is_exhausted = amount_add(left, amount_from_wide(accrual->posted)) <= 0;
    return *is_exhausted || left > most_used;
}

static void refresh_exhaustion(const Site *site, const Domain *domain, ShareNodeList *changed)
{
    RunningTotals *running = NULL;
    for (size_t i = 0; i < domain->ledger->holders.count; i++) {
        Account *account = domain->ledger->holders.items[i];
        bool is_exhausted = false;
        if (!bounds_decide_exhaustion(account->funding, site->now, &is_exhausted)) {
            running = running ? running : running_totals(site, domain, account->funding->year);
            is_exhausted = balance_of(account, running).is_exhausted;
        }
        if (is_exhausted != account->funding->is_exhausted || account->funding->has_changed) {
            ARRAY_PUSH(*changed, account->node);
        }
        account->funding->is_exhausted = is_exhausted;
        account->funding->has_changed = false;
    }
    free(running);
}

ShareNodeList exhaustion_refresh(const Site *site)
{
    ShareNodeList changed = {0};
    for (size_t i = 0; i < site->domains.all.count; i++) {
        refresh_exhaustion(site, (const Domain *)site->domains.all.items[i], &changed);
    }
    return changed;
}

bool exhaustion_applies(const ShareNode *membership, const Domain *domain)
{
    if (domain->ledger->holders.count == 0 || domain->settings.when_exhausted == EXHAUSTED_IGNORE) {
        return false;
    }
    bool has_expired = false;
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        const Funding *funding = share_node_account(node, domain)->funding;
        if (funding->has_award) {
            return funding->is_exhausted;
        }
        has_expired = has_expired || funding->is_exhausted;
    }
    return has_expired;
}

bool balance_is_current(const Account *account)
{
    if (account->funding->has_award) {
        return true;
    }
    for (const ShareNode *above = account->node->parent; above != NULL; above = above->parent) {
        if (share_node_account(above, account->domain)->funding->has_award) {
            return false;
        }
    }
    return account->funding->had_award && !account->node->entity.removed;
}

static bool is_from_closing(const LedgerEntry *entry)
{
    return entry->kind == ENTRY_REWARD || entry->kind == ENTRY_PENALTY ||
           entry->kind == ENTRY_EXPIRY;
}

PeriodBalance balance_of_period(const Account *account, int64_t year, Span period,
                                int64_t year_usage)
{
    int64_t after = amount_add(allocation_of(account, year, period.until - 1), -year_usage);
    PeriodBalance balance = {.before = after, .after = after};
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        if (!entry_counts(entry) || entry->effective_time < period.from ||
            entry->effective_time >= period.until) {
            continue;
        }
        if (entry_is_grant(entry)) {
            balance.granted = amount_add(balance.granted, entry->amount);
        } else if (is_from_closing(entry)) {
            balance.before = amount_add(balance.before, -entry->amount);
        }
    }
    return balance;
}
