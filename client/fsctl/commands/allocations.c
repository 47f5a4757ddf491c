/* The commands that show balances and the ledger, and those that make the ledger's entries. */
#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/remark_output.h"
#include "client/fsctl/output/display.h"
#include "client/import/award_file.h"

/* ---- balance ---- */

static void print_balances(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"PROJECT", 0},
        {"ALLOCATION", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"USED", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"BALANCE", COLUMN_RIGHT},
        {"RUNNING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"PENDING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"RUNS OUT", COLUMN_WHOLE},
    };
    const Fairshare__V1__ListBalancesResponse *list = response;
    if (list->n_balances == 0) {
        printf("No awards for %d; see fsctl help allocation award\n", list->year);
        return;
    }
    Table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_balances; i++) {
        const Fairshare__V1__Balance *balance = list->balances[i];
        table_add_row(table);
        table_add_cell(table, balance->project);
        table_add_core_hours(table, balance->allocation);
        table_add_core_hours(table, balance->usage);
        table_add_core_hours(table, balance->balance);
        table_add_core_hours(table, balance->running);
        table_add_core_hours(table, balance->pending);
        table_add_cell(table, display_run_out(balance));
    }
    table_print(table);
    putchar('\n');
    TextBuffer ending = {0};
    text_append(&ending, "Core-hours of allocation year %d", list->year);
    paragraph_add_domain(&ending, list->domain);
    text_append(&ending, " at %s", units_format_time(list->time).text);
    paragraph_print(&ending, 0);
}

/* ---- ledger, and its entries ---- */

static void print_entries(Fairshare__V1__Entry *const *entries, size_t count)
{
    static const Column columns[] = {
        {"ENTRY", COLUMN_RIGHT},
        {"YEAR", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"DAY", COLUMN_WHOLE},
        {"PROJECT", 0},
        {"KIND", COLUMN_WHOLE},
        {"CORE-HOURS", COLUMN_RIGHT},
        {"AUTHOR", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"REASON", COLUMN_IF_USED | COLUMN_SECONDARY},
    };
    Table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        const Fairshare__V1__Entry *entry = entries[i];
        TextBuffer kind = {0};
        paragraph_add_entry_kind(&kind, entry);
        table_add_row(table);
        table_add_cell(table, units_format("%" PRId64, entry->id).text);
        table_add_cell(table, units_format("%d", entry->year).text);
        table_add_cell(table, entry->day);
        table_add_cell(table, entry->project);
        table_add_paragraph(table, &kind);
        table_add_core_hours(table, entry->amount);
        table_add_cell(table, entry->author);
        table_add_cell(table, entry->reason);
    }
    table_print(table);
}

static void print_ledger(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__ListEntriesResponse *ledger = response;
    fputs(ledger->n_entries == 0 ? "No entries match\n" : "", stdout);
    print_entries(ledger->entries, ledger->n_entries);
}

static void print_added_entries(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__AddEntryResponse *added = response;
    print_entries(added->entries, added->n_entries);
}

static void print_reversals(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__ReverseEntryResponse *reversals = response;
    print_entries(reversals->entries, reversals->n_entries);
    print_warning(reversals->warning);
}

/* The command's verb gives the kind of the entry. */
static ExitStatus run_entry(Session *session, const Command *command, Arguments *arguments)
{
    static const struct {
        const char *verb;
        const char *kind;
    } kinds[] = {
        {"award", "ENTRY_KIND_AWARD"},
        {"supplement", "ENTRY_KIND_SUPPLEMENT"},
        {"withdraw", "ENTRY_KIND_WITHDRAWAL"},
        {"transfer", "ENTRY_KIND_TRANSFER_OUT"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(command_verb(command), kinds[i].verb) == 0) {
            json_object_set_new(arguments->json, "kind", json_string(kinds[i].kind));
        }
    }
    return command_call(session, command, arguments);
}

static const Parameter entry_project[] = {
    {"PROJECT", VALUE_TEXT, "project", REQUIRED, "The project."},
    {0},
};

static const Parameter entry_options[] = {
    AMOUNT_OPTION, ENTRY_YEAR_OPTION,       ENTRY_DATE_OPTION,
    REASON_OPTION, DOMAIN_OPTION("domain"), {0},
};

#define ADDS_AN_ENTRY .request = REQUEST(add_entry), .run = run_entry, .print = print_added_entries

/* ---- import awards ---- */

typedef Fairshare__V1__ImportAwardsRequest Request;
typedef Fairshare__V1__ImportAwardsResponse Response;

static void print_imported_projects(const Response *result)
{
    static const Column columns[] = {
        {"PROJECT", 0},
        {"NEW", COLUMN_IF_USED},
        {"AWARD", COLUMN_RIGHT | COLUMN_IF_USED},
        {"YEAR", COLUMN_RIGHT | COLUMN_IF_USED},
        {"DAY", COLUMN_WHOLE | COLUMN_IF_USED},
        {"NEW MEMBERS", COLUMN_IF_USED},
    };
    Table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < result->n_projects; i++) {
        const Fairshare__V1__ImportedProject *project = result->projects[i];
        table_add_row(table);
        table_add_cell(table, project->project);
        table_add_cell(table, project->is_new ? "yes" : "");
        table_add_cell(table, display_core_hours(project->amount).text);
        table_add_cell(table, project->year != 0 ? units_format("%d", project->year).text : "");
        table_add_cell(table, project->day);
        table_add_names(table, project->new_users, project->n_new_users);
    }
    table_print(table);
    fputs(result->n_projects > 0 ? "\n" : "", stdout);
}

static void print_import(const Session *session, const void *response)
{
    const Response *result = response;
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
    print_imported_projects(result);
    printf("%s %s, %s and %s of %s core-hours\n", result->applied ? "Added" : "Would add",
           display_quantity(projects, "project").text, display_quantity(members, "member").text,
           display_quantity(awards, "award").text, units_format_core_hours(amount).text);
    print_dry_run_notice(session);
}

/* Adds the problems that the daemon found, except on lines that already have one. The added
 * problems are borrowed from `result`. */
static void merge_problems(Remarks *problems, const Response *result)
{
    size_t own_count = problems->count;
    for (size_t i = 0; i < result->n_problems; i++) {
        if (own_count == 0 || bsearch(&result->problems[i], problems->items, own_count,
                                      sizeof(*problems->items), remarks_compare_lines) == NULL) {
            ARRAY_PUSH(*problems, result->problems[i]);
        }
    }
    ARRAY_SORT(*problems, remarks_compare_lines);
}

static ExitStatus refuse_file(const Session *session, const char *path, const Remarks *problems)
{
    Response merged = FAIRSHARE__V1__IMPORT_AWARDS_RESPONSE__INIT;
    merged.problems = problems->items;
    merged.n_problems = problems->count;
    session_print(session, &merged.base, NULL);
    return remarks_refuse(path, problems);
}

/* A file with bad rows is still sent, as a dry run, so that all its problems show at once. */
static ExitStatus send_rows(const Session *session, Request *request, const char *path,
                            AwardFile *file)
{
    if (file->rows.count == 0 && file->problems.count > 0) {
        return refuse_file(session, path, &file->problems);
    }
    for (size_t i = 0; i < file->placeholders.count; i++) {
        ARRAY_PUSH(file->rows, file->placeholders.items[i]);
    }
    request->rows = file->rows.items;
    request->n_rows = file->rows.count;
    request->dry_run = request->dry_run || file->problems.count > 0;

    ProtobufCMessage *reply = NULL;
    FairshareStatus call_status = fairshare_call(session->client, &request->base, &reply);
    if (call_status != FAIRSHARE_OK) {
        remarks_print(path, "", &file->problems);
        return session_fail_call(session, call_status);
    }
    merge_problems(&file->problems, (const Response *)reply);
    ExitStatus status = EXIT_DONE;
    if (file->problems.count > 0) {
        status = refuse_file(session, path, &file->problems);
    } else {
        session_print(session, reply, print_import);
    }
    fairshare_free(reply);
    return status;
}

/* Awards without a year or a date go into the present year, so a file that names another year is
 * refused. The present year is read from the balances. A dry run would not do: it fails if a row
 * clashes with this year's awards, as next year's rows do. */
static ExitStatus check_year(const Session *session, const Request *request, const char *path,
                             int named_year)
{
    if (named_year == 0 || request->year != 0 || text_is_given(request->date)) {
        return EXIT_DONE;
    }
    Fairshare__V1__ListBalancesRequest balances = FAIRSHARE__V1__LIST_BALANCES_REQUEST__INIT;
    balances.domain = request->domain;
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_call(session, &balances.base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    int year = ((const Fairshare__V1__ListBalancesResponse *)reply)->year;
    fairshare_free(reply);
    if (year == named_year) {
        return EXIT_DONE;
    }
    return session_refuse(
        session, ERROR_INVALID_ARGUMENT,
        "%s names the year %d, but its awards would go into allocation year %d; say which "
        "is meant with --year",
        path, named_year, year);
}

/* Checks each end date in the file against the day on which its award would take effect. A dry
 * run gives those days. */
static ExitStatus check_end_dates(const Session *session, const Request *request, AwardFile *file)
{
    if (file->ends.all.count == 0) {
        return EXIT_DONE;
    }
    Request dry_run = *request;
    dry_run.rows = file->rows.items;
    dry_run.n_rows = file->rows.count;
    dry_run.dry_run = true;
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_call(session, &dry_run.base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    const Response *result = (const Response *)reply;
    for (size_t i = 0; i < result->n_projects; i++) {
        award_file_check_end(file, session->arena, result->projects[i]->project,
                             result->projects[i]->day);
    }
    ARRAY_SORT(file->problems, remarks_compare_lines);
    fairshare_free(reply);
    return EXIT_DONE;
}

static ExitStatus run_import(Session *session, const Command *command, Arguments *arguments)
{
    const char *path = arguments_take_path(arguments, "file");
    Request *request = session_make_request(session, command->request, arguments->json);
    if (request == NULL) {
        return EXIT_USAGE;
    }
    AwardFile file;
    Error error;
    bool is_read = award_file_read(&file, session->arena, path, &error);
    remarks_print(path, "note: ", &file.notes.kept);
    ExitStatus status = is_read ? check_year(session, request, path, file.year)
                                : session_fail(session, EXIT_REFUSED, &error);
    if (status == EXIT_DONE) {
        status = check_end_dates(session, request, &file);
    }
    if (status == EXIT_DONE) {
        status = send_rows(session, request, path, &file);
    }
    award_file_free(&file);
    return status;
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
        .print = print_balances,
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
        .print = print_ledger,
    },
    {
        .name = "allocation award",
        .summary = "Give a project its core-hours for a year.",
        .details = "An award covers all usage beneath the project, so no project above or beneath "
                   "it may have one for the same year.",
        .examples = "fsctl allocation award physics --core-hours 12M\n"
                    "fsctl allocation award physics --core-hours 15,000,000 --year 2027\n",
        .parameters = {entry_project, entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation supplement",
        .summary = "Add core-hours to a project's award.",
        .examples =
            "fsctl allocation supplement physics --core-hours 500k --reason 'Autumn call'\n",
        .parameters = {entry_project, entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation withdraw",
        .summary = "Take core-hours from a project's balance.",
        .examples = "fsctl allocation withdraw physics --core-hours 1M --reason 'Handed back'\n",
        .parameters = {entry_project, entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation transfer",
        .summary = "Move core-hours from one project to another.",
        .examples = "fsctl allocation transfer physics --to biology --core-hours 250k\n",
        .parameters = {entry_project,
                       PARAMETERS({"--to P", VALUE_TEXT, "to_project", REQUIRED,
                                   "The project that receives them."}),
                       entry_options},
        ADDS_AN_ENTRY,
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
        .print = print_reversals,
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
