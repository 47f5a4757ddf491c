#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/html/report_file.h"
#include "client/output/csv_output.h"
#include "client/output/display.h"
#include "client/views/entry_kind.h"
#include "client/views/statement_parts.h"
#include "client/views/statement_report.h"

static void explain_negative_usage(const Statement *statement)
{
    const char *gap = "\n";
    for (size_t i = 0; i < statement->n_months; i++) {
        if (statement->months[i]->usage < 0) {
            fputs(gap, stdout);
            gap = "";
            TextBuffer text = {0};
            paragraph_add_negative_usage(&text, statement->months[i]);
            paragraph_print(&text, 0);
        }
    }
}

/* Prints `*heading` before the first entry, and clears it. */
static void print_entries(const char **heading, Fairshare__V1__Entry *const *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Fairshare__V1__Entry *entry = entries[i];
        fputs(*heading, stdout);
        *heading = "";
        TextBuffer text = {0};
        text_append(&text, "%s ", entry->day);
        paragraph_add_entry(&text, entry);
        paragraph_print(&text, (int)strlen(entry->day) + 1);
    }
}

static void print_interventions(const Statement *statement)
{
    fputs(statement->n_interventions > 0 ? "\nDone by hand:\n" : "", stdout);
    for (size_t i = 0; i < statement->n_interventions; i++) {
        const Intervention *deed = statement->interventions[i];
        TextBuffer text = {0};
        text_append(&text, "%s ", deed->day);
        paragraph_add_intervention(&text, deed);
        paragraph_print(&text, (int)strlen(deed->day) + 1);
    }
}

static void print_statement(const Session *session, const void *response)
{
    (void)session;
    const Statement *statement = response;
    TextBuffer title = statement_title(statement);
    paragraph_print(&title, 0);
    printf("Balance: %s core-hours at %s\n", units_format_core_hours(statement->balance).text,
           units_format_time(statement->time).text);
    Table months = statement_months_table(statement);
    fputs(statement->n_months > 0 ? "\n" : "", stdout);
    table_print(&months);
    explain_negative_usage(statement);
    Table members = statement_members_table(statement);
    fputs(members.depths.count > 0 ? "\nUsage by user:\n" : "", stdout);
    table_print(&members);

    const char *heading = "\nEntries:\n";
    for (size_t i = 0; i < statement->n_months; i++) {
        print_entries(&heading, statement->months[i]->entries, statement->months[i]->n_entries);
    }
    heading = "\nEntries yet to take effect:\n";
    print_entries(&heading, statement->future_entries, statement->n_future_entries);
    print_interventions(statement);
}

/* A row of the CSV. The changes add up to the balance. */
typedef struct {
    const char *item;
    const char *project;
    const char *user;
    OptionalAmount change;
    OptionalAmount balance;
    const Fairshare__V1__Entry *entry; /* or NULL */
} Line;

static void add_optional(CsvRow *row, OptionalAmount amount)
{
    if (amount.given) {
        csv_row_add_core_hours(row, amount.value);
    } else {
        csv_row_add_text(row, "");
    }
}

static void write_line(const StatementMonth *month, Line line)
{
    const Fairshare__V1__Entry *entry = line.entry;
    CsvRow row = {0};
    csv_row_add_text(&row, month->month);
    csv_row_add_text(&row, line.item);
    csv_row_add_text(&row, line.project);
    csv_row_add_text(&row, line.user != NULL ? line.user : "");
    add_optional(&row, line.change);
    add_optional(&row, line.balance);
    csv_row_add_text(&row, entry != NULL ? units_format("%" PRId64, entry->id).text : "");
    csv_row_add_text(&row, entry != NULL ? entry->day : "");
    csv_row_add_text(&row, entry != NULL ? entry->author : "");
    csv_row_add_text(&row, entry != NULL ? entry->reason : "");
    csv_row_end(&row);
}

static void write_month(const char *project, const StatementMonth *month)
{
    for (size_t i = 0; i < month->n_entries; i++) {
        const Fairshare__V1__Entry *entry = month->entries[i];
        TextBuffer item = {0};
        paragraph_add_entry_kind(&item, entry);
        bool counts = entry->reverses == 0 && entry->reversed_by == 0;
        write_line(month, (Line){item.items, entry->project, .change = {counts, entry->amount},
                                 .entry = entry});
        ARRAY_FREE(item);
    }
    for (size_t i = 0; i < month->n_members; i++) {
        const Fairshare__V1__MemberUsage *member = month->members[i];
        if (member->usage != 0) {
            write_line(month, (Line){"usage", member->project, member->user,
                                     .change = amount_given(-member->usage)});
        }
        if (member->refunded != 0) {
            write_line(month, (Line){"refund", member->project, member->user,
                                     .change = amount_given(member->refunded)});
        }
    }
    write_line(month, (Line){"balance", project, .balance = amount_given(month->closing_balance)});
}

static void write_statement(const Session *session, const void *response)
{
    (void)session;
    const Statement *statement = response;
    puts("month,item,project,user,core_hours,balance,entry,day,author,reason");
    for (size_t i = 0; i < statement->n_months; i++) {
        write_month(statement->project, statement->months[i]);
    }
}

static ExitStatus run_statement(Session *session, const Command *command, Arguments *arguments)
{
    const char *html_path = arguments_take_path(arguments, "html");
    bool prints_csv = false;
    if (arguments_take_csv(arguments, session, &prints_csv) != EXIT_DONE) {
        return EXIT_USAGE;
    }
    Error error;
    if (html_path != NULL && !report_file_check(html_path, &error)) {
        return session_fail(session, EXIT_REFUSED, &error);
    }
    ProtobufCMessage *response = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &response);
    if (status != EXIT_DONE) {
        return status;
    }
    if (html_path == NULL || statement_report_write(html_path, (Statement *)response, &error)) {
        session_print(session, response, prints_csv ? write_statement : print_statement);
    } else {
        status = session_fail(session, EXIT_REFUSED, &error);
    }
    fairshare_free(response);
    return status;
}

const Command statement_commands[] = {
    {
        .name = "statement",
        .summary = "Show a project's year, from award to balance.",
        .details = "It gives each month, the usage by user, and each entry, manual charge, refund "
                   "and waiver with its reason. In the CSV, the column core_hours adds up to the "
                   "balance.",
        .examples = "fsctl statement physics\n"
                    "fsctl statement physics --year 2026 --csv\n"
                    "fsctl statement physics --html physics.html\n",
        .parameters = {PARAMETERS(
            {"PROJECT", VALUE_TEXT, "project", REQUIRED, "A project with an award."},
            YEAR_OPTION("The allocation year; the present one unless given."), CSV_OPTION,
            HTML_OPTION, DOMAIN_OPTION("domain"))},
        .request = REQUEST(get_statement),
        .run = run_statement,
    },
    {0},
};
