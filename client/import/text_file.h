/* Reads a small file of UTF-8 text whole. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/common/error.h"

/* Without a byte-order mark; the caller frees it. The path "-" is standard input. Returns NULL on
 * failure, with a message that leaves out the path. */
char *text_file_read_any(const char *path, int mib_max, Error *error);

/* The same for a table: JSON is refused. */
char *text_file_read(const char *path, int mib_max, Error *error);

typedef struct Lines Lines;

/* The path "-" is standard input. NULL on failure, with a message that names the path. A file of
 * another kind, such as a workbook, has no lines, and lines_check says what it is. */
Lines *lines_open(const char *path, Error *error);

/* Raises the limit for a line from 64 KiB to 4 MiB. */
void lines_allow_long(Lines *lines);

bool lines_are_json(const Lines *lines);

/* For a file that is not read by lines: some more of its bytes, which last until the next call.
 * `*size` is 0 at the end, or on a failure. */
const char *lines_take_bytes(Lines *lines, size_t *size);

/* The next line that is not blank, without its end or a byte-order mark. The caller may change it
 * until the next call. NULL at the end, or on a failure that lines_check then gives. */
char *lines_next(Lines *lines);

/* The line that lines_next will give. */
const char *lines_peek(Lines *lines);

/* Of the latest line, from 1. */
int64_t lines_number(const Lines *lines);

bool lines_check(const Lines *lines, Error *error);

/* Puts the latest line's number before the message. Always false. */
bool lines_fail(const Lines *lines, Error *error);

void lines_close(Lines *lines);
