#include "client/fsctl/commands/options.h"
#include "client/output/display.h"

static ShortText display_outlook(const Fairshare__V1__ProjectForecast *project)
{
    if (project->expected_loss > 0) {
        return units_format("loses %s", units_format_core_hours(project->expected_loss).text);
    }
    if (project->expected_reward > 0) {
        return units_format("gains %s", units_format_core_hours(project->expected_reward).text);
    }
    switch (project->expected_outcome) {
    case FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_WAIVED:
        return units_format("waived");
    case FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_EXEMPT:
        return units_format("exempt");
    default:
        return units_format("unchanged");
    }
}

static void print_key(const Fairshare__V1__GetJeopardyForecastResponse *forecast)
{
    TextBuffer key = {0};
    text_append(&key, "Core-hours for %s", forecast->month);
    paragraph_add_domain(&key, forecast->domain);
    text_append(&key,
                ", with %s to go. A project must still run TO KEEP to lose nothing, and TO EARN "
                "to be rewarded. The OUTLOOK holds if running jobs reach their limits, and all "
                "keep their pace.",
                units_format_rough_duration(forecast->month_end_time - forecast->time).text);
    putchar('\n');
    paragraph_print(&key, 0);
}

static void print_forecast(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"PROJECT", 0},
        {"BALANCE", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"USED", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"EXPECTED", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"TO KEEP", COLUMN_RIGHT},
        {"TO EARN", COLUMN_RIGHT},
        {"OUTLOOK", COLUMN_WHOLE},
    };
    const Fairshare__V1__GetJeopardyForecastResponse *forecast = response;
    if (forecast->n_projects == 0) {
        printf("No awards for %s; see fsctl help allocation award\n", forecast->month);
        return;
    }
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < forecast->n_projects; i++) {
        const Fairshare__V1__ProjectForecast *project = forecast->projects[i];
        table_add_row(&table, 0);
        table_add_cell(&table, project->project);
        table_add_core_hours(&table, project->balance);
        table_add_core_hours(&table, project->usage);
        table_add_core_hours(&table, project->expected_usage);
        table_add_cell(&table, display_target(project->to_avoid_penalty).text);
        table_add_cell(&table, display_target(project->to_earn_reward).text);
        table_add_cell(&table, display_outlook(project).text);
    }
    table_print(&table);
    print_key(forecast);
}

const Command forecast_commands[] = {
    {
        .name = "jeopardy forecast",
        .summary = "Show what each project must still run this month.",
        .details = "USED is the month's usage so far, and EXPECTED that of the whole month, if "
                   "running jobs reach their limits and the project keeps at least its "
                   "present pace. TO EARN is - for a project that cannot be rewarded. "
                   "Earlier months that are still open count as if they were closed.",
        .examples = "fsctl jeopardy forecast\n"
                    "fsctl jeopardy forecast physics\n",
        .parameters = {PARAMETERS(COVERED_PROJECT, DOMAIN_OPTION("domain"))},
        .request = REQUEST(get_jeopardy_forecast),
        .print = print_forecast,
    },
    {0},
};
