#include "tests/unit/support/site.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/common/zone_file.h"
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/plan/plan.h"
#include "tests/unit/support/history.h"

TestSite *site_create_empty(int64_t cores)
{
    TestSite *site = memory_new(1, sizeof(*site));
    site->engine = engine_create(0);
    engine_add_defaults(site->engine);
    site->partition = add_partition(site, "main", (PartitionLocation){0}, cores);
    return site;
}

TestSite *site_create(int64_t cores)
{
    TestSite *site = site_create_empty(cores);
    add_project(site, "red", NULL, "0");
    add_user(site, "red", "ann");
    add_project(site, "blue", NULL, "0");
    add_user(site, "blue", "bob");
    return site;
}

void site_free(TestSite *site)
{
    history_free(&site->history);
    requirements_sweep(&site->past_requirements);
    engine_free(site->engine);
    free(site->text);
    free(site);
}

void site_commit(TestSite *site)
{
    Changes *changes = &site->engine->site.changes;
    site->settled_runs += changes->settlements.count;
    history_record(&site->history, &site->past_requirements, changes);
    engine_clear_changes(site->engine);
}

void advance_to(TestSite *site, int64_t time)
{
    engine_advance(site->engine, time);
    site_commit(site);
}

void set_setting(TestSite *site, const char *key, const char *value)
{
    if (strcmp(key, "allocation.time_zone") == 0) {
        Zone zone;
        ASSERT_DONE(site, zone_file_read(value, &zone, &site->error) &&
                              engine_set_zone(site->engine, &zone, &site->error));
    }
    SettingEdit edit = {key, value};
    ASSERT_DONE(site, engine_change_settings(site->engine, &edit, 1, &site->error));
    site_commit(site);
}

static ShareNode *add_node(TestSite *site, EntityKind kind, const char *name, const char *parent,
                           const char *rate)
{
    ShareNode *node =
        tree_add(site->engine, kind, name, parent != NULL ? node_of(site, parent) : NULL,
                 &(AccountEdit){.rate = rate}, &site->error);
    ASSERT_DONE(site, node != NULL);
    return node;
}

ShareNode *add_project(TestSite *site, const char *name, const char *parent, const char *rate)
{
    return add_node(site, ENTITY_PROJECT, name, parent, rate);
}

ShareNode *add_user(TestSite *site, const char *project, const char *user)
{
    return add_node(site, ENTITY_MEMBERSHIP, user, project, NULL);
}

JobClass *add_class(TestSite *site, const char *name, JobClassEdit edit)
{
    JobClass *job_class = job_class_add(site->engine, name, &edit, &site->error);
    ASSERT_DONE(site, job_class != NULL);
    return job_class;
}

Partition *add_partition(TestSite *site, const char *name, PartitionLocation place, int64_t cores)
{
    PartitionEdit edit = {.capacity[RESOURCE_CORES] = {cores > 0, cores}};
    Partition *partition = partition_add(site->engine, name, place, &edit, &site->error);
    ASSERT_DONE(site, partition != NULL);
    return partition;
}

void change_partition(TestSite *site, PartitionEdit edit)
{
    ASSERT_DONE(site, partition_change(site->engine, site->partition, &edit, &site->error));
    site_commit(site);
}

void change_node(TestSite *site, const char *path, AccountEdit edit)
{
    ASSERT_DONE(site, tree_change(site->engine, node_of(site, path), &edit, &site->error));
}

void set_rate(TestSite *site, const char *project, const char *rate)
{
    change_node(site, project, (AccountEdit){.rate = rate});
}

void add_usage(TestSite *site, const char *path, int64_t amount)
{
    add_usage_dated(site, engine_now(site->engine), path, amount);
}

void add_usage_dated(TestSite *site, int64_t time, const char *path, int64_t amount)
{
    ManualCharge charge = {.amount = amount, .time = time};
    ASSERT_DONE(site, manual_charge_add(site->engine, node_of(site, path), site->partition->domain,
                                        charge, &site->error));
}

ShareNode *node_of(const TestSite *site, const char *path)
{
    const char *slash = strchr(path, '/');
    ShortText project = units_format("%.*s", (int)strcspn(path, "/"), path);
    Error error;
    ShareNode *node = slash != NULL ? membership_require(engine_site(site->engine), project.text,
                                                         slash + 1, &error)
                                    : project_require(engine_site(site->engine), path, &error);
    if (node == NULL) {
        ck_abort_msg("%s", error.message);
    }
    return node;
}

Standing standing_of(const TestSite *site, const char *path)
{
    Standings standings =
        standings_list(site->engine, site->partition->domain, &recovery_policy, NULL);
    const ShareNode *node = node_of(site, path);
    Standing found = {0};
    for (size_t i = 0; i < standings.count; i++) {
        if (standings.items[i].account->node == node) {
            found = standings.items[i];
        }
    }
    ARRAY_FREE(standings);
    if (found.account == NULL) {
        ck_abort_msg("'%s' is not in the standings", path);
    }
    return found;
}

int64_t value_of(const TestSite *site, const char *path)
{
    return standing_of(site, path).value;
}

int64_t deficit_of(const TestSite *site, const char *path)
{
    return FULL_VALUE - value_of(site, path);
}

int64_t usage_of(const TestSite *site, const char *path)
{
    return standing_of(site, path).usage;
}

static void print_decision(FILE *stream, const Decision *decision)
{
    static const char *const actions[] = {
        [ACTION_NONE] = "",
        [ACTION_START] = ":start",
        [ACTION_BACKFILL] = ":backfill",
        [ACTION_RESERVED] = ":reserved",
        [ACTION_WAITING] = ":waiting",
        [ACTION_BLOCKED] = ":blocked",
    };
    fprintf(stream, "%s%s", decision->job->id, actions[decision->action]);
    if (decision->action == ACTION_RESERVED) {
        fprintf(stream, "@%" PRId64, decision->start_time);
    }
}

const char *plan_of(TestSite *site, PlanKind kind)
{
    free(site->text);
    size_t size = 0;
    FILE *stream = open_memstream(&site->text, &size);
    Decision decision;
    engine_refresh(site->engine);
    plan_begin(engine_planner(site->engine), engine_site(site->engine), site->partition, kind);
    for (const char *gap = ""; plan_next(engine_planner(site->engine), &decision); gap = " ") {
        fputs(gap, stream);
        print_decision(stream, &decision);
    }
    fclose(stream);
    return site->text;
}

const char *reason_of(TestSite *site, const char *id)
{
    Decision decision;
    engine_refresh(site->engine);
    plan_begin(engine_planner(site->engine), engine_site(site->engine), site->partition,
               PLAN_QUEUE);
    do {
        ck_assert_msg(plan_next(engine_planner(site->engine), &decision),
                      "'%s' is not in the queue", id);
    } while (strcmp(decision.job->id, id) != 0);
    free(site->text);
    site->text = memory_copy_text(reason_describe(&decision).text);
    return site->text;
}
