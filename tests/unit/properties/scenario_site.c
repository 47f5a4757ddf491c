/* The operator's part of a scenario. */
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/partitions.h"
#include "tests/unit/properties/scenario.h"
#include "tests/unit/support/allocations.h"

#define START_TIME INT64_C(1780000000)

int64_t scenario_duration(Scenario *scenario, int64_t most)
{
    return scenario->time_step * random_between(&scenario->random, 1, most);
}

static Entity *pick_entity(Scenario *scenario, const Registry *registry)
{
    bool first = scenario->is_deep && !random_one_in(&scenario->random, 20);
    return registry->all.items[first ? 0 : random_index(&scenario->random, registry->all.count)];
}

const char *scenario_class_name(Scenario *scenario)
{
    return pick_entity(scenario, &engine_site(scenario->site->engine)->classes)->name;
}

Partition *scenario_partition(Scenario *scenario)
{
    return (Partition *)pick_entity(scenario, &engine_site(scenario->site->engine)->partitions);
}

const char *scenario_partition_name(Scenario *scenario)
{
    return scenario_partition(scenario)->entity.name;
}

static ShareNode *pick_node(Scenario *scenario, const ShareNodeList *nodes)
{
    return nodes->items[random_index(&scenario->random, nodes->count)];
}

static const char *pick_rate(Scenario *scenario)
{
    static const char *const rates[] = {NULL, NULL, "0", "0", "1", "5/2", "1/7", "40", "9999"};
    return RANDOM_ITEM(&scenario->random, rates);
}

static OptionalAmount pick_max_time(Scenario *scenario)
{
    return amount_given(random_one_in(&scenario->random, 3) ? scenario_duration(scenario, 60) : 0);
}

static JobClassEdit pick_class(Scenario *scenario)
{
    static const char *const factors[] = {"1", "1", "0", "1/3", "2.5"};
    JobClassEdit edit = {.tier = amount_given(random_between(&scenario->random, -1, 1))};
    edit.charge_factor = RANDOM_ITEM(&scenario->random, factors);
    edit.max_time = pick_max_time(scenario);
    edit.max_value = amount_given(random_between(&scenario->random, 0, 2));
    return edit;
}

static void reshape(Scenario *scenario, Partition *partition)
{
    static const char *const weights[] = {"0", "1", "1/2", "3"};
    Random *random = &scenario->random;
    bool is_weighted = random_one_in(random, 3);
    bool is_drain = partition->jobs.pending > 0 && random_one_in(random, 2);
    PartitionEdit edit = {.max_time = is_drain ? (OptionalAmount){0} : pick_max_time(scenario)};
    for (int i = 0; i < scenario->resource_count; i++) {
        bool has_none = i != RESOURCE_CORES && random_one_in(random, 8);
        int64_t capacity = has_none ? 0 : random_between(random, 6, 32);
        int64_t down = random_one_in(random, 6) ? random_between(random, 0, capacity) : 0;
        edit.capacity[i] = amount_given(capacity);
        edit.available[i] = amount_given(capacity - down);
        if (!is_drain) {
            edit.weights[i] = is_weighted ? RANDOM_ITEM(random, weights) : "0";
        }
    }
    TestSite *site = scenario->site;
    ASSERT_DONE(site, partition_change(site->engine, partition, &edit, &site->error));
}

/* Makes the edit for the whole site, or for one partition, or has a partition inherit it. */
static void apply_setting(Scenario *scenario, const char *key, const char *value)
{
    TestSite *site = scenario->site;
    if (!random_one_in(&scenario->random, scenario->node_count > 0 ? 2 : 4)) {
        set_setting(site, key, value);
        return;
    }
    SettingEdit setting = {key, random_one_in(&scenario->random, 3) ? "" : value};
    PartitionEdit edit = {.settings = &setting, .setting_count = 1};
    Partition *partition =
        scenario->node_count > 0 ? scenario_partition(scenario) : site->partition;
    ASSERT_DONE(site, partition_change(site->engine, partition, &edit, &site->error));
}

static void change_policy(Scenario *scenario)
{
    static const char *const policies[] = {"recovery", "recovery", "relative", "relative",
                                           "absolute", "llv",      "fifo"};
    static const char *const half_lives[] = {"0", "0", "1", "100", "7d"};
    static const char *const backfill_orders[] = {"policy", "policy", "shortest", "smallest"};
    Random *random = &scenario->random;
    set_setting(scenario->site, "usage.half_life", RANDOM_ITEM(random, half_lives));
    apply_setting(scenario, "order.policy", RANDOM_ITEM(random, policies));
    apply_setting(scenario, "order.within_user", random_one_in(random, 4) ? "llv" : "priority");
    apply_setting(scenario, "llv.horizon", random_one_in(random, 2) ? "max" : "mean");
    apply_setting(scenario, "durations.learn", random_one_in(random, 3) ? "true" : "false");
    apply_setting(scenario, "backfill.order", RANDOM_ITEM(random, backfill_orders));
}

static void change_settings(Scenario *scenario)
{
    static const char *const reservations[] = {"0", "1", "1", "2", "5", "all"};
    static const char *const when_exhausted[] = {"last", "last", "block", "ignore"};
    Random *random = &scenario->random;
    /* Reserving a deep queue would take the naive planner minutes. */
    size_t choices = COUNT_OF(reservations) - (scenario->is_deep || scenario->node_count >= 100);
    ShortText max_wait = units_format_duration(scenario_duration(scenario, 30));
    /* Users who recover slower than their projects make paths that tie until the last level. */
    set_setting(scenario->site, "recovery.user_rate", random_one_in(random, 3) ? "1/9" : "off");
    set_setting(scenario->site, "allocation.when_exhausted", RANDOM_ITEM(random, when_exhausted));
    change_policy(scenario);
    apply_setting(scenario, "order.max_wait", random_one_in(random, 2) ? "off" : max_wait.text);
    apply_setting(scenario, "backfill.enabled", random_one_in(random, 5) ? "false" : "true");
    apply_setting(scenario, "backfill.reservations", reservations[random_index(random, choices)]);
}

static void grow_tree(Scenario *scenario)
{
    Random *random = &scenario->random;
    ShareNodeList *projects = &scenario->projects;
    int64_t count = random_between(random, 1, scenario->is_deep ? 2 : 10);
    for (int i = 0; i < count; i++) {
        const ShareNode *parent = NULL;
        if (i > 0 && !random_one_in(random, 3)) {
            parent =
                random_one_in(random, 2) ? projects->items[i - 1] : pick_node(scenario, projects);
        }
        ShortText name = units_format("p%d", i);
        const char *parent_name = parent != NULL ? parent->entity.name : NULL;
        ShareNode *project =
            add_project(scenario->site, name.text, parent_name, pick_rate(scenario));
        ARRAY_PUSH(*projects, project);
        for (int64_t users = random_between(random, i == 0, 2); users > 0; users--) {
            ShareNode *membership = add_user(scenario->site, name.text, users == 1 ? "ann" : "bob");
            ARRAY_PUSH(scenario->memberships, membership);
        }
    }
}

static void add_second_partition(Scenario *scenario)
{
    TestSite *site = scenario->site;
    PartitionLocation place = {0};
    if (random_one_in(&scenario->random, 2)) {
        place.domain = "other";
        ASSERT_DONE(site, domain_add(site->engine, place.domain, NULL, 0, &site->error));
    }
    reshape(scenario, add_partition(site, "second", place, 1));
}

/* Some are last year's, some yet to come, and some refused for nesting. Jobs soon use them up. */
static void try_grant(Scenario *scenario)
{
    TestSite *site = scenario->site;
    const int64_t offsets[] = {0, 0, 0, scenario_duration(scenario, 10), -SECONDS_PER_YEAR};
    int64_t time = engine_now(site->engine) + RANDOM_ITEM(&scenario->random, offsets);
    const char *project = pick_node(scenario, &scenario->projects)->entity.name;
    EntryRequest request =
        entry_request(site, time, ENTRY_AWARD, project, scenario_duration(scenario, 300));
    if (!try_request(site, request)) {
        request.kind = ENTRY_SUPPLEMENT;
        try_request(site, request);
    }
}

static Scenario create(int seed, bool is_deep, int64_t node_count)
{
    static const int64_t time_steps[] = {1, 7, 20, 60};
    Scenario scenario = {.site = site_create_empty(1), .random = {(uint64_t)seed}};
    Random *random = &scenario.random;
    scenario.is_deep = is_deep;
    scenario.node_count = node_count;
    scenario.resource_count = (int)random_between(random, 1, RESOURCE_COUNT);
    scenario.time_step = RANDOM_ITEM(random, time_steps);
    ARRAY_PUSH(scenario.stopwatches, (Stopwatch){0});

    advance_to(scenario.site, START_TIME);
    if (node_count > 0) {
        scenario_add_machine(&scenario);
    } else {
        reshape(&scenario, scenario.site->partition);
        if (random_one_in(random, 3)) {
            add_second_partition(&scenario);
        }
    }
    for (int classes = (int)random_between(random, 0, 3); classes > 0; classes--) {
        add_class(scenario.site, units_format("c%d", classes).text, pick_class(&scenario));
    }
    grow_tree(&scenario);
    for (int64_t grants = random_between(random, 0, 3); grants > 0; grants--) {
        try_grant(&scenario);
    }
    change_settings(&scenario);
    return scenario;
}

Scenario scenario_create(int seed, bool is_deep)
{
    return create(seed, is_deep, 0);
}

Scenario scenario_create_on_nodes(int seed, int64_t node_count)
{
    return create(seed, false, node_count);
}

void scenario_free(Scenario *scenario)
{
    site_free(scenario->site);
    ARRAY_FREE(scenario->projects);
    ARRAY_FREE(scenario->memberships);
    ARRAY_FREE(scenario->stopwatches);
}

static void change_class(Scenario *scenario)
{
    TestSite *site = scenario->site;
    JobClass *job_class = (JobClass *)pick_entity(scenario, &engine_site(site->engine)->classes);
    JobClassEdit edit = pick_class(scenario);
    edit.max_time.given = random_one_in(&scenario->random, 2);
    ASSERT_DONE(site, job_class_change(site->engine, job_class, &edit, &site->error));
}

/* Moves are often refused, for running jobs or for a loop; plans must be right either way. */
static void try_moves(Scenario *scenario)
{
    TestSite *site = scenario->site;
    ShareNode *project = pick_node(scenario, &scenario->projects);
    ShareNode *parent = pick_node(scenario, &scenario->projects);
    tree_move_project(site->engine, project, parent != project ? parent : NULL, &site->error);

    ShareNodeList *memberships = &scenario->memberships;
    ShareNode **membership =
        &memberships->items[random_index(&scenario->random, memberships->count)];
    if (tree_move_membership(site->engine, *membership, parent, &site->error)) {
        *membership = name_find(&parent->members, (*membership)->entity.name);
    }
}

static void charge_manually(Scenario *scenario)
{
    TestSite *site = scenario->site;
    const ShareNode *membership = pick_node(scenario, &scenario->memberships);
    ManualCharge charge = {.amount = scenario_duration(scenario, 200),
                           .time = engine_now(site->engine)};
    ASSERT_DONE(site, manual_charge_add(site->engine, membership, site->partition->domain, charge,
                                        &site->error));
}

static void change_shares(Scenario *scenario)
{
    TestSite *site = scenario->site;
    Random *random = &scenario->random;
    const ShareNodeList *nodes =
        random_one_in(random, 2) ? &scenario->projects : &scenario->memberships;
    AccountEdit edit = {.shares = amount_given(random_between(random, 0, 3))};
    ASSERT_DONE(site, tree_change(site->engine, pick_node(scenario, nodes), &edit, &site->error));
}

void scenario_change_site(Scenario *scenario)
{
    switch (random_between(&scenario->random, 0, 8)) {
    case 0:
        if (scenario->node_count > 0) {
            scenario_change_machine(scenario);
        } else {
            reshape(scenario, scenario->site->partition);
        }
        break;
    case 1:
        change_class(scenario);
        break;
    case 2:
        try_moves(scenario);
        break;
    case 3:
        charge_manually(scenario);
        break;
    case 4:
        try_grant(scenario);
        break;
    case 5:
    case 6:
        change_shares(scenario);
        break;
    default:
        change_settings(scenario);
        break;
    }
    site_commit(scenario->site);
}
