/* Limits: what a site allows the jobs of a project's subtree, a user, a class, or those that are of
 * several of these at once. A project's dates and a suspension are kept with them.
 *
 * Each membership lists the limits that cover it, so no job is held against limits of others. */
#pragma once

#include "lib/common/calendar.h"
#include "lib/common/name.h"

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
    LIMIT_TOTAL_COUNT = LIMIT_JOB_CORES,
} LimitKind;

/* Such as "running-jobs". */
const char *limit_kind_name(LimitKind kind);
bool limit_kind_parse(const char *name, LimitKind *kind, Error *error);

/* An amount in the unit of that kind of limit. */
ShortText limit_format_amount(LimitKind kind, int64_t amount);

/* What is NULL or empty leaves the jobs unnarrowed. */
typedef struct {
    const struct ShareNode *project;
    const char *user;
    const struct JobClass *job_class;
    bool each_user; /* every user is counted apart */
} LimitScope;

/* Kept for as long as the engine, also once nothing is set. */
typedef struct Limits {
    int64_t id;       /* from 1, without gaps */
    LimitScope scope; /* owns the user's name, which is never NULL */
    OptionalAmount most[LIMIT_KIND_COUNT];
    Span dates; /* when jobs may start */
    bool suspended;
    char *reason;                  /* owned, never NULL; for the suspension */
    struct LimitCounter *counters; /* see queue/limit_check.h */
} Limits;

typedef ARRAY(Limits *) LimitsList;

#define DATES_ANY ((Span){0, TIME_NEVER})

bool limits_are_empty(const Limits *limits);

/* Whether the scope takes in the user as a member of the project, which may be NULL. */
bool limit_scope_covers(const LimitScope *scope, const struct ShareNode *project, const char *user);

typedef struct {
    char text[3 * NAME_LENGTH_MAX + 48];
} ScopeText;

/* Such as "user ada in project physics". */
ScopeText limit_scope_describe(const LimitScope *scope);
