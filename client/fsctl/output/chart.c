#include "client/fsctl/output/chart.h"

#include <math.h>

static json_t *color_to_json(int color)
{
    if (color == COLOR_OF_SERIES) {
        return NULL;
    }
    return color == COLOR_GREY ? json_string("muted") : json_integer(color);
}

static void append(json_t *object, const char *list, json_t *item)
{
    json_array_append_new(json_object_get(object, list), item);
}

static json_t *latest_of(const json_t *object, const char *list)
{
    const json_t *items = json_object_get(object, list);
    return json_array_get(items, json_array_size(items) - 1);
}

json_t *bar_chart_new(const char *title, const char *empty)
{
    return json_pack("{ss ss ss* s[] s[]}", "kind", "bars", "title", title, "empty", empty,
                     "series", "rows");
}

void bar_chart_add_series(json_t *chart, const char *name, int color)
{
    append(chart, "series", json_pack("{ss so}", "name", name, "color", color_to_json(color)));
}

void bar_chart_add_row(json_t *chart, const char *name, int color)
{
    append(chart, "rows",
           json_pack("{ss so* s[] s[]}", "name", name, "color", color_to_json(color), "values",
                     "labels"));
}

void bar_chart_add_bar(json_t *chart, double value, ShortText label)
{
    append(latest_of(chart, "rows"), "values", json_real(value));
    append(latest_of(chart, "rows"), "labels", json_string(label.text));
}

void bar_chart_extend_scale(json_t *chart, double most)
{
    json_object_set_new(chart, "most", json_real(most));
}

json_t *line_chart_new(const char *title, const char *unit, TimeAxis axis, Span span)
{
    static const char *const zones[] = {"elapsed", "UTC", "calendar"};
    return json_pack("{ss ss ss ss sI sI s[] s[]}", "kind", "lines", "title", title, "unit", unit,
                     "timeZone", zones[axis], "from", (json_int_t)span.from, "to",
                     (json_int_t)span.until, "series", "references");
}

void line_chart_add_series(json_t *chart, const char *name, int color, unsigned style)
{
    append(chart, "series",
           json_pack("{ss so sb sb sb s[]}", "name", name, "color", color_to_json(color), "step",
                     style & LINE_STEPS, "area", style & LINE_SHADED, "dashed", style & LINE_DASHED,
                     "points"));
}

void line_chart_add_point(json_t *chart, int64_t time, double value)
{
    append(latest_of(chart, "series"), "points",
           json_pack("[If]", (json_int_t)time, round(100 * value) / 100));
}

void line_chart_add_reference(json_t *chart, const char *name, double value)
{
    append(chart, "references", json_pack("{ss sf}", "name", name, "value", value));
}

Span chart_months_span(Month first, int count)
{
    return (Span){month_first_day(first) * SECONDS_PER_DAY,
                  month_first_day(first + count) * SECONDS_PER_DAY};
}
