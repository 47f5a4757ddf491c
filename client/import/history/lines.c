#include "client/import/history/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "client/sheets/file_kind.h"
#include "lib/common/memory.h"
#include "proto/codec/text.h"

enum {
    BLOCK_SIZE = 1 << 16,
    LINE_KIB_MAX = 64,
    LONG_LINE_KIB_MAX = 4096,
};

struct Lines {
    gzFile file;
    int64_t number;
    char *peeked;
    Error failure;
    bool is_json;
    size_t kib_max;
    ARRAY(char) line;
    char *unread; /* in the block */
    char *end;    /* of the block's bytes; a NUL is there */
    char block[BLOCK_SIZE + 1];
};

static bool check_stream(gzFile file, Error *error)
{
    int code = Z_OK;
    gzerror(file, &code);
    return code == Z_OK ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s",
                code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged or cut short");
}

/* Reads another block if need be. False at the end, or on a failure. */
static bool has_unread(Lines *lines)
{
    if (lines->unread == lines->end && lines->failure.code == ERROR_NONE) {
        int size = gzread(lines->file, lines->block, BLOCK_SIZE);
        lines->unread = lines->block;
        lines->end = lines->block + (check_stream(lines->file, &lines->failure) ? size : 0);
        *lines->end = '\0';
    }
    return lines->unread < lines->end && lines->failure.code == ERROR_NONE;
}

Lines *lines_open(const char *path, Error *error)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(STDIN_FILENO, "rb") : gzopen(path, "rbe");
    if (file == NULL) {
        error_set(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    Lines *lines = memory_new(1, sizeof(*lines));
    lines->file = file;
    lines->kib_max = LINE_KIB_MAX;
    if (has_unread(lines)) {
        file_kind_check(lines->block, (size_t)(lines->end - lines->block), &lines->failure);
        lines->is_json = file_kind_is_json(lines->block);
        lines->unread = (char *)text_after_byte_order_mark(lines->block);
    }
    return lines;
}

void lines_allow_long(Lines *lines)
{
    lines->kib_max = LONG_LINE_KIB_MAX;
}

bool lines_are_json(const Lines *lines)
{
    return lines->is_json;
}

const char *lines_take_bytes(Lines *lines, size_t *size)
{
    *size = has_unread(lines) ? (size_t)(lines->end - lines->unread) : 0;
    const char *bytes = lines->unread;
    lines->unread += *size;
    return bytes;
}

/* Adds the block's bytes to the line, up to the end of either. */
static bool extend_line(Lines *lines, Error *error)
{
    size_t size = strcspn(lines->unread, "\r\n");
    ARRAY_RESERVE(lines->line, lines->line.count + size + 1);
    *(char *)mempcpy(lines->line.items + lines->line.count, lines->unread, size) = '\0';
    lines->line.count += size;
    lines->unread += size;
    if (lines->line.count >= lines->kib_max << 10) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "it is longer than the limit of %zu KiB; end each job with a line feed",
                    lines->kib_max);
    }
    return lines->unread == lines->end || *lines->unread != '\0' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has NUL bytes; save the file as UTF-8 text");
}

/* Reads the next line without its end, be that LF, CR LF or CR. False when there are no more. */
static bool read_line(Lines *lines)
{
    if (!has_unread(lines)) {
        return false;
    }
    lines->number++;
    lines->line.count = 0;
    do {
        if (!extend_line(lines, &lines->failure)) {
            return lines_fail(lines, &lines->failure);
        }
    } while (lines->unread == lines->end && has_unread(lines));
    bool is_return = has_unread(lines) && *lines->unread++ == '\r';
    if (is_return && has_unread(lines) && *lines->unread == '\n') {
        lines->unread++;
    }
    return lines->failure.code == ERROR_NONE;
}

char *lines_next(Lines *lines)
{
    char *line = lines->peeked;
    lines->peeked = NULL;
    while (line == NULL && read_line(lines)) {
        char *text = (char *)text_after_byte_order_mark(lines->line.items);
        line = text[strspn(text, " \t\f\v")] != '\0' ? text : NULL;
    }
    return line;
}

const char *lines_peek(Lines *lines)
{
    lines->peeked = lines_next(lines);
    return lines->peeked;
}

int64_t lines_number(const Lines *lines)
{
    return lines->number;
}

bool lines_check(const Lines *lines, Error *error)
{
    if (lines->failure.code != ERROR_NONE) {
        *error = lines->failure;
    }
    return lines->failure.code == ERROR_NONE;
}

bool lines_fail(const Lines *lines, Error *error)
{
    return FAIL_IN(error, "line %" PRId64, lines->number);
}

void lines_close(Lines *lines)
{
    gzclose(lines->file);
    ARRAY_FREE(lines->line);
    free(lines);
}
