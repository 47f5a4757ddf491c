#include "daemon/store/migration_backup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/os/log.h"
#include "lib/common/file.h"

enum {
    NAME_SIZE = PATH_MAX + 64,
    COMPARED_AT_ONCE = 16 << 10,
};

typedef struct {
    Store *store;
    int64_t version;
    char partial_path[NAME_SIZE];
    char path[NAME_SIZE];
    int file;
} Copy;

static bool fail_for_system(Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "%s", strerror(errno));
}

static void remove_partial(const Copy *copy)
{
    char journal[NAME_SIZE + sizeof("-journal")];
    snprintf(journal, sizeof(journal), "%s-journal", copy->partial_path);
    unlink(journal);
    unlink(copy->partial_path);
}

/* Under the store's lock, a file of that name can only be what an interrupted start left. Root may
 * be at work on the database of the daemon's user, who must be able to restore the copy. */
static bool create_partial(Copy *copy, Error *error)
{
    remove_partial(copy);
    copy->file = open(copy->partial_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat original;
    return (copy->file >= 0 && fstat(copy->store->lock, &original) == 0 &&
            (geteuid() != 0 || fchown(copy->file, original.st_uid, original.st_gid) == 0)) ||
           fail_for_system(error);
}

/* Unlike a copy of the pages, this reads every row, and so fails on one that is unreadable. */
static bool fill_partial(const Copy *copy, Error *error)
{
    Database *database = &copy->store->database;
    Query query = query_begin(database, "VACUUM INTO ?");
    query_bind_text(&query, copy->partial_path);
    query_run(&query);
    return database_check(database, error) && (fsync(copy->file) == 0 || fail_for_system(error));
}

static bool have_same_bytes(int one, int other)
{
    char ones[COMPARED_AT_ONCE];
    char others[COMPARED_AT_ONCE];
    for (off_t offset = 0;;) {
        ssize_t size = pread(one, ones, sizeof(ones), offset);
        if (size < 0 || pread(other, others, sizeof(others), offset) != size ||
            memcmp(ones, others, (size_t)size) != 0) {
            return false;
        }
        if (size == 0) {
            return true;
        }
        offset += size;
    }
}

static bool is_name_taken(const Copy *copy)
{
    struct stat earlier;
    if (lstat(copy->path, &earlier) != 0) {
        return false;
    }
    /* A second name of the database itself must not be opened: closing it would drop the locks. */
    if (!S_ISREG(earlier.st_mode) || file_has_name(copy->store->lock, copy->path)) {
        return true;
    }
    int file = open(copy->path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return true;
    }
    bool differs = !have_same_bytes(file, copy->file);
    close(file);
    return differs;
}

static bool give_name(Copy *copy, Error *error)
{
    int length =
        snprintf(copy->path, NAME_SIZE, "%s.schema-%" PRId64, copy->store->path, copy->version);
    for (int number = 2; is_name_taken(copy); number++) {
        snprintf(copy->path + length, (size_t)(NAME_SIZE - length), ".%d", number);
    }
    return (rename(copy->partial_path, copy->path) == 0 && directory_sync(copy->path)) ||
           fail_for_system(error);
}

bool migration_back_up(Store *store, int64_t version, Error *error)
{
    Copy copy = {.store = store, .version = version};
    snprintf(copy.partial_path, NAME_SIZE, "%s.partial-copy", store->path);
    bool is_made =
        create_partial(&copy, error) && fill_partial(&copy, error) && give_name(&copy, error);
    if (copy.file >= 0) {
        close(copy.file);
    }
    if (is_made) {
        log_message(LOG_INFO, "backed up the database as %s, to migrate it", copy.path);
        return true;
    }
    remove_partial(&copy);
    Error cause = *error;
    return FAIL(error, cause.code,
                "it must be migrated, and no backup can be made first (%s); it is unchanged, so "
                "make room for a copy in its directory, and start again",
                cause.message);
}
