#include <inttypes.h>

#include "client/fsctl/commands/ledger.h"
#include "client/fsctl/commands/options.h"
#include "client/fsctl/csv_output.h"
#include "client/fsctl/display.h"

typedef Fairshare__V1__GetStatementResponse Statement;
typedef Fairshare__V1__StatementMonth Month;
typedef Fairshare__V1__Intervention Intervention;

static void print_months(const Statement *statement)
{
    static const Column columns[] = {
        {"MONTH", COLUMN_WHOLE},
        {"OPENING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"GRANTED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"WITHDRAWN", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"USED", COLUMN_RIGHT | COLUMN_KEPT},
        {"REFUNDED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"REWARD", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"PENALTY", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"EXPIRED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"BALANCE", COLUMN_RIGHT | COLUMN_KEPT},
        {"CLOSED", COLUMN_OPTIONAL},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < statement->n_months; i++) {
        const Month *month = statement->months[i];
        table_add_row(&table, 0);
        table_add_cell(&table, month->month);
        table_add_core_hours(&table, month->opening_balance);
        table_add_cell(&table, display_core_hours(month->granted).text);
        table_add_cell(&table, display_core_hours(month->withdrawn).text);
        table_add_core_hours(&table, month->usage);
        table_add_cell(&table, display_core_hours(month->refunded).text);
        table_add_cell(&table, display_core_hours(month->rewarded).text);
        table_add_cell(&table, display_core_hours(month->penalized).text);
        table_add_cell(&table, display_core_hours(month->expired).text);
        table_add_core_hours(&table, month->closing_balance);
        table_add_cell(&table, month->closed ? "yes" : "no");
    }
    fputs(statement->n_months > 0 ? "\n" : "", stdout);
    table_print(&table);
}

static void explain_negative_usage(const Statement *statement)
{
    const char *gap = "\n";
    for (size_t i = 0; i < statement->n_months; i++) {
        if (statement->months[i]->usage < 0) {
            fputs(gap, stdout);
            gap = "";
            Paragraph text = {0};
            paragraph_add(&text,
                          "The usage of %s is negative because a job's end that was reported "
                          "late, or a reversed charge, took back usage of a closed month.",
                          statement->months[i]->month);
            paragraph_print(&text, 0);
        }
    }
}

static void print_members(const Statement *statement)
{
    static const Column columns[] = {
        {"MONTH", COLUMN_WHOLE},
        {"PROJECT", COLUMN_SECONDARY},
        {"USER", 0},
        {"USED", COLUMN_RIGHT},
        {"REFUNDED", COLUMN_RIGHT | COLUMN_IF_USED},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < statement->n_months; i++) {
        const Month *month = statement->months[i];
        for (size_t j = 0; j < month->n_members; j++) {
            const Fairshare__V1__MemberUsage *member = month->members[j];
            table_add_row(&table, 0);
            table_add_cell(&table, month->month);
            table_add_cell(&table, member->project);
            table_add_cell(&table, member->user);
            table_add_core_hours(&table, member->usage);
            table_add_cell(&table, display_core_hours(member->refunded).text);
        }
    }
    fputs(table.depths.count > 0 ? "\nUsage by user:\n" : "", stdout);
    table_print(&table);
}

/* Prints `*heading` before the first entry, and clears it. */
static void print_entries(const char **heading, Fairshare__V1__Entry *const *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Fairshare__V1__Entry *entry = entries[i];
        fputs(*heading, stdout);
        *heading = "";
        Paragraph text = {0};
        paragraph_add(&text, "%s Entry %" PRId64 ", ", entry->day, entry->id);
        paragraph_add_entry_kind(&text, entry);
        paragraph_add(&text, ": %s%s", entry->amount > 0 ? "+" : "",
                      units_format_core_hours(entry->amount).text);
        if (text_is_given(entry->author)) {
            paragraph_add(&text, ", by %s", entry->author);
        }
        if (entry->after_closing) {
            paragraph_add(&text, ", entered after its month was closed");
        }
        paragraph_add(&text, ". %s", entry->reason);
        paragraph_print(&text, (int)strlen(entry->day) + 1);
    }
}

static void add_deed(Paragraph *text, const Intervention *deed)
{
    ShortText hours = units_format_core_hours(deed->amount);
    switch (deed->kind) {
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_CHARGE:
        paragraph_add(text, "Charge %s of %s core-hours to %s was entered", deed->subject,
                      hours.text, deed->user);
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_CHARGE_REVERSAL:
        paragraph_add(text, "Charge %s of %s core-hours to %s was reversed", deed->subject,
                      hours.text, deed->user);
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_REFUND:
        if (text_is_given(deed->subject)) {
            paragraph_add(text, "%s core-hours of job %s were refunded", hours.text, deed->subject);
        } else {
            paragraph_add(text, "%s core-hours of %s were refunded", hours.text,
                          display_amount_of(deed->runs, "run").text);
        }
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_WAIVER:
        paragraph_add(text, "Any penalty for %s was waived", deed->subject);
        break;
    default:
        paragraph_add(text, "A change that this fsctl does not know was made");
    }
}

static void print_interventions(const Statement *statement)
{
    fputs(statement->n_interventions > 0 ? "\nDone by hand:\n" : "", stdout);
    for (size_t i = 0; i < statement->n_interventions; i++) {
        const Intervention *deed = statement->interventions[i];
        Paragraph text = {0};
        paragraph_add(&text, "%s ", deed->day);
        add_deed(&text, deed);
        if (text_is_given(deed->author)) {
            paragraph_add(&text, " by %s", deed->author);
        }
        paragraph_add(&text, ". %s", deed->reason);
        paragraph_print(&text, (int)strlen(deed->day) + 1);
    }
}

static void print_statement(const Session *session, const void *response)
{
    (void)session;
    const Statement *statement = response;
    Paragraph title = {0};
    paragraph_add(&title, "Statement of %s", statement->project);
    paragraph_add_domain(&title, statement->domain);
    paragraph_add(&title, " for allocation year %d", statement->year);
    paragraph_print(&title, 0);
    printf("Balance: %s core-hours at %s\n", units_format_core_hours(statement->balance).text,
           units_format_time(statement->time).text);
    print_months(statement);
    explain_negative_usage(statement);
    print_members(statement);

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

static void write_line(const Month *month, Line line)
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

static void write_month(const char *project, const Month *month)
{
    for (size_t i = 0; i < month->n_entries; i++) {
        const Fairshare__V1__Entry *entry = month->entries[i];
        Paragraph item = {0};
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

const Command statement_commands[] = {
    {
        .name = "statement",
        .summary = "Show a project's year, from award to balance.",
        .details = "It gives each month, the usage by user, and each entry, manual charge, refund "
                   "and waiver with its reason. In the CSV, the column core_hours adds up to the "
                   "balance.",
        .examples = "fsctl statement physics\n"
                    "fsctl statement physics --year 2026 --csv\n",
        .parameters = {PARAMETERS(
            {"PROJECT", VALUE_TEXT, "project", REQUIRED, "A project with an award."},
            YEAR_OPTION("The allocation year; the present one unless given."), CSV_OPTION,
            DOMAIN_OPTION("domain"))},
        .request = REQUEST(get_statement),
        .print = print_statement,
        .print_csv = write_statement,
    },
    {0},
};
