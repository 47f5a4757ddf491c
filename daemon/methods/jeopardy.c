/* The methods on the monthly closings ("jeopardy"): running and listing them, waiving a penalty,
 * and forecasting the next closing. */
#include "lib/engine/commands/jeopardy.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/ledger.h"
#include "lib/engine/analysis/closing_forecast.h"
#include "lib/engine/ledger/ledger.h"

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
    for (size_t i = 0; i < closing->settings.count; i++) {
        Fairshare__V1__Setting *setting = MESSAGE_ADD(arena, message, settings, setting);
        setting->key = arena_copy_text(arena, closing->settings.items[i].key);
        setting->value = arena_copy_text(arena, closing->settings.items[i].value);
    }
    for (size_t i = 0; i < closing->projects.count; i++) {
        MESSAGE_APPEND(arena, message, projects,
                       project_to_message(arena, &closing->projects.items[i]));
    }
    return message;
}

/* If the requested month was already closed, its closing is read from the database. */
static void add_closings(const Call *call, const JeopardyRun *run, const DomainClosings *done)
{
    Fairshare__V1__RunJeopardyResponse *response = call->response;
    ClosingFilter filter = {done->domain->entity.id, .domain_name = done->domain->entity.name};
    Fairshare__V1__Closing *stored =
        done->was_closed ? closing_read(call->database, &filter, run->last_month.value, call->arena)
                         : NULL;
    if (stored != NULL) {
        MESSAGE_APPEND(call->arena, response, months, stored);
    }
    for (size_t i = 0; i < done->closings.count; i++) {
        MESSAGE_APPEND(call->arena, response, months,
                       closing_to_message(call->arena, &done->closings.items[i]));
    }
    if (done->is_held_up) {
        MESSAGE_APPEND_TEXT(call->arena, response, refusals, done->refusal.message);
    }
}

HANDLER(RunJeopardy)
{
    JeopardyRun run = {
        .is_dry_run = request->dry_run, .is_forced = request->force, .author = call->author};
    run.domain = text_is_given(request->domain) ? call_domain(call, request->domain) : NULL;
    if ((text_is_given(request->domain) && run.domain == NULL) ||
        !read_month(call, request->month, &run.last_month)) {
        return false;
    }
    JeopardyResult result = {0};
    bool is_done = jeopardy_run(call->engine, &run, &result, call->error);
    for (size_t i = 0; is_done && i < result.count; i++) {
        add_closings(call, &run, &result.items[i]);
    }
    jeopardy_result_free(&result);
    return is_done;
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
    for (int i = 0; i < query->month_count; i++) {
        Fairshare__V1__Closing *closing =
            closing_read(database, &query->filter, query->first_month + i, arena);
        if (closing != NULL) {
            MESSAGE_APPEND(arena, response, months, closing);
        }
    }
    return &response->base;
}

HANDLER_OF(ListClosings, Readers *readers)
{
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
        .first_month = amount_or(month, ledger_last_closed_month(domain)),
        .month_count = month.given || request->year == 0,
    };
    if (!month.given && request->year > 0) {
        query.first_month = calendar_nth_month(&domain->calendar, request->year, 1);
        query.month_count = MONTHS_PER_YEAR;
    }
    return ANSWER_WITH_REPORT(readers, call, report_closings, query);
}

HANDLER(WaivePenalty)
{
    const Domain *domain = call_domain(call, request->domain);
    const ShareNode *project = domain != NULL ? call_project(call, request->project) : NULL;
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

Fairshare__V1__GetJeopardyForecastResponse
closing_forecast_to_message(const Call *call, const Domain *domain, const ShareNode *project)
{
    Fairshare__V1__GetJeopardyForecastResponse message =
        FAIRSHARE__V1__GET_JEOPARDY_FORECAST_RESPONSE__INIT;
    Month month = calendar_month(&domain->calendar, engine_now(call->engine));
    message.domain = domain->entity.name;
    message.time = engine_now(call->engine);
    message.month = arena_copy_text(call->arena, month_format(month).text);
    message.month_end_time = calendar_month_span(&domain->calendar, month).until;
    ProjectForecasts forecasts = forecast_closing(call->engine, domain);
    Visibility visibility = visibility_of_allocations(call);
    for (size_t i = 0; i < forecasts.count; i++) {
        if (award_is_listed(forecasts.items[i].account, project, &visibility)) {
            MESSAGE_APPEND(call->arena, &message, projects,
                           forecast_to_message(call->arena, &forecasts.items[i]));
        }
    }
    ARRAY_FREE(forecasts);
    return message;
}

HANDLER(GetJeopardyForecast)
{
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *project = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &project)) {
        return false;
    }
    *response = closing_forecast_to_message(call, domain, project);
    return true;
}
