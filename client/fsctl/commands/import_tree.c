#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/remarks.h"
#include "client/import/tree_file.h"
#include "client/output/display.h"

typedef Fairshare__V1__ImportTreeRequest Request;
typedef Fairshare__V1__ImportTreeResponse Response;

static void add_counts(Table *table, const char *label, const Fairshare__V1__NodeCounts *counts)
{
    if (counts != NULL) {
        table_add_row(table, 0);
        table_add_cell(table, label);
        table_add_cell(table, units_format_count(counts->added).text);
        table_add_cell(table, units_format_count(counts->changed).text);
        table_add_cell(table, units_format_count(counts->unchanged).text);
    }
}

static void print_import(const Session *session, const void *response)
{
    static const Column columns[] = {
        {"KIND", 0},
        {"ADDED", COLUMN_RIGHT},
        {"CHANGED", COLUMN_RIGHT},
        {"UNCHANGED", COLUMN_RIGHT},
    };
    const Response *result = response;
    Table table = table_create(columns, COUNT_OF(columns));
    add_counts(&table, "projects", result->projects);
    add_counts(&table, "members", result->members);
    table_print(&table);
    if (result->moved_with_usage > 0) {
        printf("\nThe past usage of %s does not follow the move to a new parent.\n"
               "If it is from import history, use a new database and import the tree first.\n",
               display_amount_of(result->moved_with_usage, "project").text);
    }
    print_dry_run_notice(session);
}

static ExitStatus refuse(const Session *session, const char *path, Remarks *problems)
{
    ARRAY_SORT(*problems, remarks_compare_lines);
    Response response = FAIRSHARE__V1__IMPORT_TREE_RESPONSE__INIT;
    response.problems = problems->items;
    response.n_problems = problems->count;
    session_print(session, &response.base, NULL);
    return remarks_refuse(path, problems);
}

static ExitStatus send_rows(const Session *session, Request *request, const char *path,
                            TreeFile *file)
{
    if (file->problems.count > 0) {
        return refuse(session, path, &file->problems);
    }
    request->rows = file->rows.items;
    request->n_rows = file->rows.count;
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_exchange(session, &request->base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    const Response *response = (const Response *)reply;
    Remarks problems = {.items = response->problems, .count = response->n_problems};
    if (problems.count > 0) {
        status = refuse(session, path, &problems);
    } else {
        session_print(session, reply, print_import);
    }
    fairshare_free(reply);
    return status;
}

static ExitStatus run_import(Session *session, const Command *command, Arguments *arguments)
{
    const char *path = arguments_take_path(arguments, "file");
    const char *cluster = arguments_take_path(arguments, "from_cluster");
    Arena arena = {0};
    Request *request = (void *)session_request(session, &arena, command->request, arguments->json);
    ExitStatus status = EXIT_USAGE;
    if (request != NULL) {
        TreeFile file;
        Error error;
        if (tree_file_read(&file, &arena, path, cluster, &error)) {
            ARRAY_SORT(file.notes.kept, remarks_compare_lines);
            remarks_print(path, "note: ", &file.notes.kept);
            status = send_rows(session, request, path, &file);
        } else {
            status = session_fail(session, EXIT_REFUSED, &error);
        }
        tree_file_free(&file);
    }
    arena_free(&arena);
    return status;
}

const Command import_tree_commands[] = {
    {
        .name = "import tree",
        .summary = "Add projects, users and shares from Slurm or CSV.",
        .details = "Reads the file of sacctmgr dump, the output of sacctmgr -P show assoc tree, or "
                   "CSV as export tree writes it. Without tree, sacctmgr must be asked for the "
                   "column ParentName. Projects that are there get the file's parent and shares; "
                   "nothing is removed. If any line is bad, nothing is imported.",
        .examples = "fsctl import tree lab.cfg --dry-run\n"
                    "fsctl import tree assoc.txt --from-cluster lab\n",
        .parameters = {PARAMETERS(
            {"FILE", VALUE_PATH, "file", REQUIRED, "UTF-8; - for standard input."},
            FROM_CLUSTER_OPTION, DRY_RUN_OPTION, DOMAIN_OPTION("domain"))},
        .request = REQUEST(import_tree),
        .run = run_import,
    },
    {0},
};
