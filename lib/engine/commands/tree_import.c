#include "lib/engine/commands/tree_import.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/share_tree.h"
#include "lib/engine/ledger/ledger_private.h"

enum {
    PROBLEMS_MAX = 100
};

/* What all the rows say about one project or membership. */
typedef struct {
    Entity entity;
    int line;           /* of a project's first row */
    const char *parent; /* of a project, as in TreeRow; of a membership, its project */
    OptionalAmount shares;
    const char *rate;
    NameTable members;
    bool is_described; /* the project has a row of its own, or a row gives its parent */
    size_t depth;      /* of a project, once all is applied */
} ImportedNode;

typedef struct {
    Engine *engine;
    Site *site;
    const Domain *domain;
    Registry projects;
    Registry members; /* each has the name of its project in `parent` */
    TreeImportResult *result;
} Importer;

static void add_problem(const Importer *importer, int line, const Error *error)
{
    if (importer->result->problems.count < PROBLEMS_MAX) {
        ARRAY_PUSH(importer->result->problems, ((RowProblem){.line = line, .error = *error}));
    }
}

static ImportedNode *find_project(const Importer *importer, const char *name)
{
    return project_find_in(importer->site, &importer->projects.names, name);
}

static ImportedNode *ensure_project(Importer *importer, const TreeRow *row)
{
    ImportedNode *project = find_project(importer, row->project);
    if (project == NULL) {
        project = registry_create(&importer->projects, &importer->projects.names, ENTITY_PROJECT,
                                  project_spelling(importer->site, row->project), sizeof(*project));
        project->line = row->line;
    }
    return project;
}

static bool refuse_disagreement(const ImportedNode *imported, const char *what, Error *error)
{
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "an earlier row gives %s '%s' another %s; make them agree",
                entity_kind_name(imported->entity.kind), imported->entity.name, what);
}

/* Takes the row's shares and recovery rate. Fails if an earlier row gave different ones. */
static bool merge_account(ImportedNode *imported, const TreeRow *row, Error *error)
{
    if (row->shares.given) {
        if (amount_or(imported->shares, row->shares.value) != row->shares.value) {
            return refuse_disagreement(imported, "number of shares", error);
        }
        imported->shares = row->shares;
    }
    if (text_is_given(row->rate)) {
        if (imported->rate != NULL && strcmp(imported->rate, row->rate) != 0) {
            return refuse_disagreement(imported, "recovery rate", error);
        }
        imported->rate = row->rate;
    }
    return true;
}

static bool take_row(Importer *importer, const TreeRow *row, Error *error)
{
    if (!name_check("project", row->project, error)) {
        return false;
    }
    ImportedNode *project = ensure_project(importer, row);
    project->is_described |= row->parent != NULL || !text_is_given(row->user);
    if (row->parent != NULL) {
        if (project->parent != NULL &&
            !project_names_match(importer->site, project->parent, row->parent)) {
            return refuse_disagreement(project, "parent", error);
        }
        project->parent = row->parent;
    }
    AccountEdit edit = {.shares = row->shares, .rate = row->rate};
    if (!account_spec_edit(&(AccountSpec){0}, &edit, error)) {
        return false;
    }
    if (!text_is_given(row->user)) {
        return merge_account(project, row, error);
    }
    if (text_is_given(row->rate)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a user has no recovery rate; give it in a row of the project's own");
    }
    ImportedNode *member = registry_ensure(&importer->members, &project->members, ENTITY_MEMBERSHIP,
                                           row->user, sizeof(*member));
    member->parent = project->entity.name;
    return name_check("user", row->user, error) && merge_account(member, row, error);
}

static const char *parent_name(const ShareNode *project)
{
    return project != NULL && project->parent != NULL ? project->parent->entity.name : "";
}

/* The name of the project's parent once all is applied; empty for the top. */
static const char *final_parent(const Importer *importer, const char *name)
{
    const ImportedNode *imported = find_project(importer, name);
    if (imported != NULL && imported->parent != NULL) {
        return imported->parent;
    }
    return parent_name(project_find(importer->site, name));
}

static bool moves(const Importer *importer, const ShareNode *project)
{
    return share_node_is_project(project) &&
           !project_names_match(importer->site, final_parent(importer, project->entity.name),
                                parent_name(project));
}

/* Checks the path that the project will have, and the paths of the sub-projects that move with
 * it. */
static bool check_path(const Importer *importer, const char *name, size_t *depth, Error *error)
{
    const Site *site = importer->site;
    const ShareNode *node = project_find_even_removed(site, name);
    const char *above = final_parent(importer, name);
    for (*depth = 1; above[0] != '\0'; above = final_parent(importer, above)) {
        if (project_names_match(site, above, name) || ++*depth > PROJECT_DEPTH_MAX) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the parents of project '%s' go round in a circle, or nest over %d deep; "
                        "correct them",
                        name, PROJECT_DEPTH_MAX);
        }
        const ShareNode *upper = project_find_even_removed(site, above);
        if (node != NULL && upper != NULL && !nesting_check_pair(site, upper, node, error)) {
            return false;
        }
    }
    for (size_t i = 0; node != NULL && i < node->children.count; i++) {
        const Entity *child = &node->children.items[i]->entity;
        size_t child_depth = 0;
        if (child->kind == ENTITY_PROJECT && find_project(importer, child->name) == NULL &&
            !check_path(importer, child->name, &child_depth, error)) {
            return false;
        }
    }
    return true;
}

static bool check_project(const Importer *importer, ImportedNode *project, Error *error)
{
    if (!project->is_described &&
        project_require(importer->site, project->entity.name, error) == NULL) {
        return FAIL_IN(error, "a user's project has no row of its own");
    }
    const char *parent = project->parent;
    if (text_is_given(parent) && find_project(importer, parent) == NULL &&
        project_require(importer->site, parent, error) == NULL) {
        return FAIL_IN(error, "the parent");
    }
    const ShareNode *node = project_find(importer->site, project->entity.name);
    if (node != NULL && moves(importer, node) && !share_node_check_idle(node, "move", error)) {
        return false;
    }
    return check_path(importer, project->entity.name, &project->depth, error);
}

static void check_rows(Importer *importer, const TreeImport *import)
{
    Error error;
    for (size_t i = 0; i < import->row_count; i++) {
        if (!take_row(importer, &import->rows[i], &error)) {
            add_problem(importer, import->rows[i].line, &error);
        }
    }
    REGISTRY_FOREACH(ImportedNode, project, &importer->projects) {
        if (!check_project(importer, project, &error)) {
            add_problem(importer, project->line, &error);
        }
    }
}

static ShareNode *find_node(const Importer *importer, const ImportedNode *imported)
{
    if (imported->entity.kind == ENTITY_PROJECT) {
        return project_find(importer->site, imported->entity.name);
    }
    const ShareNode *project = project_find(importer->site, imported->parent);
    return project != NULL ? name_find_present(&project->members, imported->entity.name) : NULL;
}

static AccountEdit edit_of(const Importer *importer, const ImportedNode *imported)
{
    return (AccountEdit){.domain = importer->domain->entity.name,
                         .shares = imported->shares,
                         .rate = imported->rate};
}

static bool changes_account(const Importer *importer, const ImportedNode *imported,
                            const ShareNode *node)
{
    const AccountSpec *old = &share_node_account(node, importer->domain)->spec;
    AccountSpec spec = *old;
    AccountEdit edit = edit_of(importer, imported);
    Error unused;
    account_spec_edit(&spec, &edit, &unused);
    return spec.shares.given != old->shares.given || spec.shares.value != old->shares.value ||
           spec.has_rate != old->has_rate ||
           (spec.has_rate && !fraction_equal(spec.rate, old->rate));
}

/* Also adds to the result's moved_with_usage. */
static TreeImportCounts count_nodes(const Importer *importer, const Registry *registry)
{
    TreeImportCounts counts = {0};
    REGISTRY_FOREACH(const ImportedNode, imported, registry) {
        const ShareNode *node = find_node(importer, imported);
        if (node == NULL) {
            counts.added++;
        } else if (moves(importer, node) || changes_account(importer, imported, node)) {
            counts.changed++;
            importer->result->moved_with_usage +=
                moves(importer, node) && share_node_account(node, importer->domain)->usage > 0;
        } else {
            counts.unchanged++;
        }
    }
    return counts;
}

static void apply_node(const Importer *importer, const ImportedNode *imported)
{
    Engine *engine = importer->engine;
    ShareNode *node = find_node(importer, imported);
    ShareNode *parent = project_find(importer->site, imported->parent);
    AccountEdit edit = edit_of(importer, imported);
    Error unused;
    if (node == NULL) {
        tree_add(engine, imported->entity.kind, imported->entity.name, parent, &edit, &unused);
        return;
    }
    if (moves(importer, node)) {
        tree_move_project(engine, node, parent, &unused);
    }
    if (changes_account(importer, imported, node)) {
        tree_change(engine, node, &edit, &unused);
    }
}

/* Projects that move go to the top first, and then all are placed from the top down. So every path
 * on the way is part of a final path, which has been checked, and no step can fail. */
static void apply(const Importer *importer)
{
    const Registry *projects = &importer->projects;
    REGISTRY_FOREACH(const ImportedNode, project, projects) {
        ShareNode *node = find_node(importer, project);
        Error unused;
        if (node != NULL && moves(importer, node)) {
            tree_move_project(importer->engine, node, NULL, &unused);
        }
    }
    for (size_t depth = 1; depth <= PROJECT_DEPTH_MAX; depth++) {
        for (size_t i = 0; i < projects->all.count; i++) {
            const ImportedNode *project = (const ImportedNode *)projects->all.items[i];
            if (project->depth == depth) {
                apply_node(importer, project);
            }
        }
    }
    REGISTRY_FOREACH(const ImportedNode, member, &importer->members) {
        apply_node(importer, member);
    }
}

static void release_project(void *entity)
{
    name_table_clear(&((ImportedNode *)entity)->members);
}

bool tree_import(Engine *engine, const TreeImport *import, TreeImportResult *result)
{
    Importer importer = {engine, &engine->site, .domain = import->domain, .result = result};
    check_rows(&importer, import);
    bool is_valid = result->problems.count == 0;
    if (is_valid) {
        result->projects = count_nodes(&importer, &importer.projects);
        result->members = count_nodes(&importer, &importer.members);
    }
    bool applies = is_valid && !import->is_dry_run;
    if (applies) {
        apply(&importer);
    }
    registry_free(&importer.projects, release_project);
    registry_free(&importer.members, NULL);
    return applies;
}
