/* An event and the plan after it, on the usual site. */
#include "tests/benchmark/baselines/plain_scan.h"
#include "tests/benchmark/benchmark.h"

enum {
    ROUND_COUNT = 1000,
    OTHER_ROUND_COUNT = 200,
    SCANNED_JOBS_MAX = 50000000, /* the plans that are checked, times the length of the queue */
};

/* `steps` follow a plan, and begin with its starts. */
static bool are_same_starts(const PlannedStarts *starts, const Step *steps, const Step *end)
{
    size_t count = 0;
    for (; steps + count < end && steps[count].kind == STEP_START; count++) {
        if (count == starts->count || starts->items[count].position != (size_t)steps[count].value) {
            return false;
        }
    }
    return count == starts->count;
}

static bool repeat_step(Scheduler *scan, const BenchmarkSite *site, const Step *step,
                        Samples *plans)
{
    static const EventKind events[] = {
        [STEP_SUBMIT] = EVENT_SUBMIT, [STEP_FINISH] = EVENT_FINISH, [STEP_START] = EVENT_START};
    if (step->kind == STEP_ADVANCE) {
        scan->advance(scan, step->value);
        return true;
    }
    if (step->kind != STEP_PLAN) {
        scan->report(scan, events[step->kind], (size_t)step->value);
        return true;
    }
    PlannedStarts starts = {0};
    Stopwatch watch = stopwatch_start(0);
    bool is_planned = scan->plan(scan, &starts, site->error);
    stopwatch_stop(&watch, plans);
    bool is_same =
        is_planned && are_same_starts(&starts, step + 1, site->steps.items + site->steps.count);
    ARRAY_FREE(starts);
    return is_same || FAIL(site->error, ERROR_INTERNAL, "plan %zu differs from the plain scan's",
                           plans->seconds.count);
}

/* Takes the plain scan through what the site has done, as far as is affordable. */
static bool check_against_plain_scan(Bench *bench, const BenchmarkSite *site)
{
    const Trace *trace = &bench->workload->trace;
    Scheduler *scan = scheduler_plain_scan((ReplaySite){.trace = trace}, bench->error);
    Samples plans = {0};
    bool is_right = true;
    for (size_t i = 0; is_right && i < site->steps.count; i++) {
        const Step *step = &site->steps.items[i];
        if (plans.seconds.count * bench->workload->pending_count > SCANNED_JOBS_MAX ||
            (step->kind == STEP_SUBMIT && (size_t)step->value == trace->jobs.count)) {
            break;
        }
        is_right = repeat_step(scan, site, step, &plans);
    }
    if (is_right) {
        Measure measure = {"the same plans by plain scan, in process",
                           .serves_as = BASELINE_PLAIN_PLAN};
        table_add_times(bench->table, &measure, &plans);
    }
    samples_free(&plans);
    scan->free(scan);
    return is_right;
}

static void tabulate_policy(Bench *bench, const char *policy, Baseline baseline, Rounds *rounds)
{
    ShortText name = units_format("plan after an event, `%s`", policy);
    Measure measure = {name.text, .target = 0.002, .tail_target = 0.005,
                       .baselines = {baseline, BASELINE_SLURM_BACKFILL}};
    rounds_tabulate(rounds, &rounds->plans, bench->table, &measure);
    if (!rounds->is_over) {
        name = units_format("the tick, the event and that plan, `%s`", policy);
        table_add_times(bench->table, &(Measure){.name = name.text}, &rounds->wholes);
    }
}

static bool measure_recovery(Bench *bench, BenchmarkSite *site)
{
    Rounds rounds = bench_rounds(bench, ROUND_COUNT);
    bool is_right = rounds_run(&rounds, site);
    if (is_right) {
        tabulate_policy(bench, "recovery", BASELINE_PLAIN_PLAN, &rounds);
        int64_t count = (int64_t)rounds.plans.seconds.count;
        table_add_count(bench->table, "free cores at a plan, mean", rounds.free_core_sum / count);
        table_add_count(bench->table, "offers in 100 plans", 100 * rounds.offer_count / count);
        table_add_count(bench->table, "running jobs afterwards", (int64_t)site->running.count);
    }
    rounds_free(&rounds);
    return is_right && check_against_plain_scan(bench, site);
}

bool measure_plans(Bench *bench)
{
    BenchmarkSite *site = bench_usual_site(bench);
    Rounds rounds = bench_rounds(bench, ROUND_COUNT);
    bool is_right = site != NULL && measure_recovery(bench, site) &&
                    site_set(site, "order.policy", "relative") && rounds_run(&rounds, site) &&
                    site_set(site, "order.policy", "");
    if (is_right) {
        tabulate_policy(bench, "relative", BASELINE_ROUND_TRIP, &rounds);
    }
    rounds_free(&rounds);
    return is_right;
}

bool measure_orders(Bench *bench)
{
    static const struct {
        const char *key;
        const char *value;
    } orders[] = {
        {"order.policy", "absolute"},
        {"backfill.order", "smallest"},
        {"backfill.order", "shortest"},
        {"backfill.reservations", "all"},
    };
    BenchmarkSite *site = bench_usual_site(bench);
    bool is_right = site != NULL;
    for (size_t i = 0; is_right && i < COUNT_OF(orders); i++) {
        Rounds rounds = bench_rounds(bench, OTHER_ROUND_COUNT);
        is_right = site_set(site, orders[i].key, orders[i].value) && rounds_run(&rounds, site) &&
                   site_set(site, orders[i].key, "");
        if (is_right) {
            ShortText name = units_format("`%s = %s`", orders[i].key, orders[i].value);
            rounds_tabulate(&rounds, &rounds.plans, bench->table, &(Measure){.name = name.text});
        }
        rounds_free(&rounds);
    }
    return is_right;
}
