/* The format is TZif (RFC 8536): a list of transitions, then a footer with a POSIX TZ string that
 * gives the rule for later times. A "slim" file leaves all that it can to the footer. */
#include "lib/common/zone_file.h"

#include <ctype.h>
#include <limits.h>
#include <time.h>

#include "lib/common/file.h"
#include "lib/common/text.h"

#define DEFAULT_DIRECTORY "/usr/share/zoneinfo"
#define MAGIC "TZif"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* The table ends here, late in 2199. */
#define END_TIME (230 * SECONDS_PER_YEAR)

enum {
    FILE_SIZE_MAX = 1 << 20,
    HEADER_SIZE = 44,
    VERSION_POSITION = 4,
    COUNTS_POSITION = 20,
    TYPE_SIZE = 6,        /* an offset of 4 bytes, a flag for summer time and an abbreviation */
    RULE_HOURS_MAX = 167, /* of the time of day in a footer's rule */
    DAYS_PER_WEEK = 7,
    EPOCH_WEEKDAY = 4, /* 1 January 1970 was a Thursday, and Sunday is 0 */
};

/* A header and the data that follow it. */
typedef struct {
    size_t time_size; /* 4 bytes in version 1, and 8 in later ones */
    size_t transition_count;
    size_t type_count;
    const uint8_t *times;
    const uint8_t *type_indexes; /* one byte for each transition */
    const uint8_t *types;
    const uint8_t *end;
} Block;

/* When summer time begins or ends in each year. */
typedef struct {
    char form; /* 'M' for Mmonth.week.day, 'J' for a day from 1 without leap days, else from 0 */
    int month;
    int week; /* 5 is the month's last */
    int day;
    int64_t time_of_day; /* by the offset before the change */
} YearlyRule;

typedef struct {
    int64_t standard_offset;
    bool has_summer_time;
    int64_t summer_offset;
    YearlyRule start;
    YearlyRule end;
} Footer;

static uint64_t read_big_endian(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) {
        number = number << CHAR_BIT | bytes[i];
    }
    return number;
}

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
    uint64_t number = read_big_endian(bytes, size);
    return size == sizeof(int32_t) ? (int32_t)number : (int64_t)number;
}

static bool find_block(const uint8_t *header, const uint8_t *file_end, size_t time_size,
                       Block *block)
{
    enum {
        UT_FLAGS,
        STANDARD_FLAGS,
        LEAP_SECONDS,
        TRANSITIONS,
        TYPES,
        ABBREVIATION_BYTES,
        COUNTS
    };
    if (file_end - header < HEADER_SIZE || memcmp(header, MAGIC, strlen(MAGIC)) != 0) {
        return false;
    }
    uint64_t counts[COUNTS];
    for (size_t i = 0; i < COUNTS; i++) {
        counts[i] = read_big_endian(header + COUNTS_POSITION + 4 * i, 4);
    }
    const uint8_t *data = header + HEADER_SIZE;
    uint64_t size = counts[TRANSITIONS] * (time_size + 1) + counts[TYPES] * TYPE_SIZE +
                    counts[ABBREVIATION_BYTES] + counts[LEAP_SECONDS] * (time_size + 4) +
                    counts[STANDARD_FLAGS] + counts[UT_FLAGS];
    if (size > (uint64_t)(file_end - data) || counts[TYPES] == 0) {
        return false;
    }
    *block = (Block){.time_size = time_size,
                     .transition_count = counts[TRANSITIONS],
                     .type_count = counts[TYPES],
                     .times = data,
                     .end = data + size};
    block->type_indexes = block->times + block->transition_count * time_size;
    block->types = block->type_indexes + block->transition_count;
    return true;
}

/* Changes before 1970 only decide the first offset, and those from END_TIME on are left out. */
static bool add_change(Zone *zone, int64_t time, int64_t offset)
{
    return time >= END_TIME || zone_add_change(zone, time > 0 ? time : INT64_MIN, offset);
}

/* Sets `*last_time` to the time of the last transition, if there is one. */
static bool add_transitions(Zone *zone, const Block *block, int64_t *last_time)
{
    bool is_valid = add_change(zone, INT64_MIN, read_signed(block->types, 4));
    for (size_t i = 0; is_valid && i < block->transition_count; i++) {
        int64_t time = read_signed(block->times + i * block->time_size, block->time_size);
        size_t type = block->type_indexes[i];
        is_valid = time >= *last_time && type < block->type_count &&
                   add_change(zone, time, read_signed(block->types + type * TYPE_SIZE, 4));
        *last_time = time;
    }
    return is_valid;
}

/* Each scan_ function moves `*at` past what it has read of the footer. */

static bool scan_character(const char **at, char expected)
{
    bool is_there = **at == expected;
    *at += is_there;
    return is_there;
}

static bool scan_number(const char **at, int least, int most, int *number)
{
    const char *first = *at;
    for (*number = 0; isdigit((unsigned char)**at) && *number <= most; (*at)++) {
        *number = *number * 10 + (**at - '0');
    }
    return *at != first && *number >= least && *number <= most;
}

/* CET, or <+0530>. */
static bool scan_abbreviation(const char **at)
{
    bool is_quoted = scan_character(at, '<');
    size_t length = strspn(*at, is_quoted ? LETTERS "0123456789+-" : LETTERS);
    *at += length;
    return length > 0 && (!is_quoted || scan_character(at, '>'));
}

/* [+|-]hours[:minutes[:seconds]] */
static bool scan_time(const char **at, int64_t *total)
{
    bool is_negative = !scan_character(at, '+') && scan_character(at, '-');
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    if (!scan_number(at, 0, RULE_HOURS_MAX, &hours) ||
        (scan_character(at, ':') && !scan_number(at, 0, 59, &minutes)) ||
        (scan_character(at, ':') && !scan_number(at, 0, 59, &seconds))) {
        return false;
    }
    *total = (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE + seconds) *
             (is_negative ? -1 : 1);
    return true;
}

/* POSIX counts offsets west of UTC. */
static bool scan_offset(const char **at, int64_t *offset)
{
    int64_t west = 0;
    bool is_valid = scan_time(at, &west);
    *offset = -west;
    return is_valid;
}

static bool scan_rule_day(const char **at, YearlyRule *rule)
{
    rule->form = **at;
    if (scan_character(at, 'M')) {
        return scan_number(at, 1, MONTHS_PER_YEAR, &rule->month) && scan_character(at, '.') &&
               scan_number(at, 1, 5, &rule->week) && scan_character(at, '.') &&
               scan_number(at, 0, DAYS_PER_WEEK - 1, &rule->day);
    }
    int first_day = scan_character(at, 'J') ? 1 : 0;
    return scan_number(at, first_day, 365, &rule->day);
}

/* ,day[/time] */
static bool scan_rule(const char **at, YearlyRule *rule)
{
    rule->time_of_day = 2 * SECONDS_PER_HOUR;
    return scan_character(at, ',') && scan_rule_day(at, rule) &&
           (!scan_character(at, '/') || scan_time(at, &rule->time_of_day));
}

/* Such as JST-9, or CET-1CEST,M3.5.0,M10.5.0/3. */
static bool scan_footer(const char **at, Footer *footer)
{
    if (!scan_abbreviation(at) || !scan_offset(at, &footer->standard_offset)) {
        return false;
    }
    footer->has_summer_time = **at != '\n';
    footer->summer_offset = footer->standard_offset + SECONDS_PER_HOUR;
    return !footer->has_summer_time ||
           (scan_abbreviation(at) && (**at == ',' || scan_offset(at, &footer->summer_offset)) &&
            scan_rule(at, &footer->start) && scan_rule(at, &footer->end));
}

static Day rule_day(const YearlyRule *rule, int64_t year)
{
    if (rule->form == 'M') {
        Month month = year * MONTHS_PER_YEAR + rule->month - 1;
        Day first = month_first_day(month);
        int64_t days_to_weekday =
            (rule->day - (first + EPOCH_WEEKDAY) % DAYS_PER_WEEK + DAYS_PER_WEEK) % DAYS_PER_WEEK;
        Day day = first + days_to_weekday + (int64_t)(rule->week - 1) * DAYS_PER_WEEK;
        return day < month_first_day(month + 1) ? day : day - DAYS_PER_WEEK;
    }
    const int days_before_march = 59;
    if (rule->form == 'J' && rule->day > days_before_march) {
        return date_to_day((CivilDate){year, 3, rule->day - days_before_march});
    }
    return date_to_day((CivilDate){year, 1, rule->form == 'J' ? rule->day : rule->day + 1});
}

static int64_t rule_time(const YearlyRule *rule, int64_t year, int64_t offset_before)
{
    return rule_day(rule, year) * SECONDS_PER_DAY + rule->time_of_day - offset_before;
}

/* The footer holds from the time `from`. Its earlier changes are all moved to that time, where the
 * last of them wins. */
static bool add_footer(Zone *zone, const Footer *footer, int64_t from)
{
    bool is_valid = add_change(zone, from, footer->standard_offset);
    int64_t first_year = date_of_day(amount_max(from, 0) / SECONDS_PER_DAY).year - 1;
    int64_t last_year = date_of_day(END_TIME / SECONDS_PER_DAY).year;
    for (int64_t year = first_year; is_valid && footer->has_summer_time && year <= last_year;
         year++) {
        ZoneChange changes[] = {
            {rule_time(&footer->start, year, footer->standard_offset), footer->summer_offset},
            {rule_time(&footer->end, year, footer->summer_offset), footer->standard_offset},
        };
        bool ends_first = changes[1].time < changes[0].time; /* as in the southern hemisphere */
        ZoneChange first = changes[ends_first];
        ZoneChange second = changes[!ends_first];
        is_valid = add_change(zone, amount_max(first.time, from), first.offset) &&
                   add_change(zone, amount_max(second.time, from), second.offset);
    }
    return is_valid;
}

/* A NUL follows the `size` bytes. A file of version 2 or later begins with a block for version 1,
 * which is skipped. */
static bool parse_file(const uint8_t *bytes, size_t size, Zone *zone)
{
    Block block;
    int64_t last_time = INT64_MIN;
    if (!find_block(bytes, bytes + size, sizeof(int32_t), &block)) {
        return false;
    }
    if (bytes[VERSION_POSITION] == '\0') {
        return add_transitions(zone, &block, &last_time);
    }
    if (!find_block(block.end, bytes + size, sizeof(int64_t), &block) ||
        !add_transitions(zone, &block, &last_time)) {
        return false;
    }
    const char *at = (const char *)block.end;
    if (!scan_character(&at, '\n')) {
        return false;
    }
    Footer footer = {0};
    bool is_empty = *at == '\n';
    return is_empty || (scan_footer(&at, &footer) && *at == '\n' &&
                        add_footer(zone, &footer, amount_min(last_time, END_TIME)));
}

/* NULL if the file cannot be opened. A dot is refused, so that no name leads out of `directory`. */
static char *read_file(const char *directory, const char *name, size_t *size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", directory, name);
    bool is_name = strlen(name) < ZONE_NAME_SIZE && strchr(name, '.') == NULL;
    FILE *file = is_name ? fopen(path, "re") : NULL;
    if (file == NULL) {
        return NULL;
    }
    char *bytes = stream_read_all(file, FILE_SIZE_MAX, size);
    fclose(file);
    return bytes;
}

bool zone_file_read(const char *name, Zone *zone, Error *error)
{
    snprintf(zone->name, sizeof(zone->name), "%s", name);
    zone->change_count = 0;
    if (strcmp(name, "UTC") == 0) {
        return true;
    }
    const char *chosen = getenv("TZDIR");
    const char *directory = text_is_given(chosen) ? chosen : DEFAULT_DIRECTORY;
    size_t size = 0;
    char *bytes = read_file(directory, name, &size);
    bool is_zone_file = bytes != NULL && text_starts_with(bytes, MAGIC);
    bool is_valid = is_zone_file && parse_file((const uint8_t *)bytes, size, zone);
    free(bytes);
    if (!is_zone_file) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "unknown time zone '%s'; give one of %s, such as Europe/Zurich", name,
                    directory);
    }
    return is_valid ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the zone file %s/%s is damaged; install tzdata again", directory, name);
}

int64_t zone_local_offset(int64_t time)
{
    time_t seconds = time;
    struct tm parts;
    return localtime_r(&seconds, &parts) != NULL ? parts.tm_gmtoff : 0;
}
