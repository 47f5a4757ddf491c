#include "client/simulator/site_file.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/share_tree.h"

static bool check_has_no_dates(const AwardRows *rows, Error *error)
{
    for (size_t i = 0; i < rows->count; i++) {
        if (text_is_given(rows->items[i]->date)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "line %d: a replay enters every award at the start of each year, so it "
                        "takes no dates; remove the date column",
                        rows->items[i]->line);
        }
    }
    return true;
}

/* Makes a row that adds the project's users from the trace, to go before the project's first
 * row. Returns NULL if the project has had a row already, or is not in the trace. */
static Fairshare__V1__AwardRow *members_from_trace(SiteFile *file, const Trace *trace,
                                                   const Fairshare__V1__AwardRow *first)
{
    const TraceProject *project = name_find(&trace->projects.names, first->project);
    if (project == NULL || site_file_has_project(file, project)) {
        return NULL;
    }
    file->has_row[project->entity.id - 1] = true;
    Fairshare__V1__AwardRow *row = ARENA_MESSAGE(&file->arena, award_row);
    row->line = first->line;
    row->project = first->project;
    row->users = arena_new(&file->arena, HASH_COUNT(project->users.head), sizeof(*row->users));
    for (const Entity *user = project->users.head; user != NULL; user = user->hh.next) {
        row->users[row->n_users++] = user->name;
    }
    return row;
}

static void add_rows(SiteFile *file, const Trace *trace, const AwardRows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        Fairshare__V1__AwardRow *row = rows->items[i];
        Fairshare__V1__AwardRow *members = members_from_trace(file, trace, row);
        if (members != NULL) {
            ARRAY_PUSH(file->rows, members);
        }
        if (row->optional_user_shares_case == 0) {
            row->n_users = 0;
        }
        ARRAY_PUSH(file->rows, row);
        file->has_awards = file->has_awards || row->amount != 0;
    }
}

/* Adds the engine's problem, unless its line has one already. */
static void add_problem(Remarks *remarks, const RowProblem *problem)
{
    for (size_t i = 0; i < remarks->problems.count; i++) {
        if (remarks->problems.items[i]->line == problem->line) {
            return;
        }
    }
    remarks_add_problem(remarks, problem->line, problem->error.message);
}

static void find_idle_projects(SiteFile *file, const Trace *trace, const Engine *engine)
{
    const Registry *nodes = &engine_site(engine)->share_nodes;
    bool *has_jobs = memory_new(nodes->all.count + 1, sizeof(*has_jobs));
    for (size_t i = 0; i < trace->projects.all.count; i++) {
        const ShareNode *node = name_find(&nodes->names, trace->projects.all.items[i]->name);
        for (; node != NULL; node = node->parent) {
            has_jobs[node->entity.id] = true;
        }
    }
    REGISTRY_FOREACH(const Entity, node, nodes) {
        if (node->kind == ENTITY_PROJECT && !has_jobs[node->id]) {
            const char *separator = file->idle_projects.count > 0 ? ", " : "";
            text_append(&file->idle_projects, "%s%s", separator, node->name);
        }
    }
    free(has_jobs);
}

/* Returns 0 if no shares are set. The engine has only the default domain. */
static int64_t explicit_shares_of(const ShareNode *project)
{
    return amount_or(project->accounts.items[0]->spec.shares, 0);
}

/* The sum of the default shares of those projects of the trace whose top project has shares from
 * the file. */
static int64_t usage_of_projects_with_shares(const Trace *trace, const Engine *engine)
{
    int64_t usage = 0;
    REGISTRY_FOREACH(const TraceProject, project, &trace->projects) {
        const ShareNode *top = project_find(engine_site(engine), project->entity.name);
        while (top->parent != NULL) {
            top = top->parent;
        }
        usage += explicit_shares_of(top) > 0 ? site_file_default_shares(trace, project) : 0;
    }
    return usage;
}

/* A project that the file leaves out gets its usage as its shares, but the file's shares are in
 * some other unit. So this converts the shares of the file's top projects: their combined usage is
 * split among them in proportion to the file's shares. */
static void scale_top_shares(SiteFile *file, const Trace *trace, const Engine *engine)
{
    Wide usage = (Wide)usage_of_projects_with_shares(trace, engine);
    Wide total = 0;
    for (size_t i = 0; i < engine_site(engine)->top_projects.count; i++) {
        total += (uint64_t)explicit_shares_of(engine_site(engine)->top_projects.items[i]);
    }
    for (size_t i = 0; total > 0 && i < file->rows.count; i++) {
        Fairshare__V1__AwardRow *row = file->rows.items[i];
        if (row->shares > 0 && project_find(engine_site(engine), row->project)->parent == NULL) {
            row->shares = amount_max(amount_divide_up(usage * (uint64_t)row->shares, total), 1);
        }
    }
}

/* Imports the file into a temporary engine. So bad rows are found before the replay begins, and
 * with the same messages for both schedulers. */
static void try_import(SiteFile *file, const Trace *trace)
{
    Engine *engine = engine_create(0);
    engine_add_defaults(engine);
    for (size_t i = 0; i < trace->projects.all.count; i++) {
        Error unused;
        if (!file->has_row[i]) {
            tree_add(engine, ENTITY_PROJECT, trace->projects.all.items[i]->name, NULL,
                     &(AccountEdit){0}, &unused);
        }
    }
    AwardImportResult result = {0};
    site_file_import(file, engine, &result);
    for (size_t i = 0; i < result.problems.count; i++) {
        add_problem(&file->csv.remarks, &result.problems.items[i]);
    }
    ARRAY_SORT(file->csv.remarks.problems, remarks_compare_lines);
    find_idle_projects(file, trace, engine);
    bool omits_a_project =
        memchr(file->has_row, false, trace->projects.all.count * sizeof(bool)) != NULL;
    if (file->csv.remarks.problems.count == 0 && omits_a_project) {
        scale_top_shares(file, trace, engine);
    }
    award_import_result_free(&result);
    engine_free(engine);
}

bool site_file_read(SiteFile *file, const char *path, const Trace *trace, Error *error)
{
    *file = (SiteFile){.has_row = memory_new(trace->projects.all.count, sizeof(bool))};
    if (!award_file_read(&file->csv, &file->arena, path, error)) {
        return false;
    }
    if (!check_has_no_dates(&file->csv.rows, error)) {
        return FAIL_IN(error, "%s", path);
    }
    add_rows(file, trace, &file->csv.rows);
    add_rows(file, trace, &file->csv.placeholders);
    try_import(file, trace);
    return file->csv.remarks.problems.count == 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s: nothing was replayed; correct the bad rows",
                path);
}

bool site_file_has_project(const SiteFile *file, const TraceProject *project)
{
    return file != NULL && file->has_row[project->entity.id - 1];
}

int64_t site_file_default_shares(const Trace *trace, const TraceProject *project)
{
    return project->usage / amount_divide_up((Wide)trace->usage, SHARES_MAX);
}

bool site_file_import(const SiteFile *file, Engine *engine, AwardImportResult *result)
{
    AwardRow *rows = memory_new(file->rows.count, sizeof(*rows));
    for (size_t i = 0; i < file->rows.count; i++) {
        const Fairshare__V1__AwardRow *row = file->rows.items[i];
        rows[i] = (AwardRow){
            .line = row->line,
            .project = row->project,
            .parent = row->parent,
            .amount = row->amount,
            .users = row->users,
            .user_count = row->n_users,
            .user_shares = {.given = row->optional_user_shares_case != 0,
                            .value = row->user_shares},
            .shares = {.given = row->optional_shares_case != 0, .value = row->shares},
            .rate = row->recovery_rate,
        };
    }
    AwardImport import = {
        .domain = name_find(&engine_site(engine)->domains.names, DEFAULT_NAME),
        .rows = rows,
        .row_count = file->rows.count,
        .signature = {.author = REPLAY_AUTHOR, .reason = ""},
    };
    bool is_applied = award_import(engine, &import, result);
    free(rows);
    return is_applied;
}

void site_file_free(SiteFile *file)
{
    award_file_free(&file->csv);
    ARRAY_FREE(file->rows);
    ARRAY_FREE(file->idle_projects);
    free(file->has_row);
    arena_free(&file->arena);
}
