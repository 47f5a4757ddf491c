#include "lib/common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/common/amount.h"
#include "lib/common/memory.h"

#define PARTIAL_SUFFIX ".partial-XXXXXX"

char *stream_read_all(FILE *file, size_t size_max, size_t *size)
{
    char *text = NULL;
    size_t capacity = 0;
    *size = 0;
    do {
        if (*size + BUFSIZ >= capacity) {
            text = memory_grow(text, &capacity, *size + BUFSIZ + 1, 1);
        }
        *size += fread(text + *size, 1, BUFSIZ, file);
    } while (!feof(file) && !ferror(file) && *size <= size_max);
    text[*size] = '\0';
    return text;
}

bool file_fail_to_write(const char *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot write %s: %s; check its directory and its disk",
                path, strerror(errno));
}

const char *temp_directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return text_is_given(chosen) ? chosen : "/tmp";
}

bool temp_file_fail(Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot keep a copy under %s: %s; set TMPDIR",
                temp_directory(), strerror(errno));
}

FILE *temp_file_open(Error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/fsctl-XXXXXX", temp_directory());
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = NULL;
    if (descriptor >= 0) {
        unlink(path);
        file = fdopen(descriptor, "w+");
    }
    if (file == NULL) {
        temp_file_fail(error);
    }
    return file;
}

static bool fail(const NewFile *file, Error *error)
{
    if (errno == EEXIST) {
        return FAIL(error, ERROR_ALREADY_EXISTS, "%s exists; give another name", file->path);
    }
    return file_fail_to_write(file->path, error);
}

static int open_directory(const char *path, int flags)
{
    char *copy = memory_copy_text(path);
    int descriptor = open(dirname(copy), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(copy);
    return descriptor;
}

bool directory_sync(const char *path)
{
    int directory = open_directory(path, O_RDONLY | O_DIRECTORY);
    if (directory < 0) {
        return false;
    }
    bool is_synced = fsync(directory) == 0;
    close(directory);
    return is_synced;
}

bool file_has_name(int descriptor, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static int create_partial(NewFile *file)
{
    size_t size = strlen(file->path) + sizeof(PARTIAL_SUFFIX);
    file->partial_path = memory_new(size, 1);
    snprintf(file->partial_path, size, "%s" PARTIAL_SUFFIX, file->path);
    return mkostemp(file->partial_path, O_CLOEXEC);
}

bool new_file_open(NewFile *file, const char *path, bool replaces, Error *error)
{
    *file = (NewFile){path, replaces, .descriptor = -1};
    struct stat old;
    if (lstat(path, &old) == 0 && (!replaces || !S_ISREG(old.st_mode))) {
        return FAIL(error, ERROR_ALREADY_EXISTS, "%s exists%s; give another name", path,
                    S_ISREG(old.st_mode) ? "" : ", and is not a plain file");
    }
    file->descriptor = open_directory(path, O_RDWR | O_TMPFILE);
    if (file->descriptor < 0) {
        file->descriptor = create_partial(file);
    }
    return file->descriptor >= 0 || fail(file, error);
}

bool new_file_write(const NewFile *file, const void *bytes, size_t size, Error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR) {
            return fail(file, error);
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool new_file_start_writeback(const NewFile *file, Error *error)
{
    unsigned steps = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE;
    return sync_file_range(file->descriptor, 0, 0, steps) == 0 || fail(file, error);
}

static bool link_unnamed(const NewFile *file, const char *path)
{
    char own_path[32];
    snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, own_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* rename needs a source with a name, so an unnamed file first gets a temporary one. */
static bool name_as_partial(NewFile *file)
{
    int placeholder = create_partial(file);
    return placeholder >= 0 && close(placeholder) == 0 && unlink(file->partial_path) == 0 &&
           link_unnamed(file, file->partial_path);
}

static bool give_name(NewFile *file)
{
    if (file->replaces) {
        return (file->partial_path != NULL || name_as_partial(file)) &&
               rename(file->partial_path, file->path) == 0;
    }
    if (file->partial_path == NULL) {
        return link_unnamed(file, file->path);
    }
    /* NFS lacks RENAME_NOREPLACE, and FAT lacks hard links. */
    return renameat2(AT_FDCWD, file->partial_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0 ||
           link(file->partial_path, file->path) == 0;
}

bool new_file_commit(NewFile *file, Error *error)
{
    return (fsync(file->descriptor) == 0 && give_name(file) && directory_sync(file->path)) ||
           fail(file, error);
}

void new_file_close(NewFile *file)
{
    if (file->descriptor >= 0) {
        close(file->descriptor);
        if (file->partial_path != NULL) {
            unlink(file->partial_path);
        }
    }
    free(file->partial_path);
}
