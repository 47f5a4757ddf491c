/* Parses numbers as people in any country write them in spreadsheets: 12M, 1,5 M, 12,000,000,
 * 12.000.000, 12 000 000, 12'000'000 or 1.2E+07.
 *
 * Only the forms 1,234 and 1.234 are ambiguous. To settle them, first pass every number of the file
 * to number_style_learn, and then parse each with the style that results. */
#pragma once

#include "lib/common/amount.h"
#include "lib/common/error.h"

/* How a file uses commas and dots. When zeroed, nothing is known. */
typedef struct {
    bool commas_group;       /* as in 12,000,000 or 1,234.5 */
    bool dots_group;         /* as in 12.000.000 or 1.234,5 */
    bool commas_are_decimal; /* as in 1,5 */
    bool dots_are_decimal;   /* as in 1.5 */
    bool commas_separate;    /* commas separate the cells, so they are probably no decimal marks */
} NumberStyle;

/* Adds to the style what `text` shows, if it is an unambiguous number. */
void number_style_learn(NumberStyle *style, const char *text);

bool number_parse(const char *text, NumberStyle style, Fraction *number, Error *error);

/* Core-hours, to the nearest core-second. The unit may follow the number. */
bool number_parse_core_hours(const char *text, NumberStyle style, int64_t *core_seconds,
                             Error *error);

/* Core-hours in a flag or a setting, where the dot of 1.234 is always a decimal mark. */
bool number_parse_typed_core_hours(const char *text, int64_t *core_seconds, Error *error);

bool number_parse_whole(const char *text, NumberStyle style, int64_t *number, Error *error);

/* A number, or a fraction such as 5/2. */
bool number_parse_rate(const char *text, NumberStyle style, Fraction *rate, Error *error);
