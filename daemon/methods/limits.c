/* The methods that set and list limits, projects' dates and suspensions. */
#include <strings.h>

#include "daemon/methods/handlers.h"
#include "lib/engine/commands/limits.h"
#include "proto/codec/limit_amounts.h"

static bool read_scope(const Call *call, const Fairshare__V1__LimitScope *message,
                       LimitScope *scope)
{
    if (message == NULL) {
        return true;
    }
    ShareNode *project = NULL;
    if (!call_optional_project(call, message->project, &project) ||
        !call_optional_user(call, message->user)) {
        return false;
    }
    *scope = (LimitScope){project, message->user, .each_user = message->each_user};
    if (text_is_given(message->job_class)) {
        scope->job_class = call_class(call, message->job_class);
        return scope->job_class != NULL;
    }
    return true;
}

typedef struct {
    NamedLimitEdit *items;
    size_t count;
} NamedEdits;

static bool read_clear(const Call *call, const char *word, LimitsEdit *edit, NamedEdits *named)
{
    if (strcasecmp(word, "all") == 0) {
        memset(edit->clears, true, sizeof(edit->clears));
        named->items[named->count++] = (NamedLimitEdit){.kind = LIMIT_RESOURCE};
        named->items[named->count++] = (NamedLimitEdit){.kind = LIMIT_JOB_RESOURCE};
        return true;
    }
    char *resource = arena_copy_text(call->arena, word);
    LimitKind kind = LIMIT_RUNNING_JOBS;
    if (!limit_kind_parse(strsep(&resource, "="), &kind, call->error)) {
        return false;
    }
    if (kind >= LIMIT_RESOURCE) {
        named->items[named->count++] = (NamedLimitEdit){kind, .name = resource};
        return true;
    }
    edit->clears[kind] = true;
    return resource == NULL ||
           FAIL(call->error, ERROR_INVALID_ARGUMENT,
                "the limit %s is on no named resource; give its name alone", limit_kind_name(kind));
}

static void read_named(Fairshare__V1__NamedAmount *const *messages, size_t count, LimitKind kind,
                       NamedEdits *named)
{
    for (size_t i = 0; i < count; i++) {
        named->items[named->count++] =
            (NamedLimitEdit){kind, messages[i]->name, amount_given(messages[i]->amount)};
    }
}

static bool read_amounts(const Call *call, LimitsEdit *edit)
{
    const Fairshare__V1__SetLimitsRequest *request = call->request;
    const Fairshare__V1__LimitAmounts *most =
        request->most != NULL ? request->most : ARENA_MESSAGE(call->arena, limit_amounts);
    for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KIND_COUNT; kind++) {
        edit->most[kind].given = limit_amounts_get(most, kind, &edit->most[kind].value);
    }
    size_t count = most->n_resources + most->n_job_resources;
    if (count > RESOURCE_LIST_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "give at most %d resources",
                    RESOURCE_LIST_MAX);
    }
    count += NAMED_LIST_COUNT * request->n_clear;
    NamedEdits named = {.items = arena_new(call->arena, count, sizeof(NamedLimitEdit))};
    for (size_t i = 0; i < request->n_clear; i++) {
        if (!read_clear(call, request->clear[i], edit, &named)) {
            return false;
        }
    }
    read_named(most->resources, most->n_resources, LIMIT_RESOURCE, &named);
    read_named(most->job_resources, most->n_job_resources, LIMIT_JOB_RESOURCE, &named);
    edit->named = named.items;
    edit->named_count = named.count;
    return true;
}

/* An end date includes the whole of that day. */
static bool read_date(const Call *call, const char *text, bool is_end, OptionalAmount *time)
{
    time->given = text_is_given(text);
    if (!time->given || strcasecmp(text, "none") == 0) {
        time->value = is_end ? TIME_NEVER : 0;
        return true;
    }
    Calendar calendar = {.zone = *zones_find(&call->site->zones, call->site->settings.time_zone)};
    Day day = 0;
    if (is_end && day_parse(text, &day, call->error)) {
        time->value = calendar_day_start(&calendar, day + 1);
        return true;
    }
    return calendar_parse_date(&calendar, text, &time->value, call->error);
}

HANDLER(SetLimits)
{
    LimitScope scope = {0};
    LimitsEdit edit = {.suspended = OPTIONAL_FIELD(request, suspended), .reason = request->reason};
    bool is_done = read_scope(call, request->scope, &scope) && read_amounts(call, &edit) &&
                   read_date(call, request->start_date, false, &edit.start_time) &&
                   read_date(call, request->end_date, true, &edit.end_time) &&
                   limits_change(call->engine, scope, &edit, call->error);
    response->changed = call->site->changes.limits.count > 0;
    return is_done;
}

static Fairshare__V1__LimitScope *scope_to_message(Arena *arena, const LimitScope *scope)
{
    Fairshare__V1__LimitScope *message = ARENA_MESSAGE(arena, limit_scope);
    message->project = scope->project != NULL ? scope->project->entity.name : "";
    message->user = (char *)scope->user;
    message->job_class = scope->job_class != NULL ? scope->job_class->entity.name : "";
    message->each_user = scope->each_user;
    return message;
}

static Fairshare__V1__Limits *limits_to_message(Arena *arena, const Limits *limits,
                                                const Visibility *visibility, const char *user)
{
    Fairshare__V1__Limits *message = ARENA_MESSAGE(arena, limits);
    message->scope = scope_to_message(arena, &limits->scope);
    message->most = ARENA_MESSAGE(arena, limit_amounts);
    message->used = ARENA_MESSAGE(arena, limit_amounts);
    for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KIND_COUNT; kind++) {
        if (limits->most[kind].given) {
            limit_amounts_set(message->most, kind, limits->most[kind].value);
        }
        if (kind < LIMIT_KINDS_ON_TOTALS) {
            limit_amounts_set(message->used, kind, limits_largest_total(limits, user, kind));
        }
    }
    const ResourceList *totals = &limits->named[NAMED_ON_TOTAL];
    message->most->resources =
        resource_list_to_messages(arena, totals, &message->most->n_resources);
    message->most->job_resources = resource_list_to_messages(arena, &limits->named[NAMED_ON_JOB],
                                                             &message->most->n_job_resources);
    message->used->resources =
        resource_list_to_messages(arena, totals, &message->used->n_resources);
    for (size_t i = 0; i < totals->count; i++) {
        message->used->resources[i]->amount =
            limits_largest_held(limits, user, totals->items[i].name);
    }
    message->start_time = limits->dates.from;
    message->end_time = zero_if_never(limits->dates.until);
    message->suspended = limits->suspended;
    message->reason = visibility_has_suspension_reason(visibility, limits) ? limits->reason : "";
    return message;
}

HANDLER(ListLimits)
{
    ShareNode *project = NULL;
    if (!call_optional_project(call, request->project, &project) ||
        !call_optional_user(call, request->user)) {
        return false;
    }
    Visibility visibility = visibility_of_activity(call);
    /* The limits of a hidden project would reveal its parent projects and its members. */
    if (project != NULL && !visibility_has_node(&visibility, project->entity.id)) {
        return true;
    }
    /* The usage counted for a per-user limit would reveal what other users are running. */
    const char *counted_user = visibility_is_full(&visibility) ? request->user : call->author;
    LimitsFilter filter = {project, request->user, visibility.nodes};
    for (size_t i = 0; i < call->site->limits.count; i++) {
        const Limits *limits = call->site->limits.items[i];
        if (limits_match(limits, &filter) && visibility_has_limits(&visibility, limits)) {
            MESSAGE_APPEND(call->arena, response, limits,
                           limits_to_message(call->arena, limits, &visibility, counted_user));
        }
    }
    return true;
}
