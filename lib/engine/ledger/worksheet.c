#include "lib/engine/ledger/worksheet.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/balance.h"
#include "lib/engine/ledger/posting.h"

/* NULL for a month of another year. */
static WorksheetMonth *month_of(const Worksheet *sheet, WorksheetProject *project, Month month)
{
    const Calendar *calendar = &sheet->domain->calendar;
    if (calendar_year_of_month(calendar, month) != sheet->year.year) {
        return NULL;
    }
    return &project->months[calendar_month_number(calendar, month)];
}

static void fill_project(const Worksheet *sheet, WorksheetProject *project)
{
    const Funding *funding = &project->account->funding;
    for (size_t i = 0; i < funding->entries.count; i++) {
        const LedgerEntry *entry = funding->entries.items[i];
        WorksheetMonth *month = month_of(
            sheet, project, calendar_month(&sheet->domain->calendar, entry->effective_time));
        if (month != NULL && entry_counts(entry)) {
            int64_t *sum = entry_is_grant(entry) ? &month->granted : &month->adjusted;
            *sum = amount_add(*sum, entry->amount);
        }
    }
    for (size_t i = 0; i < funding->posted.count; i++) {
        const MonthUsage *posted = &funding->posted.items[i];
        WorksheetMonth *month = month_of(sheet, project, posted->month);
        if (month != NULL) {
            month->usage = posted->usage;
            month->refunded = posted->refunded;
        }
    }
}

static void add_run(const Worksheet *sheet, WorksheetProject *project, const Run *run, int64_t now)
{
    const Calendar *calendar = &sheet->domain->calendar;
    Month first = calendar_nth_month(calendar, sheet->year.year, 1);
    Month last = amount_min(first + MONTHS_PER_YEAR - 1, calendar_month(calendar, now));
    for (Month ran = amount_max(first, calendar_month(calendar, run->start_time)); ran <= last;
         ran++) {
        Month posted = ran;
        if (posting_month(sheet->domain, &posted)) {
            WorksheetMonth *month = &project->months[calendar_month_number(calendar, posted)];
            month->usage = amount_add(month->usage, posting_owed(calendar, run, ran, now));
        }
    }
}

/* `by_node` gives each node's project on the sheet, or NULL. */
static void add_runs(const Engine *engine, const Worksheet *sheet, WorksheetProject *const *by_node)
{
    for (const Run *run = domain_next_run(engine, sheet->domain, NULL); run != NULL;
         run = domain_next_run(engine, sheet->domain, run)) {
        for (size_t i = 0; i < run->lineage.count; i++) {
            WorksheetProject *project = by_node[run->lineage.accounts[i]->node->entity.id];
            if (project != NULL) {
                add_run(sheet, project, run, engine->now);
            }
        }
    }
}

static void add_waivers(const Worksheet *sheet, WorksheetProject *const *by_node)
{
    const Ledger *ledger = &sheet->domain->ledger;
    for (size_t i = 0; i < ledger->waivers.count; i++) {
        const Waiver *waiver = &ledger->waivers.items[i];
        WorksheetProject *project = by_node[waiver->account->node->entity.id];
        WorksheetMonth *month = project != NULL ? month_of(sheet, project, waiver->month) : NULL;
        if (month != NULL) {
            month->is_waived = true;
        }
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const WorksheetProject *)a)->account->node->entity.name,
                  ((const WorksheetProject *)b)->account->node->entity.name);
}

Worksheet worksheet_of(const Engine *engine, const Domain *domain, int64_t year)
{
    Worksheet sheet = {.domain = domain, .year = *ledger_find_year(&domain->ledger, year)};
    for (size_t i = 0; i < domain->ledger.holders.count; i++) {
        Account *account = domain->ledger.holders.items[i];
        if (holds_award(account, year, TIME_NEVER)) {
            ARRAY_PUSH(sheet.projects, ((WorksheetProject){.account = account}));
        }
    }
    ARRAY_SORT(sheet.projects, compare_names);

    WorksheetProject **by_node = memory_new(engine->share_nodes.all.count + 1, sizeof(*by_node));
    for (size_t i = 0; i < sheet.projects.count; i++) {
        WorksheetProject *project = &sheet.projects.items[i];
        by_node[project->account->node->entity.id] = project;
        fill_project(&sheet, project);
    }
    add_runs(engine, &sheet, by_node);
    add_waivers(&sheet, by_node);
    free(by_node);
    return sheet;
}
