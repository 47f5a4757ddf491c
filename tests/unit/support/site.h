/* A small site to test on, driven as the daemon drives the engine. Its clock begins at 0.
 *
 * Nodes are named "project" or "project/user". Whatever is not called try_ must succeed. */
#pragma once

#include <check.h>

#include "lib/engine.h"
#include "lib/jobs/events.h"
#include "lib/plan/plan.h"
#include "lib/tree/standings.h"
#include "lib/tree/tree.h"

#define FULL_VALUE INT64_C(1000000000000)
#define HOUR SECONDS_PER_HOUR

typedef struct {
    Engine *engine;
    Partition *partition; /* the one that jobs go to and plans are for */
    JobList history;
    size_t settled_runs;
    EventResult result; /* of the latest event, without its job */
    Error error;        /* of the latest refusal */
    Planner planner;
    char *text; /* the latest plan */
} Site;

#define ASSERT_DONE(site, command) ck_assert_msg(command, "refused: %s", (site)->error.message)

#define ASSERT_REFUSED(site, command, expected_code)                                               \
    do {                                                                                           \
        ck_assert_msg(!(command), "not refused: %s", #command);                                    \
        ck_assert_int_eq((site)->error.code, expected_code);                                       \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr(text, part) != NULL, "'%s' lacks '%s'", text, part)

/* One partition, "main", and no projects. */
Site *site_create_empty(int64_t cores);

/* The same with "red/ann" and "blue/bob", whose values do not recover. */
Site *site_create(int64_t cores);
void site_free(Site *site);

/* Moves ended jobs to the history, and clears the engine's changes. */
void site_commit(Site *site);
void advance_to(Site *site, int64_t time);
void set_setting(Site *site, const char *key, const char *value);

/* `parent` and `rate` may be NULL. */
Node *add_project(Site *site, const char *name, const char *parent, const char *rate);
Node *add_user(Site *site, const char *project, const char *user);
JobClass *add_class(Site *site, const char *name, JobClassEdit edit);
Partition *add_partition(Site *site, const char *name, PartitionPlace place, int64_t cores);
void change_partition(Site *site, PartitionEdit edit);
void change_node(Site *site, const char *path, AccountEdit edit);
void set_rate(Site *site, const char *project, const char *rate);
void add_usage(Site *site, const char *path, int64_t amount);
void add_usage_dated(Site *site, int64_t time, const char *path, int64_t amount);

/* These read the domain of the site's partition. */
Node *node_of(const Site *site, const char *path);
Standing standing_of(const Site *site, const char *path);
int64_t value_of(const Site *site, const char *path);
int64_t deficit_of(const Site *site, const char *path); /* what it lacks of FULL_VALUE */
int64_t usage_of(const Site *site, const char *path);

/* Such as "a:start b:reserved@3600 c:waiting", or just the ids for the projected queue. The text
 * lasts until the next plan. */
const char *plan_of(Site *site, PlanKind kind);

/* Why the job does not start, in words. Lasts until the next plan. */
const char *reason_of(Site *site, const char *id);

#define ASSERT_QUEUE(site, expected) ck_assert_str_eq(plan_of(site, PLAN_QUEUE), expected)
#define ASSERT_OFFERS(site, expected) ck_assert_str_eq(plan_of(site, PLAN_OFFERS), expected)
#define ASSERT_PROJECTED(site, expected) ck_assert_str_eq(plan_of(site, PLAN_PROJECTED), expected)
