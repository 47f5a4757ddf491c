#include "client/sheets/text_file.h"

#include <errno.h>
#include <jansson.h>

#include "client/sheets/file_kind.h"
#include "lib/common/memory.h"
#include "lib/common/stream.h"
#include "proto/codec/text.h"

static bool check_text(const char *text, size_t size, Error *error)
{
    json_t *checked = strlen(text) == size ? json_string(text) : NULL;
    bool is_utf8 = checked != NULL;
    json_decref(checked);
    return is_utf8 ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it is not UTF-8 text; save it as that, which spreadsheets call CSV UTF-8");
}

static bool read_into(char **text, FILE *file, int mib_max, Error *error)
{
    size_t size_max = (size_t)mib_max << 20;
    size_t size = 0;
    *text = stream_read_all(file, size_max, &size);
    if (ferror(file)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s", strerror(errno));
    }
    if (!file_kind_check(*text, size, error)) {
        return false;
    }
    if (size > size_max) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "larger than the limit of %d MiB; split it",
                    mib_max);
    }
    size_t mark_size = (size_t)(text_after_byte_order_mark(*text) - *text);
    size -= mark_size;
    memmove(*text, *text + mark_size, size + 1);
    return check_text(*text, size, error);
}

char *text_file_read_any(const char *path, int mib_max, Error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (file == NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT, "%s", strerror(errno));
        return NULL;
    }
    char *text = NULL;
    if (!read_into(&text, file, mib_max, error)) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

char *text_file_read(const char *path, int mib_max, Error *error)
{
    char *text = text_file_read_any(path, mib_max, error);
    if (text != NULL && file_kind_is_json(text)) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "it is JSON; give a table, such as CSV or the output of sacctmgr -P");
        free(text);
        return NULL;
    }
    return text;
}
