#include "tests/benchmark/site/rounds.h"

enum {
    ROUNDS_WITH_AN_OFFER = 20
};

static bool prepare_event(const Rounds *rounds, BenchmarkSite *site)
{
    if (rounds->is_still) {
        site_cancel(site, site->workload->running_count + 1 + rounds->plans.seconds.count);
        return site_set_clock(site, site->now + 1);
    }
    if (site->running.count == 0) {
        return FAIL(site->error, ERROR_INTERNAL, "no job runs any more");
    }
    int64_t end_time = site->running.items[site->running.count - 1].end_time;
    bool is_set = site_set_clock(site, amount_max(site->now + 1, end_time));
    site_finish_next(site);
    return is_set;
}

/* The daemon may still be at work on the plan. */
static bool give_up(Rounds *rounds, BenchmarkSite *site)
{
    rounds->is_over = true;
    server_kill(&site->server);
    return server_start(&site->server, site->now);
}

static bool run_round(Rounds *rounds, BenchmarkSite *site)
{
    Stopwatch whole = stopwatch_start(site->server.process);
    if (!prepare_event(rounds, site) || !site_send_events(site) || !await_replies(site->caller)) {
        return false;
    }
    fairshare_set_timeout(site->caller->client, 1000 * rounds->time_limit);
    Stopwatch watch = stopwatch_start(site->server.process);
    Fairshare__V1__GetPlanResponse *response = site_get_plan(site);
    if (response == NULL) {
        return site->caller->has_timed_out && give_up(rounds, site);
    }
    stopwatch_stop(&watch, &rounds->plans);
    stopwatch_stop(&whole, &rounds->wholes);
    fairshare_set_timeout(site->caller->client, CALL_PATIENCE_MS);
    rounds->free_core_sum += site->free_cores;
    for (size_t i = 0; i < response->plan->n_jobs; i++) {
        rounds->offer_count +=
            response->plan->jobs[i]->action != FAIRSHARE__V1__ACTION__ACTION_RESERVED;
    }
    if (!rounds->is_still) {
        site_follow(site, response->plan);
    }
    response_free(response);
    return rounds->is_still || site_fill_queue(site, BATCH_EVENTS);
}

bool rounds_run(Rounds *rounds, BenchmarkSite *site)
{
    double deadline = seconds_now() + rounds->time_limit;
    do {
        if (!run_round(rounds, site)) {
            return false;
        }
    } while (!rounds->is_over && rounds->plans.seconds.count < rounds->wanted &&
             seconds_now() < deadline);
    if (!rounds->is_still && rounds->plans.seconds.count >= ROUNDS_WITH_AN_OFFER &&
        rounds->offer_count == 0) {
        return FAIL(site->error, ERROR_INTERNAL, "jobs ended, and no plan offered another");
    }
    return site_check_counts(site) &&
           (site->free_cores >= 0 ||
            FAIL(site->error, ERROR_INTERNAL, "the plans offered more cores than there are"));
}

void rounds_tabulate(const Rounds *rounds, Samples *samples, Table *table, const Measure *measure)
{
    if (rounds->is_over) {
        table_add(table, measure, (Figure){.value = rounds->time_limit, .is_over = true});
    } else {
        table_add_times(table, measure, samples);
    }
}

void rounds_free(Rounds *rounds)
{
    samples_free(&rounds->plans);
    samples_free(&rounds->wholes);
}
