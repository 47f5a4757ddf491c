#include "lib/engine/analysis/closing_forecast.h"

#include "lib/engine/analysis/projection.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/ledger/ledger.h"

static void skip_to_month(Worksheet *sheet, int month)
{
    while (ledger_year_next_month(&sheet->year) < month) {
        Closing closing = closing_work_out(sheet);
        closing_enter_on_sheet(&closing, sheet);
        ARRAY_FREE(closing.projects);
    }
}

static void run_to_month_end(const Engine *engine, Worksheet *sheet, const Closing *closing)
{
    int64_t month_end = calendar_month_span(&sheet->domain->calendar, closing->month).until;
    Projections projections = projections_of(engine, sheet);
    for (size_t i = 0; i < sheet->projects.count; i++) {
        int64_t *usage = &sheet->projects.items[i].months[closing->month_of_year].usage;
        *usage = amount_add(*usage, projection_usage(&projections.items[i], month_end));
    }
    projections_free(&projections);
}

/* More usage moves neither the ceiling nor the threshold, so the gaps to them are what to run. */
static ProjectForecast forecast_of(const ClosingProject *so_far, const ClosingProject *expected)
{
    ProjectForecast forecast = {
        .account = so_far->account,
        .balance = so_far->before,
        .usage = so_far->usage,
        .to_avoid_penalty = amount_max(so_far->before - so_far->after, 0),
        .to_earn_reward = CLOSING_NO_BOUND,
        .expected_usage = expected->usage,
        .expected_outcome = expected->outcome,
        .expected_change = expected->after - expected->before,
    };
    if (so_far->reward_threshold != CLOSING_NO_BOUND) {
        forecast.to_earn_reward = amount_max(amount_add(so_far->reward_threshold, -so_far->usage),
                                             forecast.to_avoid_penalty);
    }
    return forecast;
}

ProjectForecasts forecast_closing(const Engine *engine, const Domain *domain)
{
    const Calendar *calendar = &domain->calendar;
    ProjectForecasts forecasts = {0};
    int64_t year = calendar_year(calendar, engine->site.now);
    if (ledger_find_year(domain->ledger, year) == NULL) {
        return forecasts;
    }
    Worksheet sheet = worksheet_of(&engine->site, domain, year);
    skip_to_month(&sheet,
                  calendar_month_number(calendar, calendar_month(calendar, engine->site.now)));
    Closing so_far = closing_work_out(&sheet);
    run_to_month_end(engine, &sheet, &so_far);
    Closing expected = closing_work_out(&sheet);
    for (size_t i = 0; i < so_far.projects.count; i++) {
        ARRAY_PUSH(forecasts, forecast_of(&so_far.projects.items[i], &expected.projects.items[i]));
    }
    ARRAY_FREE(so_far.projects);
    ARRAY_FREE(expected.projects);
    ARRAY_FREE(sheet.projects);
    return forecasts;
}
