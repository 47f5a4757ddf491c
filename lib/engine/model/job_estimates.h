/* What is estimated of a job before it runs. A job may give a value curve and a duration for the
 * llv policy. A duration can also be learned from the recent runs of its membership.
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

#include "lib/engine/model/resources.h"

struct JobClass;
struct Partition;

enum {
    ESTIMATE_TEXT_MAX = 8192,
    CURVE_POINTS_MAX = 128, /* in all of a job's curves */
    HISTOGRAM_BINS_MAX = 128,
    RECENT_RUNS_MAX = 16,
    LEARNED_BINS_MAX = 2,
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

typedef struct {
    Shape shape;
    int64_t duration; /* the time run, plus the work that was done before */
    int64_t submit_time;
    struct Partition *partition;
    struct JobClass *job_class;
    const struct Requirements *requirements; /* the site's copy, or NULL */
} RecentRun;

/* The latest finished runs of a membership. Plans learn from them how long its jobs run, and start
 * forecasts also learn what it submits. They are kept even while durations.learn is off, so that
 * learning works as soon as it is on. Empty when zeroed. Release it by freeing `ring`. */
typedef struct {
    RecentRun *ring; /* run number n is at n % RECENT_RUNS_MAX */
    int64_t count;   /* of all the runs that were ever added */
} RecentRuns;

/* Returns the run's number, from 0. */
int64_t recent_runs_add(RecentRuns *runs, RecentRun run);

static inline int64_t recent_runs_kept(const RecentRuns *runs)
{
    return amount_min(runs->count, RECENT_RUNS_MAX);
}

/* The latest run for an `n` of 0, the one before for 1, and so on. `n` is less than the number
 * kept. */
static inline const RecentRun *recent_runs_latest(const RecentRuns *runs, int64_t n)
{
    return &runs->ring[(runs->count - 1 - n) % RECENT_RUNS_MAX];
}

/* How long a job with `time_limit` runs, if it uses the same fraction of its limit as this run
 * did. */
int64_t recent_run_scaled(const RecentRun *run, int64_t time_limit);

/* Guesses a job's duration from the latest runs with the same cores and limit. If there are none,
 * it scales the latest runs to the job's limit. Returns the number of bins, or 0 if there are no
 * runs. */
size_t recent_runs_guess(const RecentRuns *runs, const Shape *shape, Bin bins[LEARNED_BINS_MAX]);
