#include "lib/common/host_list.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/common/amount.h"
#include "lib/common/name.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-" DIGITS

enum {
    NUMBER_DIGITS_MAX = 18
};

typedef struct {
    int64_t first;
    int64_t last;
    int width;     /* the digits of the first number, with its leading zeros */
    int max_width; /* the digits of the last number */
} Range;

/* Returns the number of digits read, which is 0 if there is no number that fits 64 bits. */
static int read_number(const char **at, int64_t *number)
{
    size_t digits = strspn(*at, DIGITS);
    if (digits > NUMBER_DIGITS_MAX) {
        return 0;
    }
    *number = strtoll(*at, NULL, 10);
    *at += digits;
    return (int)digits;
}

/* Reads "7" or "1-4". `*at` is left at the comma or the bracket that must follow. */
static bool read_range(const char **at, Range *range, Error *error)
{
    range->width = read_number(at, &range->first);
    range->last = range->first;
    range->max_width = range->width;
    if (range->width > 0 && **at == '-') {
        (*at)++;
        range->max_width = read_number(at, &range->last);
    }
    if (**at == '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a bracket is not closed");
    }
    if (range->max_width == 0 || (**at != ',' && **at != ']')) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "brackets hold numbers of up to %d digits and ranges, as in c[1-4,7]",
                    NUMBER_DIGITS_MAX);
    }
    range->max_width = (int)amount_max(range->max_width, range->width);
    return range->first <= range->last ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the range %" PRId64 "-%" PRId64 " runs backwards; put the lower number first",
                range->first, range->last);
}

/* Reads from an opening bracket past the closing one. */
static bool check_brackets(const char **at, int64_t *count, size_t *length, Error *error)
{
    int64_t numbers = 0;
    int64_t widest = 0;
    while (*(*at)++ != ']') {
        Range range = {0};
        if (!read_range(at, &range, error)) {
            return false;
        }
        numbers = amount_add(numbers, range.last - range.first + 1);
        widest = amount_max(widest, range.max_width);
    }
    *count = amount_multiply(*count, numbers);
    *length += (size_t)widest;
    return true;
}

/* Reads one item, such as r[1-2]n[1-4], and adds the number of its names to `*total`. */
static bool check_item(const char **at, int64_t *total, Error *error)
{
    int64_t count = 1;
    size_t length = 0;
    while (**at != ',' && **at != '\0') {
        size_t plain = strspn(*at, NAME_CHARACTERS);
        if (plain == 0 && **at != '[') {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "a name has only letters, digits and the signs . _ -, and commas go "
                        "between names; see '%.20s'",
                        *at);
        }
        *at += plain;
        length += plain;
        if (**at == '[' && !check_brackets(at, &count, &length, error)) {
            return false;
        }
    }
    if (length == 0 || length > NAME_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a name must have from 1 to %d characters",
                    NAME_LENGTH_MAX);
    }
    *total = amount_add(*total, count);
    return *total <= HOST_LIST_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has more than %d names", HOST_LIST_MAX);
}

static bool check_list(const char *list, int64_t *total, Error *error)
{
    const char *at = list;
    do {
        if (!check_item(&at, total, error)) {
            return FAIL_IN(error, "bad host list '%.80s'", list);
        }
    } while (*at++ == ',');
    return true;
}

bool host_list_check(const char *list, Error *error)
{
    return check_list(list, &(int64_t){0}, error);
}

int64_t host_list_count(const char *list)
{
    int64_t total = 0;
    Error unused;
    check_list(list, &total, &unused);
    return total;
}

/* Adds every name that begins with the first `length` characters of `name`, and goes on as the
 * checked item at `at` does. Returns the end of the item. */
static const char *expand(const char *at, char *name, size_t length, HostNames *names)
{
    size_t plain = strspn(at, NAME_CHARACTERS);
    memcpy(name + length, at, plain);
    length += plain;
    name[length] = '\0';
    at += plain;
    if (*at != '[') {
        ARRAY_PUSH(*names, memory_copy_text(name));
        return at;
    }
    const char *rest = strchr(at, ']') + 1;
    const char *end = rest;
    while (*at++ != ']') {
        Range range = {0};
        Error unused;
        read_range(&at, &range, &unused);
        for (int64_t number = range.first; number <= range.last; number++) {
            int digits = snprintf(name + length, NAME_LENGTH_MAX + 1 - length, "%0*" PRId64,
                                  range.width, number);
            end = expand(rest, name, length + (size_t)digits, names);
        }
    }
    return end;
}

bool host_list_parse(const char *list, HostNames *names, Error *error)
{
    if (!host_list_check(list, error)) {
        return false;
    }
    char name[NAME_LENGTH_MAX + 1];
    const char *at = list;
    do {
        at = expand(at, name, 0, names);
    } while (*at++ == ',');
    return true;
}

/* Whether the range writes one of its numbers as the first `digits` characters of `name`. */
static bool range_has(const Range *range, const char *name, int digits)
{
    int64_t number = 0;
    for (int i = 0; i < digits; i++) {
        number = number * 10 + (name[i] - '0');
    }
    bool is_written_so = digits == range->width || (digits > range->width && name[0] != '0');
    return is_written_so && range->first <= number && number <= range->last;
}

/* Whether the rest of a checked item, from `at`, gives the rest of a name. */
static bool item_has(const char *at, const char *name)
{
    for (; *at != '[' && *at != ',' && *at != '\0'; at++, name++) {
        if (*at != *name) {
            return false;
        }
    }
    if (*at != '[') {
        return *name == '\0';
    }
    const char *rest = strchr(at, ']') + 1;
    int64_t digits_max = amount_min((int64_t)strspn(name, DIGITS), NUMBER_DIGITS_MAX);
    while (*at++ != ']') {
        Range range = {0};
        Error unused;
        read_range(&at, &range, &unused);
        for (int digits = 1; digits <= digits_max; digits++) {
            if (range_has(&range, name, digits) && item_has(rest, name + digits)) {
                return true;
            }
        }
    }
    return false;
}

bool host_list_has(const char *list, const char *name)
{
    const char *at = list;
    do {
        if (item_has(at, name)) {
            return true;
        }
        while (*at != ',' && *at != '\0') {
            at = *at == '[' ? strchr(at, ']') : at + 1;
        }
    } while (*at++ == ',');
    return false;
}

void host_names_free(HostNames *names)
{
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i]);
    }
    ARRAY_FREE(*names);
}

/* Formatting */

/* A name, split before the number at its end. */
typedef struct {
    const char *name;
    int prefix_length;
    int digits; /* 0 if it ends in no number */
    int64_t number;
} SplitName;

static SplitName split_name(const char *name)
{
    int length = (int)strlen(name);
    int digits = 0;
    while (digits < length && digits < NUMBER_DIGITS_MAX && name[length - digits - 1] >= '0' &&
           name[length - digits - 1] <= '9') {
        digits++;
    }
    return (SplitName){name, length - digits, digits, strtoll(name + length - digits, NULL, 10)};
}

static int compare_prefixes(const SplitName *a, const SplitName *b)
{
    int order = memcmp(a->name, b->name, (size_t)amount_min(a->prefix_length, b->prefix_length));
    return order != 0 ? order : amount_compare(a->prefix_length, b->prefix_length);
}

static int compare_names(const void *left, const void *right)
{
    const SplitName *a = left;
    const SplitName *b = right;
    int order = compare_prefixes(a, b);
    order = order != 0 ? order : amount_compare(a->digits, b->digits);
    return order != 0 ? order : amount_compare(a->number, b->number);
}

/* Whether `next` is the name after `last` in a range that began with `first`. */
static bool continues_range(const SplitName *first, const SplitName *last, const SplitName *next)
{
    bool is_padded = next->name[next->prefix_length] == '0';
    return next->number == last->number + 1 && (next->digits == first->digits || !is_padded);
}

/* The names all have the same prefix, and a number. */
static void append_ranges(const SplitName *names, size_t count, TextBuffer *list)
{
    text_append(list, "%.*s", names->prefix_length, names->name);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && continues_range(&names[first], &names[last], &names[last + 1])) {
            last++;
        }
        text_append(list, "%c%s", first == 0 ? '[' : ',', names[first].name + names->prefix_length);
        if (last > first) {
            text_append(list, "-%s", names[last].name + names->prefix_length);
        }
    }
    text_append(list, "]");
}

/* Returns how many names are left without the repeats. */
static size_t split_and_sort(const char **names, size_t count, SplitName *split)
{
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        split[i] = split_name(names[i]);
        is_sorted = is_sorted && (i == 0 || compare_names(&split[i - 1], &split[i]) <= 0);
    }
    if (!is_sorted) {
        qsort(split, count, sizeof(*split), compare_names);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        names[i] = split[i].name;
        if (kept == 0 || compare_names(&split[kept - 1], &split[i]) != 0) {
            split[kept++] = split[i];
        }
    }
    return kept;
}

void host_list_format(const char **names, size_t count, TextBuffer *list)
{
    SplitName *split = memory_new(count, sizeof(*split));
    count = split_and_sort(names, count, split);
    text_append(list, "%s", "");
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && split[first].digits > 0 &&
               compare_prefixes(&split[first], &split[end]) == 0) {
            end++;
        }
        text_append(list, "%s%s", first > 0 ? "," : "", end == first + 1 ? split[first].name : "");
        if (end > first + 1) {
            append_ranges(split + first, end - first, list);
        }
    }
    free(split);
}
