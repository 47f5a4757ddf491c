#include "tests/unit/support/allocations.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/jeopardy.h"
#include "lib/engine/ledger/ledger.h"
#include "tests/unit/support/history.h"

int64_t month_start(int month)
{
    return timegm(&(struct tm){.tm_year = YEAR - 1900, .tm_mon = 5 + month, .tm_mday = 1});
}

TestSite *site_create_in_year(void)
{
    TestSite *site = site_create_empty(100);
    advance_to(site, month_start(1));
    return site;
}

static const Calendar *calendar_of(const TestSite *site)
{
    return &site->partition->domain->calendar;
}

Account *account_of(const TestSite *site, const char *path)
{
    return share_node_account(node_of(site, path), site->partition->domain);
}

void add_awarded(TestSite *site, const char *project, int64_t amount)
{
    add_project(site, project, NULL, NULL);
    add_user(site, project, "ann");
    enter(site, ENTRY_AWARD, project, amount);
}

EntryRequest entry_request(const TestSite *site, int64_t time, EntryKind kind, const char *project,
                           int64_t amount)
{
    return (EntryRequest){
        .kind = kind,
        .account = account_of(site, project),
        .amount = amount,
        .date = {calendar_year(calendar_of(site), time), time},
        .signature = SIGNATURE,
    };
}

bool try_request(TestSite *site, EntryRequest request)
{
    return ledger_enter(site->engine, &request, &site->error);
}

bool try_enter(TestSite *site, EntryKind kind, const char *project, int64_t amount)
{
    return try_request(site, entry_request(site, engine_now(site->engine), kind, project, amount));
}

void enter(TestSite *site, EntryKind kind, const char *project, int64_t amount)
{
    enter_dated(site, engine_now(site->engine), kind, project, amount);
}

void enter_dated(TestSite *site, int64_t time, EntryKind kind, const char *project, int64_t amount)
{
    ASSERT_DONE(site, try_request(site, entry_request(site, time, kind, project, amount)));
}

bool try_transfer(TestSite *site, const char *from, const char *to, int64_t amount)
{
    EntryRequest request =
        entry_request(site, engine_now(site->engine), ENTRY_TRANSFER_OUT, from, amount);
    request.recipient = account_of(site, to);
    return try_request(site, request);
}

bool try_reverse(TestSite *site, int64_t id)
{
    return ledger_reverse(site->engine, id, SIGNATURE, &site->error);
}

bool try_waive(TestSite *site, const char *project, int month, bool revokes)
{
    OptionalAmount which = {month != 0, calendar_nth_month(calendar_of(site), YEAR, month)};
    return jeopardy_waive(site->engine, account_of(site, project), &which, revokes, SIGNATURE,
                          &site->error);
}

void refund_job(TestSite *site, const char *id, int64_t amount, Span window)
{
    const Job *job = job_of(site, id);
    Refund refund = {.run = run_copy(job->run), .job_serial = job->serial, .amount = amount};
    job->run->is_refunded = true;
    refund_give(site->engine, refund, window);
    site_commit(site);
}

Balance balance_now(const TestSite *site, const char *project)
{
    int64_t year = calendar_year(calendar_of(site), engine_now(site->engine));
    RunningTotals *running =
        running_totals(engine_site(site->engine), site->partition->domain, year);
    Balance balance = balance_of(account_of(site, project), running);
    free(running);
    return balance;
}

static void print_closing(FILE *stream, const Closing *closing)
{
    static const char *const marks[] = {
        [CLOSING_UNCHANGED] = "", [CLOSING_PENALIZED] = "P", [CLOSING_REWARDED] = "R",
        [CLOSING_WAIVED] = "W",   [CLOSING_EXEMPT] = "S",    [CLOSING_EXPIRED] = "X",
    };
    for (size_t i = 0; i < closing->projects.count; i++) {
        const ClosingProject *project = &closing->projects.items[i];
        fprintf(stream, "%s=%" PRId64 "%s ", project->account->node->entity.name, project->after,
                marks[project->outcome]);
    }
    fprintf(stream, "pool=%" PRId64 " carried=%" PRId64, closing->pool, closing->carried);
}

Closings close_due(TestSite *site, JeopardyRun run)
{
    run.author = "cron";
    run.is_forced = true;
    run.domain = site->partition->domain;
    JeopardyResult result;
    ASSERT_DONE(site, jeopardy_run(site->engine, &run, &result, &site->error));
    Closings closings = result.count > 0 ? result.items[0].closings : (Closings){0};
    ARRAY_FREE(result);
    return closings;
}

const char *run_closings(TestSite *site, JeopardyRun run)
{
    Closings closings = close_due(site, run);
    free(site->text);
    size_t size = 0;
    FILE *stream = open_memstream(&site->text, &size);
    for (size_t i = 0; i < closings.count; i++) {
        fputs(i > 0 ? "; " : "", stream);
        print_closing(stream, &closings.items[i]);
    }
    fclose(stream);
    closings_free(&closings);
    return site->text;
}

const char *close_month(TestSite *site, int month)
{
    advance_to(site, month_start(month + 1));
    Month last = calendar_nth_month(calendar_of(site), YEAR, month);
    const char *all = run_closings(site, (JeopardyRun){.last_month = amount_given(last)});
    site_commit(site);
    const char *separator = strrchr(all, ';');
    return separator != NULL ? separator + strlen("; ") : all;
}
