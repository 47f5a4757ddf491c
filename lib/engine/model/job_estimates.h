/* The two estimates that a job may give for the llv policy, and their text forms.
 *
 * A value curve says what the job's result is worth, by the job's age at completion. Its text is
 * one or more curves joined by '+', each with an optional WEIGHT* before it:
 *
 *     AGE:VALUE,AGE:VALUE,...     points joined by lines, flat before the first and after the last
 *     deadline:AGE                1 up to that age, then 0
 *     soft-deadline:FROM,UNTIL    1, falling to 0 between those ages
 *     late-penalty:AGE            0 up to that age, then -1
 *
 * No curve may rise, so their sum is kept as a first value and the falls from it.
 *
 * A duration says how long the job will run, as a probability distribution. Its text is one of:
 *
 *     fixed:TIME
 *     histogram:TIME=WEIGHT,TIME=WEIGHT,...
 *     uniform:LEAST,MOST
 *     normal:MEAN,DEVIATION        cut at 0 and rescaled
 *     lognormal:MEDIAN,SIGMA       SIGMA is the standard deviation of the natural logarithm
 *     exponential:MEAN */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/common/error.h"

enum {
    ESTIMATE_TEXT_MAX = 8192,
    CURVE_POINTS_MAX = 128, /* in all of a job's curves */
    HISTOGRAM_BINS_MAX = 128,
};

/* A stretch of ages over which a curve falls. A step has `from` equal to `until`, and at exactly
 * that age the curve has not fallen yet. */
typedef struct {
    int64_t from;
    int64_t until;
    double drop; /* above 0 */
} Fall;

/* One block of memory, with its text; release with free(). */
typedef struct {
    double first_value;
    double whole_drop; /* the most that can be lost */
    size_t fall_count;
    Fall falls[];
} ValueCurve;

/* Gives NULL for the text "none". */
bool value_curve_parse(const char *text, ValueCurve **curve, Error *error);

/* For a NULL curve, both return NULL. The text is the one that was parsed. */
ValueCurve *value_curve_copy(const ValueCurve *curve);
const char *value_curve_text(const ValueCurve *curve);

double value_curve_at(const ValueCurve *curve, int64_t age);

/* What the curve is multiplied by so that at most `max_value` can be lost. 0 means no cap. */
double value_curve_scale(const ValueCurve *curve, int64_t max_value);

typedef enum {
    DISTRIBUTION_HISTOGRAM, /* a fixed duration has one bin */
    DISTRIBUTION_UNIFORM,
    DISTRIBUTION_NORMAL,
    DISTRIBUTION_LOGNORMAL,
    DISTRIBUTION_EXPONENTIAL,
} DistributionKind;

typedef struct {
    int64_t seconds;
    double weight;
} Bin;

/* One block of memory, with its text; release with free(). */
typedef struct {
    DistributionKind kind;
    double parameters[2]; /* of a continuous distribution, in the order of its text */
    size_t bin_count;
    Bin bins[];
} Distribution;

/* Gives NULL for the text "none". */
bool distribution_parse(const char *text, Distribution **distribution, Error *error);

/* For a NULL distribution, both return NULL. The text is the one that was parsed. */
Distribution *distribution_copy(const Distribution *distribution);
const char *distribution_text(const Distribution *distribution);
