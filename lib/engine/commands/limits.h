/* The command that sets limits, a project's dates and suspensions; and the queries that list them.
 *
 * model/limits.h says what limits are, and queue/limit_check.h checks jobs against them. */
#pragma once

#include "lib/engine/commands/engine.h"

enum {
    SUSPENSION_REASON_MAX = 256 /* the reason is sent with every job that the suspension blocks */
};

typedef struct {
    LimitKind kind;      /* LIMIT_RESOURCE or LIMIT_JOB_RESOURCE */
    const char *name;    /* NULL lifts all limits of that kind */
    OptionalAmount most; /* not given to lift the limit */
} NamedLimitEdit;

typedef struct {
    const NamedLimitEdit *named; /* applied in order */
    size_t named_count;
    bool clears[LIMIT_KIND_COUNT];
    OptionalAmount most[LIMIT_KIND_COUNT];
    OptionalAmount start_time; /* 0 for none */
    OptionalAmount end_time;   /* TIME_NEVER for none */
    OptionalAmount suspended;
    const char *reason; /* for a suspension; may be NULL */
} LimitsEdit;

/* Changes nothing when it fails. Jobs that are running go on, whatever the new limits are. */
bool limits_change(Engine *engine, LimitScope scope, const LimitsEdit *edit, Error *error);

typedef struct {
    const ShareNode *project; /* or NULL for any */
    const char *user;         /* or empty for any */
    const uint8_t *counted;   /* by node id - 1: 1 if the caller may see it; NULL for all */
} LimitsFilter;

/* Whether the limits are in force, and can bear on jobs of that user within that project. */
bool limits_match(const Limits *limits, const LimitsFilter *filter);

/* How much of that kind of limit `user` has in use, or everybody together if the limit is shared.
 * For a limit on each user, an empty `user` means whoever uses most. */
int64_t limits_largest_total(const Limits *limits, const char *user, LimitKind kind);

/* The same for a resource or type. */
int64_t limits_largest_held(const Limits *limits, const char *user, const char *resource);
