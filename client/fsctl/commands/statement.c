/* The statement command: one project's allocation year as text, as CSV and as an HTML report. */
#include <fairshare/v1/reports.pb-c.h>
#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/chart.h"
#include "client/fsctl/output/csv.h"
#include "client/fsctl/output/display.h"
#include "client/fsctl/output/html.h"

typedef Fairshare__V1__GetStatementResponse Statement;
typedef Fairshare__V1__StatementMonth StatementMonth;
typedef Fairshare__V1__Intervention Intervention;

/* ---- The tables and sentences that the text and the HTML report share ---- */

static Sentence statement_title(const Statement *statement)
{
    return sentence_format("Statement of %s%s for allocation year %d", statement->project,
                           display_in_domain(statement->domain).text, statement->year);
}

static Table *statement_months_table(const Statement *statement)
{
    Table *table = table_create();
    for (size_t i = 0; i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        table_add_row(table);
        table_add_cell(table, "MONTH", COLUMN_WHOLE, month->month);
        table_add_core_hours(table, "OPENING", COLUMN_OPTIONAL, month->opening_balance);
        table_add_core_hours(table, "GRANTED", COLUMN_IF_USED | COLUMN_KEPT, month->granted);
        table_add_core_hours(table, "WITHDRAWN", COLUMN_IF_USED | COLUMN_KEPT, month->withdrawn);
        table_add_core_hours(table, "USED", COLUMN_KEPT, month->usage);
        table_add_core_hours(table, "REFUNDED", COLUMN_IF_USED | COLUMN_KEPT, month->refunded);
        table_add_core_hours(table, "REWARD", COLUMN_IF_USED | COLUMN_KEPT, month->rewarded);
        table_add_core_hours(table, "PENALTY", COLUMN_IF_USED | COLUMN_KEPT, month->penalized);
        table_add_core_hours(table, "EXPIRED", COLUMN_IF_USED | COLUMN_KEPT, month->expired);
        table_add_core_hours(table, "BALANCE", COLUMN_KEPT, month->closing_balance);
        table_add_cell(table, "CLOSED", COLUMN_OPTIONAL, month->closed ? "yes" : "no");
    }
    return table;
}

static Table *statement_members_table(const Statement *statement)
{
    Table *table = table_create();
    for (size_t i = 0; i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        for (size_t j = 0; j < month->n_members; j++) {
            const Fairshare__V1__MemberUsage *member = month->members[j];
            table_add_row(table);
            table_add_cell(table, "MONTH", COLUMN_WHOLE, month->month);
            table_add_cell(table, "PROJECT", COLUMN_SECONDARY, member->project);
            table_add_cell(table, "USER", 0, member->user);
            table_add_core_hours(table, "USED", 0, member->usage);
            table_add_core_hours(table, "REFUNDED", COLUMN_IF_USED, member->refunded);
        }
    }
    return table;
}

/* A printf format. Its argument is the month. */
#define NEGATIVE_USAGE_NOTE                                                                        \
    "The usage of %s is negative because a job's end that was reported late, or a reversed "       \
    "charge, took back usage of a closed month."

/* Empties `text`. */
static void add_dated_row(Table *table, const char *day, TextBuffer *text)
{
    table_add_row(table);
    table_add_cell(table, "DAY", COLUMN_WHOLE, day);
    table_add_paragraph(table, "WHAT AND WHY", 0, text);
}

static void add_entries(Table *table, Fairshare__V1__Entry *const *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Fairshare__V1__Entry *entry = entries[i];
        TextBuffer text = {0};
        text_append(&text, "Entry %" PRId64 ", %s: %s%s", entry->id, display_entry_kind(entry).text,
                    entry->amount > 0 ? "+" : "", units_format_core_hours(entry->amount).text);
        if (text_is_given(entry->author)) {
            text_append(&text, ", by %s", entry->author);
        }
        if (entry->after_closing) {
            text_append(&text, ", entered after its month was closed");
        }
        text_append(&text, ". %s", entry->reason);
        add_dated_row(table, entry->day, &text);
    }
}

static void add_intervention_summary(TextBuffer *text, const Intervention *intervention)
{
    ShortText hours = units_format_core_hours(intervention->amount);
    switch (intervention->kind) {
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_CHARGE:
        text_append(text, "Charge %s of %s core-hours to %s was entered", intervention->subject,
                    hours.text, intervention->user);
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_CHARGE_REVERSAL:
        text_append(text, "Charge %s of %s core-hours to %s was reversed", intervention->subject,
                    hours.text, intervention->user);
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_REFUND:
        if (text_is_given(intervention->subject)) {
            text_append(text, "%s core-hours of job %s were refunded", hours.text,
                        intervention->subject);
        } else {
            text_append(text, "%s core-hours of %s were refunded", hours.text,
                        display_quantity(intervention->runs, "run").text);
        }
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_WAIVER:
        text_append(text, "Any penalty for %s was waived", intervention->subject);
        break;
    default:
        text_append(text, "A change that this fsctl does not know was made");
    }
}

typedef struct {
    Table *entries;
    Table *future_entries;
    Table *interventions; /* the charges, refunds and waivers that were made by hand */
} DatedTables;

static DatedTables statement_dated_tables(const Statement *statement)
{
    DatedTables tables = {table_create(), table_create(), table_create()};
    for (size_t i = 0; i < statement->n_months; i++) {
        add_entries(tables.entries, statement->months[i]->entries, statement->months[i]->n_entries);
    }
    add_entries(tables.future_entries, statement->future_entries, statement->n_future_entries);
    for (size_t i = 0; i < statement->n_interventions; i++) {
        const Intervention *intervention = statement->interventions[i];
        TextBuffer text = {0};
        add_intervention_summary(&text, intervention);
        if (text_is_given(intervention->author)) {
            text_append(&text, " by %s", intervention->author);
        }
        text_append(&text, ". %s", intervention->reason);
        add_dated_row(tables.interventions, intervention->day, &text);
    }
    return tables;
}

/* ---- The HTML report ---- */

typedef Fairshare__V1__MemberUsage MemberUsage;
typedef ARRAY(MemberUsage) Members;

enum {
    CHARTED_USERS_MAX = 12
};

static void add_headlines(Html *html, const Statement *statement)
{
    static const struct {
        const char *label;
        size_t offset; /* of the amount in a month */
        bool is_shown_if_zero;
    } sums[] = {
        {"Granted", offsetof(StatementMonth, granted), true},
        {"Withdrawn", offsetof(StatementMonth, withdrawn), false},
        {"Used", offsetof(StatementMonth, usage), true},
        {"Refunded", offsetof(StatementMonth, refunded), false},
        {"Rewards", offsetof(StatementMonth, rewarded), false},
        {"Penalties", offsetof(StatementMonth, penalized), false},
        {"Expired", offsetof(StatementMonth, expired), false},
    };
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        int64_t sum = 0;
        for (size_t j = 0; j < statement->n_months; j++) {
            sum = amount_add(sum, *(int64_t *)((char *)statement->months[j] + sums[i].offset));
        }
        if (sum != 0 || sums[i].is_shown_if_zero) {
            html_add_headline(html, sums[i].label, units_format_core_hours(sum).text);
        }
    }
    html_add_headline(html, "Balance", units_format_core_hours(statement->balance).text);
}

static json_t *balance_chart(const Statement *statement)
{
    Month first = 0;
    Error unused;
    bool has_begun =
        statement->n_months > 0 && month_parse(statement->months[0]->month, &first, &unused);
    json_t *chart = line_chart_new("Balance", "core-hours", AXIS_CALENDAR,
                                   chart_months_span(first, MONTHS_PER_YEAR));
    line_chart_add_series(chart, "Balance", 0, LINE_SHADED);
    for (size_t i = 0; has_begun && i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        Span span = chart_months_span(first + (Month)i, 1);
        bool has_ended = month->closed || i + 1 < statement->n_months;
        int64_t end = has_ended
                          ? span.until - 1
                          : amount_max(span.from, amount_min(statement->time, span.until - 1));
        double start = chart_core_hours(month->opening_balance) + chart_core_hours(month->granted) -
                       chart_core_hours(month->withdrawn);
        line_chart_add_point(chart, span.from, start);
        line_chart_add_point(
            chart, end, start - chart_core_hours(month->usage) + chart_core_hours(month->refunded));
        line_chart_add_point(chart, end, chart_core_hours(month->closing_balance));
    }
    return chart;
}

static void add_balance_section(Html *html, const Statement *statement)
{
    html_begin_section(html, "From award to balance");
    if (statement->n_months == 0) {
        html_add_text(html, "The year has not begun.");
        return;
    }
    html_add_text(
        html,
        "Usage is known by the month, so each month is drawn as a straight line. Its "
        "grants and withdrawals are at its start, and its reward, penalty or expiry at its end.");
    html_add_chart(html, balance_chart(statement));
    html_add_table(html, "Month by month", statement_months_table(statement));
    for (size_t i = 0; i < statement->n_months; i++) {
        if (statement->months[i]->usage < 0) {
            html_add_text(html, NEGATIVE_USAGE_NOTE, statement->months[i]->month);
        }
    }
}

static int compare_users(const void *left, const void *right)
{
    return strcmp(((const MemberUsage *)left)->user, ((const MemberUsage *)right)->user);
}

static int compare_usage(const void *left, const void *right)
{
    const MemberUsage *a = left;
    const MemberUsage *b = right;
    return a->usage != b->usage ? amount_compare(b->usage, a->usage) : compare_users(a, b);
}

/* Adds up each user's usage over all months and projects, and sorts the largest first. The names
 * are borrowed from the statement. */
static Members usage_by_user(const Statement *statement)
{
    Members all = {0};
    for (size_t i = 0; i < statement->n_months; i++) {
        for (size_t j = 0; j < statement->months[i]->n_members; j++) {
            ARRAY_PUSH(all, *statement->months[i]->members[j]);
        }
    }
    ARRAY_SORT(all, compare_users);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (kept > 0 && compare_users(&all.items[kept - 1], &all.items[i]) == 0) {
            all.items[kept - 1].usage = amount_add(all.items[kept - 1].usage, all.items[i].usage);
        } else {
            all.items[kept++] = all.items[i];
        }
    }
    all.count = kept;
    ARRAY_SORT(all, compare_usage);
    return all;
}

static json_t *new_usage_chart(const char *title)
{
    json_t *chart = bar_chart_new(title, NULL);
    bar_chart_add_series(chart, "Used", 0);
    return chart;
}

static void add_usage_bar(json_t *chart, const char *name, int64_t usage)
{
    bar_chart_add_row(chart, name, COLOR_OF_SERIES);
    bar_chart_add_bar(chart, chart_core_hours(usage), units_format_core_hours(usage));
}

static void add_usage_section(Html *html, const Statement *statement)
{
    html_begin_section(html, "Usage");
    Members users = usage_by_user(statement);
    if (users.count == 0) {
        html_add_text(html, "Nothing has been used.");
        return;
    }
    json_t *by_month = new_usage_chart("By month");
    for (size_t i = 0; i < statement->n_months; i++) {
        add_usage_bar(by_month, statement->months[i]->month, statement->months[i]->usage);
    }
    json_t *by_user =
        new_usage_chart(users.count > CHARTED_USERS_MAX ? "By user, the largest" : "By user");
    for (size_t i = 0; i < users.count && i < CHARTED_USERS_MAX; i++) {
        add_usage_bar(by_user, users.items[i].user, users.items[i].usage);
    }
    ARRAY_FREE(users);
    html_add_small_chart(html, by_month);
    html_add_small_chart(html, by_user);
    html_add_table(html, "Usage by user", statement_members_table(statement));
}

static bool write_html_report(const char *path, const Statement *statement, Error *error)
{
    Html *html = html_begin(statement_title(statement).text);
    html_add_text(html, "As it stood at %s. All amounts are core-hours.",
                  units_format_time(statement->time).text);
    add_headlines(html, statement);
    add_balance_section(html, statement);
    add_usage_section(html, statement);
    html_begin_section(html, "The record");
    DatedTables tables = statement_dated_tables(statement);
    html_add_table(html, "Entries", tables.entries);
    html_add_table(html, "Entries yet to take effect", tables.future_entries);
    html_add_table(html, "Done by hand", tables.interventions);
    return html_write_file(html, path, error);
}

/* ---- Text ---- */

static void explain_negative_usage(const Statement *statement)
{
    const char *blank_line = "\n";
    for (size_t i = 0; i < statement->n_months; i++) {
        if (statement->months[i]->usage < 0) {
            fputs(blank_line, stdout);
            blank_line = "";
            print_paragraph(0, NEGATIVE_USAGE_NOTE, statement->months[i]->month);
        }
    }
}

/* Prints each row of a table from add_dated_row as a paragraph, and frees the table. */
static void print_dated_rows(const char *heading, Table *table)
{
    fputs(table_row_count(table) > 0 ? heading : "", stdout);
    const char *text = NULL;
    for (size_t i = 0; i < table_row_count(table); i++) {
        const char *day = table_next_cell(table, text);
        text = table_next_cell(table, day);
        print_paragraph((int)strlen(day) + 1, "%s %s", day, text);
    }
    table_free(table);
}

static void print_statement(const void *response)
{
    const Statement *statement = response;
    print_wrapped(stdout, statement_title(statement).text, 0, 0);
    printf("Balance: %s core-hours at %s\n", units_format_core_hours(statement->balance).text,
           units_format_time(statement->time).text);
    fputs(statement->n_months > 0 ? "\n" : "", stdout);
    table_print(statement_months_table(statement));
    explain_negative_usage(statement);
    Table *members = statement_members_table(statement);
    fputs(table_row_count(members) > 0 ? "\nUsage by user:\n" : "", stdout);
    table_print(members);

    DatedTables tables = statement_dated_tables(statement);
    print_dated_rows("\nEntries:\n", tables.entries);
    print_dated_rows("\nEntries yet to take effect:\n", tables.future_entries);
    print_dated_rows("\nDone by hand:\n", tables.interventions);
}

/* ---- CSV ---- */

typedef struct {
    const char *item;
    const char *project;
    const char *user;
    OptionalAmount change;
    OptionalAmount balance;
    const Fairshare__V1__Entry *entry; /* or NULL */
} CsvLine;

static void add_optional_core_hours(CsvRow *row, OptionalAmount amount)
{
    if (amount.given) {
        csv_row_add_core_hours(row, amount.value);
    } else {
        csv_row_add_text(row, "");
    }
}

static void print_csv_line(const StatementMonth *month, CsvLine line)
{
    const Fairshare__V1__Entry *entry = line.entry;
    CsvRow row = {0};
    csv_row_add_text(&row, month->month);
    csv_row_add_text(&row, line.item);
    csv_row_add_text(&row, line.project);
    csv_row_add_text(&row, line.user != NULL ? line.user : "");
    add_optional_core_hours(&row, line.change);
    add_optional_core_hours(&row, line.balance);
    csv_row_add_text(&row, entry != NULL ? units_format("%" PRId64, entry->id).text : "");
    csv_row_add_text(&row, entry != NULL ? entry->day : "");
    csv_row_add_text(&row, entry != NULL ? entry->author : "");
    csv_row_add_text(&row, entry != NULL ? entry->reason : "");
    csv_row_end(&row);
}

static void print_csv_month(const char *project, const StatementMonth *month)
{
    for (size_t i = 0; i < month->n_entries; i++) {
        const Fairshare__V1__Entry *entry = month->entries[i];
        Sentence item = display_entry_kind(entry);
        bool affects_balance = entry->reverses == 0 && entry->reversed_by == 0;
        print_csv_line(month,
                       (CsvLine){item.text, entry->project,
                                 .change = {affects_balance, entry->amount}, .entry = entry});
    }
    for (size_t i = 0; i < month->n_members; i++) {
        const Fairshare__V1__MemberUsage *member = month->members[i];
        if (member->usage != 0) {
            print_csv_line(month, (CsvLine){"usage", member->project, member->user,
                                            .change = amount_given(-member->usage)});
        }
        if (member->refunded != 0) {
            print_csv_line(month, (CsvLine){"refund", member->project, member->user,
                                            .change = amount_given(member->refunded)});
        }
    }
    print_csv_line(month,
                   (CsvLine){"balance", project, .balance = amount_given(month->closing_balance)});
}

static void print_csv(const void *response)
{
    const Statement *statement = response;
    puts("month,item,project,user,core_hours,balance,entry,day,author,reason");
    for (size_t i = 0; i < statement->n_months; i++) {
        print_csv_month(statement->project, statement->months[i]);
    }
}

/* ---- The command ---- */

static bool run_statement(Session *session, Arguments *arguments, Error *error)
{
    const char *html_path = arguments_take_path(arguments, "html");
    if (!arguments_take_csv(arguments, session, error) ||
        (html_path != NULL && !html_check_path(html_path, error))) {
        return false;
    }
    const Statement *statement = command_send(session, arguments, error);
    if (statement == NULL ||
        (html_path != NULL && !write_html_report(html_path, statement, error))) {
        return false;
    }
    command_print(session, arguments, statement);
    return true;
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
        .print = print_statement,
        .print_csv = print_csv,
    },
    {0},
};
