/* Start forecasts on random sites. A forecast uses its engine up, so each is made on a copy that
 * has grown from the same seed. */
#include <utlist.h>

#include "lib/engine/analysis/start_forecast.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/queue/queue.h"
#include "tests/unit/properties/scenario.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/snapshot.h"

enum {
    ROUNDS = 12,
    SECONDS_FOLLOWED = 3000,
};

static JobList live_jobs(const TestSite *site)
{
    JobList jobs = {0};
    for (Job *job = site->partition->cluster->jobs.first; job != NULL; job = job->next) {
        ARRAY_PUSH(jobs, job);
    }
    return jobs;
}

/* One site in three has nodes. */
static Scenario grow(int seed, bool has_history)
{
    Scenario scenario =
        seed % 3 == 2 ? scenario_create_on_nodes(seed, 6) : scenario_create(seed, false);
    for (int round = 0; round < ROUNDS; round++) {
        scenario_submit(&scenario);
        scenario_repeat(&scenario, 4, scenario_submit);
        scenario_repeat(&scenario, 2, scenario_start_offers);
        scenario_repeat(&scenario, 1, scenario_advance);
        scenario_repeat(&scenario, has_history ? 3 : 0, scenario_report);
        scenario_repeat(&scenario, 1, scenario_change_site);
        scenario_repeat(&scenario, seed % 2, scenario_enforce);
    }
    return scenario;
}

/* No job has finished, and a job's duration is fixed or its limit. */
static Scenario grow_with_certain_durations(int seed)
{
    Scenario scenario = grow(seed, false);
    JobList jobs = live_jobs(scenario.site);
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i]->duration != NULL && jobs.items[i]->duration->bin_count > 1) {
            change_job(scenario.site, jobs.items[i]->id, (JobEdit){.sets_duration = true});
        }
    }
    ARRAY_FREE(jobs);
    return scenario;
}

/* For a job that was running at `origin`, or has started since. */
static int64_t true_end(const Job *job, int64_t origin)
{
    int64_t start = job->run->start_time;
    int64_t known_since = amount_max(origin, start);
    int64_t at_limit = job_assumed_end(job, known_since);
    if (job->duration == NULL) {
        return at_limit;
    }
    int64_t as_stated = start + job->duration->bins[0].seconds - job->work_done;
    return as_stated > known_since ? amount_min(as_stated, at_limit) : at_limit;
}

/* Whether anything happens in this second that a resource manager asks for a plan after. */
static bool finish_due_jobs(TestSite *site, int64_t origin, int64_t now)
{
    const Timer *timer = timers_first(&engine_site(site->engine)->queues->timers);
    bool is_eventful = now == origin || (timer != NULL && timer->due == now) ||
                       engine_site(site->engine)->ledger_due == now;
    advance_to(site, now);
    JobList jobs = live_jobs(site);
    for (size_t i = 0; i < jobs.count; i++) {
        if (job_is_started(jobs.items[i]) && true_end(jobs.items[i], origin) == now) {
            report(site, EVENT_FINISH, jobs.items[i]->id);
            is_eventful = true;
        }
    }
    ARRAY_FREE(jobs);
    return is_eventful;
}

static bool bookings_change(const Engine *engine)
{
    REGISTRY_FOREACH(const Partition, at, &engine_site(engine)->partitions) {
        for (size_t i = 0; i < at->bookings.count; i++) {
            Span span = at->bookings.items[i].span;
            if (span.from == engine_now(engine) || span.until == engine_now(engine)) {
                return true;
            }
        }
    }
    return false;
}

typedef struct {
    const Job *job;
    Placement *placement; /* owned, or NULL */
} Offer;

typedef ARRAY(Offer) Offers;

/* Each partition is planned by itself, as its resource manager would ask. */
static void add_offers(TestSite *site, const Partition *partition, Offers *offers)
{
    Decision decision;
    engine_refresh(site->engine);
    plan_begin(engine_planner(site->engine), engine_site(site->engine), partition, PLAN_QUEUE);
    while (plan_next(engine_planner(site->engine), &decision)) {
        if (action_starts(decision.action)) {
            ARRAY_PUSH(*offers, ((Offer){decision.job, placement_copy(decision.placement)}));
        }
    }
}

/* Returns how many. */
static size_t start_offers(TestSite *site, const StartForecasts *forecasts, Offers *offers)
{
    size_t count = offers->count;
    ARRAY_FOREACH(const Offer, offer, *offers) {
        const StartForecast *forecast = start_forecasts_find(forecasts, offer->job->serial);
        ck_assert_ptr_nonnull(forecast);
        ck_assert_int_eq(forecast->expected, engine_now(site->engine));
        lifecycle_start(&site->engine->site, (Job *)offer->job, engine_now(site->engine),
                        offer->placement);
        site_commit(site);
        placement_free(offer->placement);
    }
    ARRAY_FREE(*offers);
    return count;
}

/* Returns how many. At the forecast's own time, no plan has seen the starts of another. */
static size_t start_as_forecast(TestSite *site, const StartForecasts *forecasts)
{
    Offers offers = {0};
    size_t started = 0;
    REGISTRY_FOREACH(const Partition, first, &engine_site(site->engine)->partitions) {
        for (const Partition *at = first; at && at->first_planned == first; at = at->next_planned) {
            add_offers(site, at, &offers);
        }
        if (engine_now(site->engine) > forecasts->time) {
            started += start_offers(site, forecasts, &offers);
        }
    }
    return started + start_offers(site, forecasts, &offers);
}

/* Plans in a simulation go by the durations that had been learned when it began. */
static void stop_learning(TestSite *site)
{
    Engine *engine = site->engine;
    PartitionEdit edit = {.settings = &(SettingEdit){"durations.learn", "false"},
                          .setting_count = 1};
    REGISTRY_FOREACH(Partition, at, &engine_site(engine)->partitions) {
        ASSERT_DONE(site, partition_change(engine, at, &edit, &site->error));
    }
    site_commit(site);
}

START_TEST(if_jobs_run_as_stated_and_none_arrives_they_start_when_expected)
{
    Scenario copy = grow_with_certain_durations(_i);
    Scenario real = grow_with_certain_durations(_i);
    stop_learning(copy.site);
    stop_learning(real.site);
    StartForecasts forecasts = start_forecasts_make(copy.site->engine, NULL);
    const Engine *engine = real.site->engine;
    int64_t last = forecasts.time + SECONDS_FOLLOWED;
    size_t started = 0;
    for (int64_t now = forecasts.time; now <= last; now++) {
        if (finish_due_jobs(real.site, forecasts.time, now) || bookings_change(engine)) {
            started += start_as_forecast(real.site, &forecasts);
        }
    }
    size_t expected = 0;
    for (size_t i = 0; i < forecasts.jobs.count; i++) {
        expected += forecasts.jobs.items[i].expected <= last;
    }
    ck_assert_uint_eq(started, expected);
    ARRAY_FREE(forecasts.jobs);
    scenario_free(&copy);
    scenario_free(&real);
}

static void assert_same(const StartForecast *a, const StartForecast *b)
{
    ck_assert_ptr_nonnull(a);
    ck_assert_mem_eq(a, b, sizeof(*a));
}

static int compare_serials(const Job *a, const Job *b)
{
    return amount_compare(a->serial, b->serial);
}

static char *sorted_snapshot(const TestSite *site)
{
    DL_SORT(site->partition->cluster->jobs.first, compare_serials);
    return snapshot_take(site->engine);
}

/* The first forecast leaves the engine wherever its last simulation ended. */
START_TEST(a_rewound_engine_gives_the_forecasts_of_an_untouched_one)
{
    Scenario rewound = grow(_i, true);
    Engine *engine = rewound.site->engine;
    Checkpoint *checkpoint = checkpoint_take(engine);
    StartForecasts first = start_forecasts_make(engine, NULL);
    checkpoint_restore(checkpoint, engine);
    StartForecasts again = start_forecasts_make(engine, NULL);
    ck_assert_int_eq(again.horizon, first.horizon);
    ck_assert_uint_eq(again.jobs.count, first.jobs.count);
    for (size_t i = 0; i < first.jobs.count; i++) {
        assert_same(&again.jobs.items[i], &first.jobs.items[i]);
    }

    Scenario untouched = grow(_i, true);
    checkpoint_restore(checkpoint, engine);
    engine_refresh(untouched.site->engine);
    site_commit(untouched.site);
    char *expected = sorted_snapshot(untouched.site);
    char *found = sorted_snapshot(rewound.site);
    ck_assert_msg(strcmp(found, expected) == 0, "seed %d: the engines differ", _i);
    free(expected);
    free(found);
    ARRAY_FREE(first.jobs);
    ARRAY_FREE(again.jobs);
    checkpoint_free(checkpoint);
    scenario_free(&rewound);
    scenario_free(&untouched);
}

static void check_range(const StartForecast *forecast, const Job *job, int64_t now)
{
    ck_assert(!job->held);
    ck_assert_int_ge(forecast->early, amount_max(now, job->not_before));
    ck_assert_int_le(forecast->early, forecast->expected);
    ck_assert_int_le(forecast->expected, forecast->late);
    ck_assert(forecast->expected > now || forecast->late == now);
}

START_TEST(ranges_are_in_order_and_the_same_for_a_job_alone)
{
    Scenario copy = grow(_i, true);
    Scenario scenario = grow(_i, true);
    StartForecasts all = start_forecasts_make(copy.site->engine, NULL);
    JobList jobs = live_jobs(scenario.site);
    const Job *latest = NULL;
    for (size_t i = 0; i < jobs.count; i++) {
        const StartForecast *forecast = start_forecasts_find(&all, jobs.items[i]->serial);
        if (forecast != NULL) {
            check_range(forecast, jobs.items[i], all.time);
            latest = jobs.items[i];
        }
    }
    if (latest != NULL) {
        StartForecast expected = *start_forecasts_find(&all, latest->serial);
        StartForecasts alone = start_forecasts_make(scenario.site->engine, latest);
        assert_same(start_forecasts_find(&alone, expected.serial), &expected);
        ARRAY_FREE(alone.jobs);
    }
    ARRAY_FREE(jobs);
    ARRAY_FREE(all.jobs);
    scenario_free(&copy);
    scenario_free(&scenario);
}

Suite *start_forecast_property_suite(void)
{
    Suite *suite = suite_create("start_forecast_property");
    suite_add_seeded(suite, if_jobs_run_as_stated_and_none_arrives_they_start_when_expected, 40);
    suite_add_seeded(suite, a_rewound_engine_gives_the_forecasts_of_an_untouched_one, 30);
    suite_add_seeded(suite, ranges_are_in_order_and_the_same_for_a_job_alone, 30);
    return suite;
}
