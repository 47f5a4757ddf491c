#include "lib/engine/commands/jeopardy.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/closing.h"
#include "lib/engine/ledger/ledger_private.h"

/* The number of the year's last month that may be closed now; 0 or less if none may. */
static int last_due_month(const Site *site, const Domain *domain, const LedgerYear *year,
                          const JeopardyRun *run)
{
    const Calendar *calendar = &domain->calendar;
    Month last =
        amount_min(calendar_month(calendar, site->now) - 1, amount_or(run->last_month, INT64_MAX));
    return (int)amount_min(last - calendar_nth_month(calendar, year->year, 1) + 1, MONTHS_PER_YEAR);
}

/* During a sync the cluster has not yet said what became of its jobs, so the time before it
 * counts. */
static int64_t last_report_time(const Cluster *cluster)
{
    return cluster->sync_open ? cluster->catch_up_time : cluster->heard_time;
}

/* Of the domain's clusters with running jobs, the one whose last report is the oldest; or NULL. */
static const Cluster *find_quietest_cluster(const Site *site, const Domain *domain)
{
    const Cluster *quietest = NULL;
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        if (at->domain == domain && at->jobs.running > 0 &&
            (quietest == NULL || last_report_time(at->cluster) < last_report_time(quietest))) {
            quietest = at->cluster;
        }
    }
    return quietest;
}

/* The last month since whose end every cluster with running jobs has been heard from. */
static Month last_reported_month(const Site *site, const Domain *domain)
{
    const Cluster *quietest = find_quietest_cluster(site, domain);
    int64_t time = quietest != NULL ? amount_min(last_report_time(quietest), site->now) : site->now;
    return calendar_month(&domain->calendar, time) - 1;
}

/* Refuses, unless forced, while a cluster with running jobs has not been heard from since the end
 * of a month that is due. */
static bool check_clusters_reported(const Site *site, const Domain *domain, const JeopardyRun *run,
                                    Error *error)
{
    for (size_t i = 0; !run->is_forced && i < domain->ledger->years.count; i++) {
        const LedgerYear *year = &domain->ledger->years.items[i];
        int last = last_due_month(site, domain, year, run);
        Month month = calendar_nth_month(&domain->calendar, year->year, last);
        if (last >= ledger_year_next_month(year) && month > last_reported_month(site, domain)) {
            const Cluster *silent = find_quietest_cluster(site, domain);
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "cannot close %s: cluster '%s' has running jobs, and was last heard from "
                        "at %s, before the month ended; let it report or finish its sync, or force "
                        "the closing",
                        month_format(month).text, silent->entity.name,
                        units_format_time(last_report_time(silent)).text);
        }
    }
    return true;
}

bool jeopardy_is_overdue(const Engine *engine, const Domain *domain, Error *warning)
{
    const Calendar *calendar = &domain->calendar;
    ARRAY_FOREACH(const LedgerYear, year, domain->ledger->years) {
        Month open = calendar_nth_month(calendar, year->year, ledger_year_next_month(year));
        if (year->last_closed < MONTHS_PER_YEAR &&
            engine->site.now > calendar_month_span(calendar, open).until + 3 * SECONDS_PER_DAY) {
            error_set(warning, ERROR_NONE,
                      "%s has not been closed in domain '%s'; run fsctl jeopardy run",
                      month_format(open).text, domain->entity.name);
            return true;
        }
    }
    return false;
}

static void enter_outcome(Site *site, const Closing *closing, const ClosingProject *project,
                          const char *author)
{
    static const EntryKind kinds[] = {
        [CLOSING_PENALIZED] = ENTRY_PENALTY,
        [CLOSING_REWARDED] = ENTRY_REWARD,
        [CLOSING_EXPIRED] = ENTRY_EXPIRY,
    };
    const Calendar *calendar = &closing->domain->calendar;

    ledger_append(site,
                  (LedgerEntry){
                      .account = project->account,
                      .year = calendar_year_of_month(calendar, closing->month),
                      .kind = kinds[project->outcome],
                      .amount = project->after - project->before,
                      .effective_time = calendar_month_span(calendar, closing->month).until - 1,
                      .author = author,
                      .reason = project->explanation,
                  });
}

/* Enters a closing in the ledger. The running jobs are posted first, while their month is still
 * open. `sheet` has the closing entered already. */
static void enter_in_ledger(Site *site, Domain *domain, const Closing *closing,
                            const Worksheet *sheet, const char *author)
{
    OPEN_RUN_FOREACH(run, site, domain) {
        posting_close_month(site, run, closing->month);
    }
    for (size_t i = 0; i < closing->projects.count; i++) {
        if (closing->projects.items[i].after != closing->projects.items[i].before) {
            enter_outcome(site, closing, &closing->projects.items[i], author);
        }
    }
    *ledger_find_year(domain->ledger, sheet->year.year) = sheet->year;
    changes_note_entity(&site->changes, &domain->entity);
}

static bool affects_closings(const char *key)
{
    return strncmp(key, "jeopardy.", strlen("jeopardy.")) == 0 ||
           strcmp(key, "allocation.year_start") == 0 || strcmp(key, "allocation.time_zone") == 0;
}

/* Adds to the arithmetic what is needed to understand the closing later. */
static void add_explanations(const Site *site, Closing *closing, const char *author)
{
    const Domain *domain = closing->domain;
    closing->is_forced = closing->month > last_reported_month(site, domain);
    closing->closing_time = site->now;
    closing->author = author;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *key = setting_definitions[i].key;
        if (affects_closings(key)) {
            SettingEdit setting = {key, setting_text(&site->overrides, &domain->overrides, i)};
            ARRAY_PUSH(closing->settings, setting);
        }
    }
    ARRAY_FOREACH(ClosingProject, project, closing->projects) {
        project->explanation = memory_copy_text(closing_explain(closing, project).text);
    }
}

static void close_year(Site *site, Domain *domain, int64_t year, const JeopardyRun *run,
                       Closings *closings)
{
    Worksheet sheet = worksheet_of(site, domain, year);
    int last = last_due_month(site, domain, &sheet.year, run);
    while (ledger_year_next_month(&sheet.year) <= last) {
        Closing closing = closing_work_out(&sheet);
        add_explanations(site, &closing, run->author);
        closing_enter_on_sheet(&closing, &sheet);
        if (!run->is_dry_run) {
            enter_in_ledger(site, domain, &closing, &sheet, run->author);
        }
        ARRAY_PUSH(*closings, closing);
    }
    ARRAY_FREE(sheet.projects);
}

/* Closes the months that are due, or in a dry run only works them out, and appends them. */
static void close_due_months(Site *site, Domain *domain, const JeopardyRun *run, Closings *closings)
{
    size_t count_before = closings->count;
    ARRAY_FOREACH(const LedgerYear, year, domain->ledger->years) {
        if (ledger_year_next_month(year) <= last_due_month(site, domain, year, run)) {
            close_year(site, domain, year->year, run, closings);
        }
    }
    if (run->is_dry_run || closings->count == count_before) {
        return;
    }
    award_rates_update_all(site, domain);
    for (size_t i = count_before; i < closings->count; i++) {
        closings->items[i].last_entry = (int64_t)site->entries.count;
        ARRAY_PUSH(site->changes.closings, closing_copy(&closings->items[i]));
    }
}

/* A domain without a ledger has no closings. */
static bool run_covers(const JeopardyRun *run, const Domain *domain)
{
    return domain->ledger->years.count > 0 && (run->domain == NULL || domain == run->domain);
}

static bool check_has_ended(const Site *site, const Domain *domain, Month month, Error *error)
{
    return month < calendar_month(&domain->calendar, site->now) ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s has not ended; it can be closed from %s, and forecast until then",
                month_format(month).text,
                units_format_time(calendar_month_span(&domain->calendar, month).until).text);
}

static bool is_closed(const Domain *domain, Month month)
{
    const LedgerYear *year =
        ledger_find_year(domain->ledger, calendar_year_of_month(&domain->calendar, month));
    int number = calendar_month_number(&domain->calendar, month);
    return year != NULL && number >= year->first_month && number <= year->last_closed;
}

/* Stops short of the months that a silent cluster holds up. */
static DomainClosings close_domain(Site *site, Domain *domain, JeopardyRun run)
{
    DomainClosings done = {
        .domain = domain,
        .was_closed = run.last_month.given && is_closed(domain, run.last_month.value),
    };
    done.is_held_up = !check_clusters_reported(site, domain, &run, &done.refusal);
    if (done.is_held_up) {
        if (site->domains.all.count > 1) {
            error_add_context(&done.refusal, "domain '%s'", domain->entity.name);
        }
        run.last_month = amount_given(last_reported_month(site, domain));
    }
    close_due_months(site, domain, &run, &done.closings);
    return done;
}

/* A run that has no closing to show fails if it was held up, or if it named a month. */
static bool check_result(const JeopardyRun *run, const JeopardyResult *result, Error *error)
{
    const Error *refusal = NULL;
    ARRAY_FOREACH(const DomainClosings, done, *result) {
        if (done->was_closed || done->closings.count > 0) {
            return true;
        }
        refusal = refusal == NULL && done->is_held_up ? &done->refusal : refusal;
    }
    if (refusal != NULL) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "%s", refusal->message);
    }
    return !run->last_month.given ||
           FAIL(error, ERROR_NOT_FOUND,
                "%s is not to be closed: a year's closings begin with the month in which its first "
                "award is entered; name a later month",
                month_format(run->last_month.value).text);
}

bool jeopardy_run(Engine *engine, const JeopardyRun *run, JeopardyResult *result, Error *error)
{
    *result = (JeopardyResult){0};
    REGISTRY_FOREACH(const Domain, at, &engine->site.domains) {
        if (run_covers(run, at) && run->last_month.given &&
            !check_has_ended(&engine->site, at, run->last_month.value, error)) {
            return false;
        }
    }
    REGISTRY_FOREACH(Domain, at, &engine->site.domains) {
        if (run_covers(run, at)) {
            ARRAY_PUSH(*result, close_domain(&engine->site, at, *run));
        }
    }
    return check_result(run, result, error);
}

void jeopardy_result_free(JeopardyResult *result)
{
    for (size_t i = 0; i < result->count; i++) {
        closings_free(&result->items[i].closings);
    }
    ARRAY_FREE(*result);
}

/* Waivers */

/* The first open month from `from` on, in a year for which the project has an award. */
static OptionalAmount first_open_month(const Account *account, Month from)
{
    const Domain *domain = account->domain;
    ARRAY_FOREACH(const LedgerYear, year, domain->ledger->years) {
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
    Ledger *ledger = account->domain->ledger;
    size_t position = ledger_find_waiver(ledger, account, open.value);
    if (position < ledger->waivers.count) {
        ledger_remove_waiver(ledger, position);
    } else if (revokes) {
        return FAIL(error, ERROR_NOT_FOUND, "project '%s' has no waiver for %s; check the month",
                    account->node->entity.name, month_format(open.value).text);
    }
    if (!revokes) {
        Waiver waiver = {account, open.value, engine->site.now, memory_copy_text(signature.author),
                         memory_copy_text(signature.reason)};
        ARRAY_PUSH(ledger->waivers, waiver);
    }
    changes_note_entity(&engine->site.changes, &account->domain->entity);
    return true;
}
