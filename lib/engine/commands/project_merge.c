#include "lib/engine/commands/project_merge.h"

#include <inttypes.h>

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/manual_charge.h"
#include "lib/engine/commands/share_tree.h"
#include "lib/engine/ledger/balance.h"
#include "lib/engine/ledger/funding.h"

/* Its usage has been drawn from that award, and would be drawn a second time. */
static bool check_has_no_award(const Engine *engine, const Account *account, Error *error)
{
    const Ledger *ledger = &account->domain->ledger;
    int64_t this_year = calendar_year(&account->domain->calendar, engine->now);
    for (size_t i = 0; i < ledger->years.count; i++) {
        int64_t year = ledger->years.items[i].year;
        if (year >= this_year && holds_award(account, year, TIME_NEVER)) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "project '%s' has an award for %" PRId64
                        "; merge the other way round, or reverse its grants first",
                        account->node->entity.name, year);
        }
    }
    return true;
}

bool project_merge_check(const Engine *engine, const ShareNode *project, const ShareNode *target,
                         Error *error)
{
    if (project == target) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "cannot merge project '%s' into itself; name another", project->entity.name);
    }
    for (size_t i = 0; i < project->children.count; i++) {
        const ShareNode *child = project->children.items[i];
        if (share_node_is_project(child)) {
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
    JobCounts running = {.running = share_node_jobs_beneath(project).running};
    return entity_check_no_jobs(&project->entity, running, "merge", error) &&
           booking_check_none_for(engine, project, error);
}

/* One who has left needs a membership to carry the usage, but does not become a member. */
static const ShareNode *ensure_membership(Engine *engine, ShareNode *project, const char *user)
{
    ShareNode *membership = name_find(&project->members, user);
    if (membership == NULL) {
        membership = share_node_create(engine, ENTITY_MEMBERSHIP, user, project);
        membership->entity.removed = true;
        changes_note_entity(&engine->changes, &membership->entity);
    }
    return membership;
}

/* The usage of a former sub-project moves only if that is beneath the target now. */
static void move_usage(Engine *engine, const ShareNode *project, ShareNode *target,
                       ManualCharge charge)
{
    const ShareNode *membership = charge.lineage.accounts[0]->node;
    if (membership->parent == project) {
        membership = ensure_membership(engine, target, membership->entity.name);
    }
    if (share_node_is_within(membership, target)) {
        manual_charge_move(engine, charge, membership);
    } else {
        lineage_free(&charge.lineage);
    }
}

void project_merge(Engine *engine, ShareNode *project, ShareNode *target,
                   const ManualCharges *usage)
{
    while (project->children.count > 0) {
        tree_merge_membership(engine, project->children.items[0], target);
    }
    for (size_t i = 0; i < usage->count; i++) {
        move_usage(engine, project, target, usage->items[i]);
    }
    Error unused;
    tree_remove(engine, project, false, &unused);
    project->merged_into = target;
    project->merge_time = engine->now;
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        funding_update_all(engine, (const Domain *)engine->domains.all.items[i]);
    }
}

/* The merged project whose usage the posting changes, if that usage was moved; or NULL. */
static ShareNode *find_merged(const Posting *posting)
{
    const Calendar *calendar = &posting->lineage.accounts[0]->domain->calendar;
    for (size_t i = 1; i < posting->lineage.count && !posting->is_move; i++) {
        ShareNode *project = posting->lineage.accounts[i]->node;
        if (project->merged_into != NULL &&
            calendar_year_of_month(calendar, posting->usage.month) >=
                calendar_year(calendar, project->merge_time)) {
            return project;
        }
    }
    return NULL;
}

typedef ARRAY(Posting) Postings;

/* One for each lineage and month. */
static void add_up(Postings *sums, Posting posting)
{
    posting.usage.usage = amount_add(posting.usage.usage, -posting.usage.refunded);
    for (size_t i = 0; i < sums->count; i++) {
        Posting *sum = &sums->items[i];
        if (sum->usage.month == posting.usage.month &&
            lineage_equal(&sum->lineage, &posting.lineage)) {
            sum->usage.usage = amount_add(sum->usage.usage, posting.usage.usage);
            return;
        }
    }
    ARRAY_PUSH(*sums, posting);
}

void project_merge_follow(Engine *engine)
{
    Postings sums = {0};
    for (size_t i = 0; i < engine->changes.postings.count; i++) {
        if (find_merged(&engine->changes.postings.items[i]) != NULL) {
            add_up(&sums, engine->changes.postings.items[i]);
        }
    }
    for (size_t i = 0; i < sums.count; i++) {
        const Posting *sum = &sums.items[i];
        if (sum->usage.usage == 0) {
            continue;
        }
        const Calendar *calendar = &sum->lineage.accounts[0]->domain->calendar;
        ManualCharge charge = {
            .lineage = lineage_copy(&sum->lineage),
            .amount = sum->usage.usage,
            .time =
                amount_min(calendar_month_span(calendar, sum->usage.month).until - 1, engine->now),
            .reason = "The usage of a merged project changed",
        };
        ShareNode *project = find_merged(sum);
        move_usage(engine, project, project_after_merges(project), charge);
    }
    ARRAY_FREE(sums);
}
