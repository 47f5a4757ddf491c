/* Describes a chart, as the options that lib/web takes. html_add_chart takes the result over.
 * Text is copied. */
#pragma once

#include <jansson.h>

#include "lib/common/calendar.h"

/* Any other colour is a position in the palette. */
enum {
    COLOR_OF_SERIES = -2, /* for a row of bars */
    COLOR_GREY = -1,
    COLOR_COUNT = 8,
};

/* `empty` is shown if nothing is added. */
json_t *bar_chart_new(const char *title, const char *empty);
void bar_chart_add_series(json_t *chart, const char *name, int color);
void bar_chart_add_row(json_t *chart, const char *name, int color);

/* The latest row's bar for the next series. */
void bar_chart_add_bar(json_t *chart, double value, ShortText label);

/* Makes the scale reach at least that far. */
void bar_chart_reach(json_t *chart, double most);

typedef enum {
    AXIS_ELAPSED,
    AXIS_UTC,
    AXIS_CALENDAR, /* days that begin at multiples of SECONDS_PER_DAY */
} TimeAxis;

typedef enum {
    LINE_STRAIGHT = 0,
    LINE_STEPS = 1 << 0,
    LINE_SHADED = 1 << 1,
    LINE_DASHED = 1 << 2,
} LineStyle;

json_t *line_chart_new(const char *title, const char *unit, TimeAxis axis, Span span);
void line_chart_add_series(json_t *chart, const char *name, int color, unsigned style);

/* To the latest series, in order of time. The value is kept to two decimals. */
void line_chart_add_point(json_t *chart, int64_t time, double value);

void line_chart_add_reference(json_t *chart, const char *name, double value);

/* Where the months lie on AXIS_CALENDAR. */
Span chart_months_span(Month first, int count);

static inline double chart_core_hours(int64_t core_seconds)
{
    return (double)core_seconds / SECONDS_PER_HOUR;
}
