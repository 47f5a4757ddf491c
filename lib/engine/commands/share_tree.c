#include "lib/engine/commands/share_tree.h"

#include <inttypes.h>

#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/queue/live_jobs.h"

bool account_spec_edit(AccountSpec *spec, const AccountEdit *edit, Error *error)
{
    if (edit->shares.given && (edit->shares.value < 0 || edit->shares.value > SHARES_MAX)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "shares must be from 0 to 10^12, not %" PRId64,
                    edit->shares.value);
    }
    if (edit->shares.given || edit->clears_shares) {
        spec->shares = edit->shares;
    }
    if (edit->clears_rate) {
        spec->has_rate = false;
    } else if (text_is_given(edit->rate)) {
        spec->has_rate = true;
        if (!units_parse_fraction(edit->rate, &spec->rate, error)) {
            return FAIL_IN(error, "the recovery rate");
        }
    }
    return true;
}

/* A project cannot be removed while something is booked for it, or for a project beneath it. */
static bool check_no_bookings(const Site *site, const ShareNode *project, Error *error)
{
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        ARRAY_FOREACH(const Booking, booking, at->bookings) {
            if (booking->span.until > site->now &&
                share_node_is_within(booking->project, project)) {
                return FAIL(error, ERROR_FAILED_PRECONDITION,
                            "cannot remove project '%s': booking %" PRId64
                            " is for '%s'; remove that first",
                            project->entity.name, booking->id, booking->project->entity.name);
            }
        }
    }
    return true;
}

static ShareNodeList *siblings_of(Site *site, const ShareNode *node)
{
    return node->parent != NULL ? &node->parent->children : &site->top_projects;
}

/* The number of siblings with a lower id. New nodes come last, so the search begins at the end. */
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
    ShareNodeList *siblings = siblings_of(&engine->site, node);
    size_t position = position_among(siblings, node);
    ARRAY_INSERT(*siblings, position, node);
    limits_apply_to_tree(&engine->site, node);
    rates_invalidate(&engine->site);
}

static void share_node_unlink(Site *site, ShareNode *node)
{
    ShareNodeList *siblings = siblings_of(site, node);
    size_t position = position_among(siblings, node);
    ARRAY_REMOVE(*siblings, position);
    rates_invalidate(site);
}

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

static void set_spec(Site *site, Account *account, AccountSpec spec)
{
    account->spec = spec;
    rates_invalidate(site);
    changes_note_account(&site->changes, account);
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
    const NameTable *names = is_project ? &engine->site.share_nodes.names : &parent->members;
    if (!name_check_unused(names, kind, name, error) || !check_depth(parent, is_project, error) ||
        !check_takes_rate(kind, edit, error)) {
        return NULL;
    }
    const Domain *domain = NULL;
    AccountSpec spec = {0};
    if (edit->shares.given || text_is_given(edit->rate) || text_is_given(edit->domain)) {
        domain = name_resolve(&engine->site.domains.names, ENTITY_DOMAIN, edit->domain, error);
        if (domain == NULL || !account_spec_edit(&spec, edit, error)) {
            return NULL;
        }
    }

    ShareNode *node = name_find(names, name);
    if (node == NULL) {
        node = share_node_create(engine, kind, name, parent);
    } else if (!nesting_check_parent(&engine->site, node, parent, error)) {
        return NULL;
    }
    node->entity.removed = false;
    node->merged_into = NULL;
    node->parent = parent;
    share_node_link(engine, node);
    changes_note_entity(&engine->site.changes, &node->entity);
    if (domain != NULL) {
        set_spec(&engine->site, share_node_account(node, domain), spec);
    }
    return node;
}

ShareNode *tree_ensure(Engine *engine, EntityKind kind, const char *name, ShareNode *parent)
{
    ShareNode *node = kind == ENTITY_PROJECT ? project_find(&engine->site, name)
                                             : name_find_present(&parent->members, name);
    Error unused;
    return node != NULL ? node : tree_add(engine, kind, name, parent, &(AccountEdit){0}, &unused);
}

bool tree_change(Engine *engine, ShareNode *node, const AccountEdit *edit, Error *error)
{
    const Domain *domain =
        name_resolve(&engine->site.domains.names, ENTITY_DOMAIN, edit->domain, error);
    if (domain == NULL || !check_takes_rate(node->entity.kind, edit, error)) {
        return false;
    }
    Account *account = share_node_account(node, domain);
    AccountSpec spec = account->spec;
    if (!account_spec_edit(&spec, edit, error)) {
        return false;
    }
    set_spec(&engine->site, account, spec);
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
    if (!share_node_check_idle(project, "move", error) ||
        !check_depth(parent, project_height(project), error) ||
        !nesting_check_parent(&engine->site, project, parent, error)) {
        return false;
    }
    /* The queues mirror the tree, so the pending jobs leave them during the move. */
    JobList jobs = live_jobs_remove_beneath(&engine->site, project);
    share_node_unlink(&engine->site, project);
    project->parent = parent;
    share_node_link(engine, project);
    changes_note_entity(&engine->site.changes, &project->entity);
    live_jobs_insert_all(&engine->site, &jobs);
    return true;
}

static void clear_specs(Site *site, const ShareNode *node)
{
    for (size_t i = 0; i < node->accounts.count; i++) {
        set_spec(site, node->accounts.items[i], (AccountSpec){0});
    }
}

/* A removed project goes on recovering at its last rate, so that rate is saved with it. The same
 * holds for the members that were removed earlier. */
static void remove_subtree(Site *site, ShareNode *node)
{
    for (const Entity *member = node->members.head; member != NULL; member = member->hh.next) {
        clear_specs(site, (const ShareNode *)member);
    }
    while (node->children.count > 0) {
        remove_subtree(site, node->children.items[node->children.count - 1]);
    }
    share_node_unlink(site, node);
    node->entity.removed = true;
    changes_note_entity(&site->changes, &node->entity);
    clear_specs(site, node);
}

/* Moves a membership's pending jobs to `project`, and removes it. The user may be a member of
 * `project` already, and then keeps the shares there. No job may be running, and `project` must not
 * be the membership's own. */
static void merge_membership(Engine *engine, ShareNode *membership, ShareNode *project)
{
    ShareNode *moved = name_find_present(&project->members, membership->entity.name);
    if (moved == NULL) {
        moved = tree_ensure(engine, ENTITY_MEMBERSHIP, membership->entity.name, project);
        for (size_t i = 0; i < moved->accounts.count; i++) {
            set_spec(&engine->site, moved->accounts.items[i], membership->accounts.items[i]->spec);
        }
    }
    JobList jobs = live_jobs_remove_beneath(&engine->site, membership);
    for (size_t i = 0; i < jobs.count; i++) {
        jobs.items[i]->membership = moved;
        changes_note_job(&engine->site.changes, jobs.items[i]);
    }
    live_jobs_insert_all(&engine->site, &jobs);
    rates_apply(&engine->site);
    remove_subtree(&engine->site, membership);
}

bool tree_move_membership(Engine *engine, ShareNode *membership, ShareNode *project, Error *error)
{
    if (project == membership->parent) {
        return true;
    }
    if (!share_node_check_idle(membership, "move", error)) {
        return false;
    }
    if (name_find_present(&project->members, membership->entity.name) != NULL) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "user '%s' is in project '%s' already; remove one of the two memberships",
                    membership->entity.name, project->entity.name);
    }
    merge_membership(engine, membership, project);
    return true;
}

bool tree_remove(Engine *engine, ShareNode *node, bool recursive, Error *error)
{
    if (!entity_check_no_jobs(&node->entity, share_node_jobs_beneath(node), "remove", error) ||
        !check_no_bookings(&engine->site, node, error)) {
        return false;
    }
    if (node->children.count > 0 && !recursive) {
        const Entity *child = &node->children.items[0]->entity;
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "cannot remove project '%s': %s '%s' is beneath it; remove that first, or "
                    "remove the project recursively",
                    node->entity.name, entity_kind_name(child->kind), child->name);
    }
    rates_apply(&engine->site);
    remove_subtree(&engine->site, node);
    return true;
}

/* Checks beforehand all that could refuse the award, so that no project is added without it. */
static bool check_award(const Engine *engine, const AwardedProject *project, const Domain *domain,
                        EntryDate *date, Error *error)
{
    const NameTable *names = &engine->site.share_nodes.names;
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
        name_resolve(&engine->site.domains.names, ENTITY_DOMAIN, project->edit.domain, error);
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

/* Merging projects */

/* A project with an award cannot be merged. Its usage was drawn from that award, and would be drawn
 * from the target's as well. */
static bool check_has_no_award(const Site *site, const Account *account, Error *error)
{
    const Ledger *ledger = account->domain->ledger;
    int64_t this_year = calendar_year(&account->domain->calendar, site->now);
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
        if (!check_has_no_award(&engine->site, project->accounts.items[i], error)) {
            return false;
        }
    }
    return share_node_check_idle(project, "merge", error) &&
           check_no_bookings(&engine->site, project, error);
}

ShareNode *membership_ensure_for_usage(Engine *engine, ShareNode *project, const char *user)
{
    ShareNode *membership = name_find(&project->members, user);
    if (membership == NULL) {
        membership = share_node_create(engine, ENTITY_MEMBERSHIP, user, project);
        membership->entity.removed = true;
        changes_note_entity(&engine->site.changes, &membership->entity);
    }
    return membership;
}

/* The usage of a former sub-project moves only if that sub-project is now beneath the target. */
static void move_usage(Engine *engine, const ShareNode *project, ShareNode *target,
                       ManualCharge charge)
{
    const ShareNode *membership = charge.lineage.accounts[0]->node;
    if (membership->parent == project) {
        membership = membership_ensure_for_usage(engine, target, membership->entity.name);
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
        merge_membership(engine, project->children.items[0], target);
    }
    for (size_t i = 0; i < usage->count; i++) {
        move_usage(engine, project, target, usage->items[i]);
    }
    Error unused;
    tree_remove(engine, project, false, &unused);
    project->merged_into = target;
    project->merge_time = engine->site.now;
    for (size_t i = 0; i < engine->site.domains.all.count; i++) {
        award_rates_update_all(&engine->site, (const Domain *)engine->site.domains.all.items[i]);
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

/* Keeps one sum for each lineage and month. */
static void add_to_sums(Postings *sums, Posting posting)
{
    posting.usage.usage = amount_add(posting.usage.usage, -posting.usage.refunded);
    ARRAY_FOREACH(Posting, sum, *sums) {
        if (sum->usage.month == posting.usage.month &&
            lineage_equal(&sum->lineage, &posting.lineage)) {
            sum->usage.usage = amount_add(sum->usage.usage, posting.usage.usage);
            return;
        }
    }
    ARRAY_PUSH(*sums, posting);
}

void project_merge_forward_usage(Engine *engine)
{
    Postings sums = {0};
    for (size_t i = 0; i < engine->site.changes.postings.count; i++) {
        if (find_merged(&engine->site.changes.postings.items[i]) != NULL) {
            add_to_sums(&sums, engine->site.changes.postings.items[i]);
        }
    }
    ARRAY_FOREACH(const Posting, sum, sums) {
        if (sum->usage.usage == 0) {
            continue;
        }
        const Calendar *calendar = &sum->lineage.accounts[0]->domain->calendar;
        ManualCharge charge = {
            .lineage = lineage_copy(&sum->lineage),
            .amount = sum->usage.usage,
            .time = amount_min(calendar_month_span(calendar, sum->usage.month).until - 1,
                               engine->site.now),
            .reason = "The usage of a merged project changed",
        };
        ShareNode *project = find_merged(sum);
        move_usage(engine, project, project_after_merges(project), charge);
    }
    ARRAY_FREE(sums);
}

/* Names that differ only in letter case */

/* Whether the entity is a project that has an award, or is beneath one that has. */
static bool is_awarded(const Entity *entity)
{
    const ShareNode *project = entity->kind == ENTITY_PROJECT ? (const ShareNode *)entity : NULL;
    for (; project != NULL; project = project->parent) {
        for (size_t i = 0; i < project->accounts.count; i++) {
            if (project->accounts.items[i]->funding->has_award) {
                return true;
            }
        }
    }
    return false;
}

/* Among the entity and its duplicates that are not removed: the oldest with an award, or else the
 * oldest. */
static Entity *best_spelling(Entity *entity)
{
    Entity *best = entity;
    for (Entity *at = entity->next_spelling; at != entity; at = at->next_spelling) {
        bool is_better = is_awarded(at) != is_awarded(best) ? is_awarded(at) : at->id < best->id;
        if (!at->removed && is_better) {
            best = at;
        }
    }
    return best;
}

ShareNode *project_to_charge(const Engine *engine, const char *name)
{
    Entity *named = name_find(&engine->site.share_nodes.names, name);
    if (named != NULL && ((ShareNode *)named)->merged_into != NULL) {
        return project_after_merges((ShareNode *)named);
    }
    if (named == NULL || named->next_spelling == named || is_awarded(named)) {
        return (ShareNode *)named;
    }
    Entity *best = best_spelling(named);
    return (ShareNode *)(is_awarded(best) ? best : named);
}

static Error duplicate_warning(const Entity *kept, const Entity *duplicate)
{
    Error warning;
    if (duplicate->kind == ENTITY_CLASS) {
        error_set(&warning, ERROR_NONE,
                  "classes '%s' and '%s' differ only in letter case, and a job gets the one that "
                  "it names exactly; remove the one that you do not want",
                  kept->name, duplicate->name);
        return warning;
    }
    bool has_jobs_too = !is_awarded(kept) || is_awarded(duplicate);
    error_set(&warning, ERROR_NONE,
              "projects '%s' and '%s' differ only in letter case, and new jobs go to %s; merge "
              "the second into the first with fsctl project remove --merge-into",
              kept->name, duplicate->name,
              has_jobs_too ? "the one that they name exactly" : "the first, which has an award");
    return warning;
}

static void add_warnings(const NameTable *names, NameWarnings *warnings)
{
    for (Entity *at = names->head; at != NULL; at = at->hh.next) {
        const Entity *kept = best_spelling(at);
        if (!at->removed && kept != at) {
            ARRAY_PUSH(*warnings, duplicate_warning(kept, at));
        }
    }
}

NameWarnings duplicate_name_warnings(const Engine *engine)
{
    NameWarnings warnings = {0};
    add_warnings(&engine->site.share_nodes.names, &warnings);
    add_warnings(&engine->site.classes.names, &warnings);
    return warnings;
}
