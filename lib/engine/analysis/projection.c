#include "lib/engine/analysis/projection.h"

#include <math.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/ledger/ledger.h"

#define PACE_SECONDS_MIN (7 * SECONDS_PER_DAY)

static long double pace_of(const Worksheet *sheet, const WorksheetProject *project, int64_t now)
{
    const Calendar *calendar = &sheet->domain->calendar;
    Month month = calendar_month(calendar, now);
    int number = calendar_month_number(calendar, month);
    int64_t usage = project->months[number].usage;
    int64_t seconds = now - calendar_month_span(calendar, month).from;
    if (seconds < PACE_SECONDS_MIN && number > 1) {
        usage = amount_add(usage, project->months[number - 1].usage);
        seconds = now - calendar_month_span(calendar, month - 1).from;
    }
    return (long double)amount_max(usage, 0) / amount_max(seconds, 1);
}

/* Gives each project a step for each of its runs. As in plans, a suspended one resumes at once. */
static void add_runs(const Engine *engine, const Domain *domain, const Projections *projections)
{
    Projection **by_node = memory_new(engine->site.share_nodes.all.count + 1, sizeof(*by_node));
    for (size_t i = 0; i < projections->count; i++) {
        by_node[projections->items[i].account->node->entity.id] = &projections->items[i];
    }
    for (const Run *run = domain_next_run(&engine->site, domain, NULL); run != NULL;
         run = domain_next_run(&engine->site, domain, run)) {
        int64_t seconds_left = run->job->shape.time_limit - run_seconds(run, engine->site.now);
        for (size_t i = 0; seconds_left > 0 && i < run->lineage.count; i++) {
            Projection *projection = by_node[run->lineage.accounts[i]->node->entity.id];
            if (projection != NULL) {
                ARRAY_PUSH(projection->steps, ((ProjectionStep){engine->site.now + seconds_left,
                                                                width_as_real(run->width)}));
            }
        }
    }
    free(by_node);
}

static int compare_ends(const void *a, const void *b)
{
    return amount_compare(((const ProjectionStep *)a)->until, ((const ProjectionStep *)b)->until);
}

/* Turns the steps of single runs into those of all together. */
static void add_up_steps(Projection *projection, long double pace)
{
    ARRAY_PUSH(projection->steps, ((ProjectionStep){.until = TIME_NEVER}));
    ARRAY_SORT(projection->steps, compare_ends);
    long double running = 0;
    for (size_t i = projection->steps.count; i > 0; i--) {
        ProjectionStep *step = &projection->steps.items[i - 1];
        running += step->width;
        step->width = fmaxl(running, pace);
    }
}

Projections projections_of(const Engine *engine, const Worksheet *sheet)
{
    Projections projections = {0};
    for (size_t i = 0; i < sheet->projects.count; i++) {
        ARRAY_PUSH(projections,
                   ((Projection){sheet->projects.items[i].account, .now = engine->site.now}));
    }
    add_runs(engine, sheet->domain, &projections);
    for (size_t i = 0; i < projections.count; i++) {
        add_up_steps(&projections.items[i],
                     pace_of(sheet, &sheet->projects.items[i], engine->site.now));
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

int64_t projection_usage(const Projection *projection, int64_t time)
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
