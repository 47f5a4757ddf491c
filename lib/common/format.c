/* The formatters of units.h. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/common/date.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"

ShortText units_format(const char *format, ...)
{
    ShortText result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof(result.text), format, arguments);
    va_end(arguments);
    return result;
}

/* Returns the new end. A long table has millions of numbers, and printf would be most of its time.
 */
static char *append_number(char *end, uint64_t number, bool has_commas)
{
    char reversed[sizeof(ShortText)];
    size_t count = 0;
    do {
        if (has_commas && count % 4 == 3) {
            reversed[count++] = ',';
        }
        reversed[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    while (count > 0) {
        *end++ = reversed[--count];
    }
    return end;
}

ShortText units_format_count(int64_t count)
{
    ShortText result = {""};
    char *end = stpcpy(result.text, count < 0 ? "-" : "");
    append_number(end, count < 0 ? -(uint64_t)count : (uint64_t)count, true);
    return result;
}

ShortText units_format_name(const char *word, int64_t number)
{
    ShortText result = {""};
    char *end = stpcpy(stpcpy(result.text, word), number < 0 ? "-" : "");
    append_number(end, number < 0 ? -(uint64_t)number : (uint64_t)number, false);
    return result;
}

ShortText units_format_fraction(Fraction fraction)
{
    if (fraction.denominator == 1) {
        return units_format("%" PRId64, fraction.numerator);
    }
    return units_format("%" PRId64 "/%" PRId64, fraction.numerator, fraction.denominator);
}

static ShortText format_duration_parts(int64_t seconds, size_t most_parts)
{
    static const int64_t lengths[] = {SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_MINUTE, 1};
    static const char letters[] = "dhms";
    if (seconds <= 0) {
        return units_format("0s");
    }
    size_t first = 0;
    while (first + 1 < COUNT_OF(lengths) && seconds < lengths[first]) {
        first++;
    }
    ShortText result = {""};
    char *end = result.text;
    for (size_t i = first; i < COUNT_OF(lengths) && i < first + most_parts; i++) {
        if (seconds >= lengths[i]) {
            end = append_number(end, (uint64_t)(seconds / lengths[i]), false);
            *end++ = letters[i];
        }
        seconds %= lengths[i];
    }
    return result;
}

ShortText units_format_duration(int64_t seconds)
{
    return format_duration_parts(seconds, 4);
}

ShortText units_format_rough_duration(int64_t seconds)
{
    return format_duration_parts(seconds, 2);
}

ShortText units_format_time(int64_t time)
{
    int64_t day = divide_down(time, SECONDS_PER_DAY);
    int64_t second = (time % SECONDS_PER_DAY + SECONDS_PER_DAY) % SECONDS_PER_DAY;
    CivilDate date = date_of_day(day);
    return units_format("%" PRId64 "-%02d-%02dT%02d:%02d:%02dZ", date.year, date.month, date.day,
                        (int)(second / SECONDS_PER_HOUR), (int)(second / SECONDS_PER_MINUTE % 60),
                        (int)(second % SECONDS_PER_MINUTE));
}

ShortText units_format_memory(int64_t mib)
{
    const char *letter = "MGTP";
    while (mib != 0 && mib % 1024 == 0 && letter[1] != '\0') {
        mib /= 1024;
        letter++;
    }
    return units_format("%" PRId64 "%c", mib, *letter);
}

ShortText units_format_core_hours(int64_t core_seconds)
{
    const int64_t hundredth = SECONDS_PER_HOUR / 100;
    int64_t half = core_seconds < 0 ? -hundredth / 2 : hundredth / 2;
    int64_t hundredths = amount_add(core_seconds, half) / hundredth;
    return units_format("%s%s.%02d", hundredths < 0 ? "-" : "",
                        units_format_count(llabs(hundredths / 100)).text,
                        abs((int)(hundredths % 100)));
}
