/* The commands that show balances and the ledger, and those that make the ledger's entries. */
#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "client/import/award_file.h"

/* ---- balance ---- */

static void fill_balance(Table *table, const void *item)
{
    const Fairshare__V1__Balance *balance = item;
    table_add_cell(table, "PROJECT", 0, balance->project);
    table_add_core_hours(table, "ALLOCATION", COLUMN_SECONDARY, balance->allocation);
    table_add_core_hours(table, "USED", COLUMN_SECONDARY, balance->usage);
    table_add_core_hours(table, "BALANCE", 0, balance->balance);
    table_add_core_hours(table, "RUNNING", COLUMN_OPTIONAL, balance->running);
    table_add_core_hours(table, "PENDING", COLUMN_OPTIONAL, balance->pending);
    table_add_cell(table, "RUNS OUT", COLUMN_WHOLE, display_run_out_day(balance));
}

static void print_balance_legend(const void *response)
{
    const Fairshare__V1__ListBalancesResponse *list = response;
    if (list->n_balances == 0) {
        printf("No awards for %d; see fsctl help allocation award\n", list->year);
        return;
    }
    putchar('\n');
    print_paragraph(0, "Core-hours of allocation year %d%s at %s", list->year,
                    display_in_domain(list->domain).text, units_format_time(list->time).text);
}

/* ---- ledger, and its entries ---- */

static void fill_entry(Table *table, const void *item)
{
    const Fairshare__V1__Entry *entry = item;
    table_add_number(table, "ENTRY", 0, units_format("%" PRId64, entry->id));
    table_add_number(table, "YEAR", COLUMN_OPTIONAL, units_format("%d", entry->year));
    table_add_cell(table, "DAY", COLUMN_WHOLE, entry->day);
    table_add_cell(table, "PROJECT", 0, entry->project);
    table_add_cell(table, "KIND", COLUMN_WHOLE, display_entry_kind(entry).text);
    table_add_core_hours(table, "CORE-HOURS", 0, entry->amount);
    table_add_cell(table, "AUTHOR", COLUMN_IF_USED | COLUMN_OPTIONAL, entry->author);
    table_add_cell(table, "REASON", COLUMN_IF_USED | COLUMN_SECONDARY, entry->reason);
}

static const Parameter entry_project[] = {
    {"PROJECT", VALUE_TEXT, "project", REQUIRED, "The project."},
    {0},
};

static const Parameter entry_options[] = {
    AMOUNT_OPTION, ENTRY_YEAR_OPTION,       ENTRY_DATE_OPTION,
    REASON_OPTION, DOMAIN_OPTION("domain"), {0},
};

#define ADDS_ENTRY(kind)                                                                           \
    .request = REQUEST(add_entry), .preset = "{\"kind\": \"ENTRY_KIND_" kind "\"}",                \
    .list = {"entries", .fill_row = fill_entry}

/* ---- import awards ---- */

typedef Fairshare__V1__ImportAwardsRequest Request;
typedef Fairshare__V1__ImportAwardsResponse Response;

static void fill_imported_project(Table *table, const void *item)
{
    const Fairshare__V1__ImportedProject *project = item;
    table_add_cell(table, "PROJECT", 0, project->project);
    table_add_cell(table, "NEW", COLUMN_IF_USED, project->is_new ? "yes" : "");
    table_add_core_hours(table, "AWARD", COLUMN_IF_USED, project->amount);
    table_add_cell(table, "YEAR", COLUMN_RIGHT | COLUMN_IF_USED,
                   project->year != 0 ? units_format("%d", project->year).text : "");
    table_add_cell(table, "DAY", COLUMN_WHOLE | COLUMN_IF_USED, project->day);
    table_add_names(table, "NEW MEMBERS", COLUMN_IF_USED, project->new_users, project->n_new_users);
}

static void print_import_result(const Session *session, const Response *result)
{
    int64_t amount = 0;
    int64_t awards = 0;
    int64_t projects = 0;
    int64_t members = 0;
    for (size_t i = 0; i < result->n_projects; i++) {
        const Fairshare__V1__ImportedProject *project = result->projects[i];
        amount = amount_add(amount, project->amount);
        awards += project->amount > 0;
        projects += project->is_new;
        members += (int64_t)project->n_new_users;
    }
    table_print(table_add_rows(table_create(), result->projects, result->n_projects,
                               fill_imported_project));
    fputs(result->n_projects > 0 ? "\n" : "", stdout);
    printf("%s %s, %s and %s of %s core-hours\n", result->applied ? "Added" : "Would add",
           display_quantity(projects, "project").text, display_quantity(members, "member").text,
           display_quantity(awards, "award").text, units_format_core_hours(amount).text);
    print_dry_run_notice(session);
}

/* Adds the problems that the daemon found, except on lines that already have one. The added
 * problems are borrowed from `result`. */
static void merge_problems(RemarkList *problems, const Response *result)
{
    size_t local_count = problems->count;
    for (size_t i = 0; i < result->n_problems; i++) {
        if (local_count == 0 || bsearch(&result->problems[i], problems->items, local_count,
                                        sizeof(*problems->items), remarks_compare_lines) == NULL) {
            ARRAY_PUSH(*problems, result->problems[i]);
        }
    }
    ARRAY_SORT(*problems, remarks_compare_lines);
}

/* A file with bad rows is still sent, as a dry run, so that all its problems show at once. */
static bool send_rows(Session *session, Request *request, const char *path, AwardFile *file,
                      Error *error)
{
    if (file->rows.count == 0 && file->remarks.problems.count > 0) {
        session_refuse_file(session, RESPONSE(import_awards), path, &file->remarks.problems);
        return true;
    }
    for (size_t i = 0; i < file->placeholders.count; i++) {
        ARRAY_PUSH(file->rows, file->placeholders.items[i]);
    }
    request->rows = file->rows.items;
    request->n_rows = file->rows.count;
    request->dry_run = request->dry_run || file->remarks.problems.count > 0;
    const Response *result = session_call(session, request, error);
    if (result == NULL) {
        print_remarks(path, "", &file->remarks.problems);
        return false;
    }
    merge_problems(&file->remarks.problems, result);
    if (file->remarks.problems.count > 0) {
        session_refuse_file(session, RESPONSE(import_awards), path, &file->remarks.problems);
    } else if (!session_print_json(session, result)) {
        print_import_result(session, result);
    }
    return true;
}

/* Awards without a year or a date go into the present year, so a file that names another year is
 * refused. The present year is read from the balances. A dry run cannot be used for that, because
 * it fails if a row conflicts with this year's awards, as next year's rows do. */
static bool check_year(Session *session, const Request *request, const char *path, int named_year,
                       Error *error)
{
    if (named_year == 0 || request->year != 0 || text_is_given(request->date)) {
        return true;
    }
    Fairshare__V1__ListBalancesRequest query = FAIRSHARE__V1__LIST_BALANCES_REQUEST__INIT;
    query.domain = request->domain;
    const Fairshare__V1__ListBalancesResponse *balances = session_call(session, &query, error);
    if (balances == NULL) {
        return false;
    }
    return balances->year == named_year ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "%s names the year %d, but its awards would go into allocation year %d; say which "
                "is meant with --year",
                path, named_year, balances->year);
}

/* Checks each end date in the file against the day on which its award would take effect. A dry
 * run gives those days. */
static bool check_end_dates(Session *session, Request dry_run, AwardFile *file, Error *error)
{
    if (file->ends.all.count == 0) {
        return true;
    }
    dry_run.rows = file->rows.items;
    dry_run.n_rows = file->rows.count;
    dry_run.dry_run = true;
    const Response *result = session_call(session, &dry_run, error);
    for (size_t i = 0; result != NULL && i < result->n_projects; i++) {
        award_file_check_end(file, result->projects[i]->project, result->projects[i]->day);
    }
    ARRAY_SORT(file->remarks.problems, remarks_compare_lines);
    return result != NULL;
}

static bool run_import(Session *session, Arguments *arguments, Error *error)
{
    const char *path = arguments_take_path(arguments, "file");
    Request *request = command_make_request(session, arguments, error);
    if (request == NULL) {
        return false;
    }
    AwardFile file;
    bool is_read = award_file_read(&file, session->arena, path, error);
    print_remarks(path, "note: ", &file.remarks.notes);
    bool is_done = is_read && check_year(session, request, path, file.year, error) &&
                   check_end_dates(session, *request, &file, error) &&
                   send_rows(session, request, path, &file, error);
    award_file_free(&file);
    return is_done;
}

const Command allocation_commands[] = {
    {
        .name = "balance",
        .summary = "Show what is left of each allocation, this second.",
        .details = "RUNNING and PENDING are what those jobs may still take before their limits. "
                   "RUNS OUT is the day on which the balance is gone, if running jobs reach their "
                   "limits and the project keeps at least its present pace.",
        .examples = "fsctl balance\n"
                    "fsctl --json balance physics\n",
        .parameters = {PARAMETERS(COVERED_PROJECT, DOMAIN_OPTION("domain"))},
        .request = REQUEST(list_balances),
        .list = {"balances", .fill_row = fill_balance},
        .print = print_balance_legend,
    },
    {
        .name = "ledger",
        .summary = "List awards, penalties and every other entry.",
        .examples = "fsctl ledger\n"
                    "fsctl ledger physics --year 2026\n",
        .parameters = {PARAMETERS({"PROJECT", VALUE_TEXT, "project", OPTIONAL,
                                   "Only this project's, and those beneath it."},
                                  YEAR_OPTION("Only this allocation year's."),
                                  DOMAIN_OPTION("domain"))},
        .request = REQUEST(list_entries),
        .list = {"entries", .fill_row = fill_entry, .if_empty = "No entries match"},
    },
    {
        .name = "allocation award",
        .summary = "Give a project its core-hours for a year.",
        .details = "An award covers all usage beneath the project, so no project above or beneath "
                   "it may have one for the same year.",
        .examples = "fsctl allocation award physics --core-hours 12M\n"
                    "fsctl allocation award physics --core-hours 15,000,000 --year 2027\n",
        .parameters = {entry_project, entry_options},
        ADDS_ENTRY("AWARD"),
    },
    {
        .name = "allocation supplement",
        .summary = "Add core-hours to a project's award.",
        .examples =
            "fsctl allocation supplement physics --core-hours 500k --reason 'Autumn call'\n",
        .parameters = {entry_project, entry_options},
        ADDS_ENTRY("SUPPLEMENT"),
    },
    {
        .name = "allocation withdraw",
        .summary = "Take core-hours from a project's balance.",
        .examples = "fsctl allocation withdraw physics --core-hours 1M --reason 'Handed back'\n",
        .parameters = {entry_project, entry_options},
        ADDS_ENTRY("WITHDRAWAL"),
    },
    {
        .name = "allocation transfer",
        .summary = "Move core-hours from one project to another.",
        .examples = "fsctl allocation transfer physics --to biology --core-hours 250k\n",
        .parameters = {entry_project,
                       PARAMETERS({"--to P", VALUE_TEXT, "to_project", REQUIRED,
                                   "The project that receives them."}),
                       entry_options},
        ADDS_ENTRY("TRANSFER_OUT"),
    },
    {
        .name = "allocation reverse",
        .summary = "Undo a mistaken entry.",
        .details = "The entry stays in the ledger, and counts for nothing. Both halves of a "
                   "transfer are reversed. Months that are closed stay as they are.",
        .examples = "fsctl allocation reverse 17 --reason 'One zero too many'\n",
        .parameters = {PARAMETERS(
            {"ENTRY", VALUE_COUNT, "id", REQUIRED, "Its number, as fsctl ledger shows it."},
            REASON_OPTION)},
        .request = REQUEST(reverse_entry),
        .list = {"entries", .fill_row = fill_entry},
    },
    {
        .name = "import awards",
        .summary = "Enter awards, projects and members from CSV.",
        .details =
            "The header names the columns: project, and any of core-hours, members, parent, "
            "date, reason, status, shares, user shares and recovery rate. A row's own date and "
            "reason go before "
            "the options. If any row is bad, each is named and nothing is imported. "
            "A file that names a year other than the present one needs --year. "
            "Importing the same file again changes nothing.",
        .examples = "fsctl import awards awards.csv --dry-run\n"
                    "fsctl import awards awards.csv --year 2027 --reason 'Annual call'\n",
        .parameters = {PARAMETERS({"FILE", VALUE_PATH, "file", REQUIRED,
                                   "UTF-8, of up to 4 MiB and 20,000 rows; - for standard input."},
                                  ENTRY_YEAR_OPTION, ENTRY_DATE_OPTION, REASON_OPTION,
                                  DRY_RUN_OPTION, DOMAIN_OPTION("domain"))},
        .request = REQUEST(import_awards),
        .run = run_import,
    },
    {0},
};
