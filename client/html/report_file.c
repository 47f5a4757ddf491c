#include "client/html/report_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/common/file.h"

/* While it is written, the file's name is this much longer. */
#define NAME_ROOM (sizeof(".partial-XXXXXX") - 1)

static bool fail_to_write(const char *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
}

static bool check_name(const char *path, Error *error)
{
    const char *name = basename(path);
    if (*name == '\0' || strcmp(path, "-") == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--html: give the name of a file, such as report.html");
    }
    return strlen(name) + NAME_ROOM <= NAME_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "--html: the file's name is too long; shorten it");
}

static bool check_is_page(const char *path, Error *error)
{
    /* Opened for writing too, so that a read-only file is respected. */
    FILE *file = fopen(path, "r+e");
    if (file == NULL) {
        return fail_to_write(path, error);
    }
    char start[sizeof(HTML_DOCTYPE)] = "";
    size_t size = fread(start, 1, sizeof(start) - 1, file);
    bool is_empty = size == 0 && feof(file);
    fclose(file);
    return is_empty || strcasecmp(start, HTML_DOCTYPE) == 0 ||
           FAIL(error, ERROR_ALREADY_EXISTS,
                "%s exists, and is not an HTML page; give --html another name", path);
}

/* The permissions of the page that is replaced. A new one is private, since it may show what only
 * its owner may ask for. */
static bool choose_mode(const char *path, mode_t *mode, Error *error)
{
    struct stat old;
    if (stat(path, &old) == 0) {
        *mode = old.st_mode & ACCESSPERMS;
        return check_is_page(path, error);
    }
    *mode = S_IRUSR | S_IWUSR;
    return errno == ENOENT || fail_to_write(path, error);
}

/* Call new_file_close even if this fails. */
static bool open_report(NewFile *file, const char *path, Error *error)
{
    *file = (NewFile){.descriptor = -1};
    mode_t mode = 0;
    if (!check_name(path, error) || !new_file_open(file, path, true, error) ||
        !choose_mode(path, &mode, error)) {
        return false;
    }
    /* A file system without permissions may refuse, and then nothing is lost. */
    fchmod(file->descriptor, mode);
    return true;
}

bool report_file_check(const char *path, Error *error)
{
    NewFile file;
    bool is_open = open_report(&file, path, error);
    new_file_close(&file);
    return is_open;
}

bool report_file_write(const char *path, Html *html, Error *error)
{
    html_end(html);
    NewFile file;
    bool is_kept = open_report(&file, path, error) &&
                   new_file_write(&file, html->markup.items, html->markup.count, error) &&
                   new_file_commit(&file, error);
    new_file_close(&file);
    ARRAY_FREE(html->markup);
    return is_kept;
}
