/* Takes apart the text of a value curve or a duration. Each function cuts up the text in place. */
#pragma once

#include <stdint.h>

#include "lib/common/error.h"

enum {
    WORDS_LENGTH_MAX = 8192
};

/* The text that takes a curve or a duration off a job. */
#define WORD_NONE "none"

bool words_check_length(const char *text, Error *error);

/* Without the blanks around it. */
char *words_trim(char *text);

/* The trimmed text up to the next comma. `*rest` becomes NULL after the last. */
char *words_next(char **rest);

/* A length of time, as for units_parse_duration. */
bool words_parse_time(char *text, int64_t *seconds, Error *error);

/* Exactly `count` lengths of time between commas. `form` is for the message. */
bool words_parse_times(char *text, int64_t *seconds, int count, const char *form, Error *error);

/* A decimal, perhaps negative or with an exponent, within 10^15 of 0. */
bool words_parse_number(char *text, double *number, Error *error);
