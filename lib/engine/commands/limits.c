#include "lib/engine/commands/limits.h"

#include <inttypes.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/queue/live_jobs.h"

static Limits *find_limits(const Site *site, const LimitScope *scope)
{
    for (size_t i = 0; i < site->limits.count; i++) {
        const LimitScope *other = &site->limits.items[i]->scope;
        if (other->project == scope->project && other->job_class == scope->job_class &&
            other->each_user == scope->each_user && strcmp(other->user, scope->user) == 0) {
            return site->limits.items[i];
        }
    }
    return NULL;
}

static bool check_scope(const LimitScope *scope, Error *error)
{
    bool has_user = scope->user[0] != '\0';
    if (has_user && scope->each_user) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "name one user or count each user, not both");
    }
    return has_user || scope->project != NULL || scope->job_class != NULL || scope->each_user ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "say whose limits these are: a project's, a user's, a class's or each user's");
}

static bool edit_amounts(Limits *draft, const LimitsEdit *edit, Error *error)
{
    for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KIND_COUNT; kind++) {
        OptionalAmount most = edit->most[kind];
        int64_t least = kind == LIMIT_JOB_TIME; /* 1 second for a time, and otherwise 0 */
        int64_t largest = kind == LIMIT_JOB_TIME ? DURATION_MAX : RESOURCE_MAX;
        if (most.given && (most.value < least || most.value > largest)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the limit %s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                        limit_kind_name(kind), least, largest, most.value);
        }
        if (most.given || edit->clears[kind]) {
            draft->most[kind] = most;
        }
    }
    return true;
}

static bool site_has_resource(const Site *site, const char *name)
{
    bool has = resource_name_common(name) != RESOURCE_COUNT;
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        ResourceList named = partition_named_capacity(at, false);
        has = has || resource_list_total(&named, name) > 0 ||
              resource_list_total(pooled_capacity(&at->cluster->pooled), name) > 0;
        resource_list_free(&named);
    }
    return has;
}

static bool check_named(const Site *site, const NamedLimitEdit *edit, Error *error)
{
    if (!resource_name_check_single(edit->name, error)) {
        return false;
    }
    if (edit->most.given && (edit->most.value < 0 || edit->most.value > RESOURCE_MAX)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the limit on %s must be from 0 to 10^12, not %" PRId64, edit->name,
                    edit->most.value);
    }
    return !edit->most.given || site_has_resource(site, edit->name) ||
           FAIL(error, ERROR_NOT_FOUND,
                "no node, pool or cluster has '%s'; check the name, or add the resource first",
                edit->name);
}

/* A common resource that has a kind of limit of its own goes there. */
static void set_named(Limits *draft, const NamedLimitEdit *edit)
{
    Resource common = resource_name_common(edit->name);
    if (edit->kind == LIMIT_JOB_RESOURCE && common != RESOURCE_COUNT) {
        draft->most[LIMIT_JOB_CORES + common] = edit->most;
    } else if (common == RESOURCE_CORES || common == RESOURCE_GPUS) {
        draft->most[common == RESOURCE_CORES ? LIMIT_CORES : LIMIT_GPUS] = edit->most;
    } else {
        named_limits_set(&draft->named[edit->kind - LIMIT_RESOURCE], edit->name, edit->most);
    }
}

static bool edit_named(const Site *site, Limits *draft, const LimitsEdit *edit, Error *error)
{
    for (size_t i = 0; i < edit->named_count; i++) {
        const NamedLimitEdit *item = &edit->named[i];
        ResourceList *list = &draft->named[item->kind - LIMIT_RESOURCE];
        if (item->name == NULL) {
            resource_list_free(list);
            continue;
        }
        if (!check_named(site, item, error)) {
            return false;
        }
        set_named(draft, item);
        if (list->count > RESOURCE_LIST_MAX) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "limit at most %d resources in one scope",
                        RESOURCE_LIST_MAX);
        }
    }
    return true;
}

static bool edit_dates(Limits *draft, const LimitsEdit *edit, Error *error)
{
    const LimitScope *scope = &draft->scope;
    bool is_project = scope->user[0] == '\0' && scope->job_class == NULL && !scope->each_user;
    if ((edit->start_time.given || edit->end_time.given) && !is_project) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "only a whole project has dates");
    }
    draft->dates.from = amount_or(edit->start_time, draft->dates.from);
    draft->dates.until = amount_or(edit->end_time, draft->dates.until);
    return draft->dates.from < draft->dates.until ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the project would end before its start at %s",
                units_format_time(draft->dates.from).text);
}

static void refresh_jobs(Site *site, const LimitScope *scope)
{
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)site->share_nodes.all.items[i];
        if (node->jobs.pending > 0 && limit_scope_covers(scope, node->parent, node->entity.name)) {
            live_jobs_refresh_beneath(site, node);
        }
    }
}

static bool is_same(const Limits *a, const Limits *b)
{
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        if (amount_or(a->most[kind], -1) != amount_or(b->most[kind], -1)) {
            return false;
        }
    }
    return resource_list_equal(&a->named[NAMED_ON_TOTAL], &b->named[NAMED_ON_TOTAL]) &&
           resource_list_equal(&a->named[NAMED_ON_JOB], &b->named[NAMED_ON_JOB]) &&
           a->dates.from == b->dates.from && a->dates.until == b->dates.until &&
           a->suspended == b->suspended && strcmp(a->reason, b->reason) == 0;
}

/* The draft borrows the reason. */
static bool edit_suspension(Limits *draft, const LimitsEdit *edit, Error *error)
{
    if (edit->suspended.given) {
        draft->suspended = edit->suspended.value != 0;
        draft->reason = draft->suspended && edit->reason != NULL ? (char *)edit->reason : "";
    }
    return strlen(draft->reason) <= SUSPENSION_REASON_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the reason is over %d bytes; shorten it",
                SUSPENSION_REASON_MAX);
}

bool limits_change(Engine *engine, LimitScope scope, const LimitsEdit *edit, Error *error)
{
    scope.user = scope.user != NULL ? scope.user : "";
    Limits *limits = find_limits(&engine->site, &scope);
    Limits before =
        limits != NULL ? *limits : (Limits){.scope = scope, .dates = DATES_ANY, .reason = ""};
    Limits draft = before;
    for (int i = 0; i < NAMED_LIST_COUNT; i++) {
        draft.named[i] = resource_list_copy(&before.named[i]);
    }
    bool is_valid = check_scope(&scope, error) && edit_amounts(&draft, edit, error) &&
                    edit_named(&engine->site, &draft, edit, error) &&
                    edit_dates(&draft, edit, error) && edit_suspension(&draft, edit, error);
    if (!is_valid || is_same(&draft, &before)) {
        limits_free_named(&draft);
        return is_valid;
    }
    if (limits == NULL) {
        limits = limits_create(engine, &draft);
        limits_free_named(&draft);
        limits_apply_new(&engine->site, limits);
    } else {
        draft.reason = memory_copy_text(draft.reason);
        free(limits->reason);
        limits_free_named(limits);
        *limits = draft;
    }
    ARRAY_PUSH(engine->site.changes.limits, limits);
    refresh_jobs(&engine->site, &limits->scope);
    return true;
}

static bool is_member_beneath(const ShareNode *project, const char *user, const uint8_t *counted)
{
    const Entity *membership = name_find_present(&project->members, user);
    bool is_member = membership != NULL && (counted == NULL || counted[membership->id - 1]);
    for (size_t i = 0; !is_member && i < project->children.count; i++) {
        is_member = is_member_beneath(project->children.items[i], user, counted);
    }
    return is_member;
}

bool limits_match(const Limits *limits, const LimitsFilter *filter)
{
    const LimitScope *scope = &limits->scope;
    if (limits_are_empty(limits) || (scope->project != NULL && scope->project->entity.removed) ||
        (scope->job_class != NULL && scope->job_class->entity.removed)) {
        return false;
    }
    if (filter->user[0] != '\0' &&
        ((scope->user[0] != '\0' && strcmp(scope->user, filter->user) != 0) ||
         (scope->project != NULL &&
          !is_member_beneath(scope->project, filter->user, filter->counted)))) {
        return false;
    }
    const ShareNode *project = filter->project;
    if (project == NULL) {
        return true;
    }
    return (scope->user[0] == '\0' || is_member_beneath(project, scope->user, filter->counted)) &&
           (scope->project == NULL || share_node_is_within(project, scope->project) ||
            share_node_is_within(scope->project, project));
}

static bool counts_for(const LimitCounter *counter, const char *user)
{
    return user[0] == '\0' || counter->user[0] == '\0' || strcmp(user, counter->user) == 0;
}

int64_t limits_largest_total(const Limits *limits, const char *user, LimitKind kind)
{
    int64_t largest = 0;
    for (const LimitCounter *at = limits->counters; at != NULL; at = at->hh.next) {
        largest = amount_max(largest, counts_for(at, user) ? at->used.of[kind] : 0);
    }
    return largest;
}

int64_t limits_largest_held(const Limits *limits, const char *user, const char *resource)
{
    int64_t largest = 0;
    for (const LimitCounter *at = limits->counters; at != NULL; at = at->hh.next) {
        largest =
            amount_max(largest, counts_for(at, user) ? resource_set_total(&at->held, resource) : 0);
    }
    return largest;
}
