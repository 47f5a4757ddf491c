/* Parses and formats numbers, sizes and times, as people type and read them.
 *
 * A parser reads the whole text, and refuses anything negative or too large. Its error message
 * quotes the text and shows the accepted forms. number.h reads the numbers of spreadsheets. */
#pragma once

#include "lib/common/amount.h"
#include "lib/common/error.h"
#include "lib/common/text.h"

bool units_parse_count(const char *text, int64_t *count, Error *error);

/* The one parser that takes a minus sign. */
bool units_parse_integer(const char *text, int64_t *integer, Error *error);

/* "2.5" or "5/2". */
bool units_parse_fraction(const char *text, Fraction *fraction, Error *error);

/* "3600", "90m", "1.5h", "1d12h" or "[D-]HH:MM:SS"; at most DURATION_MAX. */
bool units_parse_duration(const char *text, int64_t *seconds, Error *error);

/* Epoch seconds or ISO 8601, in UTC unless it has an offset; at most TIME_MAX. */
bool units_parse_time(const char *text, int64_t *time, Error *error);

/* "512M", "4G", "1.5TiB", or a bare number of MiB. Units are powers of 1024; rounds up. */
bool units_parse_memory(const char *text, int64_t *mib, Error *error);

/* Core-hours, to the nearest core-second. */
bool units_parse_core_hours(const char *text, int64_t *core_seconds, Error *error);

/* As printf. What does not fit is cut off. */
ShortText units_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

ShortText units_format_count(int64_t count);                   /* 1,234,567 */
ShortText units_format_name(const char *word, int64_t number); /* user17; `word` must be short */
ShortText units_format_fraction(Fraction fraction);            /* 5/2 or 3: exact */
ShortText units_format_duration(int64_t seconds);              /* 1d2h3m4s, less the zero parts */
ShortText units_format_rough_duration(int64_t seconds);        /* the two largest parts of that */
ShortText units_format_time(int64_t time);                     /* 2026-07-01T08:00:00Z */
ShortText units_format_memory(int64_t mib);                    /* 512M or 4G: exact */
ShortText units_format_core_hours(int64_t core_seconds);       /* 1,234.50 */
