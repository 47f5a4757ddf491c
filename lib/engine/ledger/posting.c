#include "lib/engine/ledger/posting.h"

#include "lib/engine/ledger/ledger.h"

static const Domain *domain_of(const Lineage *lineage)
{
    return lineage->accounts[0]->domain;
}

void posting_add(Site *site, const Lineage *lineage, MonthUsage ran)
{
    const Domain *domain = domain_of(lineage);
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

/* A start that was corrected may now lie after months that have been posted. */
static void post_months(Site *site, Run *run, Month last, int64_t time)
{
    const Calendar *calendar = &domain_of(&run->lineage)->calendar;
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
    const Calendar *calendar = &domain_of(&run->lineage)->calendar;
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
    const Calendar *calendar = &domain_of(&run->lineage)->calendar;
    Month last = calendar_month(calendar, run->end_time);
    for (Month month = calendar_month(calendar, run->start_time); month <= last; month++) {
        Span span = calendar_month_span(calendar, month);
        span.until = amount_min(span.until, run->end_time);
        posting_add(site, &run->lineage, (MonthUsage){month, -run_usage_within(run, span), 0});
    }
}

/* `sign` is 1, or -1 as unsigned arithmetic has it. */
static void accrue(const Run *run, Wide sign)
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
    accrue(run, 1);
}

void accrual_remove(const Run *run)
{
    accrue(run, (Wide)-1);
}
