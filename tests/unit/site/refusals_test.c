/* A refused command changes nothing, even when only its last part is wrong. */
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/partitions.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"
#include "tests/unit/support/snapshot.h"

typedef struct {
    TestSite *site;
    Engine *engine;
    Error *error;
    char *before;
} Guard;

/* "runs" is running and "waits" is pending, both of red/ann. */
static Guard guard_create(void)
{
    TestSite *site = site_create(8);
    add_project(site, "sub", "blue", NULL);
    add_user(site, "sub", "bob");
    add_partition(site, "spare", (PartitionLocation){0}, 8);
    set_setting(site, "tree.auto_create", "true");
    advance_to(site, 100);
    launch(site, "runs", "red/ann", 2, 100);
    submit(site, "waits", "red/ann", 2, 100);
    return (Guard){site, site->engine, &site->error, snapshot_take(site->engine)};
}

static void guard_free(Guard *guard)
{
    free(guard->before);
    site_free(guard->site);
}

static bool is_unchanged(const Guard *guard)
{
    char *after = snapshot_take(guard->engine);
    bool same = strcmp(guard->before, after) == 0;
    free(after);
    return same;
}

#define ASSERT_NO_EFFECT(guard, command, code)                                                     \
    do {                                                                                           \
        ASSERT_REFUSED((guard).site, command, code);                                               \
        ck_assert_msg(is_unchanged(&(guard)), "changed by: %s", #command);                         \
    } while (0)

#define ASSERT_INVALID(guard, command) ASSERT_NO_EFFECT(guard, command, ERROR_INVALID_ARGUMENT)
#define ASSERT_UNTIMELY(guard, command) ASSERT_NO_EFFECT(guard, command, ERROR_FAILED_PRECONDITION)

START_TEST(snapshot_shows_an_accepted_command)
{
    Guard guard = guard_create();
    change_job(guard.site, "waits", (JobEdit){.priority = amount_given(1)});
    ck_assert(!is_unchanged(&guard));
    guard_free(&guard);
}

START_TEST(refused_job_edits)
{
    const JobEdit edits[] = {
        {.size[RESOURCE_CORES] = {true, 0}},
        {.size = {{true, 4}, {true, -1}}},
        {.size[RESOURCE_NODES] = {true, RESOURCE_MAX + 1}},
        {.size[RESOURCE_CORES] = {true, 4}, .priority = {true, 256}},
        {.size[RESOURCE_CORES] = {true, 4}, .priority = {true, -1}},
        {.size[RESOURCE_CORES] = {true, 4}, .not_before = {true, TIME_MAX + 1}},
        {.size[RESOURCE_CORES] = {true, 4}, .time_limit = {true, -5}},
        {.size[RESOURCE_CORES] = {true, 4}, .time_limit = {true, DURATION_MAX + 1}},
    };
    Guard guard = guard_create();
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        JobEvent event = {.id = "waits", .project = "new", .user = "new", .edit = edits[i]};
        event.kind = EVENT_CHANGE;
        event.edit.partition = "main";
        ASSERT_INVALID(guard, try_event(guard.site, event));
        ASSERT_INVALID(guard, try_change(guard.site, "runs", edits[i]));

        /* These would end "runs" as lost, and the second would add its owner too. */
        event.id = "runs";
        event.run_number = amount_given(2);
        ASSERT_INVALID(guard, try_event(guard.site, event));
        event.kind = EVENT_SUBMIT;
        event.submit_time = amount_given(101);
        ASSERT_INVALID(guard, try_event(guard.site, event));
    }
    guard_free(&guard);
}

START_TEST(refused_events)
{
    Guard guard = guard_create();
    TestSite *site = guard.site;
    ASSERT_INVALID(guard, try_report(site, EVENT_START, ""));
    JobEvent start = {.kind = EVENT_START, .id = "waits", .time = amount_given(-1)};
    ASSERT_INVALID(guard, try_event(site, start));
    start.time = amount_given(1780000000000);
    ASSERT_INVALID(guard, try_event(site, start));
    start.time = amount_given(100);
    start.run_number = amount_given(0);
    ASSERT_INVALID(guard, try_event(site, start));

    JobEvent nameless = submission(site, "new", "red/ann", 1, 100);
    nameless.project = "new";
    nameless.user = "";
    ASSERT_INVALID(guard, try_event(site, nameless));
    ASSERT_NO_EFFECT(guard, try_report(site, EVENT_START, "unknown"), ERROR_NOT_FOUND);
    ASSERT_UNTIMELY(guard, try_report(site, EVENT_SUSPEND, "waits"));
    ASSERT_UNTIMELY(guard, try_change(site, "runs", (JobEdit){.partition = "spare"}));
    JobEvent unstarted = {.kind = EVENT_FINISH, .id = "runs", .run_number = amount_given(2)};
    ASSERT_UNTIMELY(guard, try_event(site, unstarted));
    guard_free(&guard);
}

START_TEST(refused_tree_commands)
{
    Guard guard = guard_create();
    Engine *engine = guard.engine;
    ShareNode *blue = node_of(guard.site, "blue");
    ShareNode *sub = node_of(guard.site, "sub");
    ShareNode *bob = node_of(guard.site, "blue/bob");
    const Domain *domain = guard.site->partition->domain;
    AccountEdit bad_rate = {.shares = amount_given(5), .rate = "1/0"};
    AccountEdit bad_shares = {.shares = amount_given(-1), .rate = "1"};
    ASSERT_INVALID(guard, tree_add(engine, ENTITY_PROJECT, "new", blue, &bad_rate, guard.error));
    ASSERT_INVALID(guard, tree_change(engine, blue, &bad_rate, guard.error));
    ASSERT_INVALID(guard, tree_change(engine, blue, &bad_shares, guard.error));
    ASSERT_INVALID(guard, tree_move_project(engine, blue, sub, guard.error));
    ASSERT_INVALID(guard, manual_charge_add(engine, bob, domain, (ManualCharge){0}, guard.error));
    ASSERT_INVALID(guard,
                   manual_charge_add(engine, node_of(guard.site, "red/ann"), domain,
                                     (ManualCharge){.amount = INT64_MAX - 100}, guard.error));
    ASSERT_NO_EFFECT(guard, tree_move_membership(engine, bob, sub, guard.error),
                     ERROR_ALREADY_EXISTS);
    ASSERT_UNTIMELY(guard, tree_remove(engine, blue, false, guard.error));
    ASSERT_UNTIMELY(guard, tree_remove(engine, node_of(guard.site, "red"), true, guard.error));
    guard_free(&guard);
}

START_TEST(refused_partition_commands)
{
    const SettingEdit settings[] = {{"order.policy", "fifo"}, {"recovery.maximum", "5"}};
    const PartitionEdit edits[] = {
        {.capacity = {{true, 4}, {true, -1}}},
        {.capacity = {{true, 4}}, .available = {{true, 5}}},
        {.capacity = {{true, 4}}, .weights = {"2", "heavy"}},
        {.capacity = {{true, 4}}, .weights = {"1000001"}},
        {.capacity = {{true, 4}}, .weights = {"1/999983", "1/999979"}},
        {.capacity = {{true, 4}}, .max_time = {true, -1}, .settings = settings, .setting_count = 1},
        {.capacity = {{true, 4}}, .settings = settings, .setting_count = 2},
    };
    Guard guard = guard_create();
    Partition *partition = guard.site->partition;
    PartitionLocation east = {.cluster = "east"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        ASSERT_INVALID(guard, partition_add(guard.engine, "new", east, &edits[i], guard.error));
        ASSERT_INVALID(guard, partition_change(guard.engine, partition, &edits[i], guard.error));
    }
    ASSERT_UNTIMELY(guard, partition_move(guard.engine, partition, east, guard.error));
    ASSERT_UNTIMELY(guard, partition_remove(guard.engine, partition, guard.error));
    guard_free(&guard);
}

START_TEST(refused_class_domain_and_settings_commands)
{
    Guard guard = guard_create();
    Engine *engine = guard.engine;
    JobClass *job_class = job_of(guard.site, "runs")->job_class;
    char *const users[] = {"ann", ""};
    JobClassEdit edit = {.tier = {true, 4}, .replaces_access = true, .users = users};
    edit.user_count = COUNT_OF(users);
    ASSERT_INVALID(guard, job_class_add(engine, "new", &edit, guard.error));
    ASSERT_INVALID(guard, job_class_change(engine, job_class, &edit, guard.error));

    const SettingEdit settings[] = {{"recovery.maximum", "5"}, {"recovery.user_rate", "fast"}};
    Domain *domain = guard.site->partition->domain;
    ASSERT_INVALID(guard, engine_change_settings(engine, settings, 2, guard.error));
    ASSERT_INVALID(guard, domain_add(engine, "new", settings, 2, guard.error));
    ASSERT_INVALID(guard, domain_change(engine, domain, settings, 2, guard.error));
    ASSERT_NO_EFFECT(guard, domain_add(engine, "default", settings, 1, guard.error),
                     ERROR_ALREADY_EXISTS);
    guard_free(&guard);
}

Suite *refusals_suite(void)
{
    const TTest *tests[] = {
        snapshot_shows_an_accepted_command,
        refused_job_edits,
        refused_events,
        refused_tree_commands,
        refused_partition_commands,
        refused_class_domain_and_settings_commands,
    };
    return suite_of("refusals", tests, COUNT_OF(tests));
}
