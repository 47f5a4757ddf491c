#include "lib/engine/commands/jeopardy.h"

#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "daemon/store/ledger.h"
#include "lib/engine/analysis/closing_forecast.h"
#include "lib/engine/ledger/closing.h"
#include "lib/engine/ledger/ledger.h"

typedef ARRAY(Fairshare__V1__Closing *) ClosingMessages;

static bool read_month(const Call *call, const char *text, OptionalAmount *month)
{
    *month = (OptionalAmount){.given = text_is_given(text)};
    return !month->given || month_parse(text, &month->value, call->error);
}

static Fairshare__V1__ClosingProject *project_to_message(Arena *arena,
                                                         const ClosingProject *project)
{
    Fairshare__V1__ClosingProject *message = ARENA_MESSAGE(arena, closing_project);
    message->project = project->account->node->entity.name;
    message->outcome = (Fairshare__V1__ClosingOutcome)project->outcome;
    message->before = project->before;
    message->after = project->after;
    message->usage = project->usage;
    message->year_usage = project->year_usage;
    message->grants = project->grants;
    message->ceiling = project->ceiling;
    message->reward_threshold = project->reward_threshold;
    message->explanation = arena_copy_text(arena, project->explanation);
    return message;
}

static void add_settings(Arena *arena, const Closing *closing, Fairshare__V1__Closing *message)
{
    message->settings = arena_new(arena, closing->settings.count, sizeof(*message->settings));
    for (size_t i = 0; i < closing->settings.count; i++) {
        Fairshare__V1__Setting *setting = ARENA_MESSAGE(arena, setting);
        setting->key = arena_copy_text(arena, closing->settings.items[i].key);
        setting->value = arena_copy_text(arena, closing->settings.items[i].value);
        message->settings[message->n_settings++] = setting;
    }
}

static Fairshare__V1__Closing *closing_to_message(Arena *arena, const Closing *closing)
{
    Fairshare__V1__Closing *message = ARENA_MESSAGE(arena, closing);
    message->domain = closing->domain->entity.name;
    message->month = arena_copy_text(arena, month_format(closing->month).text);
    message->month_of_year = closing->month_of_year;
    message->pool = closing->pool;
    message->carried = closing->carried;
    message->carried_in = closing->carried_in;
    message->released = closing->released;
    message->unreleased = closing->unreleased;
    message->closing_time = closing->closing_time;
    message->author = arena_copy_text(arena, closing->author);
    message->forced = closing->is_forced;
    add_settings(arena, closing, message);
    message->projects = arena_new(arena, closing->projects.count, sizeof(*message->projects));
    for (size_t i = 0; i < closing->projects.count; i++) {
        message->projects[message->n_projects++] =
            project_to_message(arena, &closing->projects.items[i]);
    }
    return message;
}

static void add_stored(const Call *call, const Domain *domain, Month month,
                       ClosingMessages *messages)
{
    ClosingFilter filter = {.domain = domain->entity.id, .domain_name = domain->entity.name};
    Fairshare__V1__Closing *stored = closing_read(call->database, &filter, month, call->arena);
    if (stored != NULL) {
        ARRAY_PUSH(*messages, stored);
    }
}

static void list_closings(const Call *call, const JeopardyRun *run, const JeopardyResult *result)
{
    Fairshare__V1__RunJeopardyResponse *response = call->response;
    ClosingMessages messages = {0};
    response->refusals = arena_new(call->arena, result->count, sizeof(*response->refusals));
    for (size_t i = 0; i < result->count; i++) {
        const DomainClosings *done = &result->items[i];
        if (done->was_closed) {
            add_stored(call, done->domain, run->last_month.value, &messages);
        }
        for (size_t j = 0; j < done->closings.count; j++) {
            ARRAY_PUSH(messages, closing_to_message(call->arena, &done->closings.items[j]));
        }
        if (done->is_held_up) {
            response->refusals[response->n_refusals++] =
                arena_copy_text(call->arena, done->refusal.message);
        }
    }
    response->n_months = messages.count;
    response->months = arena_take_pointers(call->arena, messages.items, messages.count);
}

bool handle_run_jeopardy(Call *call)
{
    const Fairshare__V1__RunJeopardyRequest *request = call->request;
    JeopardyRun run = {
        .is_dry_run = request->dry_run, .is_forced = request->force, .author = call->author};
    run.domain = text_is_given(request->domain) ? call_domain(call, request->domain) : NULL;
    if ((text_is_given(request->domain) && run.domain == NULL) ||
        !read_month(call, request->month, &run.last_month)) {
        return false;
    }
    JeopardyResult result = {0};
    bool is_done = jeopardy_run(call->engine, &run, &result, call->error);
    if (is_done) {
        list_closings(call, &run, &result);
    }
    jeopardy_result_free(&result);
    return is_done;
}

/* 0 if none has been closed. */
static Month last_closed_month(const Domain *domain)
{
    for (size_t i = domain->ledger->years.count; i > 0; i--) {
        const LedgerYear *year = &domain->ledger->years.items[i - 1];
        if (year->last_closed > 0) {
            return calendar_nth_month(&domain->calendar, year->year, year->last_closed);
        }
    }
    return 0;
}

typedef struct {
    ClosingFilter filter;
    Month first_month;
    int month_count;
} ClosingsQuery;

static const ProtobufCMessage *report_closings(Database *database, const void *input, Arena *arena)
{
    const ClosingsQuery *query = input;
    Fairshare__V1__ListClosingsResponse *response = ARENA_MESSAGE(arena, list_closings_response);
    response->months = arena_new(arena, MONTHS_PER_YEAR, sizeof(*response->months));
    for (int i = 0; i < query->month_count; i++) {
        Fairshare__V1__Closing *closing =
            closing_read(database, &query->filter, query->first_month + i, arena);
        if (closing != NULL) {
            response->months[response->n_months++] = closing;
        }
    }
    return &response->base;
}

bool handle_list_closings(Call *call, Readers *readers)
{
    const Fairshare__V1__ListClosingsRequest *request = call->request;
    const Domain *domain = call_domain(call, request->domain);
    OptionalAmount month;
    if (domain == NULL || !read_month(call, request->month, &month)) {
        return false;
    }
    if (month.given && !closing_exists(call->database, domain, month.value)) {
        return FAIL(call->error, ERROR_NOT_FOUND, "%s has not been closed; name another month",
                    request->month);
    }
    ClosingsQuery query = {
        .filter = {domain->entity.id, arena_copy_text(call->arena, domain->entity.name),
                   visibility_of_allocations(call)},
        .first_month = amount_or(month, last_closed_month(domain)),
        .month_count = month.given || request->year == 0,
    };
    if (!month.given && request->year > 0) {
        query.first_month = calendar_nth_month(&domain->calendar, request->year, 1);
        query.month_count = MONTHS_PER_YEAR;
    }
    readers_answer(readers, call, report_closings, &query, sizeof(query));
    return true;
}

bool handle_waive_penalty(Call *call)
{
    const Fairshare__V1__WaivePenaltyRequest *request = call->request;
    Fairshare__V1__WaivePenaltyResponse *response = call->response;
    const Domain *domain = call_domain(call, request->domain);
    const ShareNode *project =
        domain != NULL ? project_require(call->site, request->project, call->error) : NULL;
    OptionalAmount month;
    if (project == NULL || !read_month(call, request->month, &month) ||
        !jeopardy_waive(call->engine, share_node_account(project, domain), &month, request->undo,
                        (Signature){call->author, request->reason}, call->error)) {
        return false;
    }
    response->month = arena_copy_text(call->arena, month_format(month.value).text);
    return true;
}

static Fairshare__V1__ProjectForecast *forecast_to_message(Arena *arena,
                                                           const ProjectForecast *forecast)
{
    Fairshare__V1__ProjectForecast *message = ARENA_MESSAGE(arena, project_forecast);
    message->project = forecast->account->node->entity.name;
    message->balance = forecast->balance;
    message->usage = forecast->usage;
    message->to_avoid_penalty = forecast->to_avoid_penalty;
    message->to_earn_reward = forecast->to_earn_reward;
    message->expected_usage = forecast->expected_usage;
    message->expected_outcome = (Fairshare__V1__ClosingOutcome)forecast->expected_outcome;
    message->expected_loss = amount_max(-forecast->expected_change, 0);
    message->expected_reward = amount_max(forecast->expected_change, 0);
    return message;
}

bool handle_get_jeopardy_forecast(Call *call)
{
    const Fairshare__V1__GetJeopardyForecastRequest *request = call->request;
    Fairshare__V1__GetJeopardyForecastResponse *response = call->response;
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *project = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &project)) {
        return false;
    }
    Month month = calendar_month(&domain->calendar, engine_now(call->engine));
    response->domain = domain->entity.name;
    response->time = engine_now(call->engine);
    response->month = arena_copy_text(call->arena, month_format(month).text);
    response->month_end_time = calendar_month_span(&domain->calendar, month).until;
    ProjectForecasts forecasts = forecast_closing(call->engine, domain);
    response->projects = arena_new(call->arena, forecasts.count, sizeof(*response->projects));
    Visibility visibility = visibility_of_allocations(call);
    for (size_t i = 0; i < forecasts.count; i++) {
        const Account *account = forecasts.items[i].account;
        if (award_concerns(account, project) &&
            visibility_has_node(&visibility, account->node->entity.id)) {
            response->projects[response->n_projects++] =
                forecast_to_message(call->arena, &forecasts.items[i]);
        }
    }
    ARRAY_FREE(forecasts);
    return true;
}
