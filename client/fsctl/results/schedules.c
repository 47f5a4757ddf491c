#include "client/fsctl/results/schedules.h"

#include <inttypes.h>
#include <math.h>

#include "client/fsctl/output/display.h"
#include "lib/engine/commands/settings.h"
#include "proto/codec/message.h"

json_t *figures_to_json(const Figures *figures)
{
    const char *project = figures->project != NULL ? figures->project->entity.name : NULL;
    return json_pack("{ss* sI sI sf sI sI sI sf}", "project", project, "jobs",
                     (json_int_t)figures->job_count, "usage", (json_int_t)figures->usage,
                     "mean_wait", figures->mean_wait, "median_wait",
                     (json_int_t)figures->median_wait, "wait_95th_percentile",
                     (json_int_t)figures->wait_95th_percentile, "longest_wait",
                     (json_int_t)figures->longest_wait, "slowdown", figures->slowdown);
}

static void add_use_to_json(json_t *json, const MachineUse *use)
{
    json_t *resources = json_array();
    for (size_t i = 0; i < use->count; i++) {
        const ResourceUse *resource = &use->of[i];
        json_array_append_new(resources,
                              json_pack("{ss sI sf sf}", "resource", resource->name, "capacity",
                                        (json_int_t)resource->capacity, "used", resource->held,
                                        "utilisation", machine_use_fraction(use, i)));
    }
    json_object_set_new(json, "resources", resources);
    if (use->has_gpu_nodes) {
        json_object_set_new(json, "stranded_gpu_seconds", json_real(use->stranded_gpu_seconds));
        json_object_set_new(json, "stranded_gpu_fraction", json_real(use->stranded_fraction));
    }
}

json_t *overall_to_json(const Summary *summary, const MachineUse *use)
{
    json_t *json = figures_to_json(&summary->overall);
    json_object_set_new(json, "span", json_integer(summary->span.until - summary->span.from));
    json_object_set_new(json, "utilisation", json_real(summary->utilisation));
    const ValueFigures *value = &summary->value;
    if (value->job_count > 0) {
        json_object_set_new(json, "value",
                            json_pack("{sI sf sf}", "jobs", (json_int_t)value->job_count,
                                      "delivered", value->delivered, "possible", value->possible));
    }
    if (use != NULL) {
        add_use_to_json(json, use);
    }
    return json;
}

ShortText resource_capacity_text(const ResourceUse *resource)
{
    return resource_name_common(resource->name) == RESOURCE_MEMORY
               ? units_format_memory(resource->capacity)
               : units_format_count(resource->capacity);
}

ShortText display_gpu_hours(double gpu_seconds)
{
    return units_format_core_hours(llround(fmin(gpu_seconds, (double)(INT64_MAX / 2))));
}

ShortText display_node_count(const Trace *trace)
{
    bool has_nodes = machine_has_nodes(trace->machine);
    return display_count(has_nodes ? trace->machine->capacity.size.of[RESOURCE_NODES] : 0);
}

ShortText size_band_name(const SizeBand *band)
{
    return band->least_cores < band->most_cores
               ? units_format("%" PRId64 "-%" PRId64, band->least_cores, band->most_cores)
               : units_format("%" PRId64, band->most_cores);
}

/* ---- Parts of the HTML reports ---- */

int schedules_color(Schedules schedules, size_t position)
{
    bool is_actual = schedules.items[position].settings == NULL;
    return is_actual ? COLOR_GREY : (int)position - schedules.is_history;
}

size_t schedules_charted_projects(Schedules schedules)
{
    size_t count = schedules.items[0].summary.projects.count;
    return count < CHARTED_PROJECTS_MAX ? count : CHARTED_PROJECTS_MAX;
}

/* Leaves out the folder, because the report may be shared. A file's name may be any bytes, so one
 * that is not valid text is reduced to ASCII. */
static Sentence display_file_name(const char *path)
{
    bool is_piped = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
    Sentence name = sentence_format("%s", is_piped ? "standard input" : basename(path));
    bool is_valid = text_fault(name.text, strlen(name.text)) == NULL;
    for (char *at = name.text; !is_valid && *at != '\0'; at++) {
        *at = (char)(*at >= ' ' && *at <= '~' ? *at : '?');
    }
    return name;
}

Html *schedules_begin_report(const char *kind, const ReplayInput *input)
{
    return html_begin(
        sentence_format("%s %s", kind, display_file_name(input->trace_path).text).text);
}

static void add_file_field(Html *html, const char *label, const char *path)
{
    html_add_field(html, label, path != NULL ? display_file_name(path).text : "");
}

void schedules_add_workload(Html *html, Schedules schedules, const ReplayInput *input)
{
    const Summary *summary = &schedules.items[0].summary;
    add_file_field(html, "Trace", input->trace_path);
    add_file_field(html, "Site file", input->site_path);
    add_file_field(html, "Value curves", input->values_path);
    add_file_field(html, "Table of nodes", input->nodes_path);
    html_add_field(html, "Nodes", display_node_count(schedules.trace).text);
    html_add_field(html, "Cores", units_format_count(schedules.trace->cores).text);
    html_add_field(html, "Projects", units_format_count((int64_t)summary->projects.count).text);
    html_add_field(html, "Jobs", units_format_count(summary->overall.job_count).text);
    html_add_field(html, "With curves", display_count(summary->value.job_count).text);
    html_add_field(html, "Skipped",
                   display_count((int64_t)schedules.trace->skipped_ids.count).text);
}

static bool is_setting_shown(const Result *first, const Result *end, size_t setting)
{
    bool is_set = strcmp(setting_definitions[setting].key, "order.policy") == 0;
    for (const Result *result = first; result < end; result++) {
        is_set = is_set || result->settings->values[setting] != NULL;
    }
    return is_set;
}

void schedules_add_settings(Html *html, Schedules schedules)
{
    const Result *first = schedules.items + schedules.is_history;
    const Result *end = schedules.items + schedules.count;
    Table *table = table_create();
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        if (is_setting_shown(first, end, setting)) {
            table_add_row(table);
            table_add_cell(table, "SETTING", COLUMN_WHOLE, setting_definitions[setting].key);
            for (const Result *result = first; result < end; result++) {
                table_add_cell(table, schedules.count > 1 ? result->name : "VALUE", 0,
                               setting_text(result->settings, NULL, setting));
            }
        }
    }
    html_add_table(html, "Settings; all others have their defaults", table);
}

static double largest_share(Schedules schedules)
{
    double largest = 0;
    for (size_t i = 0; i < schedules.count; i++) {
        for (size_t project = 0; project < schedules_charted_projects(schedules); project++) {
            Entitlement share = result_entitlement(&schedules.items[i], project);
            largest = fmax(largest, fmax(share.delivered, share.entitled));
        }
    }
    return largest;
}

static json_t *share_chart(Schedules schedules, const Result *result)
{
    bool is_named = schedules.count > 1;
    Sentence title = sentence_format("Share of the largest projects%s%s", is_named ? ": " : "",
                                     is_named ? result->name : "");
    json_t *chart = bar_chart_new(title.text, "No job ever waited.");
    bar_chart_add_series(chart, "Delivered", 0);
    bar_chart_add_series(chart, "Entitled", COLOR_GREY);
    bar_chart_extend_scale(chart, largest_share(schedules));
    size_t count =
        result->entitlements.contended_time > 0 ? schedules_charted_projects(schedules) : 0;
    for (size_t i = 0; i < count; i++) {
        Entitlement share = result_entitlement(result, i);
        bar_chart_add_row(chart, result->summary.projects.items[i].project->entity.name,
                          COLOR_OF_SERIES);
        bar_chart_add_bar(chart, share.delivered, display_percent(share.delivered));
        bar_chart_add_bar(chart, share.entitled, display_percent(share.entitled));
    }
    return chart;
}

void schedules_add_shares(Html *html, Schedules schedules)
{
    html_begin_section(html, "Delivered and entitled share");
    html_add_text(html,
                  "Only the time in which some job was waiting counts. A project was delivered its "
                  "part of the usage in that time. It was entitled to the part that its shares "
                  "would have given it, but never to more than it had running and waiting. Its "
                  "target is its fraction of all shares. The misplaced share adds up what "
                  "projects were delivered beyond their entitlements.");
    for (size_t i = 0; i < schedules.count; i++) {
        html_add_small_chart(html, share_chart(schedules, &schedules.items[i]));
    }
}

void schedules_add_resources(Html *html, Schedules schedules)
{
    const MachineUse *first = schedules.items[0].use;
    json_t *chart = bar_chart_new("Use of each resource", NULL);
    bar_chart_extend_scale(chart, 1);
    for (size_t i = 0; i < schedules.count; i++) {
        bar_chart_add_series(chart, schedules.items[i].name, schedules_color(schedules, i));
    }
    for (size_t row = 0; row < first->count; row++) {
        bar_chart_add_row(chart, first->of[row].name, COLOR_OF_SERIES);
        for (size_t i = 0; i < schedules.count; i++) {
            double fraction = machine_use_fraction(schedules.items[i].use, row);
            bar_chart_add_bar(chart, fraction, display_percent(fraction));
        }
    }
    html_begin_section(html, "Resources");
    html_add_text(html, "The use of a resource is the mean part of it that jobs held.%s",
                  first->has_gpu_nodes ? " " STRANDED_MEANING : "");
    html_add_chart(html, chart);
}

/* ---- Cores in use and jobs waiting, over time ---- */

/* The year 1990. A trace that begins later is assumed to count in epoch seconds, as sacct does. */
#define DATED_TIME_MIN INT64_C(631152000)

/* The time axis that all schedules share, divided into steps of `length` seconds. */
typedef struct {
    Span span;
    int64_t length;
    bool is_dated;
} TimeSteps;

typedef struct {
    const char *title;
    const char *unit;
    const char *caption;
    LoadMeasure of;
} LoadChart;

static TimeSteps steps_of(Schedules schedules)
{
    TimeSteps steps = {.span = schedules.items[0].load.span, .length = 1};
    for (size_t i = 0; i < schedules.count; i++) {
        const Load *load = &schedules.items[i].load;
        steps.span.from = amount_min(steps.span.from, load->span.from);
        steps.span.until = amount_max(steps.span.until, load->span.until);
        steps.length = amount_max(steps.length, load->step_length);
    }
    steps.is_dated = schedules.is_history || steps.span.from >= DATED_TIME_MIN;
    return steps;
}

static Span step_containing(TimeSteps steps, int64_t time)
{
    int64_t from = time - time % steps.length;
    return (Span){from, from + steps.length};
}

static json_t *load_chart(Schedules schedules, TimeSteps steps, LoadChart spec)
{
    TimeAxis axis = steps.is_dated ? AXIS_UTC : AXIS_ELAPSED;
    json_t *chart = line_chart_new(spec.title, spec.unit, axis, steps.span);
    bool is_only_schedule = schedules.count == 1;
    for (size_t i = 0; i < schedules.count; i++) {
        int color = schedules_color(schedules, i);
        unsigned style = LINE_STEPS | (is_only_schedule ? LINE_SHADED : 0) |
                         (color >= COLOR_COUNT ? LINE_DASHED : 0);
        line_chart_add_series(chart, is_only_schedule ? spec.title : schedules.items[i].name, color,
                              style);
        const Load *load = &schedules.items[i].load;
        double mean = 0;
        for (Span step = step_containing(steps, load->span.from);
             load_mean(load, spec.of, step, &mean); step = step_containing(steps, step.until)) {
            line_chart_add_point(chart, amount_max(step.from, load->span.from), mean);
        }
        line_chart_add_point(chart, load->span.until, mean);
    }
    return chart;
}

static void add_load_table(Html *html, Schedules schedules, TimeSteps steps, LoadChart spec)
{
    Table *table = table_create();
    for (int64_t from = steps.span.from; from < steps.span.until;
         from = step_containing(steps, from).until) {
        table_add_row(table);
        table_add_cell(
            table, "FROM", COLUMN_WHOLE,
            (steps.is_dated ? units_format_time(from) : units_format_duration(from)).text);
        for (size_t i = 0; i < schedules.count; i++) {
            double mean = 0;
            bool is_known =
                load_mean(&schedules.items[i].load, spec.of, step_containing(steps, from), &mean);
            table_add_cell(table, schedules.count > 1 ? schedules.items[i].name : "MEAN",
                           COLUMN_RIGHT, is_known ? units_format("%.2f", mean).text : "-");
        }
    }
    html_add_optional_table(html, spec.caption, table);
}

void schedules_add_load(Html *html, Schedules schedules)
{
    const LoadChart use = {"Cores in use", "cores", "Cores in use, step by step",
                           LOAD_CORES_IN_USE};
    const LoadChart queue = {"Jobs waiting", "jobs", "Jobs waiting, step by step",
                             LOAD_JOBS_WAITING};
    TimeSteps steps = steps_of(schedules);
    html_begin_section(html, "The machine and the queue");
    html_add_text(html, "Each step is the mean over %s.%s",
                  units_format_duration(steps.length).text,
                  steps.is_dated ? "" : " Time counts from the beginning of the trace.");
    json_t *use_chart = load_chart(schedules, steps, use);
    line_chart_add_reference(use_chart, "Capacity", (double)schedules.trace->cores);
    html_add_chart(html, use_chart);
    html_add_chart(html, load_chart(schedules, steps, queue));
    add_load_table(html, schedules, steps, use);
    add_load_table(html, schedules, steps, queue);
}
