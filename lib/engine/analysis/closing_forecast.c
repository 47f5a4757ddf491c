#include "lib/engine/analysis/closing_forecast.h"

#include <math.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/ledger/closing.h"

#define MEAN_SECONDS_MIN (7 * SECONDS_PER_DAY)

typedef struct {
    int64_t until;
    long double width;
} Step;

/* A project's expected usage per second, in order of time. The last step never ends. */
typedef ARRAY(Step) Projection;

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

static int compare_ends(const void *a, const void *b)
{
    return amount_compare(((const Step *)a)->until, ((const Step *)b)->until);
}

/* Turns the steps of single runs into steps of their total width, which is at least `mean_rate`. */
static void add_up_steps(Projection *projection, long double mean_rate)
{
    ARRAY_SORT(*projection, compare_ends);
    long double running = 0;
    for (size_t i = projection->count; i > 0; i--) {
        running += projection->items[i - 1].width;
        projection->items[i - 1].width = fmaxl(running, mean_rate);
    }
}

/* Only the sheet's projects have steps. The caller frees the steps and the result. */
static Projection *projections_by_node(const Site *site, const Worksheet *sheet)
{
    Projection *by_node = memory_new(site->share_nodes.all.count + 1, sizeof(*by_node));
    for (size_t i = 0; i < sheet->projects.count; i++) {
        int64_t id = sheet->projects.items[i].account->node->entity.id;
        ARRAY_PUSH(by_node[id], ((Step){.until = TIME_NEVER}));
    }
    OPEN_RUN_FOREACH(run, site, sheet->domain) {
        /* As in plans, a suspended run resumes at once. */
        int64_t end = site->now + run->job->shape.time_limit - run_seconds(run, site->now);
        for (size_t i = 0; end > site->now && i < run->lineage.count; i++) {
            Projection *projection = &by_node[run->lineage.accounts[i]->node->entity.id];
            if (projection->count > 0) {
                ARRAY_PUSH(*projection, ((Step){end, width_as_real(run->width)}));
            }
        }
    }
    ARRAY_FOREACH(const WorksheetProject, project, sheet->projects) {
        add_up_steps(&by_node[project->account->node->entity.id],
                     mean_rate_of(sheet, project, site->now));
    }
    return by_node;
}

static int64_t round_to_amount(long double number)
{
    return number < (long double)INT64_MAX ? llroundl(number) : INT64_MAX;
}

static int64_t usage_between(const Projection *projection, int64_t from, int64_t until)
{
    long double usage = 0;
    for (const Step *step = projection->items; from < until; step++) {
        usage += step->width * (amount_min(step->until, until) - from);
        from = step->until;
    }
    return round_to_amount(usage);
}

/* When `amount` will have been used since `from`, or TIME_NEVER. */
static int64_t time_of_usage(const Projection *projection, int64_t from, int64_t amount)
{
    long double left = amount;
    for (const Step *step = projection->items; left > 0 && from != TIME_NEVER; step++) {
        long double usage = step->width * (step->until - from);
        if (usage >= left) {
            return amount_add(from, round_to_amount(left / step->width));
        }
        left -= usage;
        from = step->until;
    }
    return from;
}

/* `usage` is this year's usage so far. Each future entry changes the allocation, so the intervals
 * between the entries are checked one by one. */
static int64_t run_out_time(const Projection *projection, const Account *account, int64_t now,
                            int64_t usage)
{
    int64_t year = account->funding->year;
    int64_t year_end = calendar_year_span(&account->domain->calendar, year).until;
    for (int64_t from = now; from < year_end;) {
        int64_t until = amount_min(next_entry_time(account, from), year_end);
        int64_t balance = amount_add(allocation_of(account, year, from), -usage);
        int64_t time = amount_max(time_of_usage(projection, now, balance), from);
        if (time < until) {
            return time;
        }
        from = until;
    }
    return TIME_NEVER;
}

int64_t *forecast_run_out_times(const Site *site, const Domain *domain,
                                const RunningTotals *running)
{
    int64_t *times = memory_new(site->share_nodes.all.count + 1, sizeof(*times));
    for (size_t id = 0; id <= site->share_nodes.all.count; id++) {
        times[id] = TIME_NEVER;
    }
    Worksheet sheet = worksheet_of(site, domain, calendar_year(&domain->calendar, site->now));
    Projection *projections = projections_by_node(site, &sheet);
    for (size_t i = 0; i < sheet.projects.count; i++) {
        const Account *account = sheet.projects.items[i].account;
        int64_t id = account->node->entity.id;
        Balance balance = balance_of(account, running);
        if (balance.balance > 0) {
            times[id] = run_out_time(&projections[id], account, site->now, balance.usage);
        }
        ARRAY_FREE(projections[id]);
    }
    free(projections);
    ARRAY_FREE(sheet.projects);
    return times;
}

static void close_months_before(Worksheet *sheet, int month)
{
    while (ledger_year_next_month(&sheet->year) < month) {
        Closing closing = closing_work_out(sheet);
        closing_enter_on_sheet(&closing, sheet);
        ARRAY_FREE(closing.projects);
    }
}

static void add_projected_usage(const Site *site, Worksheet *sheet, const Closing *closing)
{
    int64_t month_end = calendar_month_span(&sheet->domain->calendar, closing->month).until;
    Projection *projections = projections_by_node(site, sheet);
    for (size_t i = 0; i < sheet->projects.count; i++) {
        Projection *projection = &projections[sheet->projects.items[i].account->node->entity.id];
        int64_t *usage = &sheet->projects.items[i].months[closing->month_of_year].usage;
        *usage = amount_add(*usage, usage_between(projection, site->now, month_end));
        ARRAY_FREE(*projection);
    }
    free(projections);
}

/* More usage changes neither the ceiling nor the reward threshold, so both are fixed targets. */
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
    int64_t now = engine->site.now;
    Worksheet sheet = worksheet_of(&engine->site, domain, calendar_year(calendar, now));
    if (sheet.projects.count == 0) {
        return forecasts;
    }
    close_months_before(&sheet, calendar_month_number(calendar, calendar_month(calendar, now)));
    Closing so_far = closing_work_out(&sheet);
    add_projected_usage(&engine->site, &sheet, &so_far);
    Closing expected = closing_work_out(&sheet);
    for (size_t i = 0; i < so_far.projects.count; i++) {
        ARRAY_PUSH(forecasts, forecast_of(&so_far.projects.items[i], &expected.projects.items[i]));
    }
    ARRAY_FREE(so_far.projects);
    ARRAY_FREE(expected.projects);
    ARRAY_FREE(sheet.projects);
    return forecasts;
}
