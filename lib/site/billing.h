/* Turns a job's size into its width: what it is charged for each second. */
#pragma once

#include "lib/site/resources.h"

/* Per core, GPU, GiB of memory and node. With all of them 0, a core weighs 1. */
typedef struct {
    Fraction of[RESOURCE_COUNT];
} Weights;

/* Parses a weight or a charge factor: at most 10^6, with a denominator of at most 10^6. */
bool billing_parse_factor(const char *text, Fraction *factor, Error *error);

/* Applies the weights that are not NULL or empty. Together they need a common denominator of at
 * most 10^6, which any decimals of six places have. These bounds keep widths exact. */
bool billing_edit_weights(Weights *weights, const char *const edit[RESOURCE_COUNT], Error *error);

/* The weighted sum times `factor`, rounded up; saturates. */
int64_t billing_width(const Weights *weights, Fraction factor, const Resources *size);
