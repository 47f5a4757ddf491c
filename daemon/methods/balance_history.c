#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/ledger/closing.h"
#include "lib/engine/ledger/ledger.h"

enum {
    PROJECTS_MAX = 50
};

static bool is_from_closing(const LedgerEntry *entry)
{
    return entry->kind == ENTRY_REWARD || entry->kind == ENTRY_PENALTY ||
           entry->kind == ENTRY_EXPIRY;
}

/* `year_usage` is up to the month's end. */
static void add_balance(Fairshare__V1__BalanceMonth *message, const Worksheet *sheet,
                        const Account *account, int64_t year_usage, int64_t now)
{
    int64_t last = amount_min(message->end_time - 1, now);
    message->after = amount_add(allocation_of(account, sheet->year.year, last), -year_usage);
    message->before = message->after;
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        if (!entry_counts(entry) || entry->effective_time < message->start_time ||
            entry->effective_time > last) {
            continue;
        }
        if (entry_is_grant(entry)) {
            message->granted = amount_add(message->granted, entry->amount);
        } else if (is_from_closing(entry)) {
            message->before = amount_add(message->before, -entry->amount);
        }
    }
}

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
        message->optional_ceiling_case = FAIRSHARE__V1__BALANCE_MONTH__OPTIONAL_CEILING_CEILING;
        message->ceiling = ceiling;
    }
    return message;
}

static Fairshare__V1__BalanceHistory *project_to_message(const Call *call, const Worksheet *sheet,
                                                         const WorksheetProject *project)
{
    Fairshare__V1__BalanceHistory *message = ARENA_MESSAGE(call->arena, balance_history);
    message->project = project->account->node->entity.name;
    message->months = arena_new(call->arena, MONTHS_PER_YEAR, sizeof(*message->months));
    int64_t year_usage = 0;
    for (int number = 1; number <= MONTHS_PER_YEAR; number++) {
        Fairshare__V1__BalanceMonth *month = month_to_message(call->arena, sheet, project, number);
        if (month->start_time <= engine_now(call->engine)) {
            const WorksheetMonth *figures = &project->months[number];
            month->usage = amount_add(figures->usage, -figures->refunded);
            year_usage = amount_add(year_usage, month->usage);
            add_balance(month, sheet, project->account, year_usage, engine_now(call->engine));
        }
        message->months[message->n_months++] = month;
    }
    return message;
}

static bool is_asked_for(const Call *call, const ShareNode *node)
{
    const Fairshare__V1__GetBalanceHistoryRequest *request = call->request;
    for (size_t i = 0; i < request->n_projects; i++) {
        if (name_find_ever(&call->site->share_nodes.names, request->projects[i]) == node) {
            return true;
        }
    }
    return false;
}

static void add_projects(const Call *call, const Worksheet *sheet)
{
    Fairshare__V1__GetBalanceHistoryResponse *response = call->response;
    response->projects = arena_new(call->arena, PROJECTS_MAX, sizeof(*response->projects));
    Visibility visibility = visibility_of_allocations(call);
    for (size_t i = 0; i < sheet->projects.count; i++) {
        const WorksheetProject *project = &sheet->projects.items[i];
        const ShareNode *node = project->account->node;
        if (is_asked_for(call, node) && visibility_has_node(&visibility, node->entity.id)) {
            response->projects[response->n_projects++] = project_to_message(call, sheet, project);
        }
    }
}

bool handle_get_balance_history(Call *call)
{
    const Fairshare__V1__GetBalanceHistoryRequest *request = call->request;
    Fairshare__V1__GetBalanceHistoryResponse *response = call->response;
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    if (request->n_projects > PROJECTS_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "%zu projects are too many; ask for at most %d at a time", request->n_projects,
                    PROJECTS_MAX);
    }
    int64_t year = calendar_year(&domain->calendar, engine_now(call->engine));
    response->domain = domain->entity.name;
    response->time_zone = arena_copy_text(call->arena, domain->settings.time_zone);
    response->time = engine_now(call->engine);
    response->year = (int32_t)year;
    if (ledger_find_year(domain->ledger, year) != NULL) {
        Worksheet sheet = worksheet_of(call->site, domain, year);
        add_projects(call, &sheet);
        ARRAY_FREE(sheet.projects);
    }
    return true;
}
