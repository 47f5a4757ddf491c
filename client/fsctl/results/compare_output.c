#include "client/fsctl/results/compare_output.h"

#include "client/fsctl/output/csv.h"
#include "client/fsctl/output/display.h"
#include "client/fsctl/results/schedules.h"
#include "lib/engine/commands/settings.h"

/* ---- Tables, with a column for each result ---- */

enum {
    PROJECTS_SHOWN = 10
};

typedef enum {
    TOPIC_ALL_JOBS,
    TOPIC_SIZE_MEAN_WAIT,
    TOPIC_SIZE_PERCENTILE,
    TOPIC_SHARE,
    TOPIC_PROJECT_MEAN_WAIT,
    TOPIC_PROJECT_SLOWDOWN,
    TOPIC_COUNT,
} CompareTopic;

static const char *const topic_headings[TOPIC_COUNT] = {
    [TOPIC_ALL_JOBS] = "All jobs",
    [TOPIC_SIZE_MEAN_WAIT] = "Mean wait by job size",
    [TOPIC_SIZE_PERCENTILE] = "95th percentile of waits by job size",
    [TOPIC_SHARE] = "Share while jobs were waiting, in percent: delivered/entitled",
    [TOPIC_PROJECT_MEAN_WAIT] = "Mean wait by project",
    [TOPIC_PROJECT_SLOWDOWN] = "Slowdown by project",
};

typedef enum {
    ROW_MEAN_WAIT,
    ROW_95TH_PERCENTILE,
    ROW_LONGEST_WAIT,
    ROW_SLOWDOWN,
    ROW_UTILISATION,
    ROW_MISPLACED,
    ROW_VALUE, /* the last two are only for jobs with value curves */
    ROW_POSSIBLE_VALUE,
    OVERALL_ROW_COUNT,
} OverallRow;

/* One figure of one result, for a row of a table or a bar of a chart. */
typedef struct {
    const char *title;
    double value;
    ShortText (*display)(double value);
} OverallFigure;

static ShortText display_decimal(double value)
{
    return units_format("%.2f", value);
}

static OverallFigure overall_figure(const Result *result, size_t row)
{
    const Summary *summary = &result->summary;
    const Figures *all = &summary->overall;
    const OverallFigure figures[OVERALL_ROW_COUNT] = {
        [ROW_MEAN_WAIT] = {"Mean wait", all->mean_wait, display_wait},
        [ROW_95TH_PERCENTILE] = {"95% within", (double)all->wait_95th_percentile, display_wait},
        [ROW_LONGEST_WAIT] = {"Longest wait", (double)all->longest_wait, display_wait},
        [ROW_SLOWDOWN] = {"Slowdown", all->slowdown, display_decimal},
        [ROW_UTILISATION] = {"Utilisation", summary->utilisation, display_percent},
        [ROW_MISPLACED] = {"Misplaced share", result->entitlements.misplaced, display_percent},
        [ROW_VALUE] = {"Value delivered", summary->value.delivered, display_decimal},
        [ROW_POSSIBLE_VALUE] = {"Value possible", summary->value.possible, display_decimal},
    };
    return figures[row];
}

/* In a history, a project may have no job in the period that is measured. */
static ShortText display_mean_wait(const Figures *figures)
{
    return figures->job_count > 0 ? display_wait(figures->mean_wait) : units_format("-");
}

static ShortText display_shares(const Result *result, size_t project)
{
    if (result->entitlements.contended_time == 0) {
        return units_format("-");
    }
    Entitlement entitlement = result_entitlement(result, project);
    return units_format("%.1f/%.1f", 100 * entitlement.delivered, 100 * entitlement.entitled);
}

static bool is_by_size(CompareTopic topic)
{
    return topic == TOPIC_SIZE_MEAN_WAIT || topic == TOPIC_SIZE_PERCENTILE;
}

/* Adds the cells to the left of the results. `row` is an OverallRow, a size band or a project. */
static void add_labels(Table *table, CompareTopic topic, const Result *result, size_t row)
{
    if (topic == TOPIC_ALL_JOBS) {
        table_add_cell(table, "FIGURE", COLUMN_WHOLE, overall_figure(result, row).title);
    } else if (is_by_size(topic)) {
        const SizeBand *band = &result->summary.sizes.items[row];
        table_add_cell(table, "CORES", COLUMN_WHOLE, size_band_name(band).text);
        table_add_count(table, "JOBS", COLUMN_SECONDARY, band->figures.job_count);
    } else {
        const Figures *figures = &result->summary.projects.items[row];
        table_add_cell(table, "PROJECT", COLUMN_WHOLE, figures->project->entity.name);
        if (topic == TOPIC_SHARE) {
            table_add_number(table, "TARGET", COLUMN_SECONDARY,
                             display_percent(result_entitlement(result, row).target));
        } else {
            table_add_count(table, "JOBS", COLUMN_SECONDARY, figures->job_count);
        }
    }
}

static ShortText topic_cell(CompareTopic topic, const Result *result, size_t row)
{
    const SizeBand *sizes = result->summary.sizes.items;
    const Figures *projects = result->summary.projects.items;
    switch (topic) {
    case TOPIC_ALL_JOBS: {
        OverallFigure figure = overall_figure(result, row);
        return figure.display(figure.value);
    }
    case TOPIC_SIZE_MEAN_WAIT:
        return display_mean_wait(&sizes[row].figures);
    case TOPIC_SIZE_PERCENTILE:
        return units_format_rough_duration(sizes[row].figures.wait_95th_percentile);
    case TOPIC_SHARE:
        return display_shares(result, row);
    case TOPIC_PROJECT_MEAN_WAIT:
        return display_mean_wait(&projects[row]);
    default:
        return projects[row].job_count > 0 ? display_decimal(projects[row].slowdown)
                                           : units_format("-");
    }
}

/* A table of projects shows only the `project_count` projects with the most usage. */
static Table *topic_table(const Comparison *comparison, CompareTopic topic, size_t project_count)
{
    const Result *results = comparison->items;
    size_t row_count = is_by_size(topic) ? results[0].summary.sizes.count : project_count;
    if (topic == TOPIC_ALL_JOBS) {
        row_count = results[0].summary.value.job_count > 0 ? OVERALL_ROW_COUNT : ROW_VALUE;
    }
    Table *table = table_create();
    for (size_t row = 0; row < row_count; row++) {
        table_add_row(table);
        add_labels(table, topic, &results[0], row);
        for (size_t i = 0; i < comparison->count; i++) {
            table_add_number(table, results[i].name, COLUMN_KEPT,
                             topic_cell(topic, &results[i], row));
        }
    }
    return table;
}

#define RESOURCES_HEADING "Use of each resource"

/* A last row has the stranded GPUs, if the machine has nodes with GPUs. */
static Table *resources_table(const Comparison *comparison)
{
    const MachineUse *first = comparison->items[0].use;
    Table *table = table_create();
    for (size_t row = 0; row < first->count + first->has_gpu_nodes; row++) {
        bool is_stranded = row == first->count;
        table_add_row(table);
        table_add_cell(table, "RESOURCE", COLUMN_WHOLE,
                       is_stranded ? "Stranded GPU-hours" : first->of[row].name);
        table_add_number(table, "CAPACITY", COLUMN_SECONDARY,
                         is_stranded ? (ShortText){""} : resource_capacity_text(&first->of[row]));
        ARRAY_FOREACH(const Result, result, *comparison) {
            table_add_number(table, result->name, COLUMN_KEPT,
                             is_stranded ? display_gpu_hours(result->use->stranded_gpu_seconds)
                                         : display_percent(machine_use_fraction(result->use, row)));
        }
    }
    return table;
}

static void print_count(const char *label, int64_t count, const char *meaning)
{
    if (count > 0) {
        printf("%-14s%s %s\n", label, units_format_count(count).text, meaning);
    }
}

static void print_workload(CompareOutput output, const Summary *summary)
{
    if (output.history != NULL) {
        print_field("Partition", output.history->site.partition->name);
        print_field("From", units_format_time(summary->span.from).text);
    }
    print_field("Nodes", display_node_count(&output.input->trace).text);
    print_field("Cores", units_format_count(output.input->trace.cores).text);
    print_field("Jobs", units_format_count(summary->overall.job_count).text);
    print_field("With curves", display_count(summary->value.job_count).text);
    print_field("Skipped", display_count((int64_t)output.input->trace.skipped_ids.count).text);
    if (output.history != NULL) {
        const HistoryCounts *counts = &output.history->counts;
        print_count("Requeued:", counts->requeued, "of the jobs, as runs after a requeue");
        print_count("Unfinished:", counts->still_running, "of the jobs, cut to their time so far");
        print_count("Carried in:", counts->running_at_opening, "more, already running");
        print_count("Skipped:", counts->never_started, "that never started");
        print_count("Skipped:", counts->too_large, "too large for the partition as it is now");
    }
}

void compare_print_tables(CompareOutput output, bool shows_all_projects)
{
    const Comparison *comparison = output.comparison;
    const Summary *first = &comparison->items[0].summary;
    size_t shown = first->projects.count;
    if (!shows_all_projects && shown > PROJECTS_SHOWN) {
        shown = PROJECTS_SHOWN;
    }
    print_workload(output, first);
    for (CompareTopic topic = 0; topic < TOPIC_COUNT; topic++) {
        printf("\n%s\n", topic_headings[topic]);
        table_print(topic_table(comparison, topic, shown));
        if (topic == TOPIC_ALL_JOBS && comparison->items[0].use != NULL) {
            puts("\n" RESOURCES_HEADING);
            table_print(resources_table(comparison));
        }
    }
    if (shown < first->projects.count) {
        printf("\nThese are the largest %zu of %zu projects; give --all for the rest\n", shown,
               first->projects.count);
    }
}

/* ---- JSON, with the names and units of a replay's ---- */

static json_t *settings_to_json(const Overrides *settings)
{
    json_t *json = json_object();
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (settings->values[i] != NULL) {
            json_object_set_new(json, setting_definitions[i].key, json_string(settings->values[i]));
        }
    }
    return json;
}

static json_t *sizes_to_json(const Summary *summary)
{
    json_t *sizes = json_array();
    ARRAY_FOREACH(const SizeBand, band, summary->sizes) {
        json_t *json = json_pack("{sI sI}", "least_cores", (json_int_t)band->least_cores,
                                 "most_cores", (json_int_t)band->most_cores);
        json_object_update_new(json, figures_to_json(&band->figures));
        json_array_append_new(sizes, json);
    }
    return sizes;
}

static json_t *projects_to_json(const Result *result)
{
    json_t *projects = json_array();
    for (size_t i = 0; i < result->summary.projects.count; i++) {
        Entitlement entitlement = result_entitlement(result, i);
        json_t *json = figures_to_json(&result->summary.projects.items[i]);
        json_object_set_new(json, "target_share", json_real(entitlement.target));
        json_object_set_new(json, "delivered_share", json_real(entitlement.delivered));
        json_object_set_new(json, "entitled_share", json_real(entitlement.entitled));
        json_array_append_new(projects, json);
    }
    return projects;
}

static json_t *result_to_json(const Result *result)
{
    json_t *json = json_pack("{ss}", "name", result->name);
    if (result->settings != NULL) {
        json_object_set_new(json, "settings", settings_to_json(result->settings));
    }
    json_object_update_new(json, overall_to_json(&result->summary, result->use));
    json_object_set_new(json, "contended_time", json_integer(result->entitlements.contended_time));
    json_object_set_new(json, "misplaced_share", json_real(result->entitlements.misplaced));
    json_object_set_new(json, "sizes", sizes_to_json(&result->summary));
    json_object_set_new(json, "projects", projects_to_json(result));
    return json;
}

static json_t *history_to_json(const History *history)
{
    const HistoryCounts *counts = &history->counts;
    json_t *json = json_pack("{ss}", "partition", history->site.partition->name);
    json_object_set_new(json, "never_started", json_integer(counts->never_started));
    json_object_set_new(json, "too_large", json_integer(counts->too_large));
    json_object_set_new(json, "running_at_opening", json_integer(counts->running_at_opening));
    json_object_set_new(json, "still_running", json_integer(counts->still_running));
    json_object_set_new(json, "requeued", json_integer(counts->requeued));
    return json;
}

json_t *compare_to_json(CompareOutput output)
{
    json_t *json = json_pack("{sI}", "cores", (json_int_t)output.input->trace.cores);
    const ReplayMachine *machine = output.input->trace.machine;
    if (machine_has_nodes(machine)) {
        json_object_set_new(json, "nodes", json_integer(machine->capacity.size.of[RESOURCE_NODES]));
    }
    int64_t skipped = (int64_t)output.input->trace.skipped_ids.count;
    if (output.history != NULL) {
        skipped = output.history->counts.never_started + output.history->counts.too_large;
        json_object_set_new(json, "history", history_to_json(output.history));
    }
    json_object_set_new(json, "skipped_jobs", json_integer(skipped));
    json_t *results = json_array();
    for (size_t i = 0; i < output.comparison->count; i++) {
        json_array_append_new(results, result_to_json(&output.comparison->items[i]));
    }
    json_object_set_new(json, "results", results);
    return json;
}

/* ---- CSV, made from the JSON ---- */

/* The columns after the name and the scope. Each shows the JSON's member of that name, except where
 * find_csv_cell says otherwise. */
static const char *const csv_columns[] = {
    "project",         "least_cores",  "most_cores",           "jobs",
    "core_hours",      "mean_wait",    "wait_95th_percentile", "longest_wait",
    "slowdown",        "target_share", "delivered_share",      "entitled_share",
    "misplaced_share", "utilisation",  "value_delivered",      "value_possible",
    "resource",        "capacity",     "stranded_gpu_seconds", "stranded_gpu_fraction",
};

enum {
    MACHINE_COLUMN_COUNT = 4 /* the last ones, which a pool of only cores leaves out */
};

/* Returns NULL if the column does not apply to the row. */
static const json_t *find_csv_cell(const json_t *figures, const char *column)
{
    if (text_starts_with(column, "value_")) {
        return json_object_get(json_object_get(figures, "value"), column + strlen("value_"));
    }
    return json_object_get(figures, strcmp(column, "core_hours") == 0 ? "usage" : column);
}

static void print_csv_row(const char *name, const char *scope, const json_t *figures,
                          size_t column_count)
{
    CsvRow row = {0};
    csv_row_add_text(&row, name);
    csv_row_add_text(&row, scope);
    for (size_t i = 0; i < column_count; i++) {
        const json_t *cell = find_csv_cell(figures, csv_columns[i]);
        if (strcmp(csv_columns[i], "core_hours") == 0 && cell != NULL) {
            csv_row_add_core_hours(&row, json_integer_value(cell));
        } else if (json_is_integer(cell)) {
            csv_row_add_integer(&row, json_integer_value(cell));
        } else if (json_is_real(cell)) {
            csv_row_add_real(&row, json_real_value(cell));
        } else {
            csv_row_add_text(&row, cell != NULL ? json_string_value(cell) : "");
        }
    }
    csv_row_end(&row);
}

/* Each result has a row for all jobs, and one for each size band, project and resource. */
void compare_print_csv(CompareOutput output)
{
    static const char *const scopes[][2] = {
        {"size", "sizes"}, {"project", "projects"}, {"resource", "resources"}};
    bool has_use = output.comparison->items[0].use != NULL;
    size_t column_count = COUNT_OF(csv_columns) - (has_use ? 0 : MACHINE_COLUMN_COUNT);
    fputs("name,scope", stdout);
    for (size_t i = 0; i < column_count; i++) {
        printf(",%s", csv_columns[i]);
    }
    putchar('\n');
    ARRAY_FOREACH(const Result, result, *output.comparison) {
        json_t *json = result_to_json(result);
        print_csv_row(result->name, "all", json, column_count);
        for (size_t i = 0; i < COUNT_OF(scopes); i++) {
            const json_t *rows = json_object_get(json, scopes[i][1]);
            for (size_t j = 0; j < json_array_size(rows); j++) {
                print_csv_row(result->name, scopes[i][0], json_array_get(rows, j), column_count);
            }
        }
        json_decref(json);
    }
}

/* ---- The HTML report ---- */

static void add_topic_table(Html *html, const Comparison *comparison, CompareTopic topic)
{
    size_t project_count = comparison->items[0].summary.projects.count;
    html_add_table(html, topic_headings[topic], topic_table(comparison, topic, project_count));
}

static void add_overall_charts(Html *html, Schedules schedules)
{
    size_t count = schedules.items[0].summary.value.job_count > 0 ? ROW_POSSIBLE_VALUE : ROW_VALUE;
    for (size_t position = 0; position < count; position++) {
        const char *title = overall_figure(&schedules.items[0], position).title;
        json_t *chart = bar_chart_new(title, NULL);
        bar_chart_add_series(chart, title, 0);
        for (size_t i = 0; i < schedules.count; i++) {
            OverallFigure figure = overall_figure(&schedules.items[i], position);
            bar_chart_add_row(chart, schedules.items[i].name, schedules_color(schedules, i));
            bar_chart_add_bar(chart, figure.value, figure.display(figure.value));
        }
        html_add_small_chart(html, chart);
    }
}

/* The chart has a row for each size band if `is_of_sizes`, or else for each of the largest
 * projects. */
static json_t *mean_wait_chart(const char *title, Schedules schedules, bool is_of_sizes)
{
    json_t *chart = bar_chart_new(title, NULL);
    for (size_t i = 0; i < schedules.count; i++) {
        bar_chart_add_series(chart, schedules.items[i].name, schedules_color(schedules, i));
    }
    const Summary *first = &schedules.items[0].summary;
    size_t row_count = is_of_sizes ? first->sizes.count : schedules_charted_projects(schedules);
    for (size_t row = 0; row < row_count; row++) {
        bar_chart_add_row(chart,
                          is_of_sizes ? size_band_name(&first->sizes.items[row]).text
                                      : first->projects.items[row].project->entity.name,
                          COLOR_OF_SERIES);
        for (size_t i = 0; i < schedules.count; i++) {
            const Summary *summary = &schedules.items[i].summary;
            const Figures *figures =
                is_of_sizes ? &summary->sizes.items[row].figures : &summary->projects.items[row];
            bar_chart_add_bar(chart, figures->mean_wait, display_mean_wait(figures));
        }
    }
    return chart;
}

static Html *begin_report(const History *history, const ReplayInput *input)
{
    if (history == NULL) {
        Html *html = schedules_begin_report("Settings compared on", input);
        html_add_text(html, "A recorded workload, run through the scheduler in simulated time "
                            "under each of the settings below.");
        return html;
    }
    const char *partition = history->site.partition->name;
    Html *html =
        html_begin(sentence_format("Settings compared on the history of %s", partition).text);
    html_add_text(html,
                  "The site's own jobs, run through the scheduler in simulated time under each of "
                  "the settings below. What really happened is called " ACTUAL_NAME ". Only its "
                  "waits include holds, limits and downtime, so judge a change against another "
                  "replay.");
    return html;
}

static void add_history_fields(Html *html, const History *history, Span span)
{
    const HistoryCounts *counts = &history->counts;
    html_add_field(html, "Partition", history->site.partition->name);
    html_add_field(html, "From", units_format_time(span.from).text);
    html_add_field(html, "Last real end", units_format_time(span.until).text);
    html_add_field(html, "Runs after a requeue", display_count(counts->requeued).text);
    html_add_field(html, "Cut to their time so far", display_count(counts->still_running).text);
    html_add_field(html, "Already running", display_count(counts->running_at_opening).text);
    html_add_field(html, "Skipped: never started", display_count(counts->never_started).text);
    html_add_field(html, "Skipped: too large now", display_count(counts->too_large).text);
}

bool compare_write_html(CompareOutput output, const char *path, Error *error)
{
    const ReplayInput *input = output.input;
    const Comparison *comparison = output.comparison;
    Schedules schedules = {comparison->items, comparison->count, &input->trace,
                           output.history != NULL};
    Html *html = begin_report(output.history, input);
    html_begin_section(html, "What was run");
    schedules_add_workload(html, schedules, input);
    if (output.history != NULL) {
        add_history_fields(html, output.history, schedules.items[0].summary.span);
    }
    schedules_add_settings(html, schedules);

    html_begin_section(html, "Side by side");
    html_add_text(html, "%s Less is better, except for utilisation and value.", WAIT_MEANING);
    add_overall_charts(html, schedules);
    add_topic_table(html, comparison, TOPIC_ALL_JOBS);

    schedules_add_load(html, schedules);
    if (comparison->items[0].use != NULL) {
        schedules_add_resources(html, schedules);
        html_add_table(html, RESOURCES_HEADING, resources_table(comparison));
    }

    html_begin_section(html, "Who waits");
    html_add_small_chart(html, mean_wait_chart("Mean wait by the job's cores", schedules, true));
    html_add_small_chart(html,
                         mean_wait_chart("Mean wait in the largest projects", schedules, false));
    add_topic_table(html, comparison, TOPIC_SIZE_MEAN_WAIT);
    add_topic_table(html, comparison, TOPIC_SIZE_PERCENTILE);
    add_topic_table(html, comparison, TOPIC_PROJECT_MEAN_WAIT);
    add_topic_table(html, comparison, TOPIC_PROJECT_SLOWDOWN);

    schedules_add_shares(html, schedules);
    add_topic_table(html, comparison, TOPIC_SHARE);
    html_add_text(
        html, "Entitlement has no memory, so a policy that makes a project wait for its past "
              "usage can misplace more than one that does not. Read it together with the waits.");
    return html_write_file(html, path, error);
}
