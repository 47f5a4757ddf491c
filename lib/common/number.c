#include "lib/common/number.h"

#include <ctype.h>
#include <strings.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"

#define CURLY_APOSTROPHE "\u2019"

enum {
    GROUP_SIZE = 3,
    EXPONENT_MAX = 18,
};

/* The parts of a written number. */
typedef struct {
    ShortText figures; /* digits and marks, up to any exponent or suffix */
    const char *tail;  /* the text after those */
    bool has_exponent;
    int exponent;      /* including that of a suffix such as M */
    char group_mark;   /* or 0 */
    char decimal_mark; /* or 0 */
    bool is_ambiguous; /* the only mark is read as a group mark, but could be a decimal mark */
} Numeral;

static bool scan_figures(const char **at, ShortText *figures)
{
    size_t length = 0;
    while (length + 1 < sizeof(figures->text) && **at != '\0') {
        if (text_starts_with(*at, CURLY_APOSTROPHE)) {
            figures->text[length++] = '\'';
            *at += strlen(CURLY_APOSTROPHE);
        } else if (strchr(DIGITS ",.'", **at) != NULL ||
                   (**at == ' ' && isdigit((unsigned char)(*at)[1]))) {
            figures->text[length++] = *(*at)++;
        } else {
            break;
        }
    }
    figures->text[length] = '\0';
    return length > 0 && isdigit((unsigned char)figures->text[length - 1]);
}

static bool scan_exponent(const char **at, Numeral *numeral)
{
    if (toupper((unsigned char)**at) != 'E') {
        return true;
    }
    char *end = NULL;
    long exponent = strtol(*at + 1, &end, 10);
    if (end == *at + 1 || exponent < -EXPONENT_MAX || exponent > EXPONENT_MAX) {
        return false;
    }
    numeral->has_exponent = true;
    numeral->exponent = (int)exponent;
    *at = end;
    return true;
}

static void scan_suffix(const char **at, Numeral *numeral)
{
    static const struct {
        const char *word;
        int exponent;
    } suffixes[] = {{"thousand", 3}, {"k", 3}, {"million", 6}, {"mio", 6}, {"m", 6}};

    *at += strspn(*at, " ");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (strncasecmp(*at, suffixes[i].word, strlen(suffixes[i].word)) == 0) {
            numeral->exponent += suffixes[i].exponent;
            *at += strlen(suffixes[i].word);
            break;
        }
    }
    *at += strspn(*at, " ");
}

static bool is_nothing_or_core_hours(const char *text)
{
    static const char *const units[] = {"", "h", "hours", "core-h", "core-hours", "core hours"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcasecmp(text, units[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Moves past the whole part, and past its groups of three if it has any. */
static void scan_groups(const char **at, Numeral *numeral)
{
    size_t leading = strspn(*at, DIGITS);
    bool may_group = leading >= 1 && leading <= GROUP_SIZE && **at != '0' && !numeral->has_exponent;
    *at += leading;
    char mark = **at;
    while (may_group && mark != '\0' && **at == mark && strspn(*at + 1, DIGITS) == GROUP_SIZE) {
        numeral->is_ambiguous = numeral->group_mark == '\0' && (mark == ',' || mark == '.');
        numeral->group_mark = mark;
        *at += 1 + GROUP_SIZE;
    }
}

static bool find_marks(Numeral *numeral)
{
    const char *at = numeral->figures.text;
    scan_groups(&at, numeral);
    if ((*at == ',' || *at == '.') && *at != numeral->group_mark) {
        numeral->decimal_mark = *at++;
        numeral->is_ambiguous = false;
        at += strspn(at, DIGITS);
    }
    return *at == '\0';
}

static bool split_numeral(const char *text, Numeral *numeral)
{
    *numeral = (Numeral){0};
    if (!scan_figures(&text, &numeral->figures)) {
        return false;
    }
    numeral->tail = text;
    if (!scan_exponent(&text, numeral)) {
        return false;
    }
    scan_suffix(&text, numeral);
    return is_nothing_or_core_hours(text) && find_marks(numeral);
}

void number_style_learn(NumberStyle *style, const char *text)
{
    Numeral numeral;
    if (split_numeral(text, &numeral) && !numeral.is_ambiguous) {
        style->commas_group |= numeral.group_mark == ',';
        style->dots_group |= numeral.group_mark == '.';
        style->commas_are_decimal |= numeral.decimal_mark == ',';
        style->dots_are_decimal |= numeral.decimal_mark == '.';
    }
}

/* A file that uses a mark in both ways proves nothing. */
static bool is_proven_to_group(NumberStyle style, const Numeral *numeral)
{
    /* Spreadsheets write no suffixes. A number such as 1,500M was typed by a person, so the
     * separator of the cells says nothing about its comma. */
    bool commas_group = style.commas_group || (style.commas_separate && numeral->exponent == 0);
    if (numeral->group_mark == ',') {
        return commas_group && !style.dots_group && !style.commas_are_decimal;
    }
    return style.dots_group && !style.commas_group && !style.commas_separate &&
           !style.dots_are_decimal;
}

/* With a decimal point, and without group marks. */
static ShortText plain_figures(const Numeral *numeral)
{
    ShortText plain = {""};
    char *to = plain.text;
    for (const char *at = numeral->figures.text; *at != '\0'; at++) {
        if (*at == numeral->decimal_mark) {
            *to++ = '.';
        } else if (*at != numeral->group_mark) {
            *to++ = *at;
        }
    }
    return plain;
}

bool number_parse(const char *text, NumberStyle style, Fraction *number, Error *error)
{
    Numeral numeral;
    if (!split_numeral(text, &numeral)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not a number of 0 or more; write it like 1500, 0.5, 500k or 12M",
                    text);
    }
    ShortText plain = plain_figures(&numeral);
    if (numeral.is_ambiguous && !is_proven_to_group(style, &numeral)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is ambiguous; write %s%s if the mark groups thousands, or %s0%s if it is "
                    "a decimal mark",
                    text, plain.text, numeral.tail, numeral.figures.text, numeral.tail);
    }
    if (!units_parse_fraction(plain.text, number, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' has more than 18 digits", text);
    }
    Fraction step = numeral.exponent > 0 ? (Fraction){10, 1} : (Fraction){1, 10};
    for (int i = 0; i < abs(numeral.exponent); i++) {
        *number = fraction_multiply(*number, step);
    }
    return number->numerator < INT64_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is too large for 64 bits", text);
}

bool number_parse_core_hours(const char *text, NumberStyle style, int64_t *core_seconds,
                             Error *error)
{
    Fraction hours;
    return number_parse(text, style, &hours, error) &&
           units_parse_core_hours(units_format_fraction(hours).text, core_seconds, error);
}

bool number_parse_typed_core_hours(const char *text, int64_t *core_seconds, Error *error)
{
    NumberStyle style = {.commas_group = true};
    return units_parse_core_hours(text, core_seconds, error) ||
           number_parse_core_hours(text, style, core_seconds, error);
}

bool number_parse_whole(const char *text, NumberStyle style, int64_t *number, Error *error)
{
    Fraction exact;
    if (!number_parse(text, style, &exact, error)) {
        return false;
    }
    *number = exact.numerator;
    return exact.denominator == 1 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a whole number", text);
}

bool number_parse_rate(const char *text, NumberStyle style, Fraction *rate, Error *error)
{
    return strchr(text, '/') != NULL ? units_parse_fraction(text, rate, error)
                                     : number_parse(text, style, rate, error);
}
