/* Describes a chart as the JSON options that the scripts of lib/web take.
 *
 * Create a chart and add its series. A bar chart then gets rows, each followed by one bar for
 * each series. A line chart gets each series' points before the next series. Finally
 * html_add_chart takes ownership of the chart. All text is copied. */
#pragma once

#include <jansson.h>

#include "lib/common/calendar.h"

/* Special colours. Any other colour is a position in the palette. */
enum {
    COLOR_OF_SERIES = -2, /* for a row whose bars take their series' colours */
    COLOR_GREY = -1,
    COLOR_COUNT = 8,
};

/* `empty` is the text to show if the chart has no rows. It may be NULL. */
json_t *bar_chart_new(const char *title, const char *empty);
void bar_chart_add_series(json_t *chart, const char *name, int color);
void bar_chart_add_row(json_t *chart, const char *name, int color);

/* Adds the next series' bar to the latest row. */
void bar_chart_add_bar(json_t *chart, double value, ShortText label);

void bar_chart_extend_scale(json_t *chart, double most);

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

/* Adds to the latest series, in order of time. The value is rounded to two decimals. */
void line_chart_add_point(json_t *chart, int64_t time, double value);

void line_chart_add_reference(json_t *chart, const char *name, double value);

/* The span of `count` months on AXIS_CALENDAR. */
Span chart_months_span(Month first, int count);

static inline double chart_core_hours(int64_t core_seconds)
{
    return (double)core_seconds / SECONDS_PER_HOUR;
}
