#include "client/fsctl/commands/replay_summary.h"

#include <math.h>

#include "client/fsctl/display.h"

static double share_of(const Figures *part, const Summary *summary)
{
    return (double)part->usage / (double)summary->overall.usage;
}

static json_t *figures_to_json(const Figures *figures)
{
    return json_pack("{ss* sI sI sf sI sf}", "project", figures->project, "jobs",
                     (json_int_t)figures->job_count, "usage", (json_int_t)figures->usage,
                     "mean_wait", figures->mean_wait, "longest_wait",
                     (json_int_t)figures->longest_wait, "slowdown", figures->slowdown);
}

json_t *replay_summary_to_json(const Trace *trace, const Summary *summary)
{
    json_t *projects = json_array();
    for (size_t i = 0; i < summary->projects.count; i++) {
        json_t *project = figures_to_json(&summary->projects.items[i]);
        json_object_set_new(project, "usage_fraction",
                            json_real(share_of(&summary->projects.items[i], summary)));
        json_array_append_new(projects, project);
    }
    json_t *json = figures_to_json(&summary->overall);
    json_object_update_new(
        json, json_pack("{sI sI sI sI sI sf so}", "median_wait", (json_int_t)summary->median_wait,
                        "wait_95th_percentile", (json_int_t)summary->wait_95th_percentile,
                        "skipped_jobs", (json_int_t)trace->skipped_count, "cores",
                        (json_int_t)trace->cores, "span", (json_int_t)summary->span, "utilisation",
                        summary->utilisation, "projects", projects));
    return json;
}

static void print_projects(const Summary *summary)
{
    static const Column columns[] = {
        {"PROJECT", 0},
        {"JOBS", COLUMN_RIGHT},
        {"CORE-HOURS", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"PART", COLUMN_RIGHT},
        {"MEAN WAIT", COLUMN_RIGHT},
        {"LONGEST WAIT", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"SLOWDOWN", COLUMN_RIGHT | COLUMN_OPTIONAL},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < summary->projects.count; i++) {
        const Figures *project = &summary->projects.items[i];
        table_add_row(&table, 0);
        table_add_cell(&table, project->project);
        table_add_cell(&table, units_format_count(project->job_count).text);
        table_add_cell(&table, units_format_core_hours(project->usage).text);
        table_add_cell(&table, units_format("%.1f%%", 100 * share_of(project, summary)).text);
        table_add_cell(&table, units_format_rough_duration(llround(project->mean_wait)).text);
        table_add_cell(&table, units_format_rough_duration(project->longest_wait).text);
        table_add_cell(&table, units_format("%.2f", project->slowdown).text);
    }
    table_print(&table);
}

static void print_wait(const char *label, int64_t seconds)
{
    print_fact(label, units_format("%s s (%s)", units_format_count(seconds).text,
                                   units_format_rough_duration(seconds).text)
                          .text);
}

void replay_summary_print(const Trace *trace, const Summary *summary)
{
    print_fact("Jobs", units_format_count(summary->overall.job_count).text);
    print_fact("Skipped", units_format_count((int64_t)trace->skipped_count).text);
    print_fact("Cores", units_format_count(trace->cores).text);
    print_fact("Span", units_format_rough_duration(summary->span).text);
    print_fact("Utilisation", units_format("%.1f%%", 100 * summary->utilisation).text);
    print_wait("Mean wait", llround(summary->overall.mean_wait));
    print_wait("Median wait", summary->median_wait);
    print_wait("95% within", summary->wait_95th_percentile);
    print_wait("Longest wait", summary->overall.longest_wait);
    print_fact("Slowdown", units_format("%.2f", summary->overall.slowdown).text);
    putchar('\n');
    print_projects(summary);
}
