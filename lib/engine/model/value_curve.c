#include "lib/engine/model/value_curve.h"

#include <ctype.h>
#include <strings.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "lib/engine/model/words.h"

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
} Sum;

static bool add_point(Sum *sum, Point point, Error *error)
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

static bool add_points(Sum *sum, char *text, Error *error)
{
    while (text != NULL) {
        char *word = words_next(&text);
        char *colon = strrchr(word, ':');
        if (colon == NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s' is not a point; write AGE:VALUE, as in 0:100,2h:0", word);
        }
        *colon = '\0';
        Point point;
        if (!words_parse_time(word, &point.age, error) ||
            !words_parse_number(colon + 1, &point.value, error) || !add_point(sum, point, error)) {
            return false;
        }
    }
    return true;
}

static bool add_short_form(Sum *sum, char *text, Error *error)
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
    const char *name = words_trim(strsep(&text, ":"));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcasecmp(name, forms[i].name) == 0) {
            int64_t ages[2];
            int count = forms[i].age_count;
            return words_parse_times(text, ages, count, forms[i].form, error) &&
                   add_point(sum, (Point){ages[0], forms[i].first_value}, error) &&
                   add_point(sum, (Point){ages[count - 1], forms[i].first_value - 1}, error);
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is no kind of curve; write points such as 0:100,2h:0, or deadline:AGE, "
                "soft-deadline:FROM,UNTIL or late-penalty:AGE",
                name);
}

static bool add_curve(Sum *sum, char *text, Error *error)
{
    sum->weight = 1;
    sum->has_point = false;
    if (strchr(text, '*') != NULL && !words_parse_number(strsep(&text, "*"), &sum->weight, error)) {
        return FAIL_IN(error, "the weight");
    }
    if (sum->weight < 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the weight %g would make the curve rise; give 0 or more", sum->weight);
    }
    text = words_trim(text);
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

static bool add_curves(Sum *sum, char *text, Error *error)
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

static ValueCurve *create_curve(double first_value, const Fall *falls, size_t count,
                                const char *text)
{
    size_t text_size = strlen(text) + 1;
    ValueCurve *curve = memory_new(1, sizeof(*curve) + count * sizeof(Fall) + text_size);
    curve->first_value = first_value;
    curve->fall_count = count;
    for (size_t i = 0; i < count; i++) {
        curve->falls[i] = falls[i];
        curve->whole_drop += falls[i].drop;
    }
    memcpy(&curve->falls[count], text, text_size);
    return curve;
}

bool value_curve_parse(const char *text, ValueCurve **curve, Error *error)
{
    *curve = NULL;
    if (strcasecmp(text, WORD_NONE) == 0) {
        return true;
    }
    Sum sum = {0};
    char *copy = memory_copy_text(text);
    if (words_check_length(text, error) && add_curves(&sum, copy, error)) {
        *curve = create_curve(sum.first_value, sum.falls, sum.fall_count, text);
    }
    free(copy);
    return *curve != NULL;
}

ValueCurve *value_curve_copy(const ValueCurve *curve)
{
    if (curve == NULL) {
        return NULL;
    }
    return create_curve(curve->first_value, curve->falls, curve->fall_count,
                        value_curve_text(curve));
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
