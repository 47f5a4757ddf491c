/* The net values in a plan are those of the direct calculation. */
#include <math.h>

#include "tests/unit/properties/direct_submission.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/random.h"

#define EXACT 1e-11   /* of the largest net value */
#define PROMISED 1e-3 /* likewise */
/* Of all that the queue has at stake. Doubles cannot tell losses below this apart. */
#define ROUNDING 1e-13

enum {
    CAP = 30,
    /* With two falls each, enough that the engine approximates continuous durations. */
    LONG_QUEUE = 110,
};

typedef struct {
    Random random;
    int64_t step; /* times are multiples of this, so that steps are often met exactly */
    Law last_law;
} Dice;

static double roll(Dice *dice, int64_t low, int64_t high)
{
    return (double)random_between(&dice->random, low, high);
}

static double roll_time(Dice *dice, int64_t low, int64_t high)
{
    return roll(dice, low, high) * (double)dice->step;
}

static DirectCurve roll_curve(Dice *dice)
{
    DirectCurve curve = {.weight = roll(dice, 0, 40) / 4, .count = 2};
    bool is_short = random_one_in(&dice->random, 3);
    curve.count = is_short ? 2 : (int)roll(dice, 1, DIRECT_POINTS_MAX);
    curve.ages[0] = roll_time(dice, 0, 25);
    curve.values[0] = is_short ? roll(dice, 0, 1) : roll(dice, -5, 20);
    for (int i = 1; i < curve.count; i++) {
        bool is_step = random_one_in(&dice->random, 2);
        curve.ages[i] = curve.ages[i - 1] + (is_step ? 0 : roll_time(dice, 1, 15));
        curve.values[i] = curve.values[i - 1] - (is_short ? 1 : roll(dice, 0, 30) / 2);
    }
    return curve;
}

static void roll_duration(Dice *dice, DirectJob *job)
{
    static const double sigmas[] = {1e-6, 0.01, 0.3, 1, 2.5};
    job->law = (Law)roll(dice, LAW_LIMIT, dice->last_law);
    for (int i = 0; i < DIRECT_BINS_MAX; i++) {
        job->parameters[i] = roll_time(dice, job->law >= LAW_NORMAL, 12);
        job->weights[i] = roll(dice, i == 0, 3);
    }
    if (job->law == LAW_UNIFORM) {
        job->parameters[1] += job->parameters[0] + 2;
    } else if (job->law == LAW_NORMAL && random_one_in(&dice->random, 2)) {
        job->parameters[1] = roll(dice, 1, 9);
    } else if (job->law == LAW_LOGNORMAL) {
        job->parameters[1] = RANDOM_ITEM(&dice->random, sigmas);
    }
}

static DirectJob any_job(Dice *dice)
{
    DirectJob job = {.curve_count = (int)roll(dice, 1, DIRECT_CURVES_MAX)};
    for (int i = 0; i < job.curve_count; i++) {
        job.curves[i] = roll_curve(dice);
    }
    roll_duration(dice, &job);
    job.age = roll_time(dice, 0, 12);
    job.limit = roll_time(dice, 1, 25);
    job.work_done = random_one_in(&dice->random, 4) ? roll_time(dice, 1, 6) : 0;
    job.cap = random_one_in(&dice->random, 4) ? CAP : 0;
    job.held = random_one_in(&dice->random, 12);
    return job;
}

/* It has a step and a slope, and a continuous duration with a mean of its own. */
static DirectJob smooth_job(Dice *dice, double deadline)
{
    DirectJob job = {.curve_count = 1, .law = LAW_NORMAL, .limit = 100000};
    job.curves[0] = (DirectCurve){1, 3, {deadline, deadline, deadline + 500}, {10, 4, -1}};
    job.parameters[0] = roll(dice, 5000, 15000);
    job.parameters[1] = 1000;
    return job;
}

static DirectJob varied_job(Dice *dice)
{
    DirectJob job = smooth_job(dice, roll(dice, 5000, 30000));
    job.law = (Law)roll(dice, LAW_UNIFORM, LAW_EXPONENTIAL);
    job.parameters[1] = job.law == LAW_LOGNORMAL ? roll(dice, 1, 8) / 4 : roll(dice, 15001, 20000);
    job.limit = roll(dice, 8000, 40000);
    job.work_done = roll(dice, 0, 3000);
    job.curves[0].weight = exp2(roll(dice, 0, 12));
    return job;
}

static DirectJob nearly_identical_job(Dice *dice)
{
    DirectJob job = smooth_job(dice, 20000);
    job.law = LAW_LOGNORMAL;
    job.parameters[0] = 10000;
    job.parameters[1] = 0.1 + roll(dice, 0, 100000) / 1e8;
    return job;
}

/* Even after the longest delay, the deadline is five deviations away. */
static DirectJob far_tail_job(Dice *dice)
{
    double mean = roll(dice, 5000, 15000);
    DirectJob job = smooth_job(dice, mean + 15000 + roll(dice, 5000, 5500));
    job.parameters[0] = mean;
    return job;
}

static DirectJob narrow_job(Dice *dice)
{
    DirectJob job = smooth_job(dice, roll(dice, 15000, 25000));
    job.law = (Law)roll(dice, LAW_UNIFORM, LAW_LOGNORMAL);
    job.parameters[1] = job.law == LAW_UNIFORM ? job.parameters[0] + 1 : 1;
    job.parameters[1] = job.law == LAW_LOGNORMAL ? 1e-6 : job.parameters[1];
    return job;
}

static TestSite *create_site(const DirectJob *jobs, size_t count, bool horizon_is_max,
                             bool has_overdue)
{
    TestSite *site = site_create(1);
    advance_to(site, 1000000);
    add_class(site, "capped", (JobClassEdit){.max_value = amount_given(CAP)});
    set_setting(site, "order.policy", "llv");
    set_setting(site, "order.max_wait", has_overdue ? "5" : "off");
    set_setting(site, "llv.horizon", horizon_is_max ? "max" : "mean");
    for (size_t i = 0; i < count; i++) {
        direct_submit(site, units_format("j%zu", i).text, &jobs[i]);
    }
    engine_refresh(site->engine);
    return site;
}

static double worst_error(TestSite *site, const DirectJob *jobs, size_t count)
{
    double worst = 0;
    Decision decision;
    plan_begin(engine_planner(site->engine), engine_site(site->engine), site->partition,
               PLAN_QUEUE);
    for (; plan_next(engine_planner(site->engine), &decision); count--) {
        const DirectJob *job = &jobs[decision.job->serial - 1];
        double in_lost = fabs(decision.appraisal.lost - job->lost);
        double error = job->held ? 0 : in_lost + fabs(decision.appraisal.gained - job->gained);
        if (decision.is_appraised == job->held || isnan(error)) {
            return INFINITY;
        }
        worst = fmax(worst, error);
    }
    return count == 0 ? worst : INFINITY;
}

static void compare(int seed, Law last_law, size_t count, DirectJob (*make_job)(Dice *))
{
    static const int64_t steps[] = {1, 10, 100, 3600};
    Dice dice = {.random = {(uint64_t)seed}, .last_law = last_law};
    dice.step = RANDOM_ITEM(&dice.random, steps);
    bool horizon_is_max = random_one_in(&dice.random, 2);
    DirectJob *jobs = memory_new(count, sizeof(*jobs));
    for (size_t i = 0; i < count; i++) {
        jobs[i] = make_job(&dice);
    }
    direct_appraise(jobs, count, horizon_is_max);
    double largest = 0;
    double at_stake = 0;
    for (size_t i = 0; i < count; i++) {
        largest = jobs[i].held ? largest : fmax(largest, fabs(jobs[i].lost - jobs[i].gained));
        at_stake += direct_stake(&jobs[i]);
    }
    TestSite *site = create_site(jobs, count, horizon_is_max, random_one_in(&dice.random, 3));
    double error = worst_error(site, jobs, count);
    double part = last_law < LAW_UNIFORM ? EXACT : PROMISED;
    ck_assert_msg(error <= part * largest + ROUNDING * at_stake,
                  "seed %d: off by %g, with net values up to %g", seed, error, largest);
    site_free(site);
    free(jobs);
}

START_TEST(discrete_durations_are_exact)
{
    compare(_i, LAW_HISTOGRAM, (size_t)(_i % 20 == 0 ? 200 : 1 + _i % 20), any_job);
}

START_TEST(short_mixed_queues_are_within_the_bound)
{
    compare(_i, LAW_EXPONENTIAL, (size_t)(2 + _i % 12), any_job);
}

START_TEST(approximated_queues_are_within_the_bound)
{
    DirectJob (*const kinds[])(Dice *) = {varied_job, nearly_identical_job, far_tail_job,
                                          narrow_job, any_job};
    size_t kind = (size_t)_i % COUNT_OF(kinds);
    /* Only half of any jobs are continuous, and many share a mean. */
    compare(_i, LAW_EXPONENTIAL, kinds[kind] == any_job ? 2 * LONG_QUEUE : LONG_QUEUE, kinds[kind]);
}

Suite *llv_property_suite(void)
{
    Suite *suite = suite_create("llv_property");
    suite_add_seeded(suite, discrete_durations_are_exact, 30);
    suite_add_seeded(suite, short_mixed_queues_are_within_the_bound, 20);
    suite_add_seeded(suite, approximated_queues_are_within_the_bound, 4);
    return suite;
}
