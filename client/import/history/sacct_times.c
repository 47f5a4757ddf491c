#include "client/import/history/sacct_times.h"

#include <ctype.h>
#include <string.h>

#include "client/import/history/resizes.h"
#include "lib/common/calendar.h"
#include "lib/common/units.h"

/* Slurm is younger. It shows a time that it never set as 1970. */
#define EARLIEST_TIME (30 * SECONDS_PER_YEAR)

/* The two instants that a time may mean, in order. They differ only in a repeated hour. */
typedef struct {
    int64_t of[2];
    bool is_local;
    int64_t as_utc; /* what a local time would be in UTC */
} Readings;

static int64_t offset_at(const Zone *zone, int64_t time)
{
    return zone != NULL ? zone_offset(zone, time) : zone_local_offset(time);
}

static bool is_wall_time(const char *text)
{
    return strchr(text, '-') != NULL && strpbrk(text + strcspn(text, "Tt "), "Zz+-") == NULL;
}

static bool read_time(const SacctFields *fields, SacctField field, const Zone *zone,
                      Readings *readings, Error *error)
{
    const char *text = fields->text[field];
    int64_t time = 0;
    if (!units_parse_time(text, &time, error) || strlen(text) < strlen("999999999") ||
        (strchr(text, '-') != NULL && strchr(text, ':') == NULL)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s '%.40s' is not a whole date and time",
                    sacct_field_title(field), text);
    }
    *readings = (Readings){{time, time}, is_wall_time(text), time};
    if (!readings->is_local) {
        return true;
    }
    int64_t before = offset_at(zone, time - SECONDS_PER_DAY);
    int64_t after = offset_at(zone, time + SECONDS_PER_DAY);
    bool fits_before = before == after || offset_at(zone, time - before) == before;
    bool fits_after = before == after || offset_at(zone, time - after) == after;
    readings->of[0] = time - (fits_before ? before : after);
    readings->of[1] = time - (fits_after ? after : before);
    return fits_before || fits_after ||
           FAIL(error, SACCT_FILE_IS_UNFIT,
                "the clocks skip %s in this time zone; name the one that sacct ran in", text);
}

/* [D-]HH:MM:SS or MM:SS. Does nothing for an empty field. */
static bool read_length(const SacctFields *fields, SacctField field, int64_t unit,
                        OptionalAmount *seconds, Error *error)
{
    const char *text = fields->text[field];
    if (text[0] == '\0' || seconds->given) {
        return true;
    }
    const char *colon = strchr(text, ':');
    bool lacks_hours = colon != NULL && colon == strrchr(text, ':');
    bool is_read = colon != NULL
                       ? units_parse_duration(lacks_hours ? units_format("00:%s", text).text : text,
                                              &seconds->value, error)
                       : units_parse_count(text, &seconds->value, error);
    *seconds = amount_given(amount_multiply(seconds->value, colon != NULL ? 1 : unit));
    return (is_read && seconds->value <= DURATION_MAX) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s '%.40s' is not a length of time",
                sacct_field_title(field), text);
}

/* UNLIMITED, Partition_Limit and INVALID are no limit of the job's own. */
static bool read_limit(const SacctFields *fields, Fairshare__V1__PastRun *run, Error *error)
{
    SacctField field = fields->text[SACCT_RAW_LIMIT][0] != '\0' ? SACCT_RAW_LIMIT : SACCT_LIMIT;
    OptionalAmount limit = {0};
    if (isalpha((unsigned char)fields->text[field][0])) {
        return true;
    }
    bool is_read = read_length(fields, field, SECONDS_PER_MINUTE, &limit, error);
    run->time_limit = amount_or(limit, run->run_time);
    return is_read;
}

/* The pair whose distance exceeds `length` by the least. */
static Span choose_span(Readings submit, Readings start, Readings end, int64_t length)
{
    Span best = {start.of[0], end.of[1]};
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        for (size_t j = 0; j < 2; j++) {
            int64_t excess = end.of[j] - start.of[i] - length;
            bool is_possible = excess >= 0 && (i == 1 || start.of[i] >= submit.of[0]);
            if (is_possible && excess < least) {
                least = excess;
                best = (Span){start.of[i], end.of[j]};
            }
        }
    }
    return best;
}

/* Leaves `readings` as they are for a time that Slurm does not know. */
static bool read_optional(const SacctFields *fields, SacctField field, const Zone *zone,
                          Readings *readings, Error *error)
{
    const char *text = fields->text[field];
    return !sacct_time_is_known(text) || read_time(fields, field, zone, readings, error);
}

/* Elapsed is longer than the span if the times have lost their seconds, or if they are read in a
 * zone whose clocks did not go back. Otherwise they were cut to a window, and the span counts. */
static bool span_may_be_short_by(int64_t seconds, bool is_local)
{
    return seconds < SECONDS_PER_MINUTE || (is_local && seconds == SECONDS_PER_HOUR);
}

static bool set_span(RunLine *line, Span span, int64_t run_time, bool is_local, Error *error)
{
    int64_t length = span.until - span.from;
    if (run_time > 0 && span.from < EARLIEST_TIME) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "its Start is before the year 2000");
    }
    if (run_time > 0 && !span_may_be_short_by(run_time - length, is_local)) {
        if (length < 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "its End is before its Start");
        }
        run_time = length;
        line->is_shortened = true;
    }
    line->run->start_time = span.from;
    line->run->run_time = run_time;
    line->run->end_time = amount_max(span.until, span.from + run_time);
    return true;
}

static void set_waiting_times(Fairshare__V1__PastRun *run, int64_t submit_time,
                              int64_t eligible_time)
{
    /* The row that follows a resize is submitted then, but may keep the job's first start. */
    if (submit_time > run->start_time && submit_time <= run->end_time) {
        resize_begin_run(run, submit_time);
    }
    run->submit_time =
        submit_time >= EARLIEST_TIME ? amount_min(submit_time, run->start_time) : run->start_time;
    if (eligible_time > run->submit_time) {
        run->not_before = amount_min(eligible_time, run->start_time);
    }
}

bool sacct_times_read(const SacctFields *fields, const Zone *zone, RunLine *line, Error *error)
{
    Fairshare__V1__PastRun *run = line->run;
    OptionalAmount elapsed = {0};
    OptionalAmount suspended = {0};
    Readings start = {0};
    if (!read_time(fields, SACCT_START, zone, &start, error) ||
        !read_length(fields, SACCT_RAW_ELAPSED, 1, &elapsed, error) ||
        !read_length(fields, SACCT_ELAPSED, 1, &elapsed, error) ||
        !read_length(fields, SACCT_SUSPENDED, 1, &suspended, error)) {
        return false;
    }
    int64_t length = elapsed.value + suspended.value;
    Readings end = {.of = {start.of[0] + length, start.of[1] + length}};
    Readings submit = start;
    Readings eligible = {0};
    bool was_held = strcmp(fields->text[SACCT_ELIGIBLE], fields->text[SACCT_SUBMIT]) != 0;
    if (!read_optional(fields, SACCT_END, zone, &end, error) ||
        !read_optional(fields, SACCT_SUBMIT, zone, &submit, error) ||
        (was_held && !read_optional(fields, SACCT_ELIGIBLE, zone, &eligible, error))) {
        return false;
    }
    Span span = choose_span(submit, start, end, length);
    int64_t run_time = amount_or(elapsed, amount_max(span.until - span.from - suspended.value, 0));
    if (!set_span(line, span, run_time, start.is_local, error)) {
        return false;
    }
    if (start.is_local) {
        run->optional_utc_offset_case = FAIRSHARE__V1__PAST_RUN__OPTIONAL_UTC_OFFSET_UTC_OFFSET;
        run->utc_offset = (int32_t)(start.as_utc - span.from);
    }
    set_waiting_times(run, submit.of[0], eligible.of[0]);
    return read_limit(fields, run, error);
}
