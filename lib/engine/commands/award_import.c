#include "lib/engine/commands/award_import.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/share_tree.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/ledger_private.h"

typedef struct {
    Entity entity;
    OptionalAmount shares;
} Member;

typedef struct {
    Engine *engine;
    Site *site;
    const AwardImport *import;
    AwardImportResult *result;
    int64_t awarded;  /* the total for the projects checked so far */
    Registry users;   /* the users of all known projects, and of the rows so far */
    Registry members; /* of the imported projects */
} Importer;

static ImportedProject *find_imported(const Importer *importer, const char *name)
{
    const NameTable *names = &importer->result->projects.names;
    return text_is_given(name) ? project_find_in(importer->site, names, name) : NULL;
}

static bool refuse_disagreement(const ImportedProject *project, const char *what, Error *error)
{
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "line %d gives project '%s' another %s; make them agree", project->merged.line,
                project->entity.name, what);
}

/* Sets `*known` unless it is given already. Returns false if the two texts disagree. */
static bool merge_text(const char **known, const char *text)
{
    if (!text_is_given(*known)) {
        *known = text;
    }
    return !text_is_given(text) || strcmp(*known, text) == 0;
}

static bool merge_row(const Importer *importer, ImportedProject *project, const AwardRow *row,
                      Error *error)
{
    AwardRow *merged = &project->merged;
    /* The same amount with another reason is a second award, and must not be dropped as a repeat.
     */
    if (!merge_text(&merged->reason, row->reason) && row->amount != 0 &&
        row->amount == merged->amount) {
        return FAIL(
            error, ERROR_INVALID_ARGUMENT,
            "line %d gives project '%s' an award too, for another reason; add them up in one row",
            merged->line, project->entity.name);
    }
    if (merged->line == 0 || (merged->amount == 0 && row->amount != 0)) {
        merged->line = row->line;
        merged->amount = row->amount;
    }
    merged->shares = merged->shares.given ? merged->shares : row->shares;
    return (row->amount == 0 || row->amount == merged->amount ||
            refuse_disagreement(project, "award", error)) &&
           (amount_or(row->shares, merged->shares.value) == merged->shares.value ||
            refuse_disagreement(project, "number of shares", error)) &&
           (merge_text(&merged->parent, row->parent) ||
            project_names_match(importer->site, merged->parent, row->parent) ||
            refuse_disagreement(project, "parent", error)) &&
           (merge_text(&merged->date, row->date) || refuse_disagreement(project, "date", error)) &&
           (merge_text(&merged->rate, row->rate) ||
            refuse_disagreement(project, "recovery rate", error));
}

static void note_user(Registry *users, const char *name)
{
    registry_ensure(users, &users->names, ENTITY_MEMBERSHIP, name, sizeof(Entity));
}

/* A spreadsheet's "Ann" is probably the user ann. But it may be another user, who must not get
 * ann's rights, so the row is refused. */
static bool check_spelling(Registry *users, const char *name, Error *error)
{
    const Entity *other = name_find_any_case(&users->names, name);
    if (other != NULL && name_find(&users->names, name) == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "user '%s' differs from '%s' only in letter case; spell it the same, or add "
                    "it with fsctl user add if it is another user",
                    name, other->name);
    }
    note_user(users, name);
    return true;
}

static bool take_user(Importer *importer, ImportedProject *project, const char *user,
                      OptionalAmount shares, Error *error)
{
    if (!name_check("user", user, error) || !check_spelling(&importer->users, user, error)) {
        return false;
    }
    Member *member = name_find(&project->members, user);
    if (member == NULL) {
        member = registry_create(&importer->members, &project->members, ENTITY_MEMBERSHIP, user,
                                 sizeof(*member));
        const ShareNode *node = project_find_even_removed(importer->site, project->entity.name);
        if (node == NULL || name_find_present(&node->members, user) == NULL) {
            ARRAY_PUSH(project->new_users, user);
        }
    }
    if (!shares.given) {
        return true;
    }
    if (member->shares.given) {
        return member->shares.value == shares.value ||
               FAIL(error, ERROR_INVALID_ARGUMENT,
                    "an earlier row gives user '%s' another number of shares; make them agree",
                    user);
    }
    member->shares = shares;
    return account_spec_edit(&(AccountSpec){0}, &(AccountEdit){.shares = shares}, error);
}

static bool take_row(Importer *importer, const AwardRow *row, Error *error)
{
    AccountSpec spec = {0};
    if (!name_check("project", text_is_given(row->project) ? row->project : "", error)) {
        return false;
    }
    ImportedProject *project = find_imported(importer, row->project);
    if (project == NULL) {
        Registry *projects = &importer->result->projects;
        project = registry_create(projects, &projects->names, ENTITY_PROJECT,
                                  project_spelling(importer->site, row->project), sizeof(*project));
        project->is_new = project_find(importer->site, row->project) == NULL;
    }
    bool is_valid =
        merge_row(importer, project, row, error) &&
        account_spec_edit(&spec, &(AccountEdit){.shares = row->shares, .rate = row->rate}, error);
    for (size_t i = 0; is_valid && i < row->user_count; i++) {
        is_valid = take_user(importer, project, row->users[i], row->user_shares, error);
    }
    return is_valid;
}

static bool check_award(Importer *importer, ImportedProject *project, Error *error)
{
    const AwardImport *import = importer->import;
    const AwardRow *merged = &project->merged;
    const char *date = text_is_given(merged->date) ? merged->date : import->date;
    if (!ledger_resolve_date(importer->engine, import->domain, import->year, date, &project->date,
                             error)) {
        return false;
    }
    int64_t year = project->date.year;
    const ShareNode *node = project_find_even_removed(importer->site, project->entity.name);
    const Account *account = node != NULL ? share_node_account(node, import->domain) : NULL;
    const LedgerEntry *award = account != NULL ? ledger_find_award(account, year) : NULL;
    if (award != NULL) {
        return award->amount == merged->amount || ledger_refuse_second_award(award, error);
    }
    project->gets_award =
        ledger_check_grant_size(import->domain, year, merged->amount, importer->awarded, error) &&
        (project->is_new || account == NULL || nesting_check_award(account, year, error));
    importer->awarded += project->gets_award ? merged->amount : 0;
    return project->gets_award;
}

/* The name of the project above, once the import is done. NULL or empty at the top. */
static const char *parent_name(const Importer *importer, const char *name)
{
    const ShareNode *node = project_find(importer->site, name);
    if (node != NULL) {
        return node->parent != NULL ? node->parent->entity.name : NULL;
    }
    const ImportedProject *project = find_imported(importer, name);
    return project != NULL ? project->merged.parent : NULL;
}

static bool will_hold_award(const Importer *importer, const char *name, int64_t year)
{
    const ImportedProject *project = find_imported(importer, name);
    const ShareNode *node = project_find_even_removed(importer->site, name);
    return (project != NULL && project->gets_award && project->date.year == year) ||
           (node != NULL &&
            holds_award(share_node_account(node, importer->import->domain), year, TIME_NEVER));
}

static bool check_parent(const Importer *importer, const ImportedProject *project, Error *error)
{
    const char *wanted = project->merged.parent;
    const char *actual = parent_name(importer, project->entity.name);
    if (!text_is_given(wanted)) {
        return true;
    }
    if (actual == NULL || !project_names_match(importer->site, actual, wanted)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "project '%s' exists, and is not beneath '%s'; move it first",
                    project->entity.name, wanted);
    }
    return find_imported(importer, wanted) != NULL ||
           project_require(importer->site, wanted, error) != NULL;
}

/* Whether the import gives `name` an award for a year in which `other` will have one too. */
static bool gets_clashing_award(const Importer *importer, const char *name, const char *other,
                                int64_t *year)
{
    const ImportedProject *project = find_imported(importer, name);
    if (project == NULL || !project->gets_award) {
        return false;
    }
    *year = project->date.year;
    return will_hold_award(importer, other, *year);
}

/* A removed project comes back with its old awards, so those are checked too. */
static bool check_nesting(const Importer *importer, const char *upper, const char *lower,
                          Error *error)
{
    int64_t year = 0;
    if (gets_clashing_award(importer, lower, upper, &year) ||
        gets_clashing_award(importer, upper, lower, &year)) {
        return nesting_refuse(upper, lower, year, error);
    }
    const Site *site = importer->site;
    const ShareNode *upper_node = project_find_even_removed(site, upper);
    const ShareNode *lower_node = project_find_even_removed(site, lower);
    return upper_node == NULL || lower_node == NULL ||
           nesting_check_pair(site, upper_node, lower_node, error);
}

static bool check_path(const Importer *importer, const ImportedProject *project, Error *error)
{
    const char *name = project->entity.name;
    int depth = 1;
    for (const char *at = parent_name(importer, name); text_is_given(at);
         at = parent_name(importer, at)) {
        if (++depth > PROJECT_DEPTH_MAX || project_names_match(importer->site, at, name)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "project '%s' is beneath itself, or over %d deep; check the parents", name,
                        PROJECT_DEPTH_MAX);
        }
        if (!check_nesting(importer, at, name, error)) {
            return false;
        }
    }
    return true;
}

/* Keeps the problems in order of line, with only the first for each line. */
static void note_problem(const Importer *importer, int line, const Error *error)
{
    AwardImportResult *result = importer->result;
    size_t position = result->problems.count;
    while (position > 0 && result->problems.items[position - 1].line > line) {
        position--;
    }
    if (position == 0 || result->problems.items[position - 1].line != line) {
        ARRAY_INSERT(result->problems, position, ((RowProblem){line, *error}));
    }
}

static void check_all(Importer *importer)
{
    const AwardImport *import = importer->import;
    const Registry *projects = &importer->result->projects;
    Error error;
    for (size_t i = 0; i < import->row_count; i++) {
        if (!take_row(importer, &import->rows[i], &error)) {
            note_problem(importer, import->rows[i].line, &error);
        }
    }
    REGISTRY_FOREACH(ImportedProject, project, projects) {
        if (project->merged.amount != 0 && !check_award(importer, project, &error)) {
            note_problem(importer, project->merged.line, &error);
        }
    }
    REGISTRY_FOREACH(const ImportedProject, project, projects) {
        if (!check_parent(importer, project, &error) || !check_path(importer, project, &error)) {
            note_problem(importer, project->merged.line, &error);
        }
    }
}

/* Everything has been checked, so from here on nothing is refused. */
static ShareNode *ensure_project(const Importer *importer, const char *name)
{
    ShareNode *node = project_find(importer->site, name);
    if (node != NULL || !text_is_given(name)) {
        return node;
    }
    ShareNode *parent = ensure_project(importer, parent_name(importer, name));
    const char *spelling = find_imported(importer, name)->entity.name;
    return tree_ensure(importer->engine, ENTITY_PROJECT, spelling, parent);
}

static void apply_project(const Importer *importer, const ImportedProject *project)
{
    const AwardImport *import = importer->import;
    const AwardRow *merged = &project->merged;
    ShareNode *node = project_find(importer->site, project->entity.name);
    Error unused;
    for (const Member *at = (Member *)project->members.head; at != NULL; at = at->entity.hh.next) {
        ShareNode *member = tree_ensure(importer->engine, ENTITY_MEMBERSHIP, at->entity.name, node);
        if (at->shares.given) {
            AccountEdit of_user = {import->domain->entity.name, .shares = at->shares};
            tree_change(importer->engine, member, &of_user, &unused);
        }
    }
    AccountEdit edit = {import->domain->entity.name, .shares = merged->shares,
                        .rate = merged->rate};
    tree_change(importer->engine, node, &edit, &unused);
    if (project->gets_award) {
        LedgerEntry award = {
            .account = share_node_account(node, import->domain),
            .year = project->date.year,
            .kind = ENTRY_AWARD,
            .amount = merged->amount,
            .effective_time = project->date.time,
            .author = import->signature.author,
            .reason = text_is_given(merged->reason) ? merged->reason : import->signature.reason,
        };
        ledger_append(importer->site, award);
    }
}

bool award_import(Engine *engine, const AwardImport *import, AwardImportResult *result)
{
    Importer importer = {engine, &engine->site, .import = import, .result = result};
    REGISTRY_FOREACH(const Entity, node, &engine->site.share_nodes) {
        if (node->kind == ENTITY_MEMBERSHIP) {
            note_user(&importer.users, node->name);
        }
    }
    check_all(&importer);
    bool applies = !import->is_dry_run && result->problems.count == 0;
    if (applies) {
        REGISTRY_FOREACH(const Entity, project, &result->projects) {
            ensure_project(&importer, project->name);
        }
        REGISTRY_FOREACH(const ImportedProject, project, &result->projects) {
            apply_project(&importer, project);
        }
        award_rates_update_all(&engine->site, import->domain);
    }
    REGISTRY_FOREACH(ImportedProject, project, &result->projects) {
        name_table_clear(&project->members);
    }
    registry_free(&importer.members, NULL);
    registry_free(&importer.users, NULL);
    return applies;
}

static void release_project(void *entity)
{
    ARRAY_FREE(((ImportedProject *)entity)->new_users);
}

void award_import_result_free(AwardImportResult *result)
{
    registry_free(&result->projects, release_project);
    ARRAY_FREE(result->problems);
}
