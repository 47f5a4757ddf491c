#include "client/sheets/file_kind.h"

#include <fnmatch.h>
#include <stdio.h>

#include "lib/common/memory.h"
#include "proto/codec/text.h"

#define SAVE_AS_CSV "; save the sheet as CSV UTF-8"
#define UNPACK "; unpack it first"
#define CONVERT                                                                                    \
    ", which cannot be read; convert it to the Standard Workload Format, or to a table with "      \
    "sacct's columns"
#define UTF_16 "not UTF-8 but UTF-16; save the file as UTF-8"
#define TWO_DIGITS "[0-9][0-9]"

enum {
    FIRST_LINE_SIZE = 256
};

static const char *binary_kind(const char *head, size_t size)
{
    static const struct {
        const char *start;
        const char *part; /* that it has further on */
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
        if (strncmp(head, kinds[i].start, strlen(kinds[i].start)) == 0 &&
            memmem(head, size, kinds[i].part, strlen(kinds[i].part)) != NULL) {
            return kinds[i].kind;
        }
    }
    static const size_t tar_mark_offset = 257;
    bool is_tar = size > tar_mark_offset && strlen(head) < tar_mark_offset &&
                  strncmp(head + tar_mark_offset, "ustar", strlen("ustar")) == 0;
    return is_tar ? "a tar archive" UNPACK : NULL;
}

static const char *first_text(const char *head)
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
    const char *text = first_text(head);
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

bool file_kind_check(const char *head, size_t size, Error *error)
{
    const char *kind = binary_kind(head, size);
    if (kind == NULL) {
        kind = text_kind(head);
    }
    return kind == NULL || FAIL(error, ERROR_INVALID_ARGUMENT, "it is %s", kind);
}

bool file_kind_is_json(const char *head)
{
    const char *text = first_text(head);
    if (text[0] != '{' && text[0] != '[') {
        return false;
    }
    /* The title of a sheet, such as "[draft]", is not. */
    char next = *first_text(text + 1);
    return next != '\0' && strchr("\"{}]", next) != NULL;
}
