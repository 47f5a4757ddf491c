#include "client/fsctl/results/replay_output.h"

#include <inttypes.h>
#include <math.h>

#include "client/fsctl/output/display.h"
#include "client/fsctl/results/schedules.h"
#include "lib/engine/commands/settings.h"

/* ---- The summary ---- */

static double usage_fraction_of(const Figures *part, const Summary *summary)
{
    return (double)part->usage / (double)summary->overall.usage;
}

static json_t *summary_to_json(const Trace *trace, const Summary *summary)
{
    json_t *projects = json_array();
    for (size_t i = 0; i < summary->projects.count; i++) {
        json_t *project = figures_to_json(&summary->projects.items[i]);
        json_object_set_new(project, "usage_fraction",
                            json_real(usage_fraction_of(&summary->projects.items[i], summary)));
        json_array_append_new(projects, project);
    }
    MachineUse *use = machine_use_of(trace, summary->span);
    json_t *json = overall_to_json(summary, use);
    free(use);
    if (machine_has_nodes(trace->machine)) {
        int64_t count = trace->machine->capacity.size.of[RESOURCE_NODES];
        json_object_set_new(json, "nodes", json_integer(count));
    }
    json_object_set_new(json, "skipped_jobs", json_integer((json_int_t)trace->skipped_ids.count));
    json_object_set_new(json, "cores", json_integer(trace->cores));
    json_object_set_new(json, "projects", projects);
    return json;
}

static Table *projects_table(const Summary *summary)
{
    Table *table = table_create();
    ARRAY_FOREACH(const Figures, project, summary->projects) {
        table_add_row(table);
        table_add_cell(table, "PROJECT", 0, project->project->entity.name);
        table_add_count(table, "JOBS", 0, project->job_count);
        table_add_core_hours(table, "CORE-HOURS", COLUMN_SECONDARY, project->usage);
        table_add_number(table, "PART", 0, display_percent(usage_fraction_of(project, summary)));
        table_add_number(table, "MEAN WAIT", 0, display_wait(project->mean_wait));
        table_add_number(table, "LONGEST WAIT", COLUMN_OPTIONAL,
                         units_format_rough_duration(project->longest_wait));
        table_add_number(table, "SLOWDOWN", COLUMN_OPTIONAL,
                         units_format("%.2f", project->slowdown));
    }
    return table;
}

static Table *resources_table(const MachineUse *use)
{
    Table *table = table_create();
    for (size_t i = 0; i < use->count; i++) {
        const ResourceUse *resource = &use->of[i];
        double mean = resource->held / use->seconds;
        bool is_memory = resource_name_common(resource->name) == RESOURCE_MEMORY;
        table_add_row(table);
        table_add_cell(table, "RESOURCE", COLUMN_WHOLE, resource->name);
        table_add_number(table, "CAPACITY", 0, resource_capacity_text(resource));
        table_add_number(table, "MEAN IN USE", COLUMN_SECONDARY,
                         is_memory ? units_format("%.1fG", mean / 1024)
                                   : units_format("%.1f", mean));
        table_add_number(table, "USE", 0, display_percent(machine_use_fraction(use, i)));
    }
    return table;
}

/* Empty if the machine has no nodes with GPUs. */
static Sentence describe_stranded(const MachineUse *use)
{
    if (use == NULL || !use->has_gpu_nodes) {
        return (Sentence){""};
    }
    return sentence_format("%s GPU-hours (%s of all)",
                           display_gpu_hours(use->stranded_gpu_seconds).text,
                           display_percent(use->stranded_fraction).text);
}

static void print_wait(const char *label, int64_t seconds)
{
    print_field(label, units_format("%s s (%s)", units_format_count(seconds).text,
                                    units_format_rough_duration(seconds).text)
                           .text);
}

static void print_summary(const Trace *trace, const Summary *summary)
{
    print_field("Jobs", units_format_count(summary->overall.job_count).text);
    print_field("Skipped", units_format_count((int64_t)trace->skipped_ids.count).text);
    print_field("Nodes", display_node_count(trace).text);
    print_field("Cores", units_format_count(trace->cores).text);
    print_field("Span", units_format_rough_duration(summary->span.until - summary->span.from).text);
    print_field("Utilisation", display_percent(summary->utilisation).text);
    print_wait("Mean wait", llround(summary->overall.mean_wait));
    print_wait("Median wait", summary->overall.median_wait);
    print_wait("95% within", summary->overall.wait_95th_percentile);
    print_wait("Longest wait", summary->overall.longest_wait);
    print_field("Slowdown", units_format("%.2f", summary->overall.slowdown).text);
    if (summary->value.job_count > 0) {
        printf("Value:        %.2f delivered of a possible %.2f, by %s\n", summary->value.delivered,
               summary->value.possible, display_quantity(summary->value.job_count, "job").text);
    }
    MachineUse *use = machine_use_of(trace, summary->span);
    print_field("Stranded", describe_stranded(use).text);
    if (use != NULL) {
        putchar('\n');
        table_print(resources_table(use));
        free(use);
    }
    putchar('\n');
    table_print(projects_table(summary));
}

/* ---- Closings ---- */

#define CLOSINGS_LEGEND                                                                            \
    "Amounts are core-hours. MONTHS has a letter for each closing: P penalized,\n"                 \
    "R rewarded, S too small for either, E the rest expired, . no change."
#define NO_CLOSINGS_NOTE "No month was closed: the last job ended within the first."

/* The closed months of one allocation year. */
typedef struct {
    ClosedMonth *const *months;
    Month first_month;
    size_t count;
    int64_t number;
} ClosedYear;

/* Sums over the projects of a month, or over the months of a project. */
typedef struct {
    int64_t usage;
    int64_t penalties;
    int64_t rewards;
    int64_t penalty_count;
    int64_t reward_count;
} ClosingTotals;

static json_t *closed_project_to_json(const ClosedProject *project)
{
    return json_pack("{ss ss sI sI sI}", "project", project->project, "outcome",
                     closing_outcome_name((ClosingOutcome)project->outcome), "usage",
                     (json_int_t)project->usage, "before", (json_int_t)project->before, "after",
                     (json_int_t)project->after);
}

static json_t *closings_to_json(const Months *months)
{
    json_t *list = json_array();
    for (size_t number = 0; number < months->closed.count; number++) {
        const ClosedMonth *month = months->closed.items[number];
        json_t *projects = json_array();
        for (size_t i = 0; i < month->n_projects; i++) {
            json_array_append_new(projects, closed_project_to_json(month->projects[i]));
        }
        ShortText name = month_format(months->first_month + (Month)number);
        json_array_append_new(list, json_pack("{ss sI sI so}", "month", name.text, "pool",
                                              (json_int_t)month->pool, "carried",
                                              (json_int_t)month->carried, "projects", projects));
    }
    return list;
}

static void totals_add(ClosingTotals *totals, const ClosedProject *project)
{
    totals->usage = amount_add(totals->usage, project->usage);
    if ((ClosingOutcome)project->outcome == CLOSING_PENALIZED) {
        totals->penalties = amount_add(totals->penalties, project->before - project->after);
        totals->penalty_count++;
    } else if ((ClosingOutcome)project->outcome == CLOSING_REWARDED) {
        totals->rewards = amount_add(totals->rewards, project->after - project->before);
        totals->reward_count++;
    }
}

static Table *closed_year_months_table(ClosedYear year)
{
    Table *table = table_create();
    for (size_t number = 0; number < year.count; number++) {
        const ClosedMonth *month = year.months[number];
        ClosingTotals totals = {0};
        for (size_t i = 0; i < month->n_projects; i++) {
            totals_add(&totals, month->projects[i]);
        }
        table_add_row(table);
        table_add_cell(table, "MONTH", COLUMN_WHOLE,
                       month_format(year.first_month + (Month)number).text);
        table_add_core_hours(table, "USED", COLUMN_OPTIONAL, totals.usage);
        table_add_core_hours(table, "POOL", 0, month->pool);
        table_add_core_hours(table, "CARRIED", COLUMN_SECONDARY, month->carried);
        table_add_count(table, "PENALIZED", COLUMN_SECONDARY, totals.penalty_count);
        table_add_count(table, "REWARDED", COLUMN_SECONDARY, totals.reward_count);
    }
    return table;
}

static char outcome_letter(ClosingOutcome outcome)
{
    switch (outcome) {
    case CLOSING_PENALIZED:
        return 'P';
    case CLOSING_REWARDED:
        return 'R';
    case CLOSING_EXEMPT:
        return 'S';
    case CLOSING_EXPIRED:
        return 'E';
    default:
        return '.';
    }
}

static void add_project_row(Table *table, ClosedYear year, size_t position)
{
    ClosingTotals totals = {0};
    char letters[MONTHS_PER_YEAR + 1] = "";
    for (size_t i = 0; i < year.count; i++) {
        const ClosedProject *project = year.months[i]->projects[position];
        totals_add(&totals, project);
        letters[i] = outcome_letter((ClosingOutcome)project->outcome);
    }
    const ClosedProject *last = year.months[year.count - 1]->projects[position];
    table_add_row(table);
    table_add_cell(table, "PROJECT", 0, last->project);
    table_add_cell(table, "MONTHS", COLUMN_WHOLE, letters);
    table_add_core_hours(table, "AWARD", COLUMN_OPTIONAL, last->grants);
    table_add_core_hours(table, "USED", COLUMN_OPTIONAL, totals.usage);
    table_add_core_hours(table, "PENALTIES", COLUMN_SECONDARY, totals.penalties);
    table_add_core_hours(table, "REWARDS", COLUMN_SECONDARY, totals.rewards);
    table_add_core_hours(table, "LEFT", 0,
                         (ClosingOutcome)last->outcome == CLOSING_EXPIRED ? last->before
                                                                          : last->after);
}

static Table *closed_year_projects_table(ClosedYear year)
{
    Table *table = table_create();
    for (size_t i = 0; i < year.months[0]->n_projects; i++) {
        add_project_row(table, year, i);
    }
    return table;
}

/* `first` is the position of a closed month that begins a year. */
static ClosedYear closed_year_from(const Months *months, size_t first)
{
    size_t rest = months->closed.count - first;
    Month first_month = months->first_month + (Month)first;
    return (ClosedYear){
        .months = &months->closed.items[first],
        .first_month = first_month,
        .count = rest < MONTHS_PER_YEAR ? rest : MONTHS_PER_YEAR,
        .number = calendar_year_of_month(&months->calendar, first_month),
    };
}

static void print_closings(const Months *months)
{
    size_t count = months->closed.count;
    for (size_t first = 0; first < count; first += MONTHS_PER_YEAR) {
        ClosedYear year = closed_year_from(months, first);
        printf("\nClosings of the allocation year %" PRId64 "\n\n", year.number);
        table_print(closed_year_months_table(year));
        putchar('\n');
        table_print(closed_year_projects_table(year));
    }
    putchar('\n');
    puts(count > 0 ? CLOSINGS_LEGEND : NO_CLOSINGS_NOTE);
}

/* ---- Start forecasts ---- */

/* The figures for all of the trace's jobs, and for each half of them. The difference between the
 * halves shows how far the figures can be trusted. */
typedef struct {
    ForecastFigures all;
    ForecastFigures first_half;
    ForecastFigures second_half;
} ForecastHalves;

static ForecastHalves forecast_halves(const ForecastCheck *check, const Trace *trace)
{
    size_t count = trace->jobs.count;
    return (ForecastHalves){
        forecast_check_figures(check, trace, 0, count),
        forecast_check_figures(check, trace, 0, count / 2),
        forecast_check_figures(check, trace, count / 2, count),
    };
}

static int64_t sampled_count(const ForecastCheck *check, const Trace *trace)
{
    return amount_divide_up(trace->jobs.count, check->interval);
}

static int64_t count_within_range(const ForecastFigures *figures)
{
    return figures->job_count - figures->before_range - figures->after_range;
}

static json_t *errors_to_json(const ForecastErrors *errors)
{
    return json_pack("{sI sf sI sI}", "median_error", (json_int_t)errors->median, "mean_error",
                     errors->mean, "error_90th_percentile", (json_int_t)errors->percentile_90,
                     "beyond_horizon", (json_int_t)errors->beyond_horizon);
}

static json_t *forecast_figures_to_json(const ForecastFigures *figures)
{
    json_t *range = json_pack("{sI sI sI sI}", "before", (json_int_t)figures->before_range,
                              "within", (json_int_t)count_within_range(figures), "after",
                              (json_int_t)figures->after_range, "median_width",
                              (json_int_t)figures->median_width);
    return json_pack("{sI sI so so so}", "waited", (json_int_t)figures->job_count, "median_wait",
                     (json_int_t)figures->median_wait, "forecast",
                     errors_to_json(&figures->learned), "by_limits",
                     errors_to_json(&figures->by_limits), "range", range);
}

static json_t *forecasts_to_json(const ForecastCheck *check, const Trace *trace)
{
    ForecastHalves halves = forecast_halves(check, trace);
    return json_pack("{sI sI so so so}", "interval", (json_int_t)check->interval, "sampled",
                     (json_int_t)sampled_count(check, trace), "all",
                     forecast_figures_to_json(&halves.all), "first_half",
                     forecast_figures_to_json(&halves.first_half), "second_half",
                     forecast_figures_to_json(&halves.second_half));
}

static void add_forecast_row(Table *table, const char *name, const ForecastFigures *figures)
{
    if (figures->job_count == 0) {
        return;
    }
    double within = (double)count_within_range(figures) / (double)figures->job_count;
    table_add_row(table);
    table_add_cell(table, "JOBS", COLUMN_WHOLE, name);
    table_add_count(table, "WAITED", COLUMN_SECONDARY, figures->job_count);
    table_add_number(table, "WAIT", COLUMN_OPTIONAL,
                     units_format_rough_duration(figures->median_wait));
    table_add_number(table, "ERROR", 0, units_format_rough_duration(figures->learned.median));
    table_add_number(table, "BY LIMITS", 0, units_format_rough_duration(figures->by_limits.median));
    table_add_number(table, "IN RANGE", 0, display_percent(within));
    table_add_number(table, "WIDTH", COLUMN_SECONDARY,
                     units_format_rough_duration(figures->median_width));
}

static Table *forecasts_table(ForecastHalves halves)
{
    Table *table = table_create();
    add_forecast_row(table, "all", &halves.all);
    add_forecast_row(table, "first half", &halves.first_half);
    add_forecast_row(table, "second half", &halves.second_half);
    return table;
}

static void print_forecasts(const ForecastCheck *check, const Trace *trace)
{
    ForecastHalves halves = forecast_halves(check, trace);
    ShortText sampled = display_quantity(sampled_count(check, trace), "job");
    if (check->interval > 1) {
        printf("\nStart forecasts at submission, for a sample of %s: one in %s\n\n", sampled.text,
               units_format_count((int64_t)check->interval).text);
    } else {
        printf("\nStart forecasts at submission, for every job\n\n");
    }
    if (halves.all.job_count == 0) {
        puts("None of them waited.");
        return;
    }
    table_print(forecasts_table(halves));
    puts("\nTimes are medians over the jobs that waited. ERROR is that of the expected start,\n"
         "and BY LIMITS that of an estimate from time limits alone.");
    if (halves.all.learned.beyond_horizon + halves.all.by_limits.beyond_horizon > 0) {
        printf("%s and %s did not reach their job, and count as far as they looked.\n",
               display_quantity(halves.all.learned.beyond_horizon, "forecast").text,
               display_quantity(halves.all.by_limits.beyond_horizon, "estimate").text);
    }
}

/* ---- The whole output ---- */

json_t *replay_to_json(ReplayOutput output)
{
    const ReplayInput *input = output.input;
    Summary summary = summary_of(&input->trace);
    json_t *json = summary_to_json(&input->trace, &summary);
    summary_free(&summary);
    if (input->site_path != NULL) {
        json_object_set_new(json, "months", closings_to_json(output.months));
    }
    if (output.forecasts != NULL) {
        json_object_set_new(json, "forecasts", forecasts_to_json(output.forecasts, &input->trace));
    }
    return json;
}

void replay_print_tables(ReplayOutput output)
{
    const ReplayInput *input = output.input;
    Summary summary = summary_of(&input->trace);
    print_summary(&input->trace, &summary);
    summary_free(&summary);
    if (input->site_file.has_awards) {
        print_closings(output.months);
    }
    if (output.forecasts != NULL) {
        print_forecasts(output.forecasts, &input->trace);
    }
}

/* ---- The HTML report ---- */

static void add_headlines(Html *html, const Summary *summary)
{
    const Figures *all = &summary->overall;
    html_add_headline(html, "Utilisation", display_percent(summary->utilisation).text);
    html_add_headline(html, "Mean wait", display_wait(all->mean_wait).text);
    html_add_headline(html, "Median wait", units_format_rough_duration(all->median_wait).text);
    html_add_headline(html, "95% within",
                      units_format_rough_duration(all->wait_95th_percentile).text);
    html_add_headline(html, "Longest wait", units_format_rough_duration(all->longest_wait).text);
    html_add_headline(html, "Slowdown", units_format("%.2f", all->slowdown).text);
    if (summary->value.job_count > 0) {
        html_add_headline(html, "Value delivered",
                          units_format("%.2f", summary->value.delivered).text);
        html_add_headline(html, "Value possible",
                          units_format("%.2f", summary->value.possible).text);
    }
}

static json_t *new_wait_chart(const char *title)
{
    json_t *chart = bar_chart_new(title, NULL);
    bar_chart_add_series(chart, "Mean wait", 0);
    bar_chart_add_series(chart, "95% within", 1);
    return chart;
}

static void add_wait_bars(json_t *chart, const char *name, const Figures *figures)
{
    double percentile = (double)figures->wait_95th_percentile;
    bar_chart_add_row(chart, name, COLOR_OF_SERIES);
    bar_chart_add_bar(chart, figures->mean_wait, display_wait(figures->mean_wait));
    bar_chart_add_bar(chart, percentile, display_wait(percentile));
}

static Table *sizes_table(const Summary *summary)
{
    Table *table = table_create();
    for (size_t i = 0; i < summary->sizes.count; i++) {
        const Figures *figures = &summary->sizes.items[i].figures;
        table_add_row(table);
        table_add_cell(table, "CORES", COLUMN_WHOLE, size_band_name(&summary->sizes.items[i]).text);
        table_add_count(table, "JOBS", 0, figures->job_count);
        table_add_number(table, "MEAN WAIT", 0, display_wait(figures->mean_wait));
        table_add_number(table, "95% WITHIN", 0,
                         units_format_rough_duration(figures->wait_95th_percentile));
    }
    return table;
}

static void add_waits(Html *html, Schedules schedules)
{
    const Summary *summary = &schedules.items[0].summary;
    json_t *by_size = new_wait_chart("By the job's cores");
    ARRAY_FOREACH(const SizeBand, band, summary->sizes) {
        add_wait_bars(by_size, size_band_name(band).text, &band->figures);
    }
    json_t *by_project = new_wait_chart("In the largest projects");
    for (size_t i = 0; i < schedules_charted_projects(schedules); i++) {
        const Figures *figures = &summary->projects.items[i];
        add_wait_bars(by_project, figures->project->entity.name, figures);
    }
    html_begin_section(html, "Waits");
    html_add_text(html, "%s", WAIT_MEANING);
    html_add_small_chart(html, by_size);
    html_add_small_chart(html, by_project);
    html_add_table(html, "Waits by job size", sizes_table(summary));
    html_add_table(html, "Usage and waits by project", projects_table(summary));
}

static void add_share_table(Html *html, const Result *result)
{
    if (result->entitlements.contended_time == 0) {
        return;
    }
    Table *table = table_create();
    for (size_t i = 0; i < result->summary.projects.count; i++) {
        Entitlement share = result_entitlement(result, i);
        table_add_row(table);
        table_add_cell(table, "PROJECT", 0, result->summary.projects.items[i].project->entity.name);
        table_add_number(table, "TARGET", 0, display_percent(share.target));
        table_add_number(table, "DELIVERED", 0, display_percent(share.delivered));
        table_add_number(table, "ENTITLED", 0, display_percent(share.entitled));
    }
    html_add_field(html, "Misplaced share", display_percent(result->entitlements.misplaced).text);
    html_add_table(html, "Share by project", table);
}

/* A project's closing in the first month, and its position in every month. */
typedef struct {
    const ClosedProject *project;
    size_t position;
} Awardee;

static int compare_awards(const void *left, const void *right)
{
    const ClosedProject *a = ((const Awardee *)left)->project;
    const ClosedProject *b = ((const Awardee *)right)->project;
    return a->grants != b->grants ? amount_compare(b->grants, a->grants)
                                  : strcmp(a->project, b->project);
}

/* Draws the balances of the largest awards, as many as there are colours. */
static json_t *balance_chart(ClosedYear year)
{
    const ClosedMonth *first = year.months[0];
    ARRAY(Awardee) largest = {0};
    for (size_t i = 0; i < first->n_projects; i++) {
        ARRAY_PUSH(largest, ((Awardee){first->projects[i], i}));
    }
    ARRAY_SORT(largest, compare_awards);
    Span span = chart_months_span(year.first_month, MONTHS_PER_YEAR);
    const char *title = largest.count > COLOR_COUNT ? "Balances of the largest awards" : "Balances";
    json_t *chart = line_chart_new(title, "core-hours", AXIS_CALENDAR, span);
    for (size_t i = 0; i < largest.count && i < COLOR_COUNT; i++) {
        Awardee awardee = largest.items[i];
        line_chart_add_series(chart, awardee.project->project, (int)i, LINE_STRAIGHT);
        line_chart_add_point(chart, span.from, chart_core_hours(awardee.project->grants));
        for (size_t number = 0; number < year.count; number++) {
            const ClosedProject *project = year.months[number]->projects[awardee.position];
            int64_t end = chart_months_span(year.first_month + (Month)number, 1).until - 1;
            line_chart_add_point(chart, end, chart_core_hours(project->before));
            line_chart_add_point(chart, end, chart_core_hours(project->after));
        }
    }
    ARRAY_FREE(largest);
    return chart;
}

static void add_closings(Html *html, const Months *months)
{
    if (months->closed.count == 0) {
        html_begin_section(html, "Closings");
        html_add_text(html, "%s", NO_CLOSINGS_NOTE);
    }
    for (size_t first = 0; first < months->closed.count; first += MONTHS_PER_YEAR) {
        ClosedYear year = closed_year_from(months, first);
        html_begin_section(
            html, units_format("Closings of the allocation year %" PRId64, year.number).text);
        html_add_text(html,
                      "The replay begins with an allocation year, whatever the trace's dates. "
                      "A jump at the end of a month is a reward, a penalty or the expiry.");
        html_add_chart(html, balance_chart(year));
        html_add_table(html, "By month", closed_year_months_table(year));
        html_add_table(html, "By project", closed_year_projects_table(year));
        html_add_text(html, "%s", CLOSINGS_LEGEND);
    }
}

static void add_forecasts(Html *html, const ForecastCheck *check, const Trace *trace)
{
    ForecastHalves halves = forecast_halves(check, trace);
    ForecastFigures all = halves.all;
    json_t *chart = bar_chart_new("Median error of the expected start", "None of the jobs waited.");
    bar_chart_add_series(chart, "Median error", 0);
    if (all.job_count > 0) {
        bar_chart_add_row(chart, "Forecast", COLOR_OF_SERIES);
        bar_chart_add_bar(chart, (double)all.learned.median,
                          display_wait((double)all.learned.median));
        bar_chart_add_row(chart, "By limits", COLOR_GREY);
        bar_chart_add_bar(chart, (double)all.by_limits.median,
                          display_wait((double)all.by_limits.median));
    }
    html_begin_section(html, "Start forecasts");
    html_add_text(
        html, "The forecast that a job got at submission is held against its real start, beside "
              "an estimate from time limits alone. Times are medians over the jobs that waited. "
              "The range is from a forecast's early start to its late one.");
    html_add_field(
        html, "Sample",
        check->interval > 1
            ? units_format("one job in %s", units_format_count((int64_t)check->interval).text).text
            : "every job");
    html_add_chart(html, chart);
    html_add_table(html, "Errors and ranges", forecasts_table(halves));
    if (all.learned.beyond_horizon + all.by_limits.beyond_horizon > 0) {
        html_add_text(html, "%s and %s did not reach their job, and count as far as they looked.",
                      display_quantity(all.learned.beyond_horizon, "forecast").text,
                      display_quantity(all.by_limits.beyond_horizon, "estimate").text);
    }
}

bool replay_write_html(ReplayOutput output, const char *path, Error *error)
{
    const ReplayInput *input = output.input;
    Result result = {.name = setting_text_by_key(&input->settings, "order.policy"),
                     .settings = &input->settings};
    if (!result_measure(&result, replay_input_site(input), error)) {
        return false;
    }
    Schedules schedules = {.items = &result, .count = 1, .trace = &input->trace};
    Span span = result.summary.span;

    Html *html = schedules_begin_report("Replay of", input);
    html_add_text(
        html,
        "A recorded workload, run through the scheduler in simulated time under the policy %s.",
        result.name);
    add_headlines(html, &result.summary);
    html_begin_section(html, "What was run");
    schedules_add_workload(html, schedules, input);
    html_add_field(html, "Span", units_format_rough_duration(span.until - span.from).text);
    schedules_add_settings(html, schedules);
    schedules_add_load(html, schedules);
    if (result.use != NULL) {
        schedules_add_resources(html, schedules);
        html_add_field(html, "Stranded", describe_stranded(result.use).text);
        html_add_table(html, "Use of each resource", resources_table(result.use));
    }
    add_waits(html, schedules);
    schedules_add_shares(html, schedules);
    add_share_table(html, &result);
    if (input->site_file.has_awards) {
        add_closings(html, output.months);
    }
    if (output.forecasts != NULL) {
        add_forecasts(html, output.forecasts, &input->trace);
    }
    result_clear(&result);
    return html_write_file(html, path, error);
}
