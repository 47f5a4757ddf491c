#include "lib/engine/commands/awarded_project.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/share_tree.h"
#include "lib/engine/ledger/nesting.h"

/* Checks beforehand all that could refuse the award, so that no project is added without it. */
static bool check_award(const Engine *engine, const AwardedProject *project, const Domain *domain,
                        EntryDate *date, Error *error)
{
    const NameTable *names = &engine->share_nodes.names;
    if (!name_check_unused(names, ENTITY_PROJECT, project->name, error) ||
        !ledger_resolve_date(engine, domain, 0, NULL, date, error) ||
        !ledger_check_grant_size(domain, date->year, project->amount, 0, error)) {
        return false;
    }
    const ShareNode *removed = name_find(names, project->name);
    if (removed != NULL &&
        ledger_find_award(share_node_account(removed, domain), date->year) != NULL) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "project '%s' was removed, and has kept its award; add it without one",
                    project->name);
    }
    return nesting_check_above(project->name, project->parent, domain, date->year, error);
}

bool awarded_project_add(Engine *engine, const AwardedProject *project, Error *error)
{
    const Domain *domain =
        name_resolve(&engine->domains.names, ENTITY_DOMAIN, project->edit.domain, error);
    EntryRequest award = {
        .kind = ENTRY_AWARD, .amount = project->amount, .signature = {project->author, ""}};
    if (domain == NULL || !check_award(engine, project, domain, &award.date, error)) {
        return false;
    }
    const ShareNode *node =
        tree_add(engine, ENTITY_PROJECT, project->name, project->parent, &project->edit, error);
    if (node == NULL) {
        return false;
    }
    award.account = share_node_account(node, domain);
    return ledger_enter(engine, &award, error);
}
