#include "lib/engine/model/limits.h"

#include <stdio.h>
#include <strings.h>

#include "lib/engine/model/job_class.h"

void named_limits_set(ResourceList *list, const char *name, OptionalAmount most)
{
    size_t at = 0;
    while (at < list->count && strcmp(list->items[at].name, name) < 0) {
        at++;
    }
    if (at < list->count && strcmp(list->items[at].name, name) == 0) {
        free(list->items[at].name);
        ARRAY_REMOVE(*list, at);
    }
    if (most.given) {
        ARRAY_INSERT(*list, at, ((NamedAmount){memory_copy_text(name), most.value}));
    }
}

void limits_free_named(Limits *limits)
{
    for (int i = 0; i < NAMED_LIST_COUNT; i++) {
        resource_list_free(&limits->named[i]);
    }
}

bool limits_are_empty(const Limits *limits)
{
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        if (limits->most[kind].given) {
            return false;
        }
    }
    return limits->named[NAMED_ON_TOTAL].count == 0 && limits->named[NAMED_ON_JOB].count == 0 &&
           !limits->suspended && limits->dates.from == 0 && limits->dates.until == TIME_NEVER;
}

bool limit_scope_covers(const LimitScope *scope, const ShareNode *project, const char *user)
{
    return (scope->user[0] == '\0' || strcmp(scope->user, user) == 0) &&
           (scope->project == NULL || share_node_is_within(project, scope->project));
}

const char *limit_kind_name(LimitKind kind)
{
    static const char *const names[] = {
        "running-jobs", "submitted-jobs", "cores",    "gpus",     "job-cores",    "job-gpus",
        "job-memory",   "job-nodes",      "job-time", "resource", "job-resource",
    };
    return names[kind];
}

bool limit_kind_parse(const char *name, LimitKind *kind, Error *error)
{
    for (*kind = LIMIT_RUNNING_JOBS; *kind <= LIMIT_JOB_RESOURCE; (*kind)++) {
        if (strcasecmp(name, limit_kind_name(*kind)) == 0) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is no limit; choose from running-jobs, submitted-jobs, cores, gpus, "
                "job-cores, job-gpus, job-memory, job-nodes, job-time, resource=NAME and "
                "job-resource=NAME",
                name);
}

ShortText limit_format_amount(LimitKind kind, int64_t amount)
{
    if (kind == LIMIT_JOB_TIME) {
        return units_format_duration(amount);
    }
    return kind == LIMIT_JOB_MEMORY ? units_format_memory(amount) : units_format_count(amount);
}

static void add_part(ScopeText *whole, const char *kind, const char *name)
{
    size_t used = strlen(whole->text);
    snprintf(whole->text + used, sizeof(whole->text) - used, "%s%s %s", used > 0 ? " in " : "",
             kind, name);
}

ScopeText limit_scope_describe(const LimitScope *scope)
{
    ScopeText whole = {""};
    if (scope->each_user) {
        add_part(&whole, "each", "user");
    }
    if (text_is_given(scope->user)) {
        add_part(&whole, "user", scope->user);
    }
    if (scope->project != NULL) {
        add_part(&whole, "project", scope->project->entity.name);
    }
    if (scope->job_class != NULL) {
        add_part(&whole, "class", scope->job_class->entity.name);
    }
    return whole;
}
