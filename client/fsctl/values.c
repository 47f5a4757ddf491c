#include "client/fsctl/values.h"

#include <strings.h>

#include "lib/common/number.h"
#include "lib/common/units.h"
#include "lib/engine/model/job_terms.h"
#include "proto/codec/message.h"

typedef bool NumberParser(const char *text, int64_t *number, Error *error);

static bool parse_job_state(const char *text, int64_t *state, Error *error)
{
    for (*state = JOB_PENDING; *state <= JOB_REQUEUED; (*state)++) {
        if (strcasecmp(text, job_state_name((JobState)*state)) == 0) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is not a state; choose from pending, running, suspended, finished, "
                "cancelled, lost, requeued",
                text);
}

static bool parse_time_above_zero(const char *text, int64_t *time, Error *error)
{
    return units_parse_time(text, time, error) &&
           (*time > 0 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "give a time after the first second of 1970"));
}

static NumberParser *number_parser(ValueKind kind)
{
    static NumberParser *const parsers[VALUE_SETTING + 1] = {
        [VALUE_COUNT] = units_parse_count,
        [VALUE_INTEGER] = units_parse_integer,
        [VALUE_DURATION] = units_parse_duration,
        [VALUE_TIME] = units_parse_time,
        [VALUE_TIME_ABOVE_ZERO] = parse_time_above_zero,
        [VALUE_MEMORY] = units_parse_memory,
        [VALUE_CORE_HOURS] = number_parse_typed_core_hours,
        [VALUE_JOB_STATE] = parse_job_state,
    };
    return parsers[kind];
}

static json_t *parse_names(const char *text)
{
    json_t *names = json_array();
    while (*text != '\0') {
        text += strspn(text, ", ");
        size_t length = strcspn(text, ",");
        size_t trimmed = length;
        while (trimmed > 0 && text[trimmed - 1] == ' ') {
            trimmed--;
        }
        if (trimmed > 0) {
            json_array_append_new(names, json_stringn(text, trimmed));
        }
        text += length;
    }
    return names;
}

static json_t *parse_setting(const char *text, Error *error)
{
    const char *equals = strchr(text, '=');
    if (equals == NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "'%s' has no value; write KEY=VALUE, such as order.policy=fifo", text);
        return NULL;
    }
    return json_pack("[{ss%ss}]", "key", text, (size_t)(equals - text), "value", equals + 1);
}

static json_t *parse_text(ValueKind kind, const char *text, Error *error)
{
    const char *fault = text_fault(text, strlen(text));
    if (fault != NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT, "the text %s", fault);
        return NULL;
    }
    Fraction fraction;
    bool is_fraction =
        kind == VALUE_FRACTION || (kind == VALUE_FRACTION_OR_NONE && strcmp(text, "none") != 0);
    if (is_fraction && !units_parse_fraction(text, &fraction, error)) {
        return NULL;
    }
    if (kind == VALUE_NAMES) {
        return parse_names(text);
    }
    if (kind == VALUE_TEXTS) {
        return json_pack("[s]", text);
    }
    return kind == VALUE_SETTING ? parse_setting(text, error) : json_string(text);
}

static json_t *parse_value(Arguments *arguments, ValueKind kind, const char *text, Error *error)
{
    if (kind == VALUE_NONE) {
        return json_true();
    }
    /* The API takes empty text for "not given", which would hide an unset shell variable. */
    if (text[strspn(text, kind == VALUE_NAMES ? ", " : "")] == '\0') {
        error_set(error, ERROR_INVALID_ARGUMENT, "it is empty; give a value");
        return NULL;
    }
    if (kind == VALUE_PATH) {
        arguments->paths[arguments->path_count] = text;
        return json_integer((json_int_t)arguments->path_count++);
    }
    NumberParser *parse_number = number_parser(kind);
    if (parse_number == NULL) {
        return parse_text(kind, text, error);
    }
    int64_t number = 0;
    return parse_number(text, &number, error) ? json_integer(number) : NULL;
}

/* The object that holds the last part of the path, which `*path` is moved on to. */
static json_t *ensure_parent(json_t *object, const char **path)
{
    for (const char *dot = strchr(*path, '.'); dot != NULL; dot = strchr(*path, '.')) {
        size_t length = (size_t)(dot - *path);
        if (json_object_getn(object, *path, length) == NULL) {
            json_object_setn_new(object, *path, length, json_object());
        }
        object = json_object_getn(object, *path, length);
        *path = dot + 1;
    }
    return object;
}

const json_t *value_find(const Arguments *arguments, const Parameter *parameter)
{
    const json_t *value = arguments->json;
    for (const char *path = parameter->path; *path != '\0'; path += *path == '.') {
        size_t length = strcspn(path, ".");
        value = json_object_getn(value, path, length);
        path += length;
    }
    return value;
}

bool value_store(Arguments *arguments, const Parameter *parameter, const char *text, Error *error)
{
    const char *key = parameter->path;
    json_t *parent = ensure_parent(arguments->json, &key);
    json_t *earlier = json_object_get(parent, key);
    if (earlier != NULL && !json_is_array(earlier) && parameter->kind != VALUE_NONE) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it is given twice; give it once");
    }
    json_t *value = parse_value(arguments, parameter->kind, text, error);
    if (json_is_array(earlier) && value != NULL) {
        json_array_extend(earlier, value);
        json_decref(value);
    } else if (value != NULL) {
        json_object_set_new(parent, key, value);
    }
    return value != NULL;
}
