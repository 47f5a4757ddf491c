#include "lib/engine/model/share_node.h"

#include "lib/common/name.h"
#include "lib/engine/commands/engine.h"

ShareNode *share_node_create(Engine *engine, EntityKind kind, const char *name, ShareNode *parent)
{
    NameTable *names = kind == ENTITY_PROJECT ? &engine->share_nodes.names : &parent->members;
    ShareNode *node = registry_create(&engine->share_nodes, names, kind, name, sizeof(*node));
    node->parent = parent;
    share_node_open_accounts(engine, node);
    return node;
}

void share_node_open_accounts(const Engine *engine, ShareNode *node)
{
    while (node->accounts.count < engine->domains.all.count) {
        Account *account = memory_new(1, sizeof(*account));
        account->node = node;
        account->domain = (Domain *)engine->domains.all.items[node->accounts.count];
        account->rate = FRACTION_ZERO;
        account->share = FRACTION_ZERO;
        account->value.rate = FRACTION_ZERO;
        ARRAY_PUSH(node->accounts, account);
    }
}

static ShareNodeList *siblings_of(Engine *engine, const ShareNode *node)
{
    return node->parent != NULL ? &node->parent->children : &engine->top_projects;
}

/* The number of nodes with a lower id. New nodes come last, so look from the end. */
static size_t position_among(const ShareNodeList *siblings, const ShareNode *node)
{
    size_t position = siblings->count;
    while (position > 0 && siblings->items[position - 1]->entity.id >= node->entity.id) {
        position--;
    }
    return position;
}

void share_node_link(Engine *engine, ShareNode *node)
{
    ShareNodeList *siblings = siblings_of(engine, node);
    size_t position = position_among(siblings, node);
    ARRAY_INSERT(*siblings, position, node);
    limits_cover_tree(engine, node);
    rates_invalidate(engine);
}

void share_node_unlink(Engine *engine, ShareNode *node)
{
    ShareNodeList *siblings = siblings_of(engine, node);
    size_t position = position_among(siblings, node);
    ARRAY_REMOVE(*siblings, position);
    rates_invalidate(engine);
}

size_t share_node_depth(const ShareNode *node)
{
    size_t depth = 0;
    for (; node != NULL; node = node->parent) {
        depth++;
    }
    return depth;
}

bool share_node_is_within(const ShareNode *node, const ShareNode *ancestor)
{
    while (node != NULL && node != ancestor) {
        node = node->parent;
    }
    return node != NULL;
}

JobCounts share_node_jobs_beneath(const ShareNode *node)
{
    JobCounts jobs = node->jobs;
    for (size_t i = 0; i < node->children.count; i++) {
        JobCounts beneath = share_node_jobs_beneath(node->children.items[i]);
        jobs.pending += beneath.pending;
        jobs.running += beneath.running;
    }
    return jobs;
}

bool share_node_check_movable(const ShareNode *node, Error *error)
{
    JobCounts running = {.running = share_node_jobs_beneath(node).running};
    return entity_check_no_jobs(&node->entity, running, "move", error);
}

const ShareNodeList *share_node_children(const Engine *engine, const ShareNode *parent)
{
    return parent != NULL ? &parent->children : &engine->top_projects;
}

ShareNode *project_find(const Engine *engine, const char *name)
{
    return text_is_given(name) ? name_find_present(&engine->share_nodes.names, name) : NULL;
}

ShareNode *project_require(const Engine *engine, const char *name, Error *error)
{
    return name_require(&engine->share_nodes.names, ENTITY_PROJECT, name, error);
}

ShareNode *membership_require(const Engine *engine, const char *project, const char *user,
                              Error *error)
{
    const ShareNode *parent = project_require(engine, project, error);
    if (parent == NULL) {
        return NULL;
    }
    ShareNode *membership = name_require(&parent->members, ENTITY_MEMBERSHIP, user, error);
    if (membership == NULL) {
        error_add_context(error, "project '%s'", project);
    }
    return membership;
}

bool user_check_known(const Engine *engine, const char *user, Error *error)
{
    const Registry *nodes = &engine->share_nodes;
    for (const Entity *project = nodes->names.head; project != NULL; project = project->hh.next) {
        if (name_find(&((const ShareNode *)project)->members, user) != NULL) {
            return true;
        }
    }
    Suggestion suggestion = {.typed = user};
    for (size_t i = 0; i < nodes->all.count; i++) {
        if (nodes->all.items[i]->kind == ENTITY_MEMBERSHIP) {
            suggestion_consider(&suggestion, nodes->all.items[i]->name);
        }
    }
    error_set(error, ERROR_NOT_FOUND, "unknown user '%s'", user);
    suggestion_explain(&suggestion, "check the name", error);
    return false;
}

void share_node_release(void *entity)
{
    ShareNode *node = entity;
    name_table_clear(&node->members);
    for (size_t i = 0; i < node->accounts.count; i++) {
        Account *account = node->accounts.items[i];
        ARRAY_FREE(account->funding.entries);
        ARRAY_FREE(account->funding.posted);
        free(account->recent_runs.ring);
        free(account);
    }
    ARRAY_FREE(node->accounts);
    ARRAY_FREE(node->children);
    ARRAY_FREE(node->covers);
}
