#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/analysis/projection.h"
#include "lib/engine/ledger/ledger.h"

typedef struct {
    const Call *call;
    const Domain *domain;
    RunningTotals *running;
    int64_t *pending;
    Projections projections;
} Balances;

/* An expired award no longer matters once the project is gone, or is under another. */
static bool is_worth_showing(const Account *account)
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

static int compare_to_project(const void *name, const void *projection)
{
    return strcmp(name, ((const Projection *)projection)->account->node->entity.name);
}

static void add_run_out_time(const Balances *balances, Fairshare__V1__Balance *message)
{
    const Projections *projections = &balances->projections;
    const Projection *projection = bsearch(message->project, projections->items, projections->count,
                                           sizeof(*projection), compare_to_project);
    int64_t time = projection_run_out_time(projection, message->usage);
    if (time != TIME_NEVER) {
        message->run_out_time = time;
        Day day = calendar_day(&balances->domain->calendar, time);
        message->run_out_day = arena_copy_text(balances->call->arena, day_format(day).text);
    }
}

static Fairshare__V1__Balance *balance_to_message(const Balances *balances, const Account *account)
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
    if (balance.balance > 0 && balances->projections.items != NULL) {
        add_run_out_time(balances, message);
    }
    return message;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(Fairshare__V1__Balance *const *)a)->project,
                  (*(Fairshare__V1__Balance *const *)b)->project);
}

static void list_balances(const Balances *balances, const ShareNode *project)
{
    Fairshare__V1__ListBalancesResponse *response = balances->call->response;
    const Ledger *books = balances->domain->ledger;
    response->balances =
        arena_new(balances->call->arena, books->holders.count, sizeof(*response->balances));
    Visibility visibility = visibility_of_allocations(balances->call);
    for (size_t i = 0; i < books->holders.count; i++) {
        const Account *account = books->holders.items[i];
        if (is_worth_showing(account) && award_concerns(account, project) &&
            visibility_has_node(&visibility, account->node->entity.id)) {
            response->balances[response->n_balances++] = balance_to_message(balances, account);
        }
    }
    qsort(response->balances, response->n_balances, sizeof(*response->balances), compare_names);
}

bool handle_list_balances(Call *call)
{
    const Fairshare__V1__ListBalancesRequest *request = call->request;
    Fairshare__V1__ListBalancesResponse *response = call->response;
    const Engine *engine = call->engine;
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *project = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &project)) {
        return false;
    }
    int64_t year = calendar_year(&domain->calendar, engine_now(engine));
    Balances balances = {
        .call = call,
        .domain = domain,
        .running = running_totals(engine_site(engine), domain, year),
        .pending = pending_charges(engine_site(engine), domain),
    };
    if (ledger_find_year(domain->ledger, year) != NULL) {
        Worksheet sheet = worksheet_of(engine_site(engine), domain, year);
        balances.projections = projections_of(engine, &sheet);
        ARRAY_FREE(sheet.projects);
    }
    response->domain = domain->entity.name;
    response->time = engine_now(engine);
    response->year = (int32_t)year;
    response->year_end_time = calendar_year_span(&domain->calendar, year).until;
    list_balances(&balances, project);
    free(balances.running);
    free(balances.pending);
    projections_free(&balances.projections);
    return true;
}
