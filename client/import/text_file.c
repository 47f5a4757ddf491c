#include "client/import/text_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/common/file.h"
#include "lib/common/text.h"

#define SAVE_AS_CSV "; save the sheet as CSV UTF-8"
#define UNPACK "; unpack it first"
#define CONVERT                                                                                    \
    ", which cannot be read; convert it to the Standard Workload Format, or to a table with "      \
    "sacct's columns"
#define UTF_16 "not UTF-8 but UTF-16; save the file as UTF-8"
#define TWO_DIGITS "[0-9][0-9]"

enum {
    FIRST_LINE_SIZE = 256,
    BLOCK_SIZE = 1 << 16,
    LINE_KIB_MAX = 64,
    LONG_LINE_KIB_MAX = 4096,
};

static const char *binary_kind(const char *head, size_t size)
{
    static const struct {
        const char *start;
        const char *part; /* text that must occur later in the file */
        const char *kind;
    } kinds[] = {
        {"PK\3\4", "opendocument.spreadsheet", "an OpenDocument workbook (.ods)" SAVE_AS_CSV},
        {"PK\3\4", "xl/", "an Excel workbook (.xlsx)" SAVE_AS_CSV},
        {"PK\3\4", "", "a zip archive, or a workbook such as .xlsx; unpack it, or save it as CSV"},
        {"\xD0\xCF\x11\xE0", "", "an Excel workbook (.xls) or another Office file" SAVE_AS_CSV},
        {"%PDF-", "", "a PDF document; export its table as CSV UTF-8"},
        {"SQLite format 3", "", "an SQLite database; export its table as CSV"},
        {"PAR1\x15", "", "a Parquet file; export its table as text"},
        {"\x1F\x8B", "", "compressed with gzip" UNPACK},
        {"BZh", "1AY&SY", "compressed with bzip2" UNPACK},
        {"\3757zXZ", "", "compressed with xz" UNPACK},
        {"\x28\xB5\x2F\xFD", "", "compressed with zstd" UNPACK},
        {"\xFF\xFE", "", UTF_16},
        {"\xFE\xFF", "", UTF_16},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_starts_with(head, kinds[i].start) &&
            memmem(head, size, kinds[i].part, strlen(kinds[i].part)) != NULL) {
            return kinds[i].kind;
        }
    }
    static const size_t tar_mark_offset = 257;
    bool is_tar = size > tar_mark_offset && strlen(head) < tar_mark_offset &&
                  text_starts_with(head + tar_mark_offset, "ustar");
    return is_tar ? "a tar archive" UNPACK : NULL;
}

static const char *skip_mark_and_blanks(const char *head)
{
    const char *text = text_after_byte_order_mark(head);
    return text + strspn(text, " \t\r\n");
}

static const char *text_kind(const char *head)
{
    static const struct {
        const char *first_line; /* a pattern, as in the shell */
        const char *kind;
    } kinds[] = {
        {TWO_DIGITS "/" TWO_DIGITS "/*:" TWO_DIGITS ";[A-Za-z];*",
         "an accounting log of PBS or Torque" CONVERT},
        {"\"JOB_[A-Z]*\" \"[0-9]*", "an accounting log of LSF" CONVERT},
        {"# Version: *", "an accounting file of Grid Engine" CONVERT},
        {"[A-Za-z]*.q:*:*:*:*:[0-9]*", "an accounting file of Grid Engine" CONVERT},
        {"JobId=[0-9]*", "Slurm's job completion log, or the output of scontrol" CONVERT},
        {"-- M* dump *", "an SQL dump; for Slurm's database, use sacct and sacctmgr"},
        {"%YAML*", "YAML; run sacct or sacctmgr with -P, and not with --yaml"},
        {"<[?]xml*", "XML; export its table as CSV UTF-8"},
        {"<!doctype html*", "a web page; export its table as CSV UTF-8"},
        {"<html*", "a web page; export its table as CSV UTF-8"},
    };
    const char *text = skip_mark_and_blanks(head);
    char line[FIRST_LINE_SIZE];
    snprintf(line, sizeof(line), "%.*s", FIRST_LINE_SIZE - 1, text);
    line[strcspn(line, "\r\n")] = '\0';
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (fnmatch(kinds[i].first_line, line, FNM_CASEFOLD) == 0) {
            return kinds[i].kind;
        }
    }
    return NULL;
}

/* Fails for a kind of file that no import reads. `head` is the start of the file, and has a NUL
 * after its `size` bytes. */
static bool file_kind_check(const char *head, size_t size, Error *error)
{
    const char *kind = binary_kind(head, size);
    if (kind == NULL) {
        kind = text_kind(head);
    }
    return kind == NULL || FAIL(error, ERROR_INVALID_ARGUMENT, "it is %s", kind);
}

bool text_is_json(const char *head)
{
    const char *text = skip_mark_and_blanks(head);
    if (text[0] != '{' && text[0] != '[') {
        return false;
    }
    /* A sheet that begins with a title such as "[draft]" is not JSON. */
    char next = *skip_mark_and_blanks(text + 1);
    return next != '\0' && strchr("\"{}]", next) != NULL;
}

static bool check_size(size_t size, int mib_max, Error *error)
{
    return size <= (size_t)mib_max << 20 ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED, "larger than the limit of %d MiB; split it",
                mib_max);
}

static bool check_utf8(const char *text, size_t size, Error *error)
{
    json_t *checked = strlen(text) == size ? json_string(text) : NULL;
    bool is_utf8 = checked != NULL;
    json_decref(checked);
    return is_utf8 ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it is not UTF-8 text; save it as that, which spreadsheets call CSV UTF-8");
}

static bool read_utf8_text(char **text, FILE *file, int mib_max, Error *error)
{
    size_t size_max = (size_t)mib_max << 20;
    size_t size = 0;
    *text = stream_read_all(file, size_max, &size);
    if (ferror(file)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s", strerror(errno));
    }
    if (!file_kind_check(*text, size, error) || !check_size(size, mib_max, error)) {
        return false;
    }
    size_t mark_size = (size_t)(text_after_byte_order_mark(*text) - *text);
    size -= mark_size;
    memmove(*text, *text + mark_size, size + 1);
    return check_utf8(*text, size, error);
}

char *text_file_read(const char *path, int mib_max, Error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (file == NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT, "%s", strerror(errno));
        return NULL;
    }
    char *text = NULL;
    if (!read_utf8_text(&text, file, mib_max, error)) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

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

/* Reads another block if the last one is used up. Returns false at the end of the file, or on a
 * failure. */
static bool ensure_unread_bytes(Lines *lines)
{
    if (lines->unread == lines->end && lines->failure.code == ERROR_NONE) {
        int size = gzread(lines->file, lines->block, BLOCK_SIZE);
        int code = Z_OK;
        gzerror(lines->file, &code);
        if (code != Z_OK) {
            return FAIL(&lines->failure, ERROR_INVALID_ARGUMENT, "%s",
                        code == Z_ERRNO ? strerror(errno)
                                        : "the gzip data is damaged or cut short");
        }
        lines->unread = lines->block;
        lines->end = lines->block + size;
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
    if (ensure_unread_bytes(lines)) {
        file_kind_check(lines->block, (size_t)(lines->end - lines->block), &lines->failure);
        lines->is_json = text_is_json(lines->block);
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
    *size = ensure_unread_bytes(lines) ? (size_t)(lines->end - lines->unread) : 0;
    const char *bytes = lines->unread;
    lines->unread += *size;
    return bytes;
}

const char *lines_head(const Lines *lines)
{
    return lines->unread != NULL && lines->failure.code == ERROR_NONE ? lines->unread : "";
}

char *lines_take_text(Lines *lines, int mib_max, Error *error)
{
    TextBuffer text = {0};
    text_append(&text, "%s", "");
    size_t size = 0;
    for (const char *bytes = lines_take_bytes(lines, &size);
         size > 0 && text.count <= (size_t)mib_max << 20; bytes = lines_take_bytes(lines, &size)) {
        ARRAY_RESERVE(text, text.count + size + 1);
        *(char *)mempcpy(text.items + text.count, bytes, size) = '\0';
        text.count += size;
    }
    if (!lines_check(lines, error) || !check_size(text.count, mib_max, error) ||
        !check_utf8(text.items, text.count, error)) {
        ARRAY_FREE(text);
    }
    return text.items;
}

/* Appends unread bytes to the line, until the line or the block ends. */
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

/* Reads the next line without its end, which may be LF, CR LF or CR. Returns false if there are
 * no more. */
static bool read_line(Lines *lines)
{
    if (!ensure_unread_bytes(lines)) {
        return false;
    }
    lines->number++;
    lines->line.count = 0;
    do {
        if (!extend_line(lines, &lines->failure)) {
            return lines_fail_with_number(lines, &lines->failure);
        }
    } while (lines->unread == lines->end && ensure_unread_bytes(lines));
    bool is_return = ensure_unread_bytes(lines) && *lines->unread++ == '\r';
    if (is_return && ensure_unread_bytes(lines) && *lines->unread == '\n') {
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
        line = !text_has_only(text, " \t\f\v") ? text : NULL;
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
    return error_check(&lines->failure, error);
}

bool lines_fail_with_number(const Lines *lines, Error *error)
{
    return FAIL_IN(error, "line %" PRId64, lines->number);
}

void lines_close(Lines *lines)
{
    gzclose(lines->file);
    ARRAY_FREE(lines->line);
    free(lines);
}
