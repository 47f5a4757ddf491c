/* jeopardy run, show and waive. What they print is sent on as email, so it is plain and narrow. */
#include "client/fsctl/commands/options.h"
#include "client/output/display.h"
#include "lib/engine/model/closing_outcome.h"

typedef Fairshare__V1__Closing Closing;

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

static void print_heading(const Closing *closing)
{
    TextBuffer heading = {0};
    text_append(&heading, "Closing of %s", closing->month);
    paragraph_add_domain(&heading, closing->domain);
    text_append(&heading, " (month %d of %d)", closing->month_of_year, LAST_MONTH);
    size_t length = heading.count;
    paragraph_print(&heading, 0);
    for (size_t i = 0; i < length && i < PARAGRAPH_WIDTH; i++) {
        putchar('=');
    }
    puts("\n");
}

static void add_pool_sources(TextBuffer *sentence, const Closing *closing)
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

static int64_t count_rewarded(const Closing *closing)
{
    int64_t count = 0;
    for (size_t i = 0; i < closing->n_projects; i++) {
        count += closing->projects[i]->outcome ==
                 FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_REWARDED;
    }
    return count;
}

static void print_pool(const Closing *closing)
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
                    display_amount_of(count_rewarded(closing), "project").text);
    }
    if (closing->unreleased > 0 && closing->month_of_year != LAST_MONTH) {
        text_append(&text, " The reserve has %s core-hours left.",
                    units_format_core_hours(closing->unreleased).text);
    }
    paragraph_print(&text, 0);
}

static void print_projects(const Closing *closing)
{
    static const Column columns[] = {
        {"PROJECT", 0},
        {"USED", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"BEFORE", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"AFTER", COLUMN_RIGHT},
        {"OUTCOME", COLUMN_WHOLE},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < closing->n_projects; i++) {
        const Fairshare__V1__ClosingProject *project = closing->projects[i];
        table_add_row(&table, 0);
        table_add_cell(&table, project->project);
        table_add_core_hours(&table, project->usage);
        table_add_core_hours(&table, project->before);
        table_add_core_hours(&table, project->after);
        table_add_cell(&table, display_closing_outcome(project->outcome));
    }
    fputs(closing->n_projects > 0 ? "\n" : "", stdout);
    table_print(&table);
}

static void print_explanations(const Closing *closing)
{
    const char *gap = "\n";
    for (size_t i = 0; i < closing->n_projects; i++) {
        const Fairshare__V1__ClosingProject *project = closing->projects[i];
        if (project->before != project->after ||
            project->outcome == FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_WAIVED) {
            fputs(gap, stdout);
            gap = "";
            TextBuffer sentence = {0};
            text_append(&sentence, "%s: %s", project->project, project->explanation);
            paragraph_print(&sentence, SENTENCE_INDENT);
        }
    }
}

static void print_record(const Session *session, const Closing *closing)
{
    putchar('\n');
    TextBuffer text = {0};
    if (!session->is_dry_run) {
        text_append(&text, "Closed at %s by %s%s.", units_format_time(closing->closing_time).text,
                    closing->author, closing->forced ? ", although a cluster was silent" : "");
        paragraph_print(&text, 0);
    }
    text_append(&text, "Settings:");
    for (size_t i = 0; i < closing->n_settings; i++) {
        text_append(&text, " %s=%s", closing->settings[i]->key, closing->settings[i]->value);
    }
    paragraph_print(&text, SENTENCE_INDENT);
}

static void print_closings(const Session *session, Closing *const *closings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_heading(closings[i]);
        print_pool(closings[i]);
        print_projects(closings[i]);
        print_explanations(closings[i]);
        print_record(session, closings[i]);
    }
}

static void print_run(const Session *session, const void *response)
{
    const Fairshare__V1__RunJeopardyResponse *run = response;
    if (run->n_months == 0 && run->n_refusals == 0) {
        puts("Nothing to close: no month is due.");
        return;
    }
    print_closings(session, run->months, run->n_months);
    print_dry_run_notice(session);
}

static void print_past(const Session *session, const void *response)
{
    const Fairshare__V1__ListClosingsResponse *past = response;
    fputs(past->n_months == 0 ? "No closings match\n" : "", stdout);
    print_closings(session, past->months, past->n_months);
}

static ExitStatus run_closings(Session *session, const Command *command, Arguments *arguments)
{
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    session_print(session, reply, command->print);
    fflush(stdout);
    const Fairshare__V1__RunJeopardyResponse *run = (const void *)reply;
    for (size_t i = 0; i < run->n_refusals; i++) {
        fprintf(stderr, "fsctl: %s\n", run->refusals[i]);
        status = EXIT_REFUSED;
    }
    fairshare_free(reply);
    return status;
}

static ExitStatus run_show(Session *session, const Command *command, Arguments *arguments)
{
    if (arguments_have(arguments, "month") && arguments_have(arguments, "year")) {
        return session_fail_usage(session, "give --month or --year, not both");
    }
    return command_call(session, command, arguments);
}

static ExitStatus run_waive(Session *session, const Command *command, Arguments *arguments)
{
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    session_print(session, reply, NULL);
    if (!session->prints_json) {
        printf("Project %s is %s a penalty for %s\n",
               json_string_value(json_object_get(arguments->json, "project")),
               arguments_have(arguments, "undo") ? "no longer spared" : "spared",
               ((const Fairshare__V1__WaivePenaltyResponse *)reply)->month);
    }
    fairshare_free(reply);
    return EXIT_DONE;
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
        .run = run_closings,
        .print = print_run,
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
        .run = run_show,
        .print = print_past,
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
        .run = run_waive,
    },
    {0},
};
