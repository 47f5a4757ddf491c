#include "client/import/swf.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "lib/common/amount.h"

#define BLANKS " \t\r\n\f\v"

/* Beyond this, a double does not hold every whole number. */
#define FIELD_VALUE_MAX 9e15

enum {
    FIELD_DIGITS_MAX = 15,
    STATUS_FIRST_PART = 2,
    STATUS_LAST_PART = 4,
    STATUS_CANCELLED = 5,
};

bool swf_is_comment(const char *line)
{
    return line[strspn(line, BLANKS)] == ';';
}

bool swf_read_label(const char *comment, const char *label, int64_t *value, Error *error)
{
    const char *word = comment + strspn(comment, ";:" BLANKS);
    size_t length = strcspn(word, ";:" BLANKS);
    if (*value != 0 || strchr(comment, ':') == NULL || length != strlen(label) ||
        strncasecmp(word, label, length) != 0) {
        return true;
    }
    const char *rest = word + length + strspn(word + length, ":" BLANKS);
    ShortText number = units_format("%.*s", (int)strcspn(rest, ":" BLANKS), rest);
    return *rest == '\0' || units_parse_integer(number.text, value, error) ||
           FAIL_IN(error, "%s", label);
}

static bool ends_field(char letter)
{
    return letter == '\0' || isspace((unsigned char)letter);
}

static char *skip_blanks(char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    return text;
}

/* Returns where the field ends, or NULL if it is not a number. Some logs give fractions of a
 * second, which are rounded. Nearly all fields are short integers, which are parsed by hand because
 * strtoll would take a tenth of a replay's time. */
static char *read_field(char *text, int64_t *value)
{
    char *digits = text + (*text == '-');
    char *end = digits;
    int64_t whole = 0;
    for (; *end >= '0' && *end <= '9' && end - digits < FIELD_DIGITS_MAX; end++) {
        whole = 10 * whole + (*end - '0');
    }
    if (end > digits && ends_field(*end)) {
        *value = *text == '-' ? -whole : whole;
        return end;
    }
    double real = strtod(text, &end);
    *value = fabs(real) <= FIELD_VALUE_MAX ? llround(real) : 0;
    return ends_field(*end) && fabs(real) <= FIELD_VALUE_MAX ? end : NULL;
}

bool swf_read_fields(char *line, int64_t fields[SWF_FIELD_COUNT], Error *error)
{
    size_t count = 0;
    line[strcspn(line, ";")] = '\0';
    for (char *text = skip_blanks(line); *text != '\0'; count++) {
        char *end = count < SWF_FIELD_COUNT ? read_field(text, &fields[count])
                                            : text + strcspn(text, BLANKS);
        if (end == NULL) {
            text[strcspn(text, BLANKS)] = '\0';
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "field %zu, '%.40s', is not a number of up to 15 digits; the Standard "
                        "Workload Format has numbers separated by blanks",
                        count + 1, text);
        }
        text = skip_blanks(end);
    }
    return count == SWF_FIELD_COUNT ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it has %zu field%s; a job in the Standard Workload Format has %d", count,
                count == 1 ? "" : "s", SWF_FIELD_COUNT);
}

ShortText swf_user_name(const int64_t fields[SWF_FIELD_COUNT])
{
    return units_format_name("user", fields[SWF_USER]);
}

ShortText swf_project_name(const int64_t fields[SWF_FIELD_COUNT])
{
    int64_t group = fields[SWF_GROUP];
    return group == -1 ? swf_user_name(fields) : units_format_name("group", group);
}

static const char *reason_to_skip(const int64_t fields[SWF_FIELD_COUNT])
{
    if (fields[SWF_STATUS] >= STATUS_FIRST_PART && fields[SWF_STATUS] <= STATUS_LAST_PART) {
        return "parts of a job, whose own line has the usage";
    }
    return fields[SWF_RUN_TIME] <= 0 || fields[SWF_CORES] <= 0 ? "no run time or no cores" : NULL;
}

static bool read_job(char *line, int64_t number, int64_t origin, RunSink sink, Error *error)
{
    int64_t fields[SWF_FIELD_COUNT];
    Error fault;
    if (!swf_read_fields(line, fields, &fault)) {
        return run_sink_take_bad(sink, number, &fault, error);
    }
    ShortText id = units_format_name("", fields[SWF_ID]);
    ShortText user = swf_user_name(fields);
    ShortText project = swf_project_name(fields);
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    size.cores = fields[SWF_CORES];
    Fairshare__V1__PastRun run = FAIRSHARE__V1__PAST_RUN__INIT;
    run.line = number;
    run.id = id.text;
    run.user = user.text;
    run.project = project.text;
    run.size = &size;
    run.only_cores = true;
    run.submit_time = amount_add(origin, fields[SWF_SUBMIT_TIME]);
    run.start_time = amount_add(run.submit_time, amount_max(fields[SWF_WAIT_TIME], 0));
    run.run_time = fields[SWF_RUN_TIME];
    run.end_time = amount_add(run.start_time, run.run_time);
    run.time_limit = fields[SWF_TIME_LIMIT] > 0 ? fields[SWF_TIME_LIMIT] : run.run_time;
    run.outcome = fields[SWF_STATUS] == STATUS_CANCELLED ? FAIRSHARE__V1__OUTCOME__OUTCOME_CANCELLED
                                                         : FAIRSHARE__V1__OUTCOME__OUTCOME_FINISHED;
    RunLine run_line = {
        .run = &run, .number = fields[SWF_ID], .skip_reason = reason_to_skip(fields)};
    if (run_line.skip_reason == NULL && run.submit_time < EPOCH_TIME_MIN) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "no '; UnixStartTime: N' line says when the log began; give --origin");
    }
    return sink.take(sink.context, &run_line, error);
}

bool swf_read_history(Lines *lines, int64_t origin, RunSink sink, int64_t *cores, Error *error)
{
    for (char *line = lines_next(lines); line != NULL; line = lines_next(lines)) {
        bool is_read = swf_is_comment(line)
                           ? swf_read_label(line, "UnixStartTime", &origin, error) &&
                                 swf_read_label(line, "MaxProcs", cores, error)
                           : read_job(line, lines_number(lines), origin, sink, error);
        if (!is_read) {
            return lines_fail_with_number(lines, error);
        }
    }
    return lines_check(lines, error);
}
