#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "lib/engine/commands/tree_import.h"

enum {
    ROWS_MAX = 200000
};

static TreeRow read_row(const Fairshare__V1__TreeRow *row)
{
    return (TreeRow){
        .line = row->line,
        .project = row->project,
        .user = row->user,
        .parent = row->optional_parent_case != 0 ? row->parent : NULL,
        .shares = OPTIONAL_FIELD(row, shares),
        .rate = row->recovery_rate,
    };
}

static Fairshare__V1__NodeCounts *counts_to_message(Arena *arena, TreeImportCounts counts)
{
    Fairshare__V1__NodeCounts *message = ARENA_MESSAGE(arena, node_counts);
    message->added = counts.added;
    message->changed = counts.changed;
    message->unchanged = counts.unchanged;
    return message;
}

bool handle_import_tree(Call *call)
{
    const Fairshare__V1__ImportTreeRequest *request = call->request;
    Fairshare__V1__ImportTreeResponse *response = call->response;
    Arena *arena = call->arena;
    if (request->n_rows > ROWS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu rows are over the limit of %d; split the file", request->n_rows, ROWS_MAX);
    }
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    TreeRow *rows = arena_new(arena, request->n_rows, sizeof(*rows));
    for (size_t i = 0; i < request->n_rows; i++) {
        rows[i] = read_row(request->rows[i]);
    }
    TreeImport import = {domain, rows, request->n_rows, request->dry_run};
    TreeImportResult result = {0};
    response->applied = tree_import(call->engine, &import, &result);
    response->projects = counts_to_message(arena, result.projects);
    response->members = counts_to_message(arena, result.members);
    response->moved_with_usage = result.moved_with_usage;
    response->problems = problems_to_messages(arena, &result.problems, &response->n_problems);
    ARRAY_FREE(result.problems);
    return true;
}
