#include "lib/engine/model/distribution.h"

#include <strings.h>

#include "lib/common/memory.h"
#include "lib/engine/model/words.h"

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
    if (!words_parse_times(text, &seconds, 1, "fixed:TIME", error)) {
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
    if (!words_parse_time(strsep(&text, "="), &bin->seconds, error) ||
        !words_parse_number(text, &bin->weight, error)) {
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
        if (!parse_bin(words_next(&text), &bin, error)) {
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
    if (!words_parse_times(text, times, 2, form, error)) {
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
    if (!words_parse_times(text, &seconds, 1, form, error)) {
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
    return words_parse_number(text, sigma, error) &&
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
    const char *name = words_trim(strsep(&text, ":"));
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

static Distribution *create_distribution(DistributionKind kind, const double parameters[2],
                                         const Bin *bins, size_t count, const char *text)
{
    size_t text_size = strlen(text) + 1;
    Distribution *made = memory_new(1, sizeof(*made) + count * sizeof(Bin) + text_size);
    made->kind = kind;
    made->bin_count = count;
    memcpy(made->parameters, parameters, sizeof(made->parameters));
    memcpy(made->bins, bins, count * sizeof(Bin));
    memcpy(&made->bins[count], text, text_size);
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
    if (words_check_length(text, error) && parse_draft(&draft, copy, error)) {
        *distribution =
            create_distribution(draft.kind, draft.parameters, draft.bins, draft.bin_count, text);
    }
    free(copy);
    return *distribution != NULL;
}

Distribution *distribution_copy(const Distribution *distribution)
{
    if (distribution == NULL) {
        return NULL;
    }
    return create_distribution(distribution->kind, distribution->parameters, distribution->bins,
                               distribution->bin_count, distribution_text(distribution));
}

const char *distribution_text(const Distribution *distribution)
{
    return distribution != NULL ? (const char *)&distribution->bins[distribution->bin_count] : NULL;
}
