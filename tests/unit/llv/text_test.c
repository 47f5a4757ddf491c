/* The texts of value curves and durations: what is read, and what is refused. */
#include "lib/engine/model/job_estimates.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"
#include "tests/unit/support/snapshot.h"

/* As a submission and as a change, each with something else that is valid. */
static void assert_refused(const char *value, const char *duration, ErrorCode code,
                           const char *reason)
{
    TestSite *site = site_create(8);
    submit_valued(site, "old", "red/ann", HOUR, "deadline:1h", "fixed:60");
    char *before = snapshot_take(site->engine);
    JobEvent events[] = {
        submission(site, "new", "red/ann", 1, HOUR),
        {.kind = EVENT_CHANGE, .id = "old", .edit.priority = amount_given(3)},
    };
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        ASSERT_REFUSED(site, try_valued(site, events[i], value, duration), code);
        ASSERT_CONTAINS(site->error.message, reason);
    }
    char *after = snapshot_take(site->engine);
    ck_assert(strcmp(before, after) == 0);
    free(before);
    free(after);
    site_free(site);
}

START_TEST(bad_curves_are_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"0:1,60:2", "rises from 1 to 2"},
        {"60:1,60:2", "rises from 1 to 2"},
        {"0:9,60:0 + 0:1,60:2", "rises"},
        {"-1*deadline:60", "would make the curve rise"},
        {"0:nan", "not a number"},
        {"nan*deadline:60", "the weight"},
        {"0:inf,1:0", "out of range"},
        {"0:1,1:-1e16", "out of range"},
        {"0:", "not a number"},
        {"60:1,30:0", "put the ages in order"},
        {"soft-deadline:2h,1h", "put the ages in order"},
        {"-5:1", "not a length of time"},
        {"0:1,", "not a point"},
        {"0:1+", "not a point"},
        {"deadline", "too few parts"},
        {"deadline:1,2", "too many parts"},
        {"dedline:1", "no kind of curve"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(cases[i][0], "fixed:5", ERROR_INVALID_ARGUMENT, cases[i][1]);
    }
}

START_TEST(senseless_distributions_are_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"fixed", "too few parts"},
        {"fixed:-1", "not a length of time"},
        {"fixed:99999d", "100 years"},
        {"histogram", "needs a bin"},
        {"histogram:1=0,2=0", "needs a bin"},
        {"histogram:1=2,2=-1", "negative"},
        {"histogram:1=nan", "not a number"},
        {"histogram:1h", "not a bin"},
        {"uniform:2h,1h", "swap them"},
        {"normal:1h,0", "deviation is 0"},
        {"normal:1h", "too few parts"},
        {"lognormal", "too few parts"},
        {"lognormal:1h", "too few parts"},
        {"lognormal:0,1", "above 0"},
        {"lognormal:1h,0", "sigma"},
        {"lognormal:1h,11", "sigma"},
        {"lognormal:1h,nan", "not a number"},
        {"exponential:0", "above 0"},
        {"exponential:1,2", "too many parts"},
        {"gamma:1,2", "no distribution"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused("0:5", cases[i][0], ERROR_INVALID_ARGUMENT, cases[i][1]);
    }
}

/* The text lasts until the next call. */
static const char *repeated(const char *first, const char *next, int count)
{
    static char text[2 * ESTIMATE_TEXT_MAX];
    char *end = stpcpy(text, first);
    for (int i = 1; i < count; i++) {
        end = stpcpy(end, next);
    }
    return text;
}

START_TEST(sizes_are_taken_up_to_their_limits)
{
    TestSite *site = site_create(1);
    submit_valued(site, "points", "red/ann", 1, repeated("0:1", ",0:1", CURVE_POINTS_MAX), NULL);
    submit_valued(site, "bins", "red/ann", 1, NULL,
                  repeated("histogram:1=1", ",1=1", HISTOGRAM_BINS_MAX));
    site_free(site);
    ErrorCode code = ERROR_RESOURCE_EXHAUSTED;
    assert_refused(repeated("0:1", "+0:1", CURVE_POINTS_MAX + 1), NULL, code, "128 points");
    assert_refused(NULL, repeated("histogram:1=1", ",1=1", HISTOGRAM_BINS_MAX + 1), code,
                   "128 bins");
    assert_refused(repeated("0:1", " ", ESTIMATE_TEXT_MAX), NULL, code, "8192 bytes");
}

START_TEST(change_refused_for_another_field_keeps_the_curve_and_none_removes_it)
{
    TestSite *site = site_create(1);
    submit_valued(site, "job", "red/ann", HOUR, "deadline:1h", "fixed:60");
    JobEvent change = {.kind = EVENT_CHANGE, .id = "job", .edit.work_done = amount_given(-1)};
    ASSERT_REFUSED(site, try_valued(site, change, "0:5", "none"), ERROR_INVALID_ARGUMENT);
    ck_assert_str_eq(value_curve_text(job_of(site, "job")->value), "deadline:1h");
    change.edit.work_done.given = false;
    ASSERT_DONE(site, try_valued(site, change, "none", NULL));
    ck_assert_ptr_null(job_of(site, "job")->value);
    ck_assert_str_eq(distribution_text(job_of(site, "job")->duration), "fixed:60");
    site_free(site);
}

START_TEST(curves_are_summed_and_a_step_keeps_its_higher_value)
{
    ValueCurve *curve = NULL;
    Error error;
    ck_assert(value_curve_parse("2*00:01:00:+1e+1, 2m:0 + 3*Late-Penalty:90", &curve, &error));
    static const double values[][2] = {{0, 20}, {60, 20}, {90, 10}, {105, 2}, {9999, -3}};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        ck_assert_double_eq(value_curve_at(curve, (int64_t)values[i][0]), values[i][1]);
    }
    free(curve);
}

Suite *llv_text_suite(void)
{
    const TTest *tests[] = {
        bad_curves_are_refused_with_the_reason,
        senseless_distributions_are_refused_with_the_reason,
        sizes_are_taken_up_to_their_limits,
        change_refused_for_another_field_keeps_the_curve_and_none_removes_it,
        curves_are_summed_and_a_step_keeps_its_higher_value,
    };
    return suite_of("llv_text", tests, COUNT_OF(tests));
}
