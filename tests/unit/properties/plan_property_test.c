/* Whatever happens, the indexed planner decides as the naive one does. */
#include <inttypes.h>

#include "tests/unit/properties/scenario.h"
#include "tests/unit/suites.h"

typedef struct {
    int seed;
    int round;
    Scenario scenario;
} Trial;

static bool agrees(const Decision *actual, const NaiveDecision *expected)
{
    return actual->job == expected->job && actual->action == expected->action &&
           actual->start_time == expected->start_time &&
           (expected->reasons & 1U << actual->reason) != 0;
}

static void compare_plan(const Trial *trial, const Partition *partition, PlanKind kind,
                         const NaivePlan *naive)
{
    TestSite *site = trial->scenario.site;
    Decision actual;
    plan_begin(engine_planner(site->engine), engine_site(site->engine), partition, kind);
    for (size_t i = 0; i < naive->count; i++) {
        const NaiveDecision *expected = &naive->items[i];
        bool is_offer = expected->action != ACTION_WAITING && expected->action != ACTION_BLOCKED;
        if (kind == PLAN_OFFERS && !is_offer) {
            continue;
        }
        if (!plan_next(engine_planner(site->engine), &actual)) {
            ck_abort_msg("seed %d, round %d, kind %d: the plan ends before %s", trial->seed,
                         trial->round, kind, expected->job->id);
        }
        if (!agrees(&actual, expected)) {
            ck_abort_msg("seed %d, round %d, kind %d, place %zu: expected %s, action %d at %" PRId64
                         ", reasons %#x; got %s, action %d at %" PRId64 ", reason %d",
                         trial->seed, trial->round, kind, i, expected->job->id, expected->action,
                         expected->start_time, expected->reasons, actual.job->id, actual.action,
                         actual.start_time, actual.reason);
        }
    }
    if (plan_next(engine_planner(site->engine), &actual)) {
        ck_abort_msg("seed %d, round %d, kind %d: the plan goes on with %s", trial->seed,
                     trial->round, kind, actual.job->id);
    }
}

static void compare_shortcut(const Trial *trial, const Partition *partition, const NaivePlan *naive)
{
    const unsigned fitting = 1U << REASON_NONE | 1U << REASON_RESERVATION |
                             1U << REASON_BACKFILL_OFF | 1U << REASON_BOOKING;
    bool any_fits = false;
    for (size_t i = 0; i < naive->count; i++) {
        any_fits |=
            naive->items[i].action != ACTION_BLOCKED && (naive->items[i].reasons & fitting) != 0;
    }
    /* It does not look at what limits and bookings leave. */
    bool is_exact =
        any_fits ||
        engine_site(trial->scenario.site->engine)->limits.count + partition->bookings.count == 0;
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
        compare_plan(trial, at, PLAN_OFFERS, &queue);
        compare_plan(trial, at, PLAN_QUEUE, &queue);
        compare_plan(trial, at, PLAN_PROJECTED, &projected);
        compare_shortcut(trial, at, &queue);
        ARRAY_FREE(queue);
        ARRAY_FREE(projected);
    }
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

Suite *plan_property_suite(void)
{
    Suite *suite = suite_create("plan_property");
    suite_add_seeded(suite, short_queues_match_the_naive_planner, 130);
    suite_add_seeded(suite, queues_of_two_index_levels_match_the_naive_planner, 30);
    suite_add_seeded(suite, queues_of_three_index_levels_match_the_naive_planner, 4);
    return suite;
}
