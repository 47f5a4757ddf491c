#include "lib/ledger/project_merge.h"

#include <inttypes.h>

#include "lib/engine.h"
#include "lib/ledger/balance.h"
#include "lib/ledger/funding.h"
#include "lib/ledger/manual_charge.h"
#include "lib/tree/tree.h"

/* Its usage has been drawn from that award, and would be drawn a second time. */
static bool check_has_no_award(const Engine *engine, const Account *account, Error *error)
{
    const Books *books = &account->domain->books;
    int64_t this_year = calendar_year(&account->domain->calendar, engine->now);
    for (size_t i = 0; i < books->years.count; i++) {
        int64_t year = books->years.items[i].year;
        if (year >= this_year && holds_award(account, year, TIME_NEVER)) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "project '%s' has an award for %" PRId64
                        "; merge the other way round, or reverse its grants first",
                        account->node->entity.name, year);
        }
    }
    return true;
}

bool project_merge_check(const Engine *engine, const Node *project, const Node *target,
                         Error *error)
{
    if (project == target) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "cannot merge project '%s' into itself; name another", project->entity.name);
    }
    for (size_t i = 0; i < project->children.count; i++) {
        const Node *child = project->children.items[i];
        if (node_is_project(child)) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "cannot merge project '%s': project '%s' is beneath it; move that first",
                        project->entity.name, child->entity.name);
        }
    }
    for (size_t i = 0; i < project->accounts.count; i++) {
        if (!check_has_no_award(engine, project->accounts.items[i], error)) {
            return false;
        }
    }
    JobCounts running = {.running = node_jobs_beneath(project).running};
    return entity_check_no_jobs(&project->entity, running, "merge", error) &&
           booking_check_none_for(engine, project, error);
}

/* One who has left needs a membership to carry the usage, but does not become a member. */
static const Node *ensure_membership(Engine *engine, Node *project, const char *user)
{
    Node *membership = name_find(&project->members, user);
    if (membership == NULL) {
        membership = node_create(engine, ENTITY_MEMBERSHIP, user, project);
        membership->entity.removed = true;
        changes_note_entity(&engine->changes, &membership->entity);
    }
    return membership;
}

/* The usage of a former sub-project moves only if that is beneath the target now. */
static void move_usage(Engine *engine, const Node *project, Node *target, ManualCharge charge)
{
    const Node *membership = charge.lineage.accounts[0]->node;
    if (membership->parent == project) {
        membership = ensure_membership(engine, target, membership->entity.name);
    }
    if (node_is_within(membership, target)) {
        manual_charge_move(engine, charge, membership);
    } else {
        lineage_free(&charge.lineage);
    }
}

void project_merge(Engine *engine, Node *project, Node *target, const ManualCharges *usage)
{
    while (project->children.count > 0) {
        tree_merge_membership(engine, project->children.items[0], target);
    }
    for (size_t i = 0; i < usage->count; i++) {
        move_usage(engine, project, target, usage->items[i]);
    }
    Error unused;
    tree_remove(engine, project, false, &unused);
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        funding_update_all(engine, (const Domain *)engine->domains.all.items[i]);
    }
}
