#include "lib/engine/commands/jeopardy.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/closing_text.h"
#include "lib/engine/ledger/funding.h"
#include "lib/engine/ledger/posting.h"

/* The number of the year's last month that may be closed now; 0 or less if none may. */
static int last_due_month(const Engine *engine, const Domain *domain, const LedgerYear *year,
                          const JeopardyRun *run)
{
    const Calendar *calendar = &domain->calendar;
    Month last = amount_min(calendar_month(calendar, engine->now) - 1,
                            amount_or(run->last_month, INT64_MAX));
    return (int)amount_min(last - calendar_nth_month(calendar, year->year, 1) + 1, MONTHS_PER_YEAR);
}

/* During a sync the cluster has not yet said what became of its jobs. */
static int64_t last_word(const Cluster *cluster)
{
    return cluster->sync_open ? cluster->catch_up_time : cluster->heard_time;
}

/* Of the domain's clusters with running jobs, the one whose last word is the oldest; or NULL. */
static const Cluster *find_quietest_cluster(const Engine *engine, const Domain *domain)
{
    const Cluster *quietest = NULL;
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->domain == domain && at->jobs.running > 0 &&
            (quietest == NULL || last_word(at->cluster) < last_word(quietest))) {
            quietest = at->cluster;
        }
    }
    return quietest;
}

/* That one, if it has not been heard from since the month ended. */
static const Cluster *find_silent_cluster(const Engine *engine, const Domain *domain, Month month)
{
    const Cluster *quietest = find_quietest_cluster(engine, domain);
    int64_t month_end = calendar_month_span(&domain->calendar, month).until;
    return quietest != NULL && last_word(quietest) < month_end ? quietest : NULL;
}

bool jeopardy_check(const Engine *engine, const Domain *domain, const JeopardyRun *run,
                    Error *error)
{
    for (size_t i = 0; !run->is_forced && i < domain->ledger.years.count; i++) {
        const LedgerYear *year = &domain->ledger.years.items[i];
        int last = last_due_month(engine, domain, year, run);
        Month month = calendar_nth_month(&domain->calendar, year->year, last);
        const Cluster *silent = last >= ledger_year_next_month(year)
                                    ? find_silent_cluster(engine, domain, month)
                                    : NULL;
        if (silent != NULL) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "cannot close %s: cluster '%s' has running jobs, and was last heard from "
                        "at %s, before the month ended; let it report or finish its sync, or force "
                        "the closing",
                        month_format(month).text, silent->entity.name,
                        units_format_time(last_word(silent)).text);
        }
    }
    return true;
}

Month jeopardy_last_reported_month(const Engine *engine, const Domain *domain)
{
    const Cluster *quietest = find_quietest_cluster(engine, domain);
    int64_t time = quietest != NULL ? amount_min(last_word(quietest), engine->now) : engine->now;
    return calendar_month(&domain->calendar, time) - 1;
}

bool jeopardy_is_overdue(const Engine *engine, const Domain *domain, Error *warning)
{
    const Calendar *calendar = &domain->calendar;
    for (size_t i = 0; i < domain->ledger.years.count; i++) {
        const LedgerYear *year = &domain->ledger.years.items[i];
        Month open = calendar_nth_month(calendar, year->year, ledger_year_next_month(year));
        if (year->last_closed < MONTHS_PER_YEAR &&
            engine->now > calendar_month_span(calendar, open).until + 3 * SECONDS_PER_DAY) {
            error_set(warning, ERROR_NONE,
                      "%s has not been closed in domain '%s'; run fsctl jeopardy run",
                      month_format(open).text, domain->entity.name);
            return true;
        }
    }
    return false;
}

static void enter_outcome(Engine *engine, const Closing *closing, const ClosingProject *project,
                          const char *author)
{
    static const EntryKind kinds[] = {
        [CLOSING_PENALIZED] = ENTRY_PENALTY,
        [CLOSING_REWARDED] = ENTRY_REWARD,
        [CLOSING_EXPIRED] = ENTRY_EXPIRY,
    };
    const Calendar *calendar = &closing->domain->calendar;
    Sentence explanation = closing_explain(closing, project);
    ledger_append(engine,
                  (LedgerEntry){
                      .account = project->account,
                      .year = calendar_year_of_month(calendar, closing->month),
                      .kind = kinds[project->outcome],
                      .amount = project->after - project->before,
                      .effective_time = calendar_month_span(calendar, closing->month).until - 1,
                      .author = author,
                      .reason = explanation.text,
                  });
}

/* The runs are posted while their month is still open. `sheet` is past the closing. */
static void commit(Engine *engine, Domain *domain, const Closing *closing, const Worksheet *sheet,
                   const char *author)
{
    for (Run *run = domain_next_run(engine, domain, NULL); run != NULL;
         run = domain_next_run(engine, domain, run)) {
        posting_close_month(engine, run, closing->month);
    }
    for (size_t i = 0; i < closing->projects.count; i++) {
        if (closing->projects.items[i].after != closing->projects.items[i].before) {
            enter_outcome(engine, closing, &closing->projects.items[i], author);
        }
    }
    *ledger_find_year(&domain->ledger, sheet->year.year) = sheet->year;
    changes_note_entity(&engine->changes, &domain->entity);
}

static void close_year(Engine *engine, Domain *domain, int64_t year, const JeopardyRun *run,
                       Closings *closings)
{
    Worksheet sheet = worksheet_of(engine, domain, year);
    int last = last_due_month(engine, domain, &sheet.year, run);
    while (ledger_year_next_month(&sheet.year) <= last) {
        Closing closing = closing_work_out(&sheet);
        closing.is_forced = find_silent_cluster(engine, domain, closing.month) != NULL;
        closing_enter_on_sheet(&closing, &sheet);
        if (!run->is_dry_run) {
            commit(engine, domain, &closing, &sheet, run->author);
        }
        ARRAY_PUSH(*closings, closing);
    }
    ARRAY_FREE(sheet.projects);
}

void jeopardy_close(Engine *engine, Domain *domain, const JeopardyRun *run, Closings *closings)
{
    size_t count_before = closings->count;
    for (size_t i = 0; i < domain->ledger.years.count; i++) {
        const LedgerYear *year = &domain->ledger.years.items[i];
        if (ledger_year_next_month(year) <= last_due_month(engine, domain, year, run)) {
            close_year(engine, domain, year->year, run, closings);
        }
    }
    if (!run->is_dry_run && closings->count > count_before) {
        funding_update_all(engine, domain);
    }
}

void closings_free(Closings *closings)
{
    for (size_t i = 0; i < closings->count; i++) {
        ARRAY_FREE(closings->items[i].projects);
    }
    ARRAY_FREE(*closings);
}
