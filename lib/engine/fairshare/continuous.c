#include "lib/engine/fairshare/continuous.h"

#include <math.h>

/* Of the standard normal distribution. */
static double bell(double z)
{
    return exp(-z * z / 2) * (M_2_SQRTPI * M_SQRT1_2 / 2);
}

static double bell_above(double z)
{
    return erfc(z * M_SQRT1_2) / 2;
}

static double bell_excess(double z)
{
    return bell(z) - z * bell_above(z);
}

static double uniform_density(double least, double most, double time)
{
    return time > least && time < most ? 1 / (most - least) : 0;
}

static double uniform_survival(double least, double most, double time)
{
    return fmax(0, fmin(1, (most - time) / (most - least)));
}

static double uniform_mean_up_to(double least, double most, double time)
{
    double within = fmax(0, fmin(time, most) - least);
    return fmin(time, least) + within - within * within / (2 * (most - least));
}

static double normal_density(double mean, double deviation, double time)
{
    return bell((time - mean) / deviation) / (deviation * bell_above(-mean / deviation));
}

static double normal_survival(double mean, double deviation, double time)
{
    return bell_above((time - mean) / deviation) / bell_above(-mean / deviation);
}

static double normal_mean_up_to(double mean, double deviation, double time)
{
    double at_zero = -mean / deviation;
    double excess = bell_excess(at_zero) - bell_excess((time - mean) / deviation);
    return deviation * excess / bell_above(at_zero);
}

static double lognormal_density(double median, double sigma, double time)
{
    return time > 0 ? bell(log(time / median) / sigma) / (sigma * time) : 0;
}

static double lognormal_survival(double median, double sigma, double time)
{
    return time > 0 ? bell_above(log(time / median) / sigma) : 1;
}

static double lognormal_mean_up_to(double median, double sigma, double time)
{
    if (time <= 0) {
        return 0;
    }
    double z = log(time / median) / sigma;
    return median * exp(sigma * sigma / 2) * bell_above(sigma - z) + time * bell_above(z);
}

static double exponential_survival(double mean, double unused, double time)
{
    (void)unused;
    return exp(-time / mean);
}

static double exponential_density(double mean, double unused, double time)
{
    return exponential_survival(mean, unused, time) / mean;
}

static double exponential_mean_up_to(double mean, double unused, double time)
{
    (void)unused;
    return -mean * expm1(-time / mean);
}

typedef double Formula(double first, double second, double time);

static const struct {
    Formula *density;
    Formula *survival;
    Formula *mean_up_to;
} formulas[] = {
    [DISTRIBUTION_UNIFORM] = {uniform_density, uniform_survival, uniform_mean_up_to},
    [DISTRIBUTION_NORMAL] = {normal_density, normal_survival, normal_mean_up_to},
    [DISTRIBUTION_LOGNORMAL] = {lognormal_density, lognormal_survival, lognormal_mean_up_to},
    [DISTRIBUTION_EXPONENTIAL] = {exponential_density, exponential_survival,
                                  exponential_mean_up_to},
};

double continuous_density(const Distribution *distribution, double time)
{
    const double *parameters = distribution->parameters;
    return formulas[distribution->kind].density(parameters[0], parameters[1], time);
}

double continuous_survival(const Distribution *distribution, double time)
{
    const double *parameters = distribution->parameters;
    return formulas[distribution->kind].survival(parameters[0], parameters[1], time);
}

double continuous_mean_up_to(const Distribution *distribution, double time)
{
    const double *parameters = distribution->parameters;
    return formulas[distribution->kind].mean_up_to(parameters[0], parameters[1], time);
}
