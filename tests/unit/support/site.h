/* A small site to test on, driven as the daemon drives the engine. Its clock begins at 0.
 *
 * Projects and users are named "project" or "project/user". Whatever is not called try_ must
 * succeed. */
#pragma once

#include <check.h>

#include "lib/engine/analysis/standings.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/commands/share_tree.h"
#include "lib/engine/plan/plan.h"

#define FULL_VALUE INT64_C(1000000000000)
#define HOUR SECONDS_PER_HOUR

typedef struct {
    Engine *engine;
    Partition *partition; /* the one that jobs go to and plans are for */
    JobList history;
    RequirementsTable past_requirements; /* of the history, since the engine frees its own */
    size_t settled_runs;
    EventResult result; /* of the latest event, without its job */
    Error error;        /* of the latest refusal */
    char *text;         /* the latest plan */
} TestSite;

#define ASSERT_DONE(site, command) ck_assert_msg(command, "refused: %s", (site)->error.message)

#define ASSERT_REFUSED(site, command, expected_code)                                               \
    do {                                                                                           \
        ck_assert_msg(!(command), "not refused: %s", #command);                                    \
        ck_assert_int_eq((site)->error.code, expected_code);                                       \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr(text, part) != NULL, "'%s' lacks '%s'", text, part)

/* One partition, "main", and no projects. */
TestSite *site_create_empty(int64_t cores);

/* The same with "red/ann" and "blue/bob", whose values do not recover. */
TestSite *site_create(int64_t cores);
void site_free(TestSite *site);

/* Moves ended jobs to the history, and clears the engine's changes. */
void site_commit(TestSite *site);
void advance_to(TestSite *site, int64_t time);
void set_setting(TestSite *site, const char *key, const char *value);

/* `parent` and `rate` may be NULL. */
ShareNode *add_project(TestSite *site, const char *name, const char *parent, const char *rate);
ShareNode *add_user(TestSite *site, const char *project, const char *user);
JobClass *add_class(TestSite *site, const char *name, JobClassEdit edit);
/* With 0 cores, it is a partition of nodes. */
Partition *add_partition(TestSite *site, const char *name, PartitionLocation place, int64_t cores);
void change_partition(TestSite *site, PartitionEdit edit);
void change_node(TestSite *site, const char *path, AccountEdit edit);
void set_rate(TestSite *site, const char *project, const char *rate);
void add_usage(TestSite *site, const char *path, int64_t amount);
void add_usage_dated(TestSite *site, int64_t time, const char *path, int64_t amount);

/* These read the domain of the site's partition. */
ShareNode *node_of(const TestSite *site, const char *path);
Standing standing_of(const TestSite *site, const char *path);
int64_t value_of(const TestSite *site, const char *path);
int64_t deficit_of(const TestSite *site, const char *path); /* what it lacks of FULL_VALUE */
int64_t usage_of(const TestSite *site, const char *path);

/* Such as "a:start b:reserved@3600 c:waiting", or just the ids for the projected queue. The text
 * lasts until the next plan. */
const char *plan_of(TestSite *site, PlanKind kind);

/* Why the job does not start, in words. Lasts until the next plan. */
const char *reason_of(TestSite *site, const char *id);

#define ASSERT_QUEUE(site, expected) ck_assert_str_eq(plan_of(site, PLAN_QUEUE), expected)
#define ASSERT_OFFERS(site, expected) ck_assert_str_eq(plan_of(site, PLAN_OFFERS), expected)
#define ASSERT_PROJECTED(site, expected) ck_assert_str_eq(plan_of(site, PLAN_PROJECTED), expected)
