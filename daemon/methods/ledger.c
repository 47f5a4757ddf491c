/* The methods on allocations: making, reversing, importing and listing the ledger's entries, and
 * showing the balances that follow from them. The monthly closings are in jeopardy.c. */
#include <inttypes.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/ledger.h"
#include "lib/engine/analysis/closing_forecast.h"
#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/award_import.h"
#include "lib/engine/ledger/closing.h"
#include "lib/engine/ledger/ledger.h"

enum {
    AWARD_ROWS_MAX = 20000,
    HISTORY_PROJECTS_MAX = 50,
};

/* --- Entries --- */

/* The response has the entries as they are stored, so a later write step reads them. */
typedef struct {
    Fairshare__V1__Entry ***entries;
    size_t *count;
    const LedgerEntry *first; /* set by list_new_entries */
} NewEntries;

static void read_new_entries(Call *call, void *state)
{
    const NewEntries *new = state;
    const Domain *domain = new->first->account->domain;
    EntryFilter filter = {domain->entity.id, .first_id = new->first->id,
                          .calendar = domain->calendar};
    *new->entries = entries_read(call->database, &filter, call->arena, new->count);
}

static void list_new_entries(Call *call, NewEntries new)
{
    NewEntries *state = arena_new(call->arena, 1, sizeof(*state));
    *state = (NewEntries){new.entries, new.count, call->site->changes.entries.items[0]};
    call_continue(call, read_new_entries, state);
}

/* Core-hours may be withdrawn or transferred from a removed project, but not given to one. */
static Account *find_account(const Call *call, const Domain *domain, const char *name,
                             bool may_be_removed)
{
    const ShareNode *project = (may_be_removed ? name_require_ever : name_require)(
        &call->site->share_nodes.names, ENTITY_PROJECT, name, call->error);
    return project != NULL ? share_node_account(project, domain) : NULL;
}

static bool read_entry_request(const Call *call, const Domain *domain, EntryRequest *entry)
{
    const Fairshare__V1__AddEntryRequest *request = call->request;
    *entry = (EntryRequest){(EntryKind)request->kind, .amount = request->amount,
                            .signature = {call->author, request->reason}};
    bool is_transfer = entry->kind == ENTRY_TRANSFER_OUT;
    if (entry->kind < ENTRY_AWARD || entry->kind > ENTRY_TRANSFER_OUT ||
        is_transfer != text_is_given(request->to_project)) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "give an award, a supplement, a withdrawal, or a transfer out with to_project");
    }
    entry->account = find_account(call, domain, request->project, entry->kind >= ENTRY_WITHDRAWAL);
    if (entry->account != NULL && is_transfer) {
        entry->recipient = find_account(call, domain, request->to_project, false);
    }
    return entry->account != NULL && (!is_transfer || entry->recipient != NULL) &&
           ledger_resolve_date(call->engine, domain, request->year, request->date, &entry->date,
                               call->error);
}

HANDLER(AddEntry)
{
    const Domain *domain = call_domain(call, request->domain);
    EntryRequest entry;
    if (domain == NULL || !read_entry_request(call, domain, &entry) ||
        !ledger_enter(call->engine, &entry, call->error)) {
        return false;
    }
    list_new_entries(call, (NewEntries){&response->entries, .count = &response->n_entries});
    return true;
}

HANDLER(ReverseEntry)
{
    if (!ledger_reverse(call->engine, request->id, (Signature){call->author, request->reason},
                        call->error)) {
        return false;
    }
    list_new_entries(call, (NewEntries){&response->entries, .count = &response->n_entries});
    const LedgerEntry *penalty =
        ledger_find_dependent_penalty(call->site->entries.items[request->id - 1]);
    if (penalty != NULL) {
        Sentence warning = sentence_format(
            "entry %" PRId64 ", a penalty that counted on this grant, still stands; reverse "
            "it too if it was not deserved",
            penalty->id);
        response->warning = arena_copy_text(call->arena, warning.text);
    }
    return true;
}

static const ProtobufCMessage *report_entries(Database *database, const void *filter, Arena *arena)
{
    Fairshare__V1__ListEntriesResponse *response = ARENA_MESSAGE(arena, list_entries_response);
    response->entries = entries_read(database, filter, arena, &response->n_entries);
    return &response->base;
}

HANDLER_OF(ListEntries, Readers *readers)
{
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    EntryFilter filter = {domain->entity.id, .includes_beneath = true, .year = request->year,
                          .calendar = domain->calendar};
    return call_filter(call, &call->site->share_nodes, ENTITY_PROJECT, request->project,
                       &filter.project) &&
           ANSWER_WITH_REPORT(readers, call, report_entries, filter);
}

/* --- ImportAwards --- */

static AwardRow read_award_row(const Fairshare__V1__AwardRow *row)
{
    return (AwardRow){
        .line = row->line,
        .project = row->project,
        .parent = row->parent,
        .amount = row->amount,
        .date = row->date,
        .reason = row->reason,
        .users = row->users,
        .user_count = row->n_users,
        .shares = OPTIONAL_FIELD(row, shares),
        .user_shares = OPTIONAL_FIELD(row, user_shares),
        .rate = row->recovery_rate,
    };
}

static Fairshare__V1__ImportedProject *
imported_project_to_message(Arena *arena, const Domain *domain, const ImportedProject *project)
{
    Fairshare__V1__ImportedProject *message = ARENA_MESSAGE(arena, imported_project);
    message->project = arena_copy_text(arena, project->entity.name);
    message->is_new = project->is_new;
    message->year = (int32_t)project->date.year;
    if (project->gets_award) {
        message->amount = project->merged.amount;
        message->day = arena_copy_text(
            arena, day_format(calendar_day(&domain->calendar, project->date.time)).text);
    }
    for (size_t i = 0; i < project->new_users.count; i++) {
        MESSAGE_APPEND_TEXT(arena, message, new_users, project->new_users.items[i]);
    }
    return message;
}

HANDLER(ImportAwards)
{
    if (request->n_rows > AWARD_ROWS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu rows are over the limit of %d; split the file", request->n_rows,
                    AWARD_ROWS_MAX);
    }
    Domain *domain = call_domain(call, request->domain);
    EntryDate default_date; /* resolved only to refuse a bad date before the rows are read */
    if (domain == NULL || !ledger_resolve_date(call->engine, domain, request->year, request->date,
                                               &default_date, call->error)) {
        return false;
    }
    AwardRow *rows = arena_new(call->arena, request->n_rows, sizeof(*rows));
    for (size_t i = 0; i < request->n_rows; i++) {
        rows[i] = read_award_row(request->rows[i]);
    }
    AwardImport import = {
        .domain = domain,
        .rows = rows,
        .row_count = request->n_rows,
        .year = request->year,
        .date = request->date,
        .signature = {call->author, request->reason},
        .is_dry_run = request->dry_run,
    };
    AwardImportResult result = {0};
    response->applied = award_import(call->engine, &import, &result);
    response->problems = problems_to_messages(call->arena, &result.problems, &response->n_problems);
    for (size_t i = 0; result.problems.count == 0 && i < result.projects.all.count; i++) {
        const ImportedProject *project = (const ImportedProject *)result.projects.all.items[i];
        MESSAGE_APPEND(call->arena, response, projects,
                       imported_project_to_message(call->arena, domain, project));
    }
    award_import_result_free(&result);
    return true;
}

/* --- ListBalances --- */

typedef struct {
    const Call *call;
    RunningTotals *running;
    int64_t *pending;
    int64_t *run_out_times;
} BalanceInputs;

static Fairshare__V1__Balance *balance_to_message(const BalanceInputs *balances,
                                                  const Account *account)
{
    Balance balance = balance_of(account, balances->running);
    Fairshare__V1__Balance *message = ARENA_MESSAGE(balances->call->arena, balance);
    message->project = account->node->entity.name;
    message->allocation = balance.allocation;
    message->usage = balance.usage;
    message->balance = balance.balance;
    message->running = balances->running[account->node->entity.id].unspent;
    message->pending = balances->pending[account->node->entity.id];
    message->exhausted = balance.is_exhausted;
    message->expired = !account->funding->has_award;
    int64_t time = balances->run_out_times[account->node->entity.id];
    if (time != TIME_NEVER) {
        message->run_out_time = time;
        Day day = calendar_day(&account->domain->calendar, time);
        message->run_out_day = arena_copy_text(balances->call->arena, day_format(day).text);
    }
    return message;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(Fairshare__V1__Balance *const *)a)->project,
                  (*(Fairshare__V1__Balance *const *)b)->project);
}

Fairshare__V1__ListBalancesResponse balances_to_message(const Call *call, const Domain *domain,
                                                        const ShareNode *project)
{
    const Site *site = call->site;
    int64_t year = calendar_year(&domain->calendar, site->now);
    BalanceInputs balances = {call, running_totals(site, domain, year),
                              .pending = pending_charges(site, domain)};
    balances.run_out_times = forecast_run_out_times(site, domain, balances.running);
    Fairshare__V1__ListBalancesResponse message = FAIRSHARE__V1__LIST_BALANCES_RESPONSE__INIT;
    message.domain = domain->entity.name;
    message.time = site->now;
    message.year = (int32_t)year;
    message.year_end_time = calendar_year_span(&domain->calendar, year).until;
    Visibility visibility = visibility_of_allocations(call);
    for (size_t i = 0; i < domain->ledger->holders.count; i++) {
        const Account *account = domain->ledger->holders.items[i];
        if (balance_is_current(account) && award_is_listed(account, project, &visibility)) {
            MESSAGE_APPEND(call->arena, &message, balances, balance_to_message(&balances, account));
        }
    }
    MESSAGE_SORT(&message, balances, compare_names);
    free(balances.running);
    free(balances.pending);
    free(balances.run_out_times);
    return message;
}

HANDLER(ListBalances)
{
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *project = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &project)) {
        return false;
    }
    *response = balances_to_message(call, domain, project);
    return true;
}

/* --- GetBalanceHistory --- */

static Fairshare__V1__BalanceMonth *month_to_message(Arena *arena, const Worksheet *sheet,
                                                     const WorksheetProject *project, int number)
{
    const Calendar *calendar = &sheet->domain->calendar;
    Month month = calendar_nth_month(calendar, sheet->year.year, number);
    Span span = calendar_month_span(calendar, month);
    Fairshare__V1__BalanceMonth *message = ARENA_MESSAGE(arena, balance_month);
    message->month = arena_copy_text(arena, month_format(month).text);
    message->start_time = span.from;
    message->end_time = span.until;
    message->closed = number <= sheet->year.last_closed;
    int64_t ceiling = closing_ceiling(sheet, project, number);
    if (ceiling != CLOSING_NO_BOUND) {
        SET_OPTIONAL(message, ceiling, amount_given(ceiling));
    }
    return message;
}

static Fairshare__V1__BalanceHistory *history_to_message(const Call *call, const Worksheet *sheet,
                                                         const WorksheetProject *project)
{
    Fairshare__V1__BalanceHistory *message = ARENA_MESSAGE(call->arena, balance_history);
    message->project = project->account->node->entity.name;
    int64_t year_usage = 0;
    for (int number = 1; number <= MONTHS_PER_YEAR; number++) {
        Fairshare__V1__BalanceMonth *month = month_to_message(call->arena, sheet, project, number);
        if (month->start_time <= engine_now(call->engine)) {
            const WorksheetMonth *figures = &project->months[number];
            month->usage = amount_add(figures->usage, -figures->refunded);
            year_usage = amount_add(year_usage, month->usage);
            Span so_far = {month->start_time, amount_min(month->end_time, call->site->now + 1)};
            PeriodBalance balance =
                balance_of_period(project->account, sheet->year.year, so_far, year_usage);
            month->granted = balance.granted;
            month->before = balance.before;
            month->after = balance.after;
        }
        MESSAGE_APPEND(call->arena, message, months, month);
    }
    return message;
}

static bool is_requested_project(const Call *call, const ShareNode *node)
{
    const Fairshare__V1__GetBalanceHistoryRequest *request = call->request;
    for (size_t i = 0; i < request->n_projects; i++) {
        if (name_find_ever(&call->site->share_nodes.names, request->projects[i]) == node) {
            return true;
        }
    }
    return false;
}

HANDLER(GetBalanceHistory)
{
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    if (request->n_projects > HISTORY_PROJECTS_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "%zu projects are too many; ask for at most %d at a time", request->n_projects,
                    HISTORY_PROJECTS_MAX);
    }
    int64_t year = calendar_year(&domain->calendar, engine_now(call->engine));
    response->domain = domain->entity.name;
    response->time_zone = arena_copy_text(call->arena, domain->settings.time_zone);
    response->time = engine_now(call->engine);
    response->year = (int32_t)year;
    if (ledger_find_year(domain->ledger, year) == NULL) {
        return true;
    }
    Worksheet sheet = worksheet_of(call->site, domain, year);
    Visibility visibility = visibility_of_allocations(call);
    for (size_t i = 0; i < sheet.projects.count; i++) {
        const ShareNode *node = sheet.projects.items[i].account->node;
        if (is_requested_project(call, node) && visibility_has_node(&visibility, node->entity.id)) {
            MESSAGE_APPEND(call->arena, response, projects,
                           history_to_message(call, &sheet, &sheet.projects.items[i]));
        }
    }
    ARRAY_FREE(sheet.projects);
    return true;
}
