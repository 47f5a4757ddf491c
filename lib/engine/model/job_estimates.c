#include "lib/engine/model/job_estimates.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "lib/common/units.h"

/* The text that removes a job's curve or duration. */
#define WORD_NONE "none"

#define NUMBER_MAX 1e15

static bool check_length(const char *text, Error *error)
{
    return strlen(text) <= ESTIMATE_TEXT_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED, "it is over the limit of %d bytes; shorten it",
                ESTIMATE_TEXT_MAX);
}

/* Removes the blanks around the text. Like the parsers below, it changes the text in place. */
static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--) {
        text[length - 1] = '\0';
    }
    return text;
}

/* The trimmed text up to the next comma. `*rest` becomes NULL after the last. */
static char *next_item(char **rest)
{
    return trim(strsep(rest, ","));
}

/* Parses exactly `count` lengths of time between commas. `form` is for the error message. */
static bool parse_times(char *text, int64_t *seconds, int count, const char *form, Error *error)
{
    int found = 0;
    for (; found < count && text != NULL; found++) {
        if (!units_parse_duration(next_item(&text), &seconds[found], error)) {
            return false;
        }
    }
    return (found == count && text == NULL) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has too %s parts; write %s",
                found < count ? "few" : "many", form);
}

/* Parses a decimal within 10^15 of 0. It may be negative, or have an exponent. */
static bool parse_number(char *text, double *number, Error *error)
{
    text = trim(text);
    char *end = NULL;
    *number = strtod(text, &end);
    if (end == text || *end != '\0' || isnan(*number)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a number", text);
    }
    return fabs(*number) <= NUMBER_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is out of range; stay within 10^15 of 0",
                text);
}

/* Value curves */

typedef struct {
    int64_t age;
    double value;
} Point;

/* The sum so far, and the curve that is being added to it. */
typedef struct {
    double first_value;
    size_t fall_count;
    Fall falls[CURVE_POINTS_MAX];
    size_t point_count;

    double weight;
    bool has_point;
    Point last;
} CurveSum;

static bool add_point(CurveSum *sum, Point point, Error *error)
{
    if (++sum->point_count > CURVE_POINTS_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "it is over the limit of %d points; use fewer",
                    CURVE_POINTS_MAX);
    }
    if (!sum->has_point) {
        sum->first_value += sum->weight * point.value;
        sum->has_point = true;
        sum->last = point;
    }
    if (point.age < sum->last.age) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the age %s follows %s; put the ages in order",
                    units_format_duration(point.age).text,
                    units_format_duration(sum->last.age).text);
    }
    if (point.value > sum->last.value) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the curve rises from %g to %g at age %s; a result cannot gain by being late",
                    sum->last.value, point.value, units_format_duration(point.age).text);
    }
    double drop = sum->weight * (sum->last.value - point.value);
    if (drop > 0) {
        sum->falls[sum->fall_count++] = (Fall){sum->last.age, point.age, drop};
    }
    sum->last = point;
    return true;
}

static bool add_points(CurveSum *sum, char *text, Error *error)
{
    while (text != NULL) {
        char *word = next_item(&text);
        char *colon = strrchr(word, ':');
        if (colon == NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s' is not a point; write AGE:VALUE, as in 0:100,2h:0", word);
        }
        *colon = '\0';
        Point point;
        if (!units_parse_duration(trim(word), &point.age, error) ||
            !parse_number(colon + 1, &point.value, error) || !add_point(sum, point, error)) {
            return false;
        }
    }
    return true;
}

static bool add_short_form(CurveSum *sum, char *text, Error *error)
{
    static const struct {
        const char *name;
        const char *form;
        int age_count;
        double first_value;
    } forms[] = {
        {"deadline", "deadline:AGE", 1, 1},
        {"soft-deadline", "soft-deadline:FROM,UNTIL", 2, 1},
        {"late-penalty", "late-penalty:AGE", 1, 0},
    };
    const char *name = trim(strsep(&text, ":"));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcasecmp(name, forms[i].name) == 0) {
            int64_t ages[2];
            int count = forms[i].age_count;
            return parse_times(text, ages, count, forms[i].form, error) &&
                   add_point(sum, (Point){ages[0], forms[i].first_value}, error) &&
                   add_point(sum, (Point){ages[count - 1], forms[i].first_value - 1}, error);
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is no kind of curve; write points such as 0:100,2h:0, or deadline:AGE, "
                "soft-deadline:FROM,UNTIL or late-penalty:AGE",
                name);
}

static bool add_curve(CurveSum *sum, char *text, Error *error)
{
    sum->weight = 1;
    sum->has_point = false;
    if (strchr(text, '*') != NULL && !parse_number(strsep(&text, "*"), &sum->weight, error)) {
        return FAIL_IN(error, "the weight");
    }
    if (sum->weight < 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the weight %g would make the curve rise; give 0 or more", sum->weight);
    }
    text = trim(text);
    return (isalpha((unsigned char)text[0]) ? add_short_form : add_points)(sum, text, error);
}

/* The next '+' that is not the sign of a value or of an exponent, or NULL. */
static char *find_plus(char *text)
{
    char *plus = strchr(text, '+');
    while (plus != NULL && plus > text && strchr(":eE", plus[-1]) != NULL) {
        plus = strchr(plus + 1, '+');
    }
    return plus;
}

static bool add_curves(CurveSum *sum, char *text, Error *error)
{
    for (char *plus = find_plus(text); plus != NULL; plus = find_plus(text)) {
        *plus = '\0';
        if (!add_curve(sum, text, error)) {
            return false;
        }
        text = plus + 1;
    }
    return add_curve(sum, text, error);
}

/* Copies a curve or a distribution, which ends with its `text`. */
static void *copy_block(const void *block, const char *text)
{
    size_t size = (size_t)(text - (const char *)block) + strlen(text) + 1;
    return memcpy(memory_new(1, size), block, size);
}

static ValueCurve *create_curve(const CurveSum *sum, const char *text)
{
    size_t text_size = strlen(text) + 1;
    ValueCurve *curve = memory_new(1, sizeof(*curve) + sum->fall_count * sizeof(Fall) + text_size);
    curve->first_value = sum->first_value;
    for (size_t i = 0; i < sum->fall_count; i++) {
        curve->falls[curve->fall_count++] = sum->falls[i];
        curve->whole_drop += sum->falls[i].drop;
    }
    memcpy(&curve->falls[curve->fall_count], text, text_size);
    return curve;
}

bool value_curve_parse(const char *text, ValueCurve **curve, Error *error)
{
    *curve = NULL;
    if (strcasecmp(text, WORD_NONE) == 0) {
        return true;
    }
    CurveSum sum = {0};
    char *copy = memory_copy_text(text);
    if (check_length(text, error) && add_curves(&sum, copy, error)) {
        *curve = create_curve(&sum, text);
    }
    free(copy);
    return *curve != NULL;
}

ValueCurve *value_curve_copy(const ValueCurve *curve)
{
    return curve != NULL ? copy_block(curve, value_curve_text(curve)) : NULL;
}

const char *value_curve_text(const ValueCurve *curve)
{
    return curve != NULL ? (const char *)&curve->falls[curve->fall_count] : NULL;
}

/* The part of the drop that has happened by that age, from 0 to 1. */
static long double fall_progress(const Fall *fall, long double age)
{
    if (age <= fall->from) {
        return 0;
    }
    return age >= fall->until ? 1 : (age - fall->from) / (fall->until - fall->from);
}

double value_curve_at(const ValueCurve *curve, int64_t age)
{
    long double value = curve->first_value;
    for (size_t i = 0; i < curve->fall_count; i++) {
        value -= curve->falls[i].drop * fall_progress(&curve->falls[i], age);
    }
    return (double)value;
}

double value_curve_scale(const ValueCurve *curve, int64_t max_value)
{
    double cap = (double)max_value;
    return cap > 0 && curve->whole_drop > cap ? cap / curve->whole_drop : 1;
}

/* Durations */

#define SIGMA_MIN 1e-6
#define SIGMA_MAX 10.0

typedef struct {
    DistributionKind kind;
    double parameters[2];
    size_t bin_count;
    Bin bins[HISTOGRAM_BINS_MAX];
} Draft;

static void make_fixed(Draft *draft, int64_t seconds)
{
    draft->kind = DISTRIBUTION_HISTOGRAM;
    draft->bins[draft->bin_count++] = (Bin){seconds, 1};
}

static bool parse_fixed(Draft *draft, char *text, Error *error)
{
    int64_t seconds = 0;
    if (!parse_times(text, &seconds, 1, "fixed:TIME", error)) {
        return false;
    }
    make_fixed(draft, seconds);
    return true;
}

static bool parse_bin(char *text, Bin *bin, Error *error)
{
    if (strchr(text, '=') == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a bin; write TIME=WEIGHT, as in histogram:1h=3,4h=1", text);
    }
    if (!units_parse_duration(trim(strsep(&text, "=")), &bin->seconds, error) ||
        !parse_number(text, &bin->weight, error)) {
        return false;
    }
    return bin->weight >= 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the weight %g is negative", bin->weight);
}

static bool parse_histogram(Draft *draft, char *text, Error *error)
{
    for (size_t count = 1; text != NULL; count++) {
        Bin bin;
        if (count > HISTOGRAM_BINS_MAX) {
            return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                        "it is over the limit of %d bins; use fewer", HISTOGRAM_BINS_MAX);
        }
        if (!parse_bin(next_item(&text), &bin, error)) {
            return false;
        }
        if (bin.weight > 0) {
            draft->bins[draft->bin_count++] = bin;
        }
    }
    return draft->bin_count > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "a histogram needs a bin with a weight above 0");
}

static bool parse_two_times(Draft *draft, char *text, const char *form, Error *error)
{
    int64_t times[2];
    if (!parse_times(text, times, 2, form, error)) {
        return false;
    }
    draft->parameters[0] = (double)times[0];
    draft->parameters[1] = (double)times[1];
    return true;
}

static bool parse_uniform(Draft *draft, char *text, Error *error)
{
    if (!parse_two_times(draft, text, "uniform:LEAST,MOST", error)) {
        return false;
    }
    if (draft->parameters[0] == draft->parameters[1]) {
        make_fixed(draft, (int64_t)draft->parameters[0]);
    }
    return draft->parameters[0] <= draft->parameters[1] ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the least time is above the most; swap them");
}

static bool parse_normal(Draft *draft, char *text, Error *error)
{
    return parse_two_times(draft, text, "normal:MEAN,DEVIATION", error) &&
           (draft->parameters[1] > 0 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "the deviation is 0; give more, or use fixed"));
}

/* Reads the first parameter, which is a time above 0. */
static bool parse_scale(Draft *draft, char *text, const char *form, Error *error)
{
    int64_t seconds = 0;
    if (!parse_times(text, &seconds, 1, form, error)) {
        return false;
    }
    draft->parameters[0] = (double)seconds;
    return seconds > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the time in %s must be above 0", form);
}

static bool parse_lognormal(Draft *draft, char *text, Error *error)
{
    static const char form[] = "lognormal:MEDIAN,SIGMA";
    if (!parse_scale(draft, strsep(&text, ","), form, error)) {
        return false;
    }
    if (text == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has too few parts; write %s", form);
    }
    double *sigma = &draft->parameters[1];
    return parse_number(text, sigma, error) &&
           ((*sigma >= SIGMA_MIN && *sigma <= SIGMA_MAX) ||
            FAIL(error, ERROR_INVALID_ARGUMENT,
                 "sigma, the deviation of the logarithm, must be from 10^-6 to 10, not %g",
                 *sigma));
}

static bool parse_exponential(Draft *draft, char *text, Error *error)
{
    return parse_scale(draft, text, "exponential:MEAN", error);
}

static bool parse_draft(Draft *draft, char *text, Error *error)
{
    static const struct {
        const char *name;
        DistributionKind kind;
        bool (*parse)(Draft *draft, char *text, Error *error);
    } kinds[] = {
        {"fixed", DISTRIBUTION_HISTOGRAM, parse_fixed},
        {"histogram", DISTRIBUTION_HISTOGRAM, parse_histogram},
        {"uniform", DISTRIBUTION_UNIFORM, parse_uniform},
        {"normal", DISTRIBUTION_NORMAL, parse_normal},
        {"lognormal", DISTRIBUTION_LOGNORMAL, parse_lognormal},
        {"exponential", DISTRIBUTION_EXPONENTIAL, parse_exponential},
    };
    const char *name = trim(strsep(&text, ":"));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcasecmp(name, kinds[i].name) == 0) {
            draft->kind = kinds[i].kind;
            return kinds[i].parse(draft, text, error);
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is no distribution; write fixed:TIME, histogram:TIME=WEIGHT,..., "
                "uniform:LEAST,MOST, normal:MEAN,DEVIATION, lognormal:MEDIAN,SIGMA or "
                "exponential:MEAN",
                name);
}

static Distribution *create_distribution(const Draft *draft, const char *text)
{
    size_t bins_size = draft->bin_count * sizeof(Bin);
    size_t text_size = strlen(text) + 1;
    Distribution *made = memory_new(1, sizeof(*made) + bins_size + text_size);
    made->kind = draft->kind;
    made->bin_count = draft->bin_count;
    memcpy(made->parameters, draft->parameters, sizeof(made->parameters));
    memcpy(made->bins, draft->bins, bins_size);
    memcpy(&made->bins[made->bin_count], text, text_size);
    return made;
}

bool distribution_parse(const char *text, Distribution **distribution, Error *error)
{
    *distribution = NULL;
    if (strcasecmp(text, WORD_NONE) == 0) {
        return true;
    }
    Draft draft = {0};
    char *copy = memory_copy_text(text);
    if (check_length(text, error) && parse_draft(&draft, copy, error)) {
        *distribution = create_distribution(&draft, text);
    }
    free(copy);
    return *distribution != NULL;
}

Distribution *distribution_copy(const Distribution *distribution)
{
    return distribution != NULL ? copy_block(distribution, distribution_text(distribution)) : NULL;
}

const char *distribution_text(const Distribution *distribution)
{
    return distribution != NULL ? (const char *)&distribution->bins[distribution->bin_count] : NULL;
}

/* Recent runs */

int64_t recent_runs_add(RecentRuns *runs, RecentRun run)
{
    if (runs->ring == NULL) {
        runs->ring = memory_new(RECENT_RUNS_MAX, sizeof(RecentRun));
    }
    runs->ring[runs->count % RECENT_RUNS_MAX] = run;
    return runs->count++;
}

int64_t recent_run_scaled(const RecentRun *run, int64_t time_limit)
{
    return amount_divide_up((Wide)run->duration * (Wide)time_limit, (Wide)run->shape.time_limit);
}

size_t recent_runs_guess(const RecentRuns *runs, const Shape *shape, Bin bins[LEARNED_BINS_MAX])
{
    int64_t kept = recent_runs_kept(runs);
    size_t count = 0;
    for (int64_t i = 0; i < kept && count < LEARNED_BINS_MAX; i++) {
        const RecentRun *run = recent_runs_latest(runs, i);
        if (run->shape.time_limit == shape->time_limit &&
            run->shape.size.of[RESOURCE_CORES] == shape->size.of[RESOURCE_CORES]) {
            bins[count++] = (Bin){run->duration, 1};
        }
    }
    if (count > 0) {
        return count;
    }
    for (int64_t i = 0; i < amount_min(kept, LEARNED_BINS_MAX); i++) {
        bins[count++] = (Bin){recent_run_scaled(recent_runs_latest(runs, i), shape->time_limit), 1};
    }
    return count;
}
