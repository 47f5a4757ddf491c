#include "client/views/compare_report.h"

#include "client/html/report_file.h"
#include "client/output/display.h"
#include "client/views/replay_summary.h"
#include "client/views/schedule_parts.h"

/* One figure of one result, with its text. */
typedef struct {
    const char *title;
    double value;
    ShortText label;
} Bar;

/* The last is only for jobs with value curves. */
enum {
    OVERALL_BAR_COUNT = 7
};

static Bar wait_bar(const char *title, double seconds)
{
    return (Bar){title, seconds, display_wait(seconds)};
}

static Bar overall_bar(const Result *result, size_t position)
{
    const Summary *summary = &result->summary;
    const Figures *all = &summary->overall;
    double misplaced = result->entitlements.misplaced;
    double value = summary->value.delivered;
    const Bar bars[OVERALL_BAR_COUNT] = {
        wait_bar("Mean wait", all->mean_wait),
        wait_bar("95% within", (double)all->wait_95th_percentile),
        wait_bar("Longest wait", (double)all->longest_wait),
        {"Slowdown", all->slowdown, units_format("%.2f", all->slowdown)},
        {"Utilisation", summary->utilisation, display_percent(summary->utilisation)},
        {"Misplaced share", misplaced, display_percent(misplaced)},
        {"Value delivered", value, units_format("%.2f", value)},
    };
    return bars[position];
}

static void add_table(Html *html, const Comparison *comparison, CompareTopic topic)
{
    CompareTable made =
        compare_table(comparison, topic, comparison->results.items[0].summary.projects.count);
    html_add_table(html, made.heading, made.table);
    free(made.columns);
}

static void add_overall_charts(Html *html, Schedules schedules)
{
    bool has_values = schedules.items[0].summary.value.job_count > 0;
    for (size_t position = 0; position < OVERALL_BAR_COUNT - (size_t)!has_values; position++) {
        const char *title = overall_bar(&schedules.items[0], position).title;
        json_t *chart = bar_chart_new(title, NULL);
        bar_chart_add_series(chart, title, 0);
        for (size_t i = 0; i < schedules.count; i++) {
            Bar bar = overall_bar(&schedules.items[i], position);
            bar_chart_add_row(chart, schedules.items[i].name, schedules_color(schedules, i));
            bar_chart_add_bar(chart, bar.value, bar.label);
        }
        html_add_small_chart(html, chart);
    }
}

static json_t *new_wait_chart(const char *title, Schedules schedules)
{
    json_t *chart = bar_chart_new(title, NULL);
    for (size_t i = 0; i < schedules.count; i++) {
        bar_chart_add_series(chart, schedules.items[i].name, schedules_color(schedules, i));
    }
    return chart;
}

static void add_mean_wait(json_t *chart, const Figures *figures)
{
    ShortText label = figures->job_count > 0 ? display_wait(figures->mean_wait) : units_format("-");
    bar_chart_add_bar(chart, figures->mean_wait, label);
}

static json_t *sizes_chart(Schedules schedules)
{
    const Summary *first = &schedules.items[0].summary;
    json_t *chart = new_wait_chart("Mean wait by the job's cores", schedules);
    for (size_t row = 0; row < first->sizes.count; row++) {
        bar_chart_add_row(chart, replay_size_name(&first->sizes.items[row]).text, COLOR_OF_SERIES);
        for (size_t i = 0; i < schedules.count; i++) {
            add_mean_wait(chart, &schedules.items[i].summary.sizes.items[row].figures);
        }
    }
    return chart;
}

static json_t *projects_chart(Schedules schedules)
{
    const Summary *first = &schedules.items[0].summary;
    json_t *chart = new_wait_chart("Mean wait in the largest projects", schedules);
    for (size_t row = 0; row < schedules_charted_projects(schedules); row++) {
        bar_chart_add_row(chart, first->projects.items[row].project->entity.name, COLOR_OF_SERIES);
        for (size_t i = 0; i < schedules.count; i++) {
            add_mean_wait(chart, &schedules.items[i].summary.projects.items[row]);
        }
    }
    return chart;
}

static Html begin_report(const History *history, const ReplayInput *input)
{
    if (history == NULL) {
        Html html = schedules_begin_report("Settings compared on", input);
        html_add_text(&html, "A recorded workload, run through the scheduler in simulated time "
                             "under each of the settings below.");
        return html;
    }
    TextBuffer title = {0};
    text_append(&title, "Settings compared on the history of %s", history->site.partition->name);
    Html html = html_begin(title.items);
    ARRAY_FREE(title);
    html_add_text(&html,
                  "The site's own jobs, run through the scheduler in simulated time under each of "
                  "the settings below. What really happened is called " ACTUAL_NAME ". Only its "
                  "waits include holds, limits and downtime, so judge a change against another "
                  "replay.");
    return html;
}

static void add_history(Html *html, const History *history, Span span)
{
    const HistoryCounts *counts = &history->counts;
    html_add_fact(html, "Partition", history->site.partition->name);
    html_add_fact(html, "From", units_format_time(span.from).text);
    html_add_fact(html, "Last real end", units_format_time(span.until).text);
    html_add_fact(html, "Runs after a requeue", display_count(counts->requeued).text);
    html_add_fact(html, "Cut to their time so far", display_count(counts->still_running).text);
    html_add_fact(html, "Already running", display_count(counts->running_at_opening).text);
    html_add_fact(html, "Skipped: never started", display_count(counts->never_started).text);
    html_add_fact(html, "Skipped: too large now", display_count(counts->too_large).text);
}

bool compare_report_write(const char *path, CompareReport report, const ReplayInput *input,
                          Error *error)
{
    const Comparison *comparison = report.comparison;
    Schedules schedules = {comparison->results.items, comparison->results.count, report.trace,
                           report.history != NULL};
    Html html = begin_report(report.history, input);
    html_begin_section(&html, "What was run");
    schedules_add_workload(&html, schedules, input);
    if (report.history != NULL) {
        add_history(&html, report.history, schedules.items[0].summary.span);
    }
    schedules_add_settings(&html, schedules);

    html_begin_section(&html, "Side by side");
    html_add_text(&html, "%s Less is better, except for utilisation and value.", WAIT_MEANING);
    add_overall_charts(&html, schedules);
    add_table(&html, comparison, TOPIC_ALL_JOBS);

    schedules_add_load(&html, schedules);

    html_begin_section(&html, "Who waits");
    html_add_small_chart(&html, sizes_chart(schedules));
    html_add_small_chart(&html, projects_chart(schedules));
    add_table(&html, comparison, TOPIC_SIZE_MEAN_WAIT);
    add_table(&html, comparison, TOPIC_SIZE_PERCENTILE);
    add_table(&html, comparison, TOPIC_PROJECT_MEAN_WAIT);
    add_table(&html, comparison, TOPIC_PROJECT_SLOWDOWN);

    schedules_add_shares(&html, schedules);
    add_table(&html, comparison, TOPIC_SHARE);
    html_add_text(
        &html, "Entitlement has no memory, so a policy that makes a project wait for its past "
               "usage can misplace more than one that does not. Read it together with the waits.");
    return report_file_write(path, &html, error);
}
