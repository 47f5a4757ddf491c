#include "lib/engine/analysis/closing_forecast.h"

#include <math.h>

#include "lib/engine/commands/engine_private.h"

#define MEAN_SECONDS_MIN (7 * SECONDS_PER_DAY)

static long double mean_rate_of(const Worksheet *sheet, const WorksheetProject *project,
                                int64_t now)
{
    const Calendar *calendar = &sheet->domain->calendar;
    Month month = calendar_month(calendar, now);
    int number = calendar_month_number(calendar, month);
    int64_t usage = project->months[number].usage;
    int64_t seconds = now - calendar_month_span(calendar, month).from;
    if (seconds < MEAN_SECONDS_MIN && number > 1) {
        usage = amount_add(usage, project->months[number - 1].usage);
        seconds = now - calendar_month_span(calendar, month - 1).from;
    }
    return (long double)amount_max(usage, 0) / amount_max(seconds, 1);
}

/* Gives each project a step for each of its runs. As in plans, a suspended run resumes at once. */
static void add_runs(const Site *site, const Domain *domain, const Projections *projections)
{
    Projection **by_node = memory_new(site->share_nodes.all.count + 1, sizeof(*by_node));
    for (size_t i = 0; i < projections->count; i++) {
        by_node[projections->items[i].account->node->entity.id] = &projections->items[i];
    }
    for (const Run *run = domain_next_run(site, domain, NULL); run != NULL;
         run = domain_next_run(site, domain, run)) {
        int64_t seconds_left = run->job->shape.time_limit - run_seconds(run, site->now);
        for (size_t i = 0; seconds_left > 0 && i < run->lineage.count; i++) {
            Projection *projection = by_node[run->lineage.accounts[i]->node->entity.id];
            if (projection != NULL) {
                ARRAY_PUSH(projection->steps,
                           ((ProjectionStep){site->now + seconds_left, width_as_real(run->width)}));
            }
        }
    }
    free(by_node);
}

static int compare_ends(const void *a, const void *b)
{
    return amount_compare(((const ProjectionStep *)a)->until, ((const ProjectionStep *)b)->until);
}

/* Turns the steps of single runs into steps of their total width, which is at least `mean_rate`. */
static void add_up_steps(Projection *projection, long double mean_rate)
{
    ARRAY_PUSH(projection->steps, ((ProjectionStep){.until = TIME_NEVER}));
    ARRAY_SORT(projection->steps, compare_ends);
    long double running = 0;
    for (size_t i = projection->steps.count; i > 0; i--) {
        ProjectionStep *step = &projection->steps.items[i - 1];
        running += step->width;
        step->width = fmaxl(running, mean_rate);
    }
}

Projections projections_of(const Engine *engine, const Worksheet *sheet)
{
    int64_t now = engine->site.now;
    Projections projections = {0};
    for (size_t i = 0; i < sheet->projects.count; i++) {
        ARRAY_PUSH(projections, ((Projection){sheet->projects.items[i].account, .now = now}));
    }
    add_runs(&engine->site, sheet->domain, &projections);
    for (size_t i = 0; i < projections.count; i++) {
        add_up_steps(&projections.items[i], mean_rate_of(sheet, &sheet->projects.items[i], now));
    }
    return projections;
}

void projections_free(Projections *projections)
{
    for (size_t i = 0; i < projections->count; i++) {
        ARRAY_FREE(projections->items[i].steps);
    }
    ARRAY_FREE(*projections);
}

static int64_t nearest_amount(long double number)
{
    return number < (long double)INT64_MAX ? llroundl(number) : INT64_MAX;
}

/* The usage from now until `time`. */
static int64_t projection_usage(const Projection *projection, int64_t time)
{
    long double usage = 0;
    int64_t from = projection->now;
    for (const ProjectionStep *step = projection->steps.items; from < time; step++) {
        usage += step->width * (amount_min(step->until, time) - from);
        from = step->until;
    }
    return nearest_amount(usage);
}

/* When `amount` more will have been used, or TIME_NEVER. */
static int64_t time_of_usage(const Projection *projection, int64_t amount)
{
    long double left = amount;
    int64_t from = projection->now;
    for (const ProjectionStep *step = projection->steps.items; left > 0 && from != TIME_NEVER;
         step++) {
        long double usage = step->width * (step->until - from);
        if (usage >= left) {
            return amount_add(from, nearest_amount(left / step->width));
        }
        left -= usage;
        from = step->until;
    }
    return from;
}

int64_t projection_run_out_time(const Projection *projection, int64_t usage)
{
    const Account *account = projection->account;
    int64_t year = account->funding->year;
    int64_t year_end = calendar_year_span(&account->domain->calendar, year).until;
    for (int64_t from = projection->now; from < year_end;) {
        int64_t until = amount_min(next_entry_time(account, from), year_end);
        int64_t balance = amount_add(allocation_of(account, year, from), -usage);
        int64_t time = amount_max(time_of_usage(projection, balance), from);
        if (time < until) {
            return time;
        }
        from = until;
    }
    return TIME_NEVER;
}

static void skip_to_month(Worksheet *sheet, int month)
{
    while (ledger_year_next_month(&sheet->year) < month) {
        Closing closing = closing_work_out(sheet);
        closing_enter_on_sheet(&closing, sheet);
        ARRAY_FREE(closing.projects);
    }
}

static void add_projected_usage(const Engine *engine, Worksheet *sheet, const Closing *closing)
{
    int64_t month_end = calendar_month_span(&sheet->domain->calendar, closing->month).until;
    Projections projections = projections_of(engine, sheet);
    for (size_t i = 0; i < sheet->projects.count; i++) {
        int64_t *usage = &sheet->projects.items[i].months[closing->month_of_year].usage;
        *usage = amount_add(*usage, projection_usage(&projections.items[i], month_end));
    }
    projections_free(&projections);
}

/* More usage moves neither the ceiling nor the reward threshold, so the distances to them are what
 * the project has still to use. */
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
    add_projected_usage(engine, &sheet, &so_far);
    Closing expected = closing_work_out(&sheet);
    for (size_t i = 0; i < so_far.projects.count; i++) {
        ARRAY_PUSH(forecasts, forecast_of(&so_far.projects.items[i], &expected.projects.items[i]));
    }
    ARRAY_FREE(so_far.projects);
    ARRAY_FREE(expected.projects);
    ARRAY_FREE(sheet.projects);
    return forecasts;
}
