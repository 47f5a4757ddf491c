/* Turns the output of sacct --json into rows of fields like those of sacct's table, for sacct.c.
 *
 * The output can be gigabytes long, so it is streamed, and only the needed members of each job
 * are parsed. The file may also hold several outputs, a list of jobs, or one job after another. */
#include "client/import/sacct_fields.h"

#include <inttypes.h>
#include <jansson.h>

#include "lib/common/units.h"
#include "proto/codec/arena.h"

/* Slurm uses this number and larger ones for "not set" or "no limit". */
#define NO_VALUE INT64_C(0xFFFFFFFE)

enum {
    VALUE_SIZE_MAX = 1 << 20
};

/* ---- Streaming JSON ---- */

/* Walks through JSON of any size, and parses only the values that are asked for. To begin, set
 * `lines` and zero the rest. After a failure every call does nothing, and `failure` has the
 * cause. */
typedef struct {
    Lines *lines;
    const char *at;
    size_t left;        /* the number of bytes from `at` on */
    int64_t line_feeds; /* how many have been consumed */
    ARRAY(char) value;
    Error failure;
} JsonStream;

typedef struct {
    int64_t depth;
    bool is_in_string;
    bool is_escaped;
    bool is_complete;
} ValueScan;

static void json_stream_fail(JsonStream *stream, const char *what)
{
    if (stream->failure.code == ERROR_NONE) {
        error_set(&stream->failure, ERROR_INVALID_ARGUMENT, "line %" PRId64 ": the JSON %s",
                  stream->line_feeds + 1, what);
    }
}

static bool has_bytes(JsonStream *stream)
{
    if (stream->left == 0) {
        stream->at = lines_take_bytes(stream->lines, &stream->left);
    }
    return stream->left > 0 && stream->failure.code == ERROR_NONE;
}

static void consume(JsonStream *stream, size_t size)
{
    stream->at += size;
    stream->left -= size;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/* The first character of the next value, or NUL at the end. */
static char json_stream_peek(JsonStream *stream)
{
    while (has_bytes(stream) && is_blank(*stream->at)) {
        stream->line_feeds += *stream->at == '\n';
        consume(stream, 1);
    }
    if (!has_bytes(stream)) {
        return '\0';
    }
    if (*stream->at == '\0') {
        json_stream_fail(stream, "has NUL bytes");
    }
    return *stream->at;
}

/* Consumes the next character if it is `expected`, and returns whether it was. */
static bool json_stream_accept(JsonStream *stream, char expected)
{
    bool is_next = json_stream_peek(stream) == expected;
    if (is_next) {
        consume(stream, 1);
    }
    return is_next;
}

/* Returns whether the byte is part of the value. Sets `is_complete` once the value has ended. */
static bool scan_byte(ValueScan *scan, char byte)
{
    if (scan->is_in_string) {
        scan->is_in_string = scan->is_escaped || byte != '"';
        scan->is_escaped = !scan->is_escaped && byte == '\\';
        scan->is_complete = !scan->is_in_string && scan->depth == 0;
        return true;
    }
    bool closes = byte == '}' || byte == ']';
    if (scan->depth == 0 && (closes || byte == ',' || is_blank(byte))) {
        scan->is_complete = true;
        return false;
    }
    scan->is_in_string = byte == '"';
    scan->depth += (byte == '{' || byte == '[') - closes;
    scan->is_complete = closes && scan->depth == 0;
    return true;
}

/* Consumes the next value, and returns its size. Keeps its text in `value` if that is at most
 * `size_max` bytes, so 0 skips the value. Only its brackets and quotes are checked. */
static size_t scan_value(JsonStream *stream, size_t size_max)
{
    json_stream_peek(stream);
    ValueScan scan = {0};
    size_t total = 0;
    while (!scan.is_complete && has_bytes(stream)) {
        size_t size = 0;
        while (size < stream->left && !scan.is_complete && scan_byte(&scan, stream->at[size])) {
            stream->line_feeds += stream->at[size++] == '\n';
        }
        if (size > 0 && total + size <= size_max) {
            ARRAY_RESERVE(stream->value, total + size);
            memcpy(stream->value.items + total, stream->at, size);
        }
        total += size;
        consume(stream, size);
    }
    if (!scan.is_complete || total == 0) {
        json_stream_fail(stream, scan.is_complete ? "lacks a value" : "is cut short");
    }
    return total;
}

static bool is_value_buffered(const JsonStream *stream, size_t size)
{
    return stream->failure.code == ERROR_NONE && size <= VALUE_SIZE_MAX;
}

/* The next value, which the caller owns. NULL if it is not valid, or over 1 MiB. */
static json_t *json_stream_read(JsonStream *stream)
{
    size_t size = scan_value(stream, VALUE_SIZE_MAX);
    return is_value_buffered(stream, size)
               ? json_loadb(stream->value.items, size, JSON_DECODE_ANY, NULL)
               : NULL;
}

/* Within an array or an object: returns whether more follows, or else consumes the `bracket`. */
static bool has_more_before(JsonStream *stream, char bracket)
{
    json_stream_accept(stream, ',');
    if (json_stream_peek(stream) == '\0') {
        json_stream_fail(stream, "is cut short");
        return false;
    }
    return !json_stream_accept(stream, bracket);
}

/* As has_more_before, within an object. Also reads the member's key, and cuts a long one. */
static bool json_stream_next_member(JsonStream *stream, ShortText *key)
{
    if (!has_more_before(stream, '}')) {
        return false;
    }
    size_t size = json_stream_peek(stream) == '"' ? scan_value(stream, VALUE_SIZE_MAX) : 0;
    if (size == 0 || !is_value_buffered(stream, size) || !json_stream_accept(stream, ':')) {
        json_stream_fail(stream, has_bytes(stream) ? "lacks the name of a member" : "is cut short");
        return false;
    }
    size_t length = size - 2 < sizeof(key->text) ? size - 2 : sizeof(key->text) - 1;
    *(char *)mempcpy(key->text, stream->value.items + 1, length) = '\0';
    return true;
}

/* ---- The fields of one job ---- */

typedef struct {
    JsonStream stream;
    SacctSink sink;
    Arena arena; /* of one row's text */
    bool has[SACCT_FIELD_COUNT];
} JsonReader;

static const json_t *nested_member(const json_t *object, const char *outer, const char *inner)
{
    return json_object_get(json_object_get(object, outer), inner);
}

/* Slurm 22.05 has a number or null. Later versions may have {"set", "infinite", "number"}. */
static OptionalAmount number_of(const json_t *value)
{
    if (json_is_false(json_object_get(value, "set")) ||
        json_is_true(json_object_get(value, "infinite"))) {
        return (OptionalAmount){0};
    }
    const json_t *plain = json_is_object(value) ? json_object_get(value, "number") : value;
    double number = json_number_value(plain);
    bool is_set = json_is_number(plain) && number >= 0 && number < (double)NO_VALUE;
    return is_set ? amount_given((int64_t)number) : (OptionalAmount){0};
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static ShortText format_number(OptionalAmount number)
{
    return number.given ? units_format_name("", number.value) : (ShortText){""};
}

static ShortText format_time(int64_t time)
{
    return format_number((OptionalAmount){.given = time > 0, .value = time});
}

/* The job's id, as the column JobID shows it. */
static ShortText id_of(const json_t *job)
{
    int64_t array = number_of(nested_member(job, "array", "job_id")).value;
    OptionalAmount task = number_of(nested_member(job, "array", "task_id"));
    if (array > 0 && task.given) {
        return units_format("%" PRId64 "_%" PRId64, array, task.value);
    }
    int64_t leader = number_of(nested_member(job, "het", "job_id")).value;
    OptionalAmount offset = number_of(nested_member(job, "het", "job_offset"));
    if (leader > 0 && offset.given) {
        return units_format("%" PRId64 "+%" PRId64, leader, offset.value);
    }
    return format_number(number_of(json_object_get(job, "job_id")));
}

/* From Slurm 23.11 the state is a list, in which a run that was requeued is ["PENDING",
 * "REQUEUED"]. */
static const char *state_of(const json_t *job)
{
    const json_t *state = nested_member(job, "state", "current");
    for (size_t i = 1; i < json_array_size(state); i++) {
        const char *flag = text_of(json_array_get(state, i));
        if (text_starts_with(flag, "REQUEUE") || strcmp(flag, "RESIZING") == 0) {
            return flag;
        }
    }
    return text_of(json_is_array(state) ? json_array_get(state, 0) : state);
}

/* The job's own value for the key, or else that of its association. */
static const char *job_or_association_text(const json_t *job, const char *key)
{
    const char *own = text_of(json_object_get(job, key));
    return own[0] != '\0' ? own : text_of(nested_member(job, "association", key));
}

static void set_text(JsonReader *reader, SacctFields *fields, SacctField field, const char *text)
{
    fields->text[field] = arena_copy_text(&reader->arena, text);
}

/* Sets the field to the list, as the column AllocTRES shows it. */
static void set_tres(JsonReader *reader, SacctFields *fields, const json_t *list)
{
    TextBuffer text = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *tres = json_array_get(list, i);
        const char *name = text_of(json_object_get(tres, "name"));
        OptionalAmount count = number_of(json_object_get(tres, "count"));
        if (count.given) {
            text_append(&text, "%s%s%s=%" PRId64 ",", text_of(json_object_get(tres, "type")),
                        name[0] != '\0' ? "/" : "", name, count.value);
        }
    }
    set_text(reader, fields, SACCT_TRES, text.count > 0 ? text.items : "");
    ARRAY_FREE(text);
}

static void set_times(JsonReader *reader, SacctFields *fields, const json_t *times)
{
    OptionalAmount elapsed = number_of(json_object_get(times, "elapsed"));
    OptionalAmount suspended = number_of(json_object_get(times, "suspended"));
    OptionalAmount limit = number_of(json_object_get(times, "limit"));
    int64_t submit = number_of(json_object_get(times, "submission")).value;
    int64_t eligible = number_of(json_object_get(times, "eligible")).value;
    int64_t start = number_of(json_object_get(times, "start")).value;
    int64_t end = number_of(json_object_get(times, "end")).value;
    /* Some versions print the eligible time as the start. */
    if (start > 0 && start == eligible && elapsed.given && suspended.given) {
        start = amount_max(start, end - elapsed.value - suspended.value);
    }
    set_text(reader, fields, SACCT_SUBMIT, format_time(submit).text);
    set_text(reader, fields, SACCT_ELIGIBLE, format_time(eligible).text);
    set_text(reader, fields, SACCT_START, format_time(start).text);
    set_text(reader, fields, SACCT_END, format_time(end).text);
    set_text(reader, fields, SACCT_RAW_ELAPSED, format_number(elapsed).text);
    set_text(reader, fields, SACCT_SUSPENDED, format_number(suspended).text);
    set_text(reader, fields, SACCT_RAW_LIMIT,
             limit.given ? format_number(limit).text : "UNLIMITED");
}

static void set_fields(JsonReader *reader, SacctFields *fields, const json_t *job)
{
    char *nothing = arena_copy_text(&reader->arena, "");
    for (SacctField field = SACCT_ID; field < SACCT_FIELD_COUNT; field++) {
        fields->text[field] = nothing;
    }
    set_text(reader, fields, SACCT_ID, id_of(job).text);
    set_text(reader, fields, SACCT_RAW_ID,
             format_number(number_of(json_object_get(job, "job_id"))).text);
    set_text(reader, fields, SACCT_USER, job_or_association_text(job, "user"));
    set_text(reader, fields, SACCT_ACCOUNT, job_or_association_text(job, "account"));
    set_text(reader, fields, SACCT_CLUSTER, job_or_association_text(job, "cluster"));
    set_text(reader, fields, SACCT_PARTITION, text_of(json_object_get(job, "partition")));
    set_text(reader, fields, SACCT_QOS, text_of(json_object_get(job, "qos")));
    set_text(reader, fields, SACCT_STATE, state_of(job));
    set_text(reader, fields, SACCT_NODE_LIST, text_of(json_object_get(job, "nodes")));
    set_tres(reader, fields, nested_member(job, "tres", "allocated"));
    set_times(reader, fields, json_object_get(job, "time"));
    reader->has[SACCT_PARTITION] = json_object_get(job, "partition") != NULL;
}

static bool check_job(const json_t *job, const char *bad_key, Error *error)
{
    if (bad_key != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "its \"%s\" is not valid JSON", bad_key);
    }
    return (json_is_object(json_object_get(job, "time")) &&
            json_is_object(json_object_get(job, "tres"))) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it is not a job of sacct --json, which has \"time\" and \"tres\"");
}

/* ---- Finding the jobs in the output ---- */

typedef struct {
    int64_t line;
    json_t *wanted;
    const char *bad_key; /* of a wanted member that could not be parsed */
} WantedMembers;

/* Parses the member's value if it is needed, and else skips it. */
static void read_member(JsonStream *stream, const char *name, WantedMembers *members)
{
    static const char *const keys[] = {"account", "array",  "association", "cluster",   "errors",
                                       "het",     "job_id", "nodes",       "partition", "qos",
                                       "state",   "time",   "tres",        "user"};
    size_t i = 0;
    while (i < COUNT_OF(keys) && strcmp(name, keys[i]) != 0) {
        i++;
    }
    if (i == COUNT_OF(keys)) {
        scan_value(stream, 0);
    } else if (json_object_set_new_nocheck(members->wanted, name, json_stream_read(stream)) != 0) {
        members->bad_key = keys[i];
    }
}

static bool pass_job_to_sink(JsonReader *reader, const WantedMembers *job, Error *error)
{
    if (!error_check(&reader->stream.failure, error)) {
        return false;
    }
    SacctFields fields = {.line = job->line, .has = reader->has};
    Error fault;
    bool is_job = check_job(job->wanted, job->bad_key, &fault);
    if (is_job) {
        set_fields(reader, &fields, job->wanted);
    }
    bool is_taken = reader->sink.take(reader->sink.context, &fields, is_job ? NULL : &fault, error);
    arena_reset(&reader->arena);
    return is_taken;
}

/* Reads a list of jobs, after its opening bracket. */
static bool read_jobs(JsonReader *reader, Error *error)
{
    JsonStream *stream = &reader->stream;
    bool is_read = true;
    while (is_read && has_more_before(stream, ']')) {
        WantedMembers job = {.line = stream->line_feeds + 1, .wanted = json_object()};
        if (json_stream_accept(stream, '{')) {
            for (ShortText key; json_stream_next_member(stream, &key);) {
                read_member(stream, key.text, &job);
            }
        } else {
            scan_value(stream, 0);
        }
        is_read = pass_job_to_sink(reader, &job, error);
        json_decref(job.wanted);
    }
    return is_read;
}

static bool refuse_without_jobs(const json_t *output, Error *error)
{
    const json_t *first = json_array_get(json_object_get(output, "errors"), 0);
    if (first != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has no jobs, but an error of Slurm's: %s",
                    text_of(json_object_get(first, "description")));
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "it is JSON, but not that of sacct --json, which has a list \"jobs\"");
}

/* Reads a whole output or a single job, after its opening brace. */
static bool read_object(JsonReader *reader, Error *error)
{
    JsonStream *stream = &reader->stream;
    WantedMembers members = {.line = stream->line_feeds + 1, .wanted = json_object()};
    bool has_jobs = false;
    bool is_read = true;
    for (ShortText key; is_read && json_stream_next_member(stream, &key);) {
        if (strcmp(key.text, "jobs") == 0 && json_stream_accept(stream, '[')) {
            has_jobs = true;
            is_read = read_jobs(reader, error);
        } else {
            read_member(stream, key.text, &members);
        }
    }
    if (is_read && !has_jobs) {
        is_read = json_object_get(members.wanted, "job_id") != NULL
                      ? pass_job_to_sink(reader, &members, error)
                      : refuse_without_jobs(members.wanted, error);
    }
    json_decref(members.wanted);
    return is_read;
}

bool sacct_json_read(Lines *lines, SacctSink sink, Error *error)
{
    JsonReader reader = {
        .stream.lines = lines,
        .sink = sink,
        .has = {[SACCT_END] = true, [SACCT_CLUSTER] = true},
    };
    JsonStream *stream = &reader.stream;
    bool is_read = true;
    while (is_read && json_stream_peek(stream) != '\0') {
        if (json_stream_accept(stream, '{')) {
            is_read = read_object(&reader, error);
        } else if (json_stream_accept(stream, '[')) {
            is_read = read_jobs(&reader, error);
        } else {
            is_read = FAIL(error, ERROR_INVALID_ARGUMENT,
                           "line %" PRId64 ": other text follows the JSON; remove it",
                           stream->line_feeds + 1);
        }
    }
    is_read = error_check(&stream->failure, error) && is_read;
    ARRAY_FREE(stream->value);
    arena_free(&reader.arena);
    return is_read;
}
