#include "client/views/schedule_parts.h"

#include <math.h>

#include "client/output/display.h"
#include "proto/codec/message.h"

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

/* Without its folder, which is nothing to pass on. A file's name may be any bytes. */
static void paragraph_add_file_name(TextBuffer *text, const char *path)
{
    bool is_piped = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
    const char *name = is_piped ? "standard input" : basename(path);
    bool is_fit = text_fault(name, strlen(name)) == NULL;
    for (const char *at = name; *at != '\0'; at++) {
        text_append(text, "%c", is_fit || (*at >= ' ' && *at <= '~') ? *at : '?');
    }
}

Html schedules_begin_report(const char *kind, const ReplayInput *input)
{
    TextBuffer title = {0};
    text_append(&title, "%s ", kind);
    paragraph_add_file_name(&title, input->trace_path);
    Html html = html_begin(title.items);
    ARRAY_FREE(title);
    return html;
}

static void add_file(Html *html, const char *label, const char *path)
{
    if (path != NULL) {
        TextBuffer name = {0};
        paragraph_add_file_name(&name, path);
        html_add_fact(html, label, name.items);
        ARRAY_FREE(name);
    }
}

void schedules_add_workload(Html *html, Schedules schedules, const ReplayInput *input)
{
    const Summary *summary = &schedules.items[0].summary;
    add_file(html, "Trace", input->trace_path);
    add_file(html, "Site file", input->site_path);
    add_file(html, "Value curves", input->values_path);
    html_add_fact(html, "Cores", units_format_count(schedules.trace->cores).text);
    html_add_fact(html, "Projects", units_format_count((int64_t)summary->projects.count).text);
    html_add_fact(html, "Jobs", units_format_count(summary->overall.job_count).text);
    html_add_fact(html, "With curves", display_count(summary->value.job_count).text);
    html_add_fact(html, "Skipped", display_count((int64_t)schedules.trace->skipped_ids.count).text);
}

static bool is_worth_showing(const Result *first, const Result *end, size_t setting)
{
    bool is_set = strcmp(setting_definitions[setting].key, "order.policy") == 0;
    for (const Result *result = first; result < end; result++) {
        is_set = is_set || result->settings->values[setting] != NULL;
    }
    return is_set && setting_definitions[setting].scope != SCOPE_HOST;
}

void schedules_add_settings(Html *html, Schedules schedules)
{
    const Result *first = schedules.items + schedules.is_history;
    const Result *end = schedules.items + schedules.count;
    ARRAY(Column) columns = {0};
    ARRAY_PUSH(columns, ((Column){"SETTING", COLUMN_WHOLE}));
    for (const Result *result = first; result < end; result++) {
        ARRAY_PUSH(columns, ((Column){schedules.count > 1 ? result->name : "VALUE", 0}));
    }
    Table table = table_create(columns.items, columns.count);
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        if (is_worth_showing(first, end, setting)) {
            table_add_row(&table, 0);
            table_add_cell(&table, setting_definitions[setting].key);
            for (const Result *result = first; result < end; result++) {
                table_add_cell(&table, setting_text(result->settings, NULL, setting));
            }
        }
    }
    html_add_table(html, "Settings; all others have their defaults", table);
    ARRAY_FREE(columns);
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
    TextBuffer title = {0};
    text_append(&title, "Share of the largest projects");
    if (schedules.count > 1) {
        text_append(&title, ": %s", result->name);
    }
    json_t *chart = bar_chart_new(title.items, "No job ever waited.");
    ARRAY_FREE(title);
    bar_chart_add_series(chart, "Delivered", 0);
    bar_chart_add_series(chart, "Entitled", COLOR_GREY);
    bar_chart_reach(chart, largest_share(schedules));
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
