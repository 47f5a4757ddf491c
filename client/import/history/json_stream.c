#include "client/import/history/json_stream.h"

#include <inttypes.h>

enum {
    VALUE_SIZE_MAX = 1 << 20
};

/* How far a value has been passed. */
typedef struct {
    int64_t depth;
    bool is_in_string;
    bool is_escaped;
    bool is_whole;
} Scan;

static void fail(JsonStream *stream, const char *what)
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

static void pass(JsonStream *stream, size_t size)
{
    stream->at += size;
    stream->left -= size;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

char json_stream_peek(JsonStream *stream)
{
    while (has_bytes(stream) && is_blank(*stream->at)) {
        stream->line_feeds += *stream->at == '\n';
        pass(stream, 1);
    }
    if (!has_bytes(stream)) {
        return '\0';
    }
    if (*stream->at == '\0') {
        fail(stream, "has NUL bytes");
    }
    return *stream->at;
}

bool json_stream_enter(JsonStream *stream, char bracket)
{
    bool is_next = json_stream_peek(stream) == bracket;
    if (is_next) {
        pass(stream, 1);
    }
    return is_next;
}

/* Returns false, and the value is whole, if the byte is the first after it. */
static bool scan_byte(Scan *scan, char byte)
{
    if (scan->is_in_string) {
        scan->is_in_string = scan->is_escaped || byte != '"';
        scan->is_escaped = !scan->is_escaped && byte == '\\';
        scan->is_whole = !scan->is_in_string && scan->depth == 0;
        return true;
    }
    bool closes = byte == '}' || byte == ']';
    if (scan->depth == 0 && (closes || byte == ',' || is_blank(byte))) {
        scan->is_whole = true;
        return false;
    }
    scan->is_in_string = byte == '"';
    scan->depth += (byte == '{' || byte == '[') - closes;
    scan->is_whole = closes && scan->depth == 0;
    return true;
}

/* Keeps the value's text, if `size_max` allows. Returns its size. */
static size_t pass_value(JsonStream *stream, size_t size_max)
{
    json_stream_peek(stream);
    Scan scan = {0};
    size_t total = 0;
    while (!scan.is_whole && has_bytes(stream)) {
        size_t size = 0;
        while (size < stream->left && !scan.is_whole && scan_byte(&scan, stream->at[size])) {
            stream->line_feeds += stream->at[size++] == '\n';
        }
        if (size > 0 && total + size <= size_max) {
            ARRAY_RESERVE(stream->value, total + size);
            memcpy(stream->value.items + total, stream->at, size);
        }
        total += size;
        pass(stream, size);
    }
    if (!scan.is_whole || total == 0) {
        fail(stream, scan.is_whole ? "lacks a value" : "is cut short");
    }
    return total;
}

static bool is_kept(const JsonStream *stream, size_t size)
{
    return stream->failure.code == ERROR_NONE && size <= VALUE_SIZE_MAX;
}

json_t *json_stream_read(JsonStream *stream)
{
    size_t size = pass_value(stream, VALUE_SIZE_MAX);
    return is_kept(stream, size) ? json_loadb(stream->value.items, size, JSON_DECODE_ANY, NULL)
                                 : NULL;
}

void json_stream_skip(JsonStream *stream)
{
    pass_value(stream, 0);
}

static bool has_more_before(JsonStream *stream, char bracket)
{
    json_stream_enter(stream, ',');
    if (json_stream_peek(stream) == '\0') {
        fail(stream, "is cut short");
        return false;
    }
    return !json_stream_enter(stream, bracket);
}

bool json_stream_next_item(JsonStream *stream)
{
    return has_more_before(stream, ']');
}

bool json_stream_next_member(JsonStream *stream, ShortText *key)
{
    if (!has_more_before(stream, '}')) {
        return false;
    }
    size_t size = json_stream_peek(stream) == '"' ? pass_value(stream, VALUE_SIZE_MAX) : 0;
    if (size == 0 || !is_kept(stream, size) || !json_stream_enter(stream, ':')) {
        fail(stream, has_bytes(stream) ? "lacks the name of a member" : "is cut short");
        return false;
    }
    size_t length = size - 2 < sizeof(key->text) ? size - 2 : sizeof(key->text) - 1;
    *(char *)mempcpy(key->text, stream->value.items + 1, length) = '\0';
    return true;
}

bool json_stream_check(const JsonStream *stream, Error *error)
{
    if (stream->failure.code != ERROR_NONE) {
        *error = stream->failure;
    }
    return stream->failure.code == ERROR_NONE;
}

void json_stream_free(JsonStream *stream)
{
    ARRAY_FREE(stream->value);
}
