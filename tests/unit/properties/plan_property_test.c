/* Whatever happens, the indexed planner decides as the naive one does. */
#include <inttypes.h>

#include "lib/engine/commands/limits.h"
#include "lib/engine/queue/job_index.h"
#include "tests/unit/properties/scenario.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

typedef struct {
    int seed;
    int round;
    Scenario scenario;
} Trial;

static Sentence describe(const Trial *trial, const NaiveDecision *decision)
{
    return sentence_format(
        "%s, action %d at +%" PRId64 ", reasons %#x, on '%s'", decision->job->id, decision->action,
        amount_max(decision->start_time - engine_now(trial->scenario.site->engine), 0),
        decision->reasons, placement_text(trial->scenario.site, decision->placement));
}

static void compare_decision(const Trial *trial, const char *plan_name, const Decision *actual,
                             const NaiveDecision *expected)
{
    const Placement *placement =
        placement_equal(actual->placement, &(Placement){0}) ? NULL : actual->placement;
    NaiveDecision got = {actual->job, actual->action, actual->start_time, 1U << actual->reason,
                         (Placement *)placement};
    bool lacks_cause = (actual->reason == REASON_RESOURCES && actual->lacking == NULL) ||
                       (actual->reason == REASON_BOOKING && actual->booking == NULL);
    if (lacks_cause || got.job != expected->job || got.action != expected->action ||
        got.start_time != expected->start_time || (got.reasons & expected->reasons) == 0 ||
        !placement_equal(got.placement, expected->placement)) {
        ck_abort_msg("seed %d, round %d, %s: expected %s; got %s", trial->seed, trial->round,
                     plan_name, describe(trial, expected).text, describe(trial, &got).text);
    }
}

/* With `together`, the plan is that of plan_begin_together. */
static void compare_plan(const Trial *trial, const Partition *partition, PlanKind kind,
                         bool together, const NaivePlan *naive)
{
    static const char *const kinds[] = {"offers", "queue", "projected queue"};
    Engine *engine = trial->scenario.site->engine;
    Planner *planner = engine_planner(engine);
    ShortText name =
        units_format("%s %s %s", kinds[kind], together ? "with" : "of", partition->entity.name);
    if (together) {
        plan_begin_together(planner, engine_site(engine), partition);
    } else {
        plan_begin(planner, engine_site(engine), partition, kind);
    }
    Decision actual;
    for (size_t i = 0; i < naive->count; i++) {
        const NaiveDecision *expected = &naive->items[i];
        bool is_offer = expected->action != ACTION_WAITING && expected->action != ACTION_BLOCKED;
        if ((kind == PLAN_OFFERS && !is_offer) ||
            (!together && expected->job->partition != partition)) {
            continue;
        }
        if (!plan_next(planner, &actual)) {
            ck_abort_msg("seed %d, round %d, %s: the plan ends before %s", trial->seed,
                         trial->round, name.text, describe(trial, expected).text);
        }
        compare_decision(trial, name.text, &actual, expected);
    }
    if (plan_next(planner, &actual)) {
        ck_abort_msg("seed %d, round %d, %s: the plan goes on with %s", trial->seed, trial->round,
                     name.text, actual.job->id);
    }
}

/* What a job holds of one node for some time. */
typedef struct {
    const Node *node;
    Span span;
    ResourceSet held; /* borrows `named` */
} Holding;

typedef ARRAY(Holding) Holdings;

static void add_holdings(Holdings *holdings, const Job *job, const Placement *placement, Span span)
{
    for (size_t i = 0; placement != NULL && i < placement->nodes.count; i++) {
        const PlacedNode *placed = &placement->nodes.items[i];
        Holding holding = {placed->node, span, *placement_set(placement, placed)};
        holding.held.size.of[RESOURCE_CORES] *= job->state != JOB_SUSPENDED;
        ARRAY_PUSH(*holdings, holding);
    }
}

/* Whether the last holding takes that resource while more of it is held than its node has. */
static bool overfills(const Holdings *holdings, const char *name)
{
    const Holding *last = &holdings->items[holdings->count - 1];
    int64_t capacity = resource_set_total(&last->node->kind->spec.capacity, name);
    if (resource_set_total(&last->held, name) == 0 ||
        (capacity == 0 && strcmp(name, "memory") == 0)) {
        return false;
    }
    for (const Holding *at = holdings->items; at <= last; at++) {
        int64_t time = amount_max(at->span.from, last->span.from);
        int64_t sum = 0;
        for (const Holding *other = holdings->items;
             at->node == last->node && time < last->span.until && other <= last; other++) {
            if (other->node == last->node && other->span.from <= time && time < other->span.until) {
                sum += resource_set_total(&other->held, name);
            }
        }
        if (sum > capacity) {
            return true;
        }
    }
    return false;
}

static void check_holding(const Trial *trial, const Holdings *holdings, const Job *job)
{
    static const char *const common[] = {"cores", "memory", "gpu"};
    const Holding *last = &holdings->items[holdings->count - 1];
    bool is_wrong = last->node->state != NODE_UP;
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        is_wrong |= overfills(holdings, common[i]);
    }
    for (size_t i = 0; i < last->held.named.count; i++) {
        is_wrong |= overfills(holdings, last->held.named.items[i].name);
    }
    if (is_wrong) {
        ck_abort_msg("seed %d, round %d: %s overfills %s", trial->seed, trial->round, job->id,
                     last->node->entity.name);
    }
}

/* This needs no naive planner, so it also holds if both have one mistake. */
static void check_no_node_is_overfilled(const Trial *trial, const Partition *partition)
{
    Engine *engine = trial->scenario.site->engine;
    int64_t now = engine_now(engine);
    Holdings holdings = {0};
    OPEN_RUN_FOREACH(run, engine_site(engine), NULL) {
        add_holdings(&holdings, run->job, run->placement,
                     (Span){now, job_assumed_end(run->job, now)});
    }
    plan_begin_together(engine_planner(engine), engine_site(engine), partition);
    for (Decision decision; plan_next(engine_planner(engine), &decision);) {
        Span span = {decision.start_time, decision.start_time + decision.job->shape.time_limit};
        Holdings added = {0};
        add_holdings(&added, decision.job, decision.placement, span);
        for (size_t i = 0; i < added.count; i++) {
            ARRAY_PUSH(holdings, added.items[i]);
            check_holding(trial, &holdings, decision.job);
        }
        ARRAY_FREE(added);
    }
    ARRAY_FREE(holdings);
}

static void compare_shortcut(const Trial *trial, const Partition *partition, const NaivePlan *naive)
{
    const unsigned fitting = 1U << REASON_NONE | 1U << REASON_RESERVATION |
                             1U << REASON_BACKFILL_OFF | 1U << REASON_BOOKING;
    bool any_fits = false;
    for (size_t i = 0; i < naive->count; i++) {
        any_fits |= naive->items[i].job->partition == partition &&
                    naive->items[i].action != ACTION_BLOCKED &&
                    (naive->items[i].reasons & fitting) != 0;
    }
    /* It does not look at single nodes, nor at what limits and bookings leave. */
    size_t limit_count = engine_site(trial->scenario.site->engine)->limits.count;
    bool is_exact = any_fits || (trial->scenario.node_count == 0 &&
                                 limit_count + partition->bookings.count == 0);
    if (is_exact && plan_may_start_any(partition) != any_fits) {
        ck_abort_msg("seed %d, round %d: plan_may_start_any should give %d", trial->seed,
                     trial->round, any_fits);
    }
}

static void compare_plans(const Trial *trial)
{
    Engine *engine = trial->scenario.site->engine;
    engine_refresh(engine);
    const Stopwatch *stopwatches = trial->scenario.stopwatches.items;
    REGISTRY_FOREACH(const Partition, at, &engine_site(engine)->partitions) {
        NaivePlan queue = naive_plan(engine, at, stopwatches, false);
        NaivePlan projected = naive_plan(engine, at, stopwatches, true);
        compare_plan(trial, at, PLAN_QUEUE, false, &queue);
        compare_plan(trial, at, PLAN_OFFERS, false, &queue);
        compare_plan(trial, at, PLAN_OFFERS, true, &queue);
        compare_plan(trial, at, PLAN_PROJECTED, false, &projected);
        compare_shortcut(trial, at, &queue);
        check_no_node_is_overfilled(trial, at);
        naive_plan_free(&queue);
        naive_plan_free(&projected);
    }
}

/* Starts one of the offered jobs, which need not be the first, without naming its nodes. */
static void check_start_follows_plan(Trial *trial)
{
    Scenario *scenario = &trial->scenario;
    TestSite *site = scenario->site;
    NaivePlan plan =
        naive_plan(site->engine, scenario_partition(scenario), scenario->stopwatches.items, false);
    const NaiveDecision *chosen = NULL;
    for (size_t i = 0, starts = 0; i < plan.count; i++) {
        if (action_starts(plan.items[i].action) && random_index(&scenario->random, ++starts) == 0) {
            chosen = &plan.items[i];
        }
    }
    if (chosen != NULL) {
        report(site, EVENT_START, chosen->job->id);
        Decision started = {chosen->job, chosen->action, chosen->start_time,
                            .placement = chosen->job->run->placement};
        compare_decision(trial, "start", &started, chosen);
    }
    naive_plan_free(&plan);
}

static void run_trial(int seed, int first_jobs, int rounds)
{
    bool is_deep = first_jobs >= 100;
    Trial trial = {.seed = seed, .scenario = scenario_create(seed, is_deep)};
    Scenario *scenario = &trial.scenario;
    for (int i = 0; i < first_jobs; i++) {
        scenario_submit(scenario);
    }
    for (; trial.round < rounds; trial.round++) {
        compare_plans(&trial);
        scenario_repeat(scenario, 1, scenario_start_offers);
        scenario_repeat(scenario, 2, scenario_advance);
        scenario_repeat(scenario, is_deep ? 40 : 4, scenario_submit);
        scenario_repeat(scenario, is_deep ? 20 : 7, scenario_report);
        scenario_repeat(scenario, 1, scenario_change_site);
        scenario_repeat(scenario, seed % 2 == 1 ? 2 : 0, scenario_enforce);
    }
    scenario_free(scenario);
}

START_TEST(short_queues_match_the_naive_planner)
{
    run_trial(_i, 10, 40);
}

START_TEST(queues_of_two_index_levels_match_the_naive_planner)
{
    run_trial(_i, 150, 12);
}

START_TEST(queues_of_three_index_levels_match_the_naive_planner)
{
    run_trial(_i, 1500, 4);
}

/* `activity` is about how many jobs come and go in a round. */
static void run_rounds_on_nodes(Trial *trial, int rounds, int activity)
{
    Scenario *scenario = &trial->scenario;
    for (; trial->round < rounds; trial->round++) {
        compare_plans(trial);
        check_start_follows_plan(trial);
        scenario_repeat(scenario, 1, scenario_start_offers);
        scenario_repeat(scenario, 2, scenario_advance);
        scenario_repeat(scenario, activity, scenario_submit);
        scenario_repeat(scenario, activity, scenario_report);
        scenario_repeat(scenario, 1, scenario_change_site);
        scenario_repeat(scenario, 1, scenario_change_machine);
        scenario_repeat(scenario, trial->seed % 2 == 1 ? 2 : 0, scenario_enforce);
    }
}

static void submit_jobs(Scenario *scenario, int count)
{
    for (int i = 0; i < count; i++) {
        scenario_submit(scenario);
    }
}

START_TEST(plans_on_a_few_nodes_match_the_naive_planner)
{
    Trial trial = {.seed = _i, .scenario = scenario_create_on_nodes(_i, 2 + _i % 11)};
    submit_jobs(&trial.scenario, 15);
    run_rounds_on_nodes(&trial, 25, 6);
    scenario_free(&trial.scenario);
}

/* There are enough nodes of one kind, and enough running jobs, for the indexes to split. */
START_TEST(plans_on_hundreds_of_nodes_match_the_naive_planner)
{
    Trial trial = {.seed = _i, .scenario = scenario_create_on_nodes(_i, 250)};
    Scenario *scenario = &trial.scenario;
    scenario->job_width = 1;
    for (int i = 0; i < 400; i++) {
        scenario_submit(scenario);
        report(scenario->site, EVENT_START, units_format("j%d", i + 1).text);
    }
    scenario->job_width = 80;
    submit_jobs(scenario, 120);
    run_rounds_on_nodes(&trial, 5, 80);
    scenario_free(&trial.scenario);
}

static size_t count_shapes(const Partition *partition)
{
    size_t count = 0;
    for (size_t i = 0; i < partition->requests->all.count; i++) {
        const ResourceRequest *request = partition->requests->all.items[i];
        count += request != NULL ? request->limits.count : 0;
    }
    return count;
}

START_TEST(plans_with_more_shapes_than_bits_match_the_naive_planner)
{
    Trial trial = {.seed = _i, .scenario = scenario_create_on_nodes(_i, 12)};
    TestSite *site = trial.scenario.site;
    trial.scenario.is_deep = true;
    /* The naive planner would take minutes to reserve so many jobs, or to sort them by value. */
    set_setting(site, "backfill.reservations", "1");
    REGISTRY_FOREACH(Partition, partition, &engine_site(site->engine)->partitions) {
        SettingEdit settings[] = {{"backfill.reservations", _i % 2 == 0 ? "1" : "3"},
                                  {"order.within_user", "priority"}};
        PartitionEdit edit = {.settings = settings, .setting_count = COUNT_OF(settings)};
        ASSERT_DONE(site, partition_change(site->engine, partition, &edit, &site->error));
    }
    while (count_shapes(site->partition) < SHAPE_BITS + 200) {
        submit_jobs(&trial.scenario, 50);
    }
    run_rounds_on_nodes(&trial, 3, 40);
    scenario_free(&trial.scenario);
}

static void limit_a_type(Scenario *scenario)
{
    static const char *const types[] = {"gpu:a100", "gpu:v100", "nic:ib", "license:matlab"};
    TestSite *site = scenario->site;
    Random *random = &scenario->random;
    NamedLimitEdit named = {.kind = random_one_in(random, 4) ? LIMIT_JOB_RESOURCE : LIMIT_RESOURCE};
    named.name = RANDOM_ITEM(random, types);
    named.most = amount_given(random_between(random, 0, 4));
    LimitScope scope = {.user = "", .each_user = random_one_in(random, 2)};
    limits_change(site->engine, scope, &(LimitsEdit){&named, .named_count = 1}, &site->error);
}

static void compare_offers_with_queue(const Trial *trial, const Partition *partition)
{
    Engine *engine = trial->scenario.site->engine;
    NaivePlan queue = {0};
    plan_begin(engine_planner(engine), engine_site(engine), partition, PLAN_QUEUE);
    for (Decision next; plan_next(engine_planner(engine), &next);) {
        bool is_empty = placement_equal(next.placement, &(Placement){0});
        NaiveDecision copy = {next.job, next.action, next.start_time, 1U << next.reason,
                              is_empty ? NULL : placement_copy(next.placement)};
        ARRAY_PUSH(queue, copy);
    }
    compare_plan(trial, partition, PLAN_OFFERS, false, &queue);
    naive_plan_free(&queue);
}

/* Such limits steer jobs to other types, which the naive planner does not do. */
START_TEST(offers_match_the_queue_under_limits_on_types)
{
    Trial trial = {.seed = _i, .scenario = scenario_create_on_nodes(_i, 2 + _i % 11)};
    Scenario *scenario = &trial.scenario;
    Engine *engine = scenario->site->engine;
    for (; trial.round < 15; trial.round++) {
        scenario_repeat(scenario, 1, limit_a_type);
        scenario_repeat(scenario, 8, scenario_submit);
        scenario_repeat(scenario, 3, scenario_report);
        scenario_repeat(scenario, 1, scenario_change_site);
        scenario_repeat(scenario, _i % 2, scenario_enforce);
        engine_refresh(engine);
        REGISTRY_FOREACH(const Partition, partition, &engine_site(engine)->partitions) {
            compare_offers_with_queue(&trial, partition);
            check_no_node_is_overfilled(&trial, partition);
        }
        scenario_start_offers(scenario);
        scenario_advance(scenario);
    }
    scenario_free(scenario);
}

Suite *plan_property_suite(void)
{
    Suite *suite = suite_create("plan_property");
    suite_add_seeded(suite, short_queues_match_the_naive_planner, 130);
    suite_add_seeded(suite, queues_of_two_index_levels_match_the_naive_planner, 30);
    suite_add_seeded(suite, queues_of_three_index_levels_match_the_naive_planner, 4);
    suite_add_seeded(suite, plans_on_a_few_nodes_match_the_naive_planner, 60);
    suite_add_seeded(suite, plans_on_hundreds_of_nodes_match_the_naive_planner, 2);
    suite_add_seeded(suite, plans_with_more_shapes_than_bits_match_the_naive_planner, 1);
    suite_add_seeded(suite, offers_match_the_queue_under_limits_on_types, 30);
    return suite;
}
