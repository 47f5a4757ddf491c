/* Walks through JSON of any size, and parses only the values that are asked for.
 *
 * After a failure, every call does nothing, and json_stream_check gives the cause. */
#pragma once

#include <jansson.h>

#include "client/import/history/lines.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"

/* Begin with `lines`, and the rest zeroed. */
typedef struct {
    Lines *lines;
    const char *at;
    size_t left;        /* bytes from there on */
    int64_t line_feeds; /* that have been passed */
    ARRAY(char) value;
    Error failure;
} JsonStream;

/* The first character of the next value, or NUL at the end. */
char json_stream_peek(JsonStream *stream);

/* Steps into the next value, if it begins with that bracket. */
bool json_stream_enter(JsonStream *stream, char bracket);

/* Within an array: whether another item follows. If none does, it steps out. */
bool json_stream_next_item(JsonStream *stream);

/* The same within an object. A long key is cut. */
bool json_stream_next_member(JsonStream *stream, ShortText *key);

/* The next value, which the caller owns. NULL if it is not valid, or over 1 MiB. */
json_t *json_stream_read(JsonStream *stream);

/* Passes the next value. Only its brackets and quotes are checked. */
void json_stream_skip(JsonStream *stream);

bool json_stream_check(const JsonStream *stream, Error *error);
void json_stream_free(JsonStream *stream);
