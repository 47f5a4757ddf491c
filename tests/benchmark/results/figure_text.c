#include "tests/benchmark/results/figure_text.h"

#include <math.h>

ShortText number_text(double number)
{
    if (number < 100) {
        return units_format("%.*g", number < 1 ? 2 : 3, number);
    }
    double step = pow(10, floor(log10(number)) - 2);
    return units_format_count(llround(round(number / step) * step));
}

static ShortText seconds_text(double seconds)
{
    if (seconds < 1e-3) {
        return units_format("%s µs", number_text(seconds * 1e6).text);
    }
    if (seconds < 1) {
        return units_format("%s ms", number_text(seconds * 1e3).text);
    }
    return units_format("%s s", number_text(seconds).text);
}

ShortText amount_text(double amount, Unit unit)
{
    switch (unit) {
    case UNIT_SECONDS:
        return seconds_text(amount);
    case UNIT_PER_SECOND:
        return units_format("%s/s", number_text(amount).text);
    case UNIT_BYTES:
        return units_format("%s B", number_text(amount).text);
    case UNIT_CORES:
        return units_format("%s%%", number_text(100 * amount).text);
    case UNIT_COUNT:
        break;
    }
    return units_format_count(llround(amount));
}

ShortText figure_text(const Figure *figure, Unit unit)
{
    ShortText value = amount_text(figure->value, unit);
    if (figure->is_over) {
        return units_format("over %s", value.text);
    }
    if (figure->tail > 0) {
        return units_format("%s (%s)", value.text, amount_text(figure->tail, unit).text);
    }
    return value;
}
