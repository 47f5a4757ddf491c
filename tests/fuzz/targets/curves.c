/* Value curves and durations, one on a line. What is accepted gives the planner sound numbers. */
#include <math.h>

#include "lib/common/memory.h"
#include "lib/engine/fairshare/duration.h"
#include "lib/engine/model/job_estimates.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

static const int64_t ages[] = {0, 1, 2, 60, 3600, 86400, SECONDS_PER_YEAR, DURATION_MAX};

static void check_curve(const char *text, const ValueCurve *curve)
{
    REQUIRE_OF(text, strcmp(value_curve_text(curve), text) == 0);
    REQUIRE_OF(text, isfinite(curve->first_value) && isfinite(curve->whole_drop));
    REQUIRE_OF(text, curve->fall_count < CURVE_POINTS_MAX);
    for (size_t i = 0; i < curve->fall_count; i++) {
        const Fall *fall = &curve->falls[i];
        REQUIRE_OF(text, fall->from >= 0 && fall->from <= fall->until);
        REQUIRE_OF(text, fall->until <= DURATION_MAX && fall->drop > 0);
    }
    ValueCurve *copy = value_curve_copy(curve);
    double before = curve->first_value;
    for (size_t i = 0; i < COUNT_OF(ages); i++) {
        double value = value_curve_at(curve, ages[i]);
        REQUIRE_OF(text, value <= before && value == value_curve_at(copy, ages[i]));
        before = value;
    }
    free(copy);
    double scale = value_curve_scale(curve, 1);
    REQUIRE_OF(text, scale > 0 && scale * curve->whole_drop <= 1 + 1e-9);
}

static void check_histogram(const char *text, const Distribution *histogram)
{
    REQUIRE_OF(text, histogram->bin_count >= 1 && histogram->bin_count <= HISTOGRAM_BINS_MAX);
    double total = 0;
    for (size_t i = 0; i < histogram->bin_count; i++) {
        const Bin *bin = &histogram->bins[i];
        REQUIRE_OF(text, bin->seconds >= 0 && bin->seconds <= DURATION_MAX && bin->weight >= 0);
        total += bin->weight;
    }
    REQUIRE_OF(text, total > 0 && isfinite(total));
}

static void check_continuous(const char *text, const Distribution *distribution)
{
    const double slack = 1e-4;
    double survival_before = 1;
    double mean_before = 0;
    for (size_t i = 0; i < COUNT_OF(ages); i++) {
        double time = (double)ages[i];
        double survival = continuous_survival(distribution, time);
        double mean = continuous_mean_up_to(distribution, time);
        double density = continuous_density(distribution, time);
        REQUIRE_OF(text, survival >= 0 && survival <= survival_before + slack);
        REQUIRE_OF(text, mean >= mean_before - slack && mean <= time + slack);
        REQUIRE_OF(text, density >= 0 && isfinite(density));
        survival_before = survival;
        mean_before = mean;
    }
}

static void test_line(const char *text)
{
    Error error = {0};
    ValueCurve *curve = NULL;
    if (explained(value_curve_parse(text, &curve, &error), &error) && curve != NULL) {
        check_curve(text, curve);
        free(curve);
    }
    Distribution *duration = NULL;
    if (explained(distribution_parse(text, &duration, &error), &error) && duration != NULL) {
        Distribution *copy = distribution_copy(duration);
        REQUIRE_OF(text, strcmp(distribution_text(copy), text) == 0);
        (copy->kind == DISTRIBUTION_HISTOGRAM ? check_histogram : check_continuous)(text, copy);
        free(copy);
        free(duration);
    }
}

static void test(const Input *input)
{
    input_test_lines(input, test_line);
}

const Target curves_target = {.name = "curves", .test = test, .short_runs = 1000};
