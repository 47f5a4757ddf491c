#include "lib/engine/model/limits.h"

#include <inttypes.h>

#include "lib/engine/commands/engine.h"
#include "lib/engine/queue/limit_check.h"
#include "lib/engine/queue/live_jobs.h"

Limits *limits_create(Engine *engine, LimitScope scope)
{
    Limits *limits = memory_new(1, sizeof(*limits));
    ARRAY_PUSH(engine->limits, limits);
    scope.user = memory_copy_text(scope.user);
    *limits = (Limits){
        .id = (int64_t)engine->limits.count,
        .scope = scope,
        .dates = DATES_ANY,
        .reason = memory_copy_text(""),
    };
    return limits;
}

bool limits_are_empty(const Limits *limits)
{
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        if (limits->most[kind].given) {
            return false;
        }
    }
    return !limits->suspended && limits->dates.from == 0 && limits->dates.until == TIME_NEVER;
}

bool limit_scope_covers(const LimitScope *scope, const ShareNode *project, const char *user)
{
    return (scope->user[0] == '\0' || strcmp(scope->user, user) == 0) &&
           (scope->project == NULL || share_node_is_within(project, scope->project));
}

static Counter *find_counter(const Limits *limits, const char *user)
{
    const char *key = limits->scope.each_user ? user : "";
    Counter *counter = NULL;
    HASH_FIND_STR(limits->counters, key, counter);
    return counter;
}

const Counter *limits_find_counter(const Limits *limits, const char *user)
{
    return find_counter(limits, user);
}

static Counter *ensure_counter(Engine *engine, Limits *limits, const char *user)
{
    Counter *counter = find_counter(limits, user);
    if (counter == NULL) {
        const char *key = limits->scope.each_user ? user : "";
        size_t key_size = strlen(key) + 1;
        counter = memory_new(1, sizeof(*counter) + key_size);
        memcpy(counter->user, key, key_size);
        counter->number = engine->counter_count++;
        HASH_ADD_STR(limits->counters, user, counter);
    }
    return counter;
}

/* AppliedLimitsList stay in order of id, so that the same limit is named after a restart. */
static void cover_membership(Engine *engine, Limits *limits, ShareNode *membership)
{
    if (!limit_scope_covers(&limits->scope, membership->parent, membership->entity.name)) {
        return;
    }
    AppliedLimits cover = {limits, ensure_counter(engine, limits, membership->entity.name)};
    ARRAY_PUSH(membership->covers, cover);
}

void limits_cover_tree(Engine *engine, ShareNode *node)
{
    for (size_t i = 0; engine->limits.count > 0 && i < node->children.count; i++) {
        limits_cover_tree(engine, node->children.items[i]);
    }
    node->covers.count = 0;
    for (size_t i = 0; !share_node_is_project(node) && i < engine->limits.count; i++) {
        cover_membership(engine, engine->limits.items[i], node);
    }
}

static Limits *add_limits(Engine *engine, LimitScope scope)
{
    Limits *limits = limits_create(engine, scope);
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        ShareNode *node = (ShareNode *)engine->share_nodes.all.items[i];
        if (!share_node_is_project(node)) {
            cover_membership(engine, limits, node);
        }
    }
    for (size_t i = 0; i < engine->clusters.all.count; i++) {
        const Cluster *cluster = (const Cluster *)engine->clusters.all.items[i];
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
            const AppliedLimitsList *covers = &job->membership->covers;
            if (covers->count > 0 && covers->items[covers->count - 1].limits == limits) {
                cover_count_job(&covers->items[covers->count - 1], job, 1);
            }
        }
    }
    return limits;
}

static Limits *find_limits(const Engine *engine, const LimitScope *scope)
{
    for (size_t i = 0; i < engine->limits.count; i++) {
        const LimitScope *other = &engine->limits.items[i]->scope;
        if (other->project == scope->project && other->job_class == scope->job_class &&
            other->each_user == scope->each_user && strcmp(other->user, scope->user) == 0) {
            return engine->limits.items[i];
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
        int64_t least = kind == LIMIT_JOB_TIME;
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

static void review_jobs(Engine *engine, const LimitScope *scope)
{
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->share_nodes.all.items[i];
        if (node->jobs.pending > 0 && limit_scope_covers(scope, node->parent, node->entity.name)) {
            live_jobs_refresh_beneath(engine, node);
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
    return a->dates.from == b->dates.from && a->dates.until == b->dates.until &&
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
    Limits *limits = find_limits(engine, &scope);
    Limits before =
        limits != NULL ? *limits : (Limits){.scope = scope, .dates = DATES_ANY, .reason = ""};
    Limits draft = before;
    if (!check_scope(&scope, error) || !edit_amounts(&draft, edit, error) ||
        !edit_dates(&draft, edit, error) || !edit_suspension(&draft, edit, error)) {
        return false;
    }
    if (is_same(&draft, &before)) {
        return true;
    }
    limits = limits != NULL ? limits : add_limits(engine, scope);
    memcpy(limits->most, draft.most, sizeof(draft.most));
    limits->dates = draft.dates;
    limits->suspended = draft.suspended;
    char *reason = memory_copy_text(draft.reason);
    free(limits->reason);
    limits->reason = reason;
    ARRAY_PUSH(engine->changes.limits, limits);
    review_jobs(engine, &limits->scope);
    return true;
}

void limits_free(LimitsList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        Limits *limits = list->items[i];
        Counter *counter = limits->counters;
        HASH_CLEAR(hh, limits->counters);
        while (counter != NULL) {
            Counter *next = counter->hh.next;
            free(counter);
            counter = next;
        }
        free((char *)limits->scope.user);
        free(limits->reason);
        free(limits);
    }
    ARRAY_FREE(*list);
}
