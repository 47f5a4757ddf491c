#include "daemon/store/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/common/file.h"

#define TARGET_SETTINGS                                                                            \
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -512"

enum {
    COPY_STEP_SIZE = 256 << 10,
    HASH_STEP_SIZE = 512 << 10,
    SPARE_MIB = 64,
    JOURNAL_MODE_OFFSET = 18, /* in SQLite's header */
};

static bool fail_for_system(Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE,
                "cannot copy the database: %s; check its directory and its disk", strerror(errno));
}

static bool check_free_space(const StoreCopy *copy, int64_t pages, Error *error)
{
    struct statvfs disk;
    if (fstatvfs(copy->file, &disk) != 0) {
        return fail_for_system(error);
    }
    int64_t free_mib = amount_from_wide((Wide)disk.f_bavail * disk.f_frsize) / MIB;
    int64_t needed_mib = pages * copy->page_size / MIB + 1 + SPARE_MIB;
    return free_mib >= needed_mib ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "a backup needs %s free on the database's disk, which has %s; free some space",
                units_format_memory(needed_mib).text, units_format_memory(free_mib).text);
}

/* SQLite opens a file only by name, so the copy has a name for an instant. */
static bool open_target(StoreCopy *copy, const char *neighbour, Error *error)
{
    Path path = path_of(neighbour, ".copy-XXXXXX");
    copy->file = mkostemp(path.text, O_CLOEXEC);
    if (copy->file < 0) {
        return fail_for_system(error);
    }
    database_open(&copy->target, path.text, SQLITE_OPEN_READWRITE);
    unlink(path.text);
    database_execute(&copy->target, TARGET_SETTINGS);
    return database_check(&copy->target, error) || FAIL_IN(error, "cannot copy the database");
}

/* If the database has been moved, its directory may be gone too, so the copy goes to TMPDIR. */
static bool open_temporary_target(StoreCopy *copy, Error *error)
{
    const char *folder = getenv("TMPDIR");
    Path neighbour = path_of(text_is_given(folder) ? folder : "/var/tmp", "/fairshared");
    return open_target(copy, neighbour.text, error);
}

static bool begin_pages(StoreCopy *copy, Store *store, Error *error)
{
    copy->page_size = database_integer(store_database(store), "PRAGMA page_size");
    int64_t pages = database_integer(store_database(store), "PRAGMA page_count");
    if (!database_check(store_database(store), error)) {
        return FAIL_IN(error, "cannot copy the database");
    }
    if (!check_free_space(copy, pages, error)) {
        return false;
    }
    copy->backup =
        sqlite3_backup_init(copy->target.handle, "main", store_database(store)->handle, "main");
    return copy->backup != NULL || FAIL(error, ERROR_INTERNAL, "cannot copy the database: %s",
                                        sqlite3_errmsg(copy->target.handle));
}

bool store_copy_begin(StoreCopy *copy, Store *store, Error *error)
{
    *copy = (StoreCopy){.file = -1, .hashing = digest_begin()};
    bool is_open = open_target(copy, store_status(store)->path, error) ||
                   (copy->file < 0 && store_status(store)->files == FILES_DATABASE_MOVED &&
                    open_temporary_target(copy, error));
    return is_open && begin_pages(copy, store, error);
}

static void close_target(StoreCopy *copy)
{
    sqlite3_backup_finish(copy->backup);
    copy->backup = NULL;
    database_close(&copy->target);
}

/* A copy of damaged files is good only if SQLite's cache still had all the lost pages. */
static bool check_pages(const StoreCopy *copy, Store *store, Error *error)
{
    Error cause;
    if (store_check_files(store, &cause) != FILES_DAMAGED) {
        return true;
    }
    Database *database = store_database(store);
    bool is_sound = database_integer(
        database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check LIMIT 1");
    return (database_check(database, error) && is_sound &&
            copy->sequence >= store_status(store)->sequence) ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "the database is damaged, since %s",
                cause.message);
}

/* The copy's header is changed to say that it has no write-ahead log. It can then be read in a
 * read-only directory. */
static bool finish_pages(StoreCopy *copy, Store *store, Error *error)
{
    close_target(copy);
    copy->sequence = database_integer(store_database(store), "SELECT sequence FROM engine");
    copy->size = lseek(copy->file, 0, SEEK_END);
    return check_pages(copy, store, error) && database_check(store_database(store), error) &&
           (pwrite(copy->file, "\1\1", 2, JOURNAL_MODE_OFFSET) == 2 || fail_for_system(error));
}

static bool copy_pages(StoreCopy *copy, Store *store, Error *error)
{
    int result = sqlite3_backup_step(copy->backup, (int)(COPY_STEP_SIZE / copy->page_size));
    if (result == SQLITE_DONE) {
        return finish_pages(copy, store, error);
    }
    if (result != SQLITE_OK && result != SQLITE_BUSY) {
        return FAIL(error, ERROR_UNAVAILABLE, "cannot copy the database: %s; check its disk",
                    sqlite3_errstr(result));
    }
    return check_free_space(copy, sqlite3_backup_remaining(copy->backup), error);
}

static bool hash_pages(StoreCopy *copy, Error *error)
{
    size_t size = (size_t)amount_min(copy->size - copy->hashed_size, HASH_STEP_SIZE);
    void *bytes = memory_new(size, 1);
    bool is_read = store_copy_read(copy, copy->hashed_size, bytes, size, error);
    EVP_DigestUpdate(copy->hashing, bytes, size);
    free(bytes);
    copy->hashed_size += (int64_t)size;
    if (is_read && copy->hashed_size == copy->size) {
        copy->digest = digest_finish(copy->hashing);
        copy->is_ready = true;
    }
    return is_read;
}

bool store_copy_step(StoreCopy *copy, Store *store, Error *error)
{
    return copy->backup != NULL ? copy_pages(copy, store, error) : hash_pages(copy, error);
}

bool store_copy_read(const StoreCopy *copy, int64_t offset, void *bytes, size_t size, Error *error)
{
    errno = EIO; /* for a short read */
    return pread(copy->file, bytes, size, offset) == (ssize_t)size || fail_for_system(error);
}

int store_copy_end(StoreCopy *copy)
{
    close_target(copy);
    EVP_MD_CTX_free(copy->hashing);
    return copy->file;
}

static bool fill_file(Store *store, const Path *path, Error *error)
{
    StoreCopy copy = {.file = path_create_database(path)};
    if (copy.file < 0) {
        return fail_for_system(error);
    }
    database_open(&copy.target, path->text, SQLITE_OPEN_READWRITE);
    database_execute(&copy.target, TARGET_SETTINGS);
    bool is_filled = database_check(&copy.target, error) && begin_pages(&copy, store, error);
    while (is_filled && copy.backup != NULL) {
        is_filled = copy_pages(&copy, store, error);
    }
    is_filled = is_filled && (fsync(copy.file) == 0 || fail_for_system(error));
    close(store_copy_end(&copy));
    return is_filled;
}

bool store_copy_at_once(Store *store, const char *path, Error *error)
{
    Path partial = path_of(store_status(store)->path, PARTIAL_SUFFIX);
    bool is_made =
        fill_file(store, &partial, error) &&
        ((rename(partial.text, path) == 0 && directory_sync(path)) || fail_for_system(error));
    unlink(partial.text);
    return is_made;
}
