#include "lib/common/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "lib/common/calendar.h"

/* Each scan_ function moves `*at` past what it read, and fails on overflow. */

static bool scan_character(const char **at, char expected)
{
    if (toupper((unsigned char)**at) != expected) {
        return false;
    }
    (*at)++;
    return true;
}

static bool scan_digits(const char **at, int64_t *number)
{
    const char *first = *at;
    for (*number = 0; isdigit((unsigned char)**at); (*at)++) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **at - '0', number)) {
            return false;
        }
    }
    return *at != first;
}

static bool scan_two_digits(const char **at, int64_t most, int64_t *number)
{
    if (!isdigit((unsigned char)(*at)[0]) || !isdigit((unsigned char)(*at)[1])) {
        return false;
    }
    *number = ((*at)[0] - '0') * 10 + ((*at)[1] - '0');
    *at += 2;
    return *number <= most;
}

static bool scan_decimal(const char **at, Fraction *decimal)
{
    int64_t digits = 0;
    int64_t scale = 1;
    if (**at != '.' && !scan_digits(at, &digits)) {
        return false;
    }
    if (scan_character(at, '.')) {
        for (; isdigit((unsigned char)**at); (*at)++) {
            if (__builtin_mul_overflow(scale, 10, &scale) ||
                __builtin_mul_overflow(digits, 10, &digits) ||
                __builtin_add_overflow(digits, **at - '0', &digits)) {
                return false;
            }
        }
        if (scale == 1) {
            return false;
        }
    }
    *decimal = fraction_make((Wide)digits, (Wide)scale);
    return true;
}

bool units_parse_count(const char *text, int64_t *count, Error *error)
{
    const char *at = text;
    if (!scan_digits(&at, count) || *at != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a whole number from 0 to 2^63 - 1; use digits only", text);
    }
    return true;
}

bool units_parse_integer(const char *text, int64_t *integer, Error *error)
{
    const char *at = text;
    bool negative = scan_character(&at, '-');
    if (!scan_digits(&at, integer) || *at != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a whole number of 64 bits", text);
    }
    *integer = negative ? -*integer : *integer;
    return true;
}

static bool scan_fraction(const char **at, Fraction *fraction)
{
    if (strchr(*at, '/') == NULL) {
        return scan_decimal(at, fraction);
    }
    int64_t numerator = 0;
    int64_t denominator = 0;
    if (!scan_digits(at, &numerator) || !scan_character(at, '/') ||
        !scan_digits(at, &denominator) || denominator == 0) {
        return false;
    }
    *fraction = fraction_make((Wide)numerator, (Wide)denominator);
    return true;
}

bool units_parse_fraction(const char *text, Fraction *fraction, Error *error)
{
    const char *at = text;
    if (!scan_fraction(&at, fraction) || *at != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a number of 0 or more; write a decimal of up to 18 digits (2.5) "
                    "or a fraction (5/2)",
                    text);
    }
    return true;
}

/* [D-]HH:MM:SS. 10:30 is refused, since people read it as either MM:SS or HH:MM. */
static bool scan_clock_duration(const char **at, int64_t *seconds)
{
    int64_t days = 0;
    int64_t hours = 0;
    int64_t minutes = 0;
    if (strchr(*at, '-') != NULL && !(scan_digits(at, &days) && scan_character(at, '-'))) {
        return false;
    }
    if (!scan_digits(at, &hours) || !scan_character(at, ':') ||
        !scan_two_digits(at, 59, &minutes) || !scan_character(at, ':') ||
        !scan_two_digits(at, 59, seconds)) {
        return false;
    }
    *seconds += minutes * SECONDS_PER_MINUTE;
    *seconds = amount_add(*seconds, amount_multiply(hours, SECONDS_PER_HOUR));
    *seconds = amount_add(*seconds, amount_multiply(days, SECONDS_PER_DAY));
    return true;
}

/* One or more numbers with units, largest first, that come to whole seconds. */
static bool scan_unit_duration(const char **at, int64_t *seconds)
{
    static const struct {
        char letter;
        int64_t seconds;
    } units[] = {{'W', 7 * SECONDS_PER_DAY},
                 {'D', SECONDS_PER_DAY},
                 {'H', SECONDS_PER_HOUR},
                 {'M', SECONDS_PER_MINUTE},
                 {'S', 1}};

    size_t unit = 0;
    *seconds = 0;
    do {
        Fraction number;
        if (!scan_decimal(at, &number)) {
            return false;
        }
        while (unit < COUNT_OF(units) && !scan_character(at, units[unit].letter)) {
            unit++;
        }
        if (unit == COUNT_OF(units)) {
            return false;
        }
        Fraction part = fraction_multiply(number, (Fraction){units[unit++].seconds, 1});
        if (part.denominator != 1) {
            return false;
        }
        *seconds = amount_add(*seconds, part.numerator);
    } while (**at != '\0');
    return true;
}

static bool scan_duration(const char **at, int64_t *seconds)
{
    if (text_has_only(*at, DIGITS)) {
        return scan_digits(at, seconds);
    }
    if (strchr(*at, ':') != NULL) {
        return scan_clock_duration(at, seconds);
    }
    return scan_unit_duration(at, seconds);
}

bool units_parse_duration(const char *text, int64_t *seconds, Error *error)
{
    const char *at = text;
    if (!scan_duration(&at, seconds) || *at != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a length of time; write whole seconds, 90m, 3d or [D-]HH:MM:SS",
                    text);
    }
    if (*seconds > DURATION_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is longer than the limit of 100 years",
                    text);
    }
    return true;
}

static bool scan_date(const char **at, int64_t *midnight)
{
    int64_t year = 0;
    int64_t month = 0;
    int64_t day = 0;
    if (!scan_digits(at, &year) || year < 1970 || year > 9999 || !scan_character(at, '-') ||
        !scan_two_digits(at, 12, &month) || !scan_character(at, '-') ||
        !scan_two_digits(at, 31, &day) || month == 0) {
        return false;
    }
    int64_t number = date_to_day((CivilDate){year, (int)month, (int)day});
    *midnight = number * SECONDS_PER_DAY;
    return date_of_day(number).day == day; /* 30 February would be a day in March */
}

static bool scan_time_of_day(const char **at, int64_t *since_midnight)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    if (!scan_two_digits(at, 23, &hours) || !scan_character(at, ':') ||
        !scan_two_digits(at, 59, &minutes)) {
        return false;
    }
    if (scan_character(at, ':')) {
        if (!scan_two_digits(at, 59, &seconds)) {
            return false;
        }
        if (scan_character(at, '.')) {
            *at += strspn(*at, DIGITS);
        }
    }
    *since_midnight = hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE + seconds;
    return true;
}

static bool scan_zone_offset(const char **at, int64_t *offset)
{
    if (**at == '\0' || scan_character(at, 'Z')) {
        return true;
    }
    bool west = scan_character(at, '-');
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!(west || scan_character(at, '+')) || !scan_two_digits(at, 23, &hours)) {
        return false;
    }
    if ((scan_character(at, ':') || **at != '\0') && !scan_two_digits(at, 59, &minutes)) {
        return false;
    }
    *offset = (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE) * (west ? -1 : 1);
    return true;
}

static bool scan_time(const char **at, int64_t *time)
{
    if (text_has_only(*at, DIGITS)) {
        return scan_digits(at, time);
    }
    if (!scan_date(at, time)) {
        return false;
    }
    int64_t since_midnight = 0;
    int64_t offset = 0;
    bool has_time = scan_character(at, 'T') || scan_character(at, ' ');
    if (has_time && !(scan_time_of_day(at, &since_midnight) && scan_zone_offset(at, &offset))) {
        return false;
    }
    *time += since_midnight - offset;
    return true;
}

/* Such as 20260701, which as epoch seconds would be in 1970. */
static bool is_date_without_dashes(const char *text)
{
    if (strlen(text) != 8 || !text_has_only(text, DIGITS) || text[0] != '2' || text[1] != '0') {
        return false;
    }
    ShortText dashed = units_format("%.4s-%.2s-%.2s", text, text + 4, text + 6);
    const char *at = dashed.text;
    int64_t unused = 0;
    return scan_date(&at, &unused);
}

bool units_parse_time(const char *text, int64_t *time, Error *error)
{
    if (is_date_without_dashes(text)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' could be a date or epoch seconds; write it as 2026-07-01", text);
    }
    const char *at = text;
    if (!scan_time(&at, time) || *at != '\0' || *time < 0 || *time > TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a time from 1970 to 9999; write 2026-07-01, "
                    "2026-07-01T08:00:00Z or epoch seconds",
                    text);
    }
    return true;
}

static bool scan_memory(const char **at, int64_t *mib)
{
    static const char letters[] = "KMGTP";
    Fraction number;
    if (!scan_decimal(at, &number)) {
        return false;
    }
    const char *letter = strchr(letters, **at == '\0' ? 'M' : toupper((unsigned char)*(*at)++));
    if (letter == NULL) {
        return false;
    }
    if (strcasecmp(*at, "B") == 0 || strcasecmp(*at, "iB") == 0) {
        *at += strlen(*at);
    }
    Wide kib = (Wide)number.numerator << (10 * (letter - letters));
    *mib = amount_divide_up(kib, (Wide)number.denominator * 1024);
    return *mib < INT64_MAX;
}

bool units_parse_memory(const char *text, int64_t *mib, Error *error)
{
    const char *at = text;
    if (!scan_memory(&at, mib) || *at != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a size of memory; write 512M, 4G or 1.5T", text);
    }
    return true;
}

bool units_parse_core_hours(const char *text, int64_t *core_seconds, Error *error)
{
    Fraction hours;
    if (!units_parse_fraction(text, &hours, error)) {
        return false;
    }
    Wide doubled = 2 * (Wide)hours.numerator * SECONDS_PER_HOUR / (Wide)hours.denominator;
    *core_seconds = amount_from_wide((doubled + 1) / 2);
    if (*core_seconds == INT64_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "%s core-hours is too much: amounts must fit 64 bits as core-seconds", text);
    }
    return true;
}

ShortText units_format(const char *format, ...)
{
    ShortText result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof(result.text), format, arguments);
    va_end(arguments);
    return result;
}

/* Returns the new end of the text. This avoids printf, which would take most of the time of a table
 * with millions of numbers. */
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
    int64_t day = amount_divide_down(time, SECONDS_PER_DAY);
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
