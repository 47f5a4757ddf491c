/* Reads the text files that users give to imports and replays. The path "-" is standard input.
 *
 * A small file is read whole with text_file_read. A file of any size, plain or gzipped, is read
 * with lines_open, then lines_next until that returns NULL, then lines_check and lines_close.
 *
 * Both ways recognise other kinds of file by their first bytes, such as an Excel workbook or a
 * log of PBS. The error then names the kind, and says how to convert it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/common/error.h"

/* Returns the file's UTF-8 text without a byte-order mark. The caller frees it. Returns NULL on
 * failure, with a message that does not name the path. */
char *text_file_read(const char *path, int mib_max, Error *error);

/* Whether a text that begins with `head` looks like JSON. */
bool text_is_json(const char *head);

typedef struct Lines Lines;

/* Returns NULL if the file cannot be opened, with a message that names the path. A file of
 * another kind opens but has no lines, and lines_check then gives the error. */
Lines *lines_open(const char *path, Error *error);

/* Raises the limit for a line from 64 KiB to 4 MiB. */
void lines_allow_long(Lines *lines);

bool lines_are_json(const Lines *lines);

/* The first 64 KiB of a newly opened file. It is empty if the file is of another kind. */
const char *lines_head(const Lines *lines);

/* Reads all of a newly opened file, as text_file_read does. */
char *lines_take_text(Lines *lines, int mib_max, Error *error);

/* Reads the next block of bytes, for a format that does not go by lines. The bytes last until
 * the next call. `*size` is 0 at the end of the file, or on a failure. */
const char *lines_take_bytes(Lines *lines, size_t *size);

/* The next line that is not blank, without its line end or a byte-order mark. The caller may
 * modify it until the next call. Returns NULL at the end of the file, or on a failure. */
char *lines_next(Lines *lines);

/* The line that lines_next will return. */
const char *lines_peek(Lines *lines);

/* The number of the latest line, from 1. */
int64_t lines_number(const Lines *lines);

bool lines_check(const Lines *lines, Error *error);

/* Puts the latest line's number before the error's message. Always returns false. */
bool lines_fail_with_number(const Lines *lines, Error *error);

void lines_close(Lines *lines);
