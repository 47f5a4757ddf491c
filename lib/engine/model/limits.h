/* Limits: what a site allows the jobs in one scope. A scope is a project's subtree, a user, a
 * class, or a combination of these. A project's dates and a suspension are kept with its limits.
 *
 * commands/limits.h sets them, and queue/limit_check.h checks jobs against them. */
#pragma once

#include "lib/common/calendar.h"
#include "lib/common/name.h"
#include "lib/engine/model/resource_list.h"

struct JobClass;
struct LimitCounter;
struct ShareNode;

typedef enum {
    /* On all of the scope's jobs together, in all partitions. */
    LIMIT_RUNNING_JOBS,
    LIMIT_SUBMITTED_JOBS, /* pending and running */
    LIMIT_CORES,
    LIMIT_GPUS,
    /* On each job. The first four are in the order of Resource. */
    LIMIT_JOB_CORES,
    LIMIT_JOB_GPUS,
    LIMIT_JOB_MEMORY,
    LIMIT_JOB_NODES,
    LIMIT_JOB_TIME,
    LIMIT_KIND_COUNT,
    LIMIT_KINDS_ON_TOTALS = LIMIT_JOB_CORES, /* the number of kinds in the first group */
    /* On a resource or type by its name. A scope may have many of each. */
    LIMIT_RESOURCE = LIMIT_KIND_COUNT,
    LIMIT_JOB_RESOURCE,
} LimitKind;

static inline bool limit_kind_is_on_total(LimitKind kind)
{
    return kind < LIMIT_KINDS_ON_TOTALS || kind == LIMIT_RESOURCE;
}

/* Positions in Limits.named, in the order of the two kinds. */
enum {
    NAMED_ON_TOTAL,
    NAMED_ON_JOB,
    NAMED_LIST_COUNT,
};

/* A list of limits may have amounts of 0, so it is edited only by this function. An amount that is
 * not given lifts the limit. */
void named_limits_set(ResourceList *list, const char *name, OptionalAmount most);

/* Such as "running-jobs". */
const char *limit_kind_name(LimitKind kind);
bool limit_kind_parse(const char *name, LimitKind *kind, Error *error);

/* An amount in the unit of that kind of limit. */
ShortText limit_format_amount(LimitKind kind, int64_t amount);

/* The jobs that limits cover. A member that is NULL or empty does not narrow the scope. */
typedef struct {
    const struct ShareNode *project;
    const char *user;
    const struct JobClass *job_class;
    bool each_user; /* each user's jobs are counted separately */
} LimitScope;

/* The record lasts as long as the engine, even when nothing is set in it any more. */
typedef struct Limits {
    int64_t id;       /* from 1, without gaps */
    LimitScope scope; /* owns the user's name, which is never NULL */
    OptionalAmount most[LIMIT_KIND_COUNT];
    ResourceList named[NAMED_LIST_COUNT]; /* on what `most` has no place for */
    Span dates;                           /* when jobs may start */
    bool suspended;
    char *reason;                  /* why the scope is suspended; owned, and never NULL */
    struct LimitCounter *counters; /* see queue/limit_check.h */
} Limits;

typedef ARRAY(Limits *) LimitsList;

#define DATES_ANY ((Span){0, TIME_NEVER})

bool limits_are_empty(const Limits *limits);
void limits_free_named(Limits *limits);

/* Whether the scope includes the user as a member of `project`, which may be NULL. */
bool limit_scope_covers(const LimitScope *scope, const struct ShareNode *project, const char *user);

typedef struct {
    char text[3 * NAME_LENGTH_MAX + 48];
} ScopeText;

/* Such as "user ada in project physics". */
ScopeText limit_scope_describe(const LimitScope *scope);
