/* The jeopardy commands, which run, show and forecast the monthly closing. Sites forward the output
 * by email, so it is plain text in short lines. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "lib/engine/model/allocation.h"

/* ---- jeopardy run, show and waive ---- */

typedef Fairshare__V1__Closing ClosingMessage;

enum {
    LAST_MONTH = 12,
    SENTENCE_INDENT = 2,
};

static const char *display_closing_outcome(Fairshare__V1__ClosingOutcome outcome)
{
    ClosingOutcome known = (ClosingOutcome)outcome;
    return known >= CLOSING_UNCHANGED && known <= CLOSING_EXPIRED ? closing_outcome_name(known)
                                                                  : "?";
}

static void print_heading(const ClosingMessage *closing)
{
    Sentence heading = sentence_format("Closing of %s%s (month %d of %d)", closing->month,
                                       display_in_domain(closing->domain).text,
                                       closing->month_of_year, LAST_MONTH);
    print_wrapped(stdout, heading.text, 0, 0);
    for (size_t i = 0; heading.text[i] != '\0' && i < PARAGRAPH_WIDTH; i++) {
        putchar('=');
    }
    puts("\n");
}

static void add_pool_sources(TextBuffer *sentence, const ClosingMessage *closing)
{
    const struct {
        int64_t amount;
        const char *origin;
    } sources[] = {
        {closing->pool - closing->carried_in - closing->released, "from penalties"},
        {closing->carried_in, "carried in"},
        {closing->released, "from the reserve"},
    };
    const char *separator = ":";
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (sources[i].amount > 0) {
            text_append(sentence, "%s %s %s", separator,
                        units_format_core_hours(sources[i].amount).text, sources[i].origin);
            separator = ",";
        }
    }
}

static int64_t count_rewarded(const ClosingMessage *closing)
{
    int64_t count = 0;
    for (size_t i = 0; i < closing->n_projects; i++) {
        count += closing->projects[i]->outcome ==
                 FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_REWARDED;
    }
    return count;
}

static void print_pool(const ClosingMessage *closing)
{
    TextBuffer text = {0};
    if (closing->pool == 0) {
        text_append(&text, "The pool is empty.");
    } else {
        text_append(&text, "The pool is %s core-hours",
                    units_format_core_hours(closing->pool).text);
        add_pool_sources(&text, closing);
        text_append(&text, ".");
    }
    if (closing->month_of_year == LAST_MONTH) {
        text_append(&text, " The year is over, and whatever is left expires.");
    } else if (closing->carried > 0) {
        text_append(&text, " Nobody earned a reward, so it is carried to the next month.");
    } else if (closing->pool > 0) {
        text_append(&text, " It goes to %s.",
                    display_quantity(count_rewarded(closing), "project").text);
    }
    if (closing->unreleased > 0 && closing->month_of_year != LAST_MONTH) {
        text_append(&text, " The reserve has %s core-hours left.",
                    units_format_core_hours(closing->unreleased).text);
    }
    paragraph_print(&text, 0);
}

static void fill_closed_project(Table *table, const void *item)
{
    const Fairshare__V1__ClosingProject *project = item;
    table_add_cell(table, "PROJECT", 0, project->project);
    table_add_core_hours(table, "USED", COLUMN_SECONDARY, project->usage);
    table_add_core_hours(table, "BEFORE", COLUMN_SECONDARY, project->before);
    table_add_core_hours(table, "AFTER", 0, project->after);
    table_add_cell(table, "OUTCOME", COLUMN_WHOLE, display_closing_outcome(project->outcome));
}

static void print_projects(const ClosingMessage *closing)
{
    fputs(closing->n_projects > 0 ? "\n" : "", stdout);
    table_print(table_add_rows(table_create(), closing->projects, closing->n_projects,
                               fill_closed_project));

    const char *blank_line = "\n";
    for (size_t i = 0; i < closing->n_projects; i++) {
        const Fairshare__V1__ClosingProject *project = closing->projects[i];
        if (project->before != project->after ||
            project->outcome == FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_WAIVED) {
            fputs(blank_line, stdout);
            blank_line = "";
            print_paragraph(SENTENCE_INDENT, "%s: %s", project->project, project->explanation);
        }
    }
}

static void print_author_and_settings(const ClosingMessage *closing, bool is_dry_run)
{
    putchar('\n');
    if (!is_dry_run) {
        print_paragraph(0, "Closed at %s by %s%s.", units_format_time(closing->closing_time).text,
                        closing->author, closing->forced ? ", although a cluster was silent" : "");
    }
    TextBuffer text = {0};
    text_append(&text, "Settings:");
    for (size_t i = 0; i < closing->n_settings; i++) {
        text_append(&text, " %s=%s", closing->settings[i]->key, closing->settings[i]->value);
    }
    paragraph_print(&text, SENTENCE_INDENT);
}

static void print_closings(ClosingMessage *const *closings, size_t count, bool is_dry_run)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_heading(closings[i]);
        print_pool(closings[i]);
        print_projects(closings[i]);
        print_author_and_settings(closings[i], is_dry_run);
    }
}

static void print_past_closings(const void *response)
{
    const Fairshare__V1__ListClosingsResponse *past = response;
    fputs(past->n_months == 0 ? "No closings match\n" : "", stdout);
    print_closings(past->months, past->n_months, false);
}

/* The reasons why months stayed open go to standard error, even with --json. */
static bool run_closing(Session *session, Arguments *arguments, Error *error)
{
    const Fairshare__V1__RunJeopardyResponse *run = command_send(session, arguments, error);
    if (run == NULL) {
        return false;
    }
    if (session->prints_json) {
        session_print_json(session, run);
    } else if (run->n_months == 0 && run->n_refusals == 0) {
        puts("Nothing to close: no month is due.");
    } else {
        print_closings(run->months, run->n_months, session->is_dry_run);
        print_dry_run_notice(session);
    }
    fflush(stdout);
    for (size_t i = 0; i < run->n_refusals; i++) {
        fprintf(stderr, "fsctl: %s\n", run->refusals[i]);
        session->status = EXIT_REFUSED;
    }
    return true;
}

static void print_waiver(UNUSED const Session *session, const Arguments *arguments,
                         const void *response)
{
    const Fairshare__V1__WaivePenaltyResponse *waiver = response;
    printf("Project %s is %s a penalty for %s\n", arguments_text(arguments, "project"),
           arguments_have(arguments, "undo") ? "no longer spared" : "spared", waiver->month);
}

/* ---- jeopardy forecast ---- */

static ShortText display_expected_outcome(const Fairshare__V1__ProjectForecast *project)
{
    if (project->expected_loss > 0) {
        return units_format("loses %s", units_format_core_hours(project->expected_loss).text);
    }
    if (project->expected_reward > 0) {
        return units_format("gains %s", units_format_core_hours(project->expected_reward).text);
    }
    ClosingOutcome outcome = (ClosingOutcome)project->expected_outcome;
    bool is_spared = outcome == CLOSING_WAIVED || outcome == CLOSING_EXEMPT;
    return units_format("%s", closing_outcome_name(is_spared ? outcome : CLOSING_UNCHANGED));
}

static void fill_forecast(Table *table, const void *item)
{
    const Fairshare__V1__ProjectForecast *project = item;
    table_add_cell(table, "PROJECT", 0, project->project);
    table_add_core_hours(table, "BALANCE", COLUMN_OPTIONAL, project->balance);
    table_add_core_hours(table, "USED", COLUMN_SECONDARY, project->usage);
    table_add_core_hours(table, "EXPECTED", COLUMN_OPTIONAL, project->expected_usage);
    table_add_number(table, "TO KEEP", 0, display_core_hours_to_run(project->to_avoid_penalty));
    table_add_number(table, "TO EARN", 0, display_core_hours_to_run(project->to_earn_reward));
    table_add_cell(table, "OUTLOOK", COLUMN_WHOLE, display_expected_outcome(project).text);
}

static void print_forecast_legend(const void *response)
{
    const Fairshare__V1__GetJeopardyForecastResponse *forecast = response;
    if (forecast->n_projects == 0) {
        printf("No awards for %s; see fsctl help allocation award\n", forecast->month);
        return;
    }
    putchar('\n');
    print_paragraph(0,
                    "Core-hours for %s%s, with %s to go. A project must still run TO KEEP to lose "
                    "nothing, and TO EARN to be rewarded. The OUTLOOK holds if running jobs reach "
                    "their limits, and all keep their pace.",
                    forecast->month, display_in_domain(forecast->domain).text,
                    units_format_rough_duration(forecast->month_end_time - forecast->time).text);
}

const Command closing_commands[] = {
    {
        .name = "jeopardy run",
        .summary = "Close every month that has ended and is still open.",
        .details =
            "Time that projects left unused moves to those that use theirs. It is safe to "
            "run twice, or late. A month stays open if a cluster with running jobs has been "
            "silent since it ended; the others are closed, and the exit status is 1. USED is "
            "the month's usage, and BEFORE and AFTER are the balance, all in core-hours.",
        .examples = "fsctl jeopardy run\n"
                    "fsctl jeopardy run --month 2026-09 --dry-run\n",
        .parameters = {PARAMETERS(
            {"--month M", VALUE_TEXT, "month", OPTIONAL, "Close no month after this one."},
            DRY_RUN_OPTION,
            {"--force", VALUE_NONE, "force", OPTIONAL,
             "Close although a cluster with running jobs has been silent since the month ended."},
            {"--domain NAME", VALUE_TEXT, "domain", QUALIFIER, "Only this domain; else all."})},
        .request = REQUEST(run_jeopardy),
        .run = run_closing,
    },
    {
        .name = "jeopardy show",
        .summary = "Show a past closing again; the latest unless given.",
        .examples = "fsctl jeopardy show --month 2026-09\n"
                    "fsctl --json jeopardy show --year 2026\n",
        .parameters = {PARAMETERS({"--month M", VALUE_TEXT, "month", OPTIONAL, "This month's."},
                                  YEAR_OPTION("All of this allocation year's."),
                                  DOMAIN_OPTION("domain"))},
        .request = REQUEST(list_closings),
        .either = {"month", "year"},
        .print = print_past_closings,
    },
    {
        .name = "jeopardy waive",
        .summary = "Spare a project the penalty of one month.",
        .examples = "fsctl jeopardy waive physics --month 2026-09 --reason 'Storage outage'\n"
                    "fsctl jeopardy waive physics --month 2026-09 --undo\n",
        .parameters = {PARAMETERS(
            {"PROJECT", VALUE_TEXT, "project", REQUIRED, "A project with an award."},
            {"--month M", VALUE_TEXT, "month", OPTIONAL, "An open month; the first unless given."},
            REASON_OPTION, {"--undo", VALUE_NONE, "undo", OPTIONAL, "Take the waiver back."},
            DOMAIN_OPTION("domain"))},
        .request = REQUEST(waive_penalty),
        .print_in_context = print_waiver,
    },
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
        .list = {"projects", .fill_row = fill_forecast},
        .print = print_forecast_legend,
    },
    {0},
};
