/* How long a job will run, as a probability distribution. Its text is one of:
 *
 *     fixed:TIME
 *     histogram:TIME=WEIGHT,TIME=WEIGHT,...
 *     uniform:LEAST,MOST
 *     normal:MEAN,DEVIATION        cut at 0 and rescaled
 *     lognormal:MEDIAN,SIGMA       SIGMA is the standard deviation of the natural logarithm
 *     exponential:MEAN
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/common/error.h"

enum {
    HISTOGRAM_BINS_MAX = 128
};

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
    double parameters[2]; /* of a continuous one, in the order of its text */
    size_t bin_count;
    Bin bins[];
} Distribution;

/* Gives NULL for the text "none". */
bool distribution_parse(const char *text, Distribution **distribution, Error *error);

/* Both take NULL and give NULL. The text is as it was parsed. */
Distribution *distribution_copy(const Distribution *distribution);
const char *distribution_text(const Distribution *distribution);
