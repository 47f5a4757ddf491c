#include "lib/engine/commands/share_tree.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/nesting.h"
#include "lib/engine/queue/live_jobs.h"

static size_t project_height(const ShareNode *node)
{
    size_t tallest = 0;
    for (size_t i = 0; i < node->children.count; i++) {
        size_t height = project_height(node->children.items[i]);
        tallest = height > tallest ? height : tallest;
    }
    return tallest + share_node_is_project(node);
}

static bool check_depth(const ShareNode *parent, size_t height, Error *error)
{
    if (share_node_depth(parent) + height > PROJECT_DEPTH_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "projects nest at most %d deep; choose a parent nearer the top",
                    PROJECT_DEPTH_MAX);
    }
    return true;
}

static void set_spec(Engine *engine, Account *account, AccountSpec spec)
{
    account->spec = spec;
    rates_invalidate(engine);
    changes_note_account(&engine->changes, account);
}

static bool edits_account(const AccountEdit *edit)
{
    return edit->shares.given || text_is_given(edit->rate) || text_is_given(edit->domain);
}

static bool check_takes_rate(EntityKind kind, const AccountEdit *edit, Error *error)
{
    if (kind == ENTITY_MEMBERSHIP && text_is_given(edit->rate)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a user has no recovery rate of their own; set the project's, or "
                    "recovery.user_rate");
    }
    return true;
}

ShareNode *tree_add(Engine *engine, EntityKind kind, const char *name, ShareNode *parent,
                    const AccountEdit *edit, Error *error)
{
    bool is_project = kind == ENTITY_PROJECT;
    const NameTable *names = is_project ? &engine->share_nodes.names : &parent->members;
    if (!name_check_unused(names, kind, name, error) || !check_depth(parent, is_project, error) ||
        !check_takes_rate(kind, edit, error)) {
        return NULL;
    }
    const Domain *domain = NULL;
    AccountSpec spec = {0};
    if (edits_account(edit)) {
        domain = name_resolve(&engine->domains.names, ENTITY_DOMAIN, edit->domain, error);
        if (domain == NULL || !account_spec_edit(&spec, edit, error)) {
            return NULL;
        }
    }

    ShareNode *node = name_find(names, name);
    if (node == NULL) {
        node = share_node_create(engine, kind, name, parent);
    } else if (!nesting_check_parent(engine, node, parent, error)) {
        return NULL;
    }
    node->entity.removed = false;
    node->merged_into = NULL;
    node->parent = parent;
    share_node_link(engine, node);
    changes_note_entity(&engine->changes, &node->entity);
    if (domain != NULL) {
        set_spec(engine, share_node_account(node, domain), spec);
    }
    return node;
}

bool tree_change(Engine *engine, ShareNode *node, const AccountEdit *edit, Error *error)
{
    const Domain *domain = name_resolve(&engine->domains.names, ENTITY_DOMAIN, edit->domain, error);
    if (domain == NULL || !check_takes_rate(node->entity.kind, edit, error)) {
        return false;
    }
    Account *account = share_node_account(node, domain);
    AccountSpec spec = account->spec;
    if (!account_spec_edit(&spec, edit, error)) {
        return false;
    }
    set_spec(engine, account, spec);
    return true;
}

bool tree_move_project(Engine *engine, ShareNode *project, ShareNode *parent, Error *error)
{
    if (parent == project->parent) {
        return true;
    }
    if (share_node_is_within(parent, project)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "cannot move project '%s' beneath itself; choose a parent outside it",
                    project->entity.name);
    }
    if (!share_node_check_movable(project, error) ||
        !check_depth(parent, project_height(project), error) ||
        !nesting_check_parent(engine, project, parent, error)) {
        return false;
    }
    /* The queues mirror the tree, so the pending jobs leave them during the move. */
    JobList jobs = live_jobs_remove_beneath(engine, project);
    share_node_unlink(engine, project);
    project->parent = parent;
    share_node_link(engine, project);
    changes_note_entity(&engine->changes, &project->entity);
    live_jobs_insert_all(engine, &jobs);
    return true;
}

static void clear_specs(Engine *engine, const ShareNode *node)
{
    for (size_t i = 0; i < node->accounts.count; i++) {
        set_spec(engine, node->accounts.items[i], (AccountSpec){0});
    }
}

/* A removed project goes on recovering at its last rate, which is therefore saved with it. So do
 * the members that were removed before it. */
static void remove_subtree(Engine *engine, ShareNode *node)
{
    for (const Entity *member = node->members.head; member != NULL; member = member->hh.next) {
        clear_specs(engine, (const ShareNode *)member);
    }
    while (node->children.count > 0) {
        remove_subtree(engine, node->children.items[node->children.count - 1]);
    }
    share_node_unlink(engine, node);
    node->entity.removed = true;
    changes_note_entity(&engine->changes, &node->entity);
    clear_specs(engine, node);
}

void tree_merge_membership(Engine *engine, ShareNode *membership, ShareNode *project)
{
    ShareNode *moved = name_find_present(&project->members, membership->entity.name);
    if (moved == NULL) {
        Error unused;
        moved = tree_add(engine, ENTITY_MEMBERSHIP, membership->entity.name, project,
                         &(AccountEdit){0}, &unused);
        for (size_t i = 0; i < moved->accounts.count; i++) {
            set_spec(engine, moved->accounts.items[i], membership->accounts.items[i]->spec);
        }
    }
    JobList jobs = live_jobs_remove_beneath(engine, membership);
    for (size_t i = 0; i < jobs.count; i++) {
        jobs.items[i]->membership = moved;
        changes_note_job(&engine->changes, jobs.items[i]);
    }
    live_jobs_insert_all(engine, &jobs);
    rates_apply(engine);
    remove_subtree(engine, membership);
}

bool tree_move_membership(Engine *engine, ShareNode *membership, ShareNode *project, Error *error)
{
    if (project == membership->parent) {
        return true;
    }
    if (!share_node_check_movable(membership, error)) {
        return false;
    }
    if (name_find_present(&project->members, membership->entity.name) != NULL) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "user '%s' is in project '%s' already; remove one of the two memberships",
                    membership->entity.name, project->entity.name);
    }
    tree_merge_membership(engine, membership, project);
    return true;
}

bool tree_remove(Engine *engine, ShareNode *node, bool recursive, Error *error)
{
    if (!entity_check_no_jobs(&node->entity, share_node_jobs_beneath(node), "remove", error)) {
        return false;
    }
    if (!booking_check_none_for(engine, node, error)) {
        return false;
    }
    if (node->children.count > 0 && !recursive) {
        const Entity *child = &node->children.items[0]->entity;
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "cannot remove project '%s': %s '%s' is beneath it; remove that first, or "
                    "remove the project recursively",
                    node->entity.name, entity_kind_name(child->kind), child->name);
    }
    rates_apply(engine);
    remove_subtree(engine, node);
    return true;
}
