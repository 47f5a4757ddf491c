/* The layouts of the log and its index are in SQLite's "WAL-mode File Format". */
#include "daemon/store/file_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/paths.h"
#include "lib/common/memory.h"

enum {
    INDEX_VERSION = 3007000,
    LOG_HEADER_SIZE = 32,
    LOG_SALT_OFFSET = 16,
    FRAME_HEADER_SIZE = 24,
};

/* The start of the file -shm. */
typedef struct {
    uint32_t version; /* 0 until SQLite has built the index */
    uint32_t unused_and_counter[2];
    uint8_t flags[2];
    uint16_t page_size;
    uint32_t frames; /* in the log */
    uint32_t pages_and_checksum[3];
    uint32_t salt[2]; /* new each time that the log begins anew */
    uint32_t checksum_and_copy[14];
    uint32_t frames_copied; /* into the database, by checkpoints */
    uint32_t locks[7];
    uint32_t frames_being_copied;
} IndexHeader;

typedef struct {
    Path path;
    int descriptor;
    struct statx status; /* as last seen */
} File;

struct FileWatch {
    File database, log, index;
    int64_t page_size;
    int64_t engine_offset;
    Error damage;

    /* The state after the latest checkpoint. Nothing but a checkpoint writes to the database's
     * file. */
    IndexHeader checkpoint;
    off_t database_size;
    uint8_t *engine_page;

    uint8_t *page; /* a buffer, for comparing the present page with engine_page */
};

/* Does not ask for the file's times. Once they have been asked for, Linux (from 6.13) gives the
 * next write a new time, so that each commit would have to sync the log's inode too. */
static bool read_status(int descriptor, const char *path, struct statx *status)
{
    return statx(descriptor, path, AT_EMPTY_PATH, STATX_INO | STATX_NLINK | STATX_SIZE, status) ==
           0;
}

static off_t last_size(const File *file)
{
    return (off_t)file->status.stx_size;
}

static bool open_file(File *file, const char *path, const char *suffix, Error *error)
{
    file->path = path_of(path, suffix);
    file->descriptor = open(file->path.text, O_RDWR | O_CLOEXEC);
    return (file->descriptor >= 0 && read_status(file->descriptor, "", &file->status)) ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot open %s: %s", file->path.text, strerror(errno));
}

static IndexHeader read_index_header(const File *index)
{
    IndexHeader header;
    bool is_whole = pread(index->descriptor, &header, sizeof(header), 0) == sizeof(header);
    return is_whole ? header : (IndexHeader){0};
}

/* -1 if it is missing. */
static off_t size_of(const char *path, const char *suffix)
{
    File file;
    return read_status(AT_FDCWD, path_of(path, suffix).text, &file.status) ? last_size(&file) : -1;
}

static int64_t log_size_for(int64_t frames, int64_t page_size)
{
    return LOG_HEADER_SIZE + frames * (FRAME_HEADER_SIZE + page_size);
}

static bool has_salt_of(const File *log, const IndexHeader *index)
{
    uint32_t salt[2] = {0};
    return pread(log->descriptor, salt, sizeof(salt), LOG_SALT_OFFSET) == sizeof(salt) &&
           memcmp(salt, index->salt, sizeof(salt)) == 0;
}

static bool fail_for_lost_log(Error *error)
{
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "it was not stopped cleanly, and its log is missing or cut short, with the latest "
                "writes; put its file -wal back, or go on without them: give fairshared --restore "
                "a backup, or this file itself");
}

bool file_watch_check_has_log(const char *path, int64_t page_size, Error *error)
{
    return size_of(path, "-wal") >= log_size_for(1, page_size) || fail_for_lost_log(error);
}

/* After a power cut the index may be that of an earlier log, which had another salt. */
static bool lacks_frames(const char *path, const IndexHeader *index)
{
    File log;
    Error unused;
    if (!open_file(&log, path, "-wal", &unused)) {
        return size_of(path, "-wal") < 0;
    }
    bool is_cut =
        has_salt_of(&log, index) && last_size(&log) < log_size_for(index->frames, index->page_size);
    close(log.descriptor);
    return is_cut;
}

bool file_watch_check_before_opening(const char *path, bool is_new, Error *error)
{
    if (size_of(path, "") == 0) {
        /* A clean stop leaves an empty log. If the database is gone then, it was removed on
         * purpose. */
        off_t log_size = size_of(path, "-wal");
        return log_size < 0 || (log_size == 0 && is_new) ||
               FAIL(error, ERROR_FAILED_PRECONDITION,
                    "it is missing or empty, but its log is there; put it back, restore a backup, "
                    "or remove %s-wal and -shm to begin anew",
                    path);
    }
    File index;
    Error unused;
    if (!open_file(&index, path, "-shm", &unused)) {
        return true;
    }
    IndexHeader header = read_index_header(&index);
    close(index.descriptor);
    return header.frames <= header.frames_copied || !lacks_frames(path, &header) ||
           fail_for_lost_log(error);
}

static void read_engine_page(const FileWatch *watch, uint8_t *page)
{
    size_t size = (size_t)watch->page_size;
    if (pread(watch->database.descriptor, page, size, watch->engine_offset) != (ssize_t)size) {
        memset(page, 0, size);
    }
}

void file_watch_note_checkpoint(FileWatch *watch)
{
    watch->checkpoint = read_index_header(&watch->index);
    watch->database_size = lseek(watch->database.descriptor, 0, SEEK_END);
    read_engine_page(watch, watch->engine_page);
}

FileWatch *file_watch_start(const char *path, int64_t page_size, int64_t engine_offset,
                            Error *error)
{
    FileWatch *watch = memory_new(1, sizeof(*watch));
    watch->database.descriptor = watch->log.descriptor = watch->index.descriptor = -1;
    watch->page_size = page_size;
    watch->engine_offset = engine_offset;
    watch->engine_page = memory_new((size_t)page_size, 1);
    watch->page = memory_new((size_t)page_size, 1);
    if (!open_file(&watch->database, path, "", error) ||
        !open_file(&watch->log, path, "-wal", error) ||
        !open_file(&watch->index, path, "-shm", error)) {
        file_watch_stop(watch);
        return NULL;
    }
    file_watch_note_checkpoint(watch);
    return watch;
}

static bool is_same_file(const struct statx *one, const struct statx *other)
{
    return one->stx_ino == other->stx_ino && one->stx_dev_major == other->stx_dev_major &&
           one->stx_dev_minor == other->stx_dev_minor;
}

/* Brings file->status up to date. Returns how the file has lost its name, or NULL. */
static const char *refresh_status(File *file)
{
    struct statx named;
    bool is_there = read_status(AT_FDCWD, file->path.text, &named);
    if (is_there && is_same_file(&named, &file->status)) {
        file->status = named;
        return NULL;
    }
    read_status(file->descriptor, "", &file->status);
    if (is_there) {
        return "replaced by another file";
    }
    return file->status.stx_nlink == 0 ? "deleted" : "moved";
}

static bool have_same_salt(const IndexHeader *one, const IndexHeader *other)
{
    return memcmp(one->salt, other->salt, sizeof(one->salt)) == 0;
}

/* The daemon's own commit may begin the log anew, which must not be mistaken for another program's
 * checkpoint. */
void file_watch_note_commit(FileWatch *watch)
{
    IndexHeader index = read_index_header(&watch->index);
    if (!have_same_salt(&index, &watch->checkpoint)) {
        watch->checkpoint = index;
        watch->checkpoint.frames_copied = 0;
    }
}

/* Whether the log has the frames that the index says. */
static bool is_log_whole(const FileWatch *watch, const IndexHeader *index)
{
    return index->frames == 0 ||
           (last_size(&watch->log) >= log_size_for(index->frames, watch->page_size) &&
            has_salt_of(&watch->log, index));
}

/* A changed file is not damaged if another program has made a checkpoint. The index shows that. */
static bool is_database_whole(FileWatch *watch)
{
    read_engine_page(watch, watch->page);
    if (last_size(&watch->database) == watch->database_size &&
        memcmp(watch->page, watch->engine_page, (size_t)watch->page_size) == 0) {
        return true;
    }
    IndexHeader index = read_index_header(&watch->index);
    bool has_checkpoint = !have_same_salt(&index, &watch->checkpoint) ||
                          index.frames_being_copied > watch->checkpoint.frames_copied;
    if (has_checkpoint) {
        file_watch_note_checkpoint(watch);
    }
    return has_checkpoint;
}

/* SQLite has the index mapped, and touching a part that was cut off would end the process. So the
 * file gets its size back, filled with zeros, from which SQLite builds the index again. */
static void clear_index(const FileWatch *watch, off_t size)
{
    if (ftruncate(watch->index.descriptor, 0) == 0) {
        posix_fallocate(watch->index.descriptor, 0, size);
    }
}

/* Returns the damaged file, or NULL. `index` must be read before refresh_status is called. */
static const File *find_damage(FileWatch *watch, const IndexHeader *index, off_t index_size)
{
    if (last_size(&watch->index) < index_size ||
        (index->version != 0 && index->version != INDEX_VERSION)) {
        clear_index(watch, index_size);
        return &watch->index;
    }
    if (!is_log_whole(watch, index)) {
        /* Another program may have begun the log anew meanwhile. */
        IndexHeader again = read_index_header(&watch->index);
        if (have_same_salt(index, &again)) {
            return &watch->log;
        }
    }
    return is_database_whole(watch) ? NULL : &watch->database;
}

FilesState file_watch_check(FileWatch *watch, Error *cause)
{
    IndexHeader index = read_index_header(&watch->index);
    off_t index_size = last_size(&watch->index);
    FilesState state = FILES_IN_PLACE;
    File *files[] = {&watch->index, &watch->log, &watch->database};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *loss = refresh_status(files[i]);
        if (loss != NULL) {
            error_set(cause, ERROR_UNAVAILABLE, "%s was %s", files[i]->path.text, loss);
            state = files[i] == &watch->database ? FILES_DATABASE_MOVED : FILES_LOG_MOVED;
        }
    }
    const File *damaged = find_damage(watch, &index, index_size);
    if (damaged != NULL && watch->damage.code == ERROR_NONE) {
        error_set(&watch->damage, ERROR_UNAVAILABLE, "%s was cut short or written over",
                  damaged->path.text);
    }
    if (watch->damage.code != ERROR_NONE) {
        *cause = watch->damage;
        return FILES_DAMAGED;
    }
    return state;
}

void file_watch_stop(FileWatch *watch)
{
    if (watch == NULL) {
        return;
    }
    const File *files[] = {&watch->index, &watch->log, &watch->database};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i]->descriptor >= 0) {
            close(files[i]->descriptor);
        }
    }
    free(watch->engine_page);
    free(watch->page);
    free(watch);
}
