#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/remarks.h"
#include "client/import/award_file.h"
#include "client/output/display.h"

typedef Fairshare__V1__ImportAwardsRequest Request;
typedef Fairshare__V1__ImportAwardsResponse Response;

static void print_projects(const Response *result)
{
    static const Column columns[] = {
        {"PROJECT", 0},
        {"NEW", COLUMN_IF_USED},
        {"AWARD", COLUMN_RIGHT | COLUMN_IF_USED},
        {"YEAR", COLUMN_RIGHT | COLUMN_IF_USED},
        {"DAY", COLUMN_WHOLE | COLUMN_IF_USED},
        {"NEW MEMBERS", COLUMN_IF_USED},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < result->n_projects; i++) {
        const Fairshare__V1__ImportedProject *project = result->projects[i];
        table_add_row(&table, 0);
        table_add_cell(&table, project->project);
        table_add_cell(&table, project->is_new ? "yes" : "");
        table_add_cell(&table, display_core_hours(project->amount).text);
        table_add_cell(&table, project->year != 0 ? units_format("%d", project->year).text : "");
        table_add_cell(&table, project->day);
        table_add_names(&table, project->new_users, project->n_new_users);
    }
    table_print(&table);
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
    print_projects(result);
    printf("%s %s, %s and %s of %s core-hours\n", result->applied ? "Added" : "Would add",
           display_amount_of(projects, "project").text, display_amount_of(members, "member").text,
           display_amount_of(awards, "award").text, units_format_core_hours(amount).text);
    print_dry_run_notice(session);
}

/* Borrows the daemon's problems, other than those of lines that are known to be bad. */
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

static ExitStatus refuse(const Session *session, const char *path, const Remarks *problems)
{
    Response merged = FAIRSHARE__V1__IMPORT_AWARDS_RESPONSE__INIT;
    merged.problems = problems->items;
    merged.n_problems = problems->count;
    session_print(session, &merged.base, NULL);
    return remarks_refuse(path, problems);
}

/* A file with bad rows is still sent, as a dry run, so that all that is wrong shows at once. */
static ExitStatus send_rows(const Session *session, Request *request, const char *path,
                            AwardFile *file)
{
    if (file->rows.count == 0 && file->problems.count > 0) {
        return refuse(session, path, &file->problems);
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
        status = refuse(session, path, &file->problems);
    } else {
        session_print(session, reply, print_import);
    }
    fairshare_free(reply);
    return status;
}

/* Awards without a year or a date go into the present year. A dry run would tell which that is only
 * if no row clashed with that year's awards, as next year's do; the balances always tell. */
static ExitStatus check_year(const Session *session, const Request *request, const char *path,
                             int named_year)
{
    if (named_year == 0 || request->year != 0 || text_is_given(request->date)) {
        return EXIT_DONE;
    }
    Fairshare__V1__ListBalancesRequest question = FAIRSHARE__V1__LIST_BALANCES_REQUEST__INIT;
    question.domain = request->domain;
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_exchange(session, &question.base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    int year = ((const Fairshare__V1__ListBalancesResponse *)reply)->year;
    fairshare_free(reply);
    if (year == named_year) {
        return EXIT_DONE;
    }
    Error error;
    error_set(&error, ERROR_INVALID_ARGUMENT,
              "%s names the year %d, but its awards would go into allocation year %d; say which "
              "is meant with --year",
              path, named_year, year);
    return session_fail(session, EXIT_REFUSED, &error);
}

/* A dry run tells on which day each award would take effect. */
static ExitStatus check_ends(const Session *session, Arena *arena, const Request *request,
                             AwardFile *file)
{
    if (file->ends.all.count == 0) {
        return EXIT_DONE;
    }
    Request trial = *request;
    trial.rows = file->rows.items;
    trial.n_rows = file->rows.count;
    trial.dry_run = true;
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_exchange(session, &trial.base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    const Response *result = (const Response *)reply;
    for (size_t i = 0; i < result->n_projects; i++) {
        award_file_check_end(file, arena, result->projects[i]->project, result->projects[i]->day);
    }
    ARRAY_SORT(file->problems, remarks_compare_lines);
    fairshare_free(reply);
    return EXIT_DONE;
}

static ExitStatus import_file(const Session *session, Arena *arena, Request *request,
                              const char *path)
{
    AwardFile file;
    Error error;
    bool is_read = award_file_read(&file, arena, path, &error);
    remarks_print(path, "note: ", &file.notes.kept);
    ExitStatus status = is_read ? check_year(session, request, path, file.year)
                                : session_fail(session, EXIT_REFUSED, &error);
    if (status == EXIT_DONE) {
        status = check_ends(session, arena, request, &file);
    }
    if (status == EXIT_DONE) {
        status = send_rows(session, request, path, &file);
    }
    award_file_free(&file);
    return status;
}

static ExitStatus run_import(Session *session, const Command *command, Arguments *arguments)
{
    const char *path = arguments_take_path(arguments, "file");
    Arena arena = {0};
    void *request = session_request(session, &arena, command->request, arguments->json);
    ExitStatus status = request != NULL ? import_file(session, &arena, request, path) : EXIT_USAGE;
    arena_free(&arena);
    return status;
}

const Command import_awards_commands[] = {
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
