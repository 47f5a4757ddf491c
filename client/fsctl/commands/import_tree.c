/* The commands that import the share tree from a file, and export it as CSV. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/csv.h"
#include "client/fsctl/output/display.h"
#include "client/import/tree_file.h"

/* ---- import tree ---- */

typedef Fairshare__V1__ImportTreeRequest Request;
typedef Fairshare__V1__ImportTreeResponse Response;

static void add_counts(Table *table, const char *label, const Fairshare__V1__NodeCounts *counts)
{
    if (counts != NULL) {
        table_add_row(table);
        table_add_cell(table, "KIND", 0, label);
        table_add_count(table, "ADDED", 0, counts->added);
        table_add_count(table, "CHANGED", 0, counts->changed);
        table_add_count(table, "UNCHANGED", 0, counts->unchanged);
    }
}

static void print_import_result(const Session *session, const Response *result)
{
    Table *table = table_create();
    add_counts(table, "projects", result->projects);
    add_counts(table, "members", result->members);
    table_print(table);
    if (result->moved_with_usage > 0) {
        printf("\nThe past usage of %s does not follow the move to a new parent.\n"
               "If it is from import history, use a new database and import the tree first.\n",
               display_quantity(result->moved_with_usage, "project").text);
    }
    print_dry_run_notice(session);
}

static bool send_rows(Session *session, Request *request, const char *path, TreeFile *file,
                      Error *error)
{
    ARRAY_SORT(file->remarks.notes, remarks_compare_lines);
    print_remarks(path, "note: ", &file->remarks.notes);
    RemarkList problems = file->remarks.problems;
    const Response *result = NULL;
    if (problems.count == 0) {
        request->rows = file->rows.items;
        request->n_rows = file->rows.count;
        result = session_call(session, request, error);
        if (result == NULL) {
            return false;
        }
        problems = (RemarkList){.items = result->problems, .count = result->n_problems};
    }
    if (problems.count > 0) {
        ARRAY_SORT(problems, remarks_compare_lines);
        session_refuse_file(session, RESPONSE(import_tree), path, &problems);
    } else if (!session_print_json(session, result)) {
        print_import_result(session, result);
    }
    return true;
}

static bool run_import(Session *session, Arguments *arguments, Error *error)
{
    const char *path = arguments_take_path(arguments, "file");
    const char *cluster = arguments_take_path(arguments, "from_cluster");
    Request *request = command_make_request(session, arguments, error);
    if (request == NULL) {
        return false;
    }
    TreeFile file;
    bool is_done = tree_file_read(&file, session->arena, path, cluster, error) &&
                   send_rows(session, request, path, &file, error);
    tree_file_free(&file);
    return is_done;
}

/* ---- export tree ---- */

static void add_shares_cell(CsvRow *row, const Fairshare__V1__ShareNode *node, bool is_shown)
{
    if (is_shown && node->optional_shares_case != 0) {
        csv_row_add_integer(row, node->shares);
    } else {
        csv_row_add_text(row, "");
    }
}

static void print_node(const Fairshare__V1__ShareNode *node, const json_t *allocations)
{
    bool is_user = text_is_given(node->user);
    CsvRow row = {0};
    csv_row_add_text(&row, node->project);
    csv_row_add_text(&row, is_user ? "" : node->parent);
    add_shares_cell(&row, node, !is_user);
    csv_row_add_text(&row, node->recovery_rate_is_set ? node->recovery_rate : "");
    if (is_user) {
        csv_row_add_text(&row, "");
    } else {
        int64_t allocation = json_integer_value(json_object_get(allocations, node->project));
        csv_row_add_core_hours(&row, amount_max(allocation, 0));
    }
    csv_row_add_text(&row, node->user);
    add_shares_cell(&row, node, is_user);
    csv_row_end(&row);
}

/* Sorts by name and not by rank, so that two exports of one tree are the same. */
static int compare_names(const void *left, const void *right)
{
    const Fairshare__V1__ShareNode *a = *(Fairshare__V1__ShareNode *const *)left;
    const Fairshare__V1__ShareNode *b = *(Fairshare__V1__ShareNode *const *)right;
    int by_project = strcmp(a->project, b->project);
    return by_project != 0 ? by_project : strcmp(a->user, b->user);
}

static void print_tree(Fairshare__V1__GetSharesResponse *tree,
                       const Fairshare__V1__ListBalancesResponse *balances)
{
    json_t *allocations = json_object();
    for (size_t i = 0; i < balances->n_balances; i++) {
        json_object_set_new(allocations, balances->balances[i]->project,
                            json_integer(balances->balances[i]->allocation));
    }
    if (tree->n_nodes > 1) {
        qsort(tree->nodes, tree->n_nodes, sizeof(*tree->nodes), compare_names);
    }
    puts("project,parent,shares,recovery rate,core-hours,user,user shares");
    for (size_t i = 0; i < tree->n_nodes; i++) {
        print_node(tree->nodes[i], allocations);
    }
    json_decref(allocations);
}

static bool run_export(Session *session, Arguments *arguments, Error *error)
{
    if (session->prints_json) {
        return command_call(session, arguments, error);
    }
    const Fairshare__V1__GetSharesRequest *request =
        command_make_request(session, arguments, error);
    void *tree = request != NULL ? session_call_and_keep(session, request, error) : NULL;
    if (tree == NULL) {
        return false;
    }
    Fairshare__V1__ListBalancesRequest query = FAIRSHARE__V1__LIST_BALANCES_REQUEST__INIT;
    query.domain = request->domain;
    const void *balances = session_call(session, &query, error);
    if (balances != NULL) {
        print_tree(tree, balances);
    }
    return balances != NULL;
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
    {
        .name = "export tree",
        .summary = "Print the tree as CSV, for an import or a replay.",
        .details = "It has the shares and rates that are set, and this year's allocations, which "
                   "import awards and replay --site read.",
        .examples = "fsctl export tree > tree.csv\n",
        .parameters = {PARAMETERS(DOMAIN_OPTION("domain"))},
        .request = REQUEST(get_shares),
        .run = run_export,
    },
    {0},
};
