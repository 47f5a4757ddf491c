/* Numbers as people in any country write them: 12M, 1,5 M, 12,000,000, 12.000.000, 12 000 000,
 * 12'000'000 or 1.2E+07. Only 1,234 and 1.234 can be read in two ways, and a style decides. */
#pragma once

#include "lib/common/error.h"
#include "lib/common/fraction.h"

/* What other numbers from the same source prove. Zeroed, nothing. */
typedef struct {
    bool commas_group;    /* as 12,000,000 or 1,234.5 does */
    bool dots_group;      /* as 12.000.000 or 1.234,5 does */
    bool commas_divide;   /* as 1,5 does */
    bool dots_divide;     /* as 1.5 does */
    bool commas_separate; /* the cells, which suggests that they are no decimal marks */
} NumberStyle;

/* Adds what the text proves, if it is a number. */
void number_style_learn(NumberStyle *style, const char *text);

bool number_parse(const char *text, NumberStyle style, Fraction *number, Error *error);

/* The same, to the nearest core-second. The unit may follow the number. */
bool number_parse_core_hours(const char *text, NumberStyle style, int64_t *core_seconds,
                             Error *error);

/* For a flag or a setting. There, unlike in a file from elsewhere, 1.234 has a decimal mark. */
bool number_parse_typed_core_hours(const char *text, int64_t *core_seconds, Error *error);

bool number_parse_whole(const char *text, NumberStyle style, int64_t *number, Error *error);

/* A number, or a fraction such as 5/2. */
bool number_parse_rate(const char *text, NumberStyle style, Fraction *rate, Error *error);
