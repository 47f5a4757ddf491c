/* Reads a trace in the Standard Workload Format. */
#include "client/replay/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>
#include <zlib.h>

#include "lib/site/resources.h"

enum {
    FIELD_ID = 0,
    FIELD_SUBMIT_TIME = 1,
    FIELD_RUN_TIME = 3,
    FIELD_CORES = 4,
    FIELD_TIME_LIMIT = 8,
    FIELD_USER = 11,
    FIELD_GROUP = 12,
    FIELD_COUNT = 18,
    LINE_SIZE = 1 << 16,
};

#define BLANKS " \t\r\n\f\v"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Beyond this, a double does not hold every whole number. */
#define FIELD_VALUE_MAX 9e15

/* Submission times may be epoch seconds, and must leave the replay room before the year 9999. */
#define SUBMIT_TIME_MAX (TIME_MAX / 2)

static bool read_comment(Trace *trace, char *comment, Error *error)
{
    char *rest = NULL;
    bool is_labelled = strchr(comment, ':') != NULL;
    const char *label = strtok_r(comment, ";:" BLANKS, &rest);
    if (trace->cores != 0 || !is_labelled || label == NULL || strcasecmp(label, "MaxProcs") != 0) {
        return true;
    }
    const char *value = strtok_r(NULL, ":" BLANKS, &rest);
    return value == NULL || units_parse_integer(value, &trace->cores, error) ||
           FAIL_IN(error, "MaxProcs");
}

/* Some logs give fractions of a second, which are rounded. */
static bool read_field(const char *text, int64_t *value)
{
    char *end = NULL;
    *value = strtoll(text, &end, 10);
    double real = *end == '\0' ? (double)*value : strtod(text, &end);
    if (*end != '\0' || !(fabs(real) <= FIELD_VALUE_MAX)) {
        return false;
    }
    *value = llround(real);
    return true;
}

static bool read_fields(char *line, int64_t fields[FIELD_COUNT], Error *error)
{
    size_t count = 0;
    char *rest = NULL;
    line[strcspn(line, ";")] = '\0';
    for (char *text = strtok_r(line, BLANKS, &rest); text; text = strtok_r(NULL, BLANKS, &rest)) {
        if (count < FIELD_COUNT && !read_field(text, &fields[count])) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "field %zu, '%.40s', is not a number of up to 15 digits; the Standard "
                        "Workload Format has numbers separated by blanks",
                        count + 1, text);
        }
        count++;
    }
    return count == FIELD_COUNT ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it has %zu fields; a job in the Standard Workload Format has %d", count,
                FIELD_COUNT);
}

static TraceUser *ensure_user(Trace *trace, int64_t group, int64_t number)
{
    ShortText name = units_format("user%" PRId64, number);
    ShortText project = group == -1 ? name : units_format("group%" PRId64, group);
    return trace_ensure_user(trace, project.text, name.text);
}

static bool check_job(const TraceJob *job, Error *error)
{
    if (job->submit_time < 0 || job->submit_time > SUBMIT_TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the submit time, %" PRId64 ", is out of range; give seconds from 0",
                    job->submit_time);
    }
    if (job->time_limit > DURATION_MAX ||
        amount_multiply(job->cores, job->time_limit) == INT64_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the job asks for over 100 years, or over 2^63 core-seconds; check its times");
    }
    return true;
}

static bool read_job(Trace *trace, char *line, Error *error)
{
    int64_t fields[FIELD_COUNT];
    if (!read_fields(line, fields, error)) {
        return false;
    }
    if (trace->cores < 1 || trace->cores > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "no '; MaxProcs: N' line with N from 1 to 10^12 comes before the first job; "
                    "give --cores");
    }
    TraceJob job = {
        .id = fields[FIELD_ID],
        .submit_time = fields[FIELD_SUBMIT_TIME],
        .time_limit = fields[fields[FIELD_TIME_LIMIT] > 0 ? FIELD_TIME_LIMIT : FIELD_RUN_TIME],
        .cores = fields[FIELD_CORES],
        .width = fields[FIELD_CORES],
    };
    job.run_time = amount_min(fields[FIELD_RUN_TIME], job.time_limit);
    if (job.run_time <= 0 || job.cores <= 0 || job.cores > trace->cores) {
        ARRAY_PUSH(trace->skipped_ids, job.id);
        return true;
    }
    if (!check_job(&job, error)) {
        return false;
    }
    job.user = ensure_user(trace, fields[FIELD_GROUP], fields[FIELD_USER]);
    trace_add_job(trace, job);
    return true;
}

static bool read_line(Trace *trace, char *line, size_t length, Error *error)
{
    if (length == LINE_SIZE - 1) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "it is longer than the limit of 64 KiB; end each job with a line feed");
    }
    if (strlen(line) != length) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has NUL bytes; save the file as UTF-8 text");
    }
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        line += strlen(BYTE_ORDER_MARK);
    }
    line += strspn(line, BLANKS);
    if (*line == ';') {
        return read_comment(trace, line, error);
    }
    return *line == '\0' || read_job(trace, line, error);
}

static bool check_stream(gzFile file, Error *error)
{
    int code = Z_OK;
    gzerror(file, &code);
    return code == Z_OK ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s",
                code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged or cut short");
}

/* Gives the next line without its end, be that LF, CR LF or CR. False when there are no more. */
static bool next_line(gzFile file, char line[LINE_SIZE], size_t *length)
{
    int byte = gzgetc(file);
    for (*length = 0; byte >= 0 && byte != '\n' && byte != '\r' && *length < LINE_SIZE - 1;) {
        line[(*length)++] = (char)byte;
        byte = gzgetc(file);
    }
    line[*length] = '\0';
    int following = byte == '\r' ? gzgetc(file) : -1;
    if (following >= 0 && following != '\n') {
        gzungetc(following, file);
    }
    return byte >= 0 || *length > 0;
}

static bool read_lines(Trace *trace, gzFile file, Error *error)
{
    char line[LINE_SIZE];
    size_t length = 0;
    for (size_t number = 1; next_line(file, line, &length); number++) {
        if (!check_stream(file, error)) {
            return false;
        }
        if (!read_line(trace, line, length, error)) {
            return FAIL_IN(error, "line %zu", number);
        }
    }
    return check_stream(file, error);
}

static bool check_has_jobs(const Trace *trace, Error *error)
{
    if (trace->jobs.count > 0) {
        return true;
    }
    if (trace->skipped_ids.count == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has no jobs, only comments or nothing");
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "all its jobs were skipped, for having no run time (field 4), or cores (field 5) "
                "outside 1 to %" PRId64,
                trace->cores);
}

bool trace_read(Trace *trace, const char *path, int64_t cores, Error *error)
{
    *trace = (Trace){.cores = cores};
    gzFile file = gzopen(path, "rbe");
    if (file == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    }
    bool is_valid = read_lines(trace, file, error) && check_has_jobs(trace, error);
    gzclose(file);
    return is_valid || FAIL_IN(error, "%s", path);
}
