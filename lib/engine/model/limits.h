/* Limits: what a site allows the jobs of a project's subtree, a user, a class, or those that are of
 * several of these at once. A project's dates and a suspension are kept with them.
 *
 * Each membership lists the limits that cover it, so no job is held against limits of others. */
#pragma once

#include <uthash.h>

#include "lib/common/amount.h"
#include "lib/common/calendar.h"
#include "lib/common/error.h"
#include "lib/common/memory.h"
#include "lib/engine/model/limit_kind.h"

struct Engine;
struct JobClass;
struct ShareNode;

/* What is NULL or empty leaves the jobs unnarrowed. */
typedef struct {
    const struct ShareNode *project;
    const char *user;
    const struct JobClass *job_class;
    bool each_user; /* every user is counted apart */
} LimitScope;

typedef struct {
    int64_t of[LIMIT_TOTAL_COUNT];
} LimitTotals;

/* What a scope's jobs come to, or those of one of its users. */
typedef struct Counter {
    LimitTotals used;
    size_t number; /* from 0, among all of the engine's */
    UT_hash_handle hh;
    char user[];
} Counter;

/* Kept for as long as the engine, also once nothing is set. */
typedef struct Limits {
    int64_t id;       /* from 1, without gaps */
    LimitScope scope; /* owns the user's name, which is never NULL */
    OptionalAmount most[LIMIT_KIND_COUNT];
    Span dates; /* when jobs may start */
    bool suspended;
    char *reason; /* owned, never NULL; for the suspension */
    Counter *counters;
} Limits;

typedef ARRAY(Limits *) LimitsList;

/* Limits that cover a membership, for jobs of their class, and where its jobs are counted. */
typedef struct {
    const Limits *limits;
    Counter *counter;
} AppliedLimits;

typedef ARRAY(AppliedLimits) AppliedLimitsList;

enum {
    SUSPENSION_REASON_MAX = 256 /* it goes with every blocked job */
};

#define DATES_ANY ((Span){0, TIME_NEVER})

typedef struct {
    bool clears[LIMIT_KIND_COUNT];
    OptionalAmount most[LIMIT_KIND_COUNT];
    OptionalAmount start_time; /* 0 for none */
    OptionalAmount end_time;   /* TIME_NEVER for none */
    OptionalAmount suspended;
    const char *reason; /* with a suspension; may be NULL */
} LimitsEdit;

/* The command. It changes nothing when it fails. Jobs that run go on running. */
bool limits_change(struct Engine *engine, LimitScope scope, const LimitsEdit *edit, Error *error);

/* Adds limits with nothing set. For loading; call limits_cover_tree once they are filled in. */
Limits *limits_create(struct Engine *engine, LimitScope scope);

bool limits_are_empty(const Limits *limits);

/* Whether the scope takes in the user as a member of the project, which may be NULL. */
bool limit_scope_covers(const LimitScope *scope, const struct ShareNode *project, const char *user);

/* The counter that the user's jobs count in, or NULL if none has ever been needed. */
const Counter *limits_find_counter(const Limits *limits, const char *user);

/* Works out the covers of the memberships at and beneath a node, whose jobs must not be placed. */
void limits_cover_tree(struct Engine *engine, struct ShareNode *node);

void limits_free(LimitsList *list);
