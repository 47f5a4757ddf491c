#include "daemon/backup/swap.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/common/file.h"

static bool exists(Path path)
{
    return access(path.text, F_OK) == 0;
}

static bool check_no_sqlite_lock(const Swap *swap, int file, Error *error)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(file, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "process %d has %s open; end it first",
                (int)lock.l_pid, swap->path.text);
}

/* A program that uses the log also locks its index, FILE-shm. That lock can be seen even if the
 * database has been removed. */
static bool check_unused(const Swap *swap, Error *error)
{
    if (!file_has_name(swap->file, swap->path.text)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "%s was moved meanwhile; try again",
                    swap->path.text);
    }
    int index = open(path_of(swap->path.text, "-shm").text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_unused = check_no_sqlite_lock(swap, swap->file, error) &&
                     (index < 0 || check_no_sqlite_lock(swap, index, error));
    if (index >= 0) {
        close(index);
    }
    return is_unused;
}

static bool is_empty(const Swap *swap)
{
    return lseek(swap->file, 0, SEEK_END) == 0;
}

/* Root may restore for the daemon's user. That user is the owner of the old database or, if there
 * is none, of its directory. */
static bool give_to_owner(const Swap *swap, int file)
{
    Path directory = swap->path;
    struct stat model;
    bool has_model =
        (is_empty(swap) ? stat(dirname(directory.text), &model) : fstat(swap->file, &model)) == 0;
    return has_model && (geteuid() != 0 || fchown(file, model.st_uid, model.st_gid) == 0) &&
           fchmod(file, is_empty(swap) ? STORE_FILE_MODE : model.st_mode & ACCESSPERMS) == 0;
}

bool swap_begin(Swap *swap, const char *path, Error *error)
{
    *swap = (Swap){.file = -1};
    snprintf(swap->path.text, PATH_MAX, "%s", path);
    bool is_missing = !exists(swap->path);
    swap->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, STORE_FILE_MODE);
    if (swap->file < 0 || realpath(path, swap->path.text) == NULL) {
        return path_fail(&swap->path, error);
    }
    if (flock(swap->file, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK
                   ? FAIL(error, ERROR_FAILED_PRECONDITION,
                          "a fairshared is using %s; stop it first", swap->path.text)
                   : path_fail(&swap->path, error);
    }
    swap->is_placeholder = is_missing && is_empty(swap);
    /* If this process is killed, the daemon must be able to open the placeholder that is left. */
    if (swap->is_placeholder && !give_to_owner(swap, swap->file)) {
        return path_fail(&swap->path, error);
    }
    return check_unused(swap, error);
}

static bool link_into(int directory, Path path)
{
    return linkat(AT_FDCWD, path.text, directory, path_name(&path), 0) == 0 || errno == ENOENT ||
           errno == EEXIST;
}

/* The database is linked last. If an interrupted swap has linked it, then all the old files are
 * there, and nothing more may be linked: the path may already hold the new database. */
static bool link_old_files(const Path *old, const Path *staging)
{
    if (mkdir(staging->text, 0755) != 0 && errno != EEXIST) {
        return false;
    }
    int directory = open(staging->text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) {
        return false;
    }
    bool is_linked = faccessat(directory, path_name(old), F_OK, 0) == 0 ||
                     (link_into(directory, path_of(old->text, "-wal")) &&
                      link_into(directory, path_of(old->text, "-journal")) &&
                      fsync(directory) == 0 && link_into(directory, *old));
    bool is_kept = is_linked && fsync(directory) == 0 && directory_sync(old->text);
    close(directory);
    return is_kept;
}

static bool move_in(const Swap *swap, const Path *path)
{
    const char *target = swap->path.text;
    return path_remove_logs(&swap->path) && directory_sync(target) &&
           rename(path->text, target) == 0 && directory_sync(target);
}

Path path_of_replaced(const Path *database, int64_t number)
{
    Path path;
    snprintf(path.text, sizeof(path.text), "%.*s" REPLACED_SUFFIX "%d/%.*s", PATH_MAX - NAME_MAX,
             database->text, (int)number, NAME_MAX, path_name(database));
    return path;
}

static bool number_old(Swap *swap, const Path *staging)
{
    int64_t last = path_last_number(swap->path.text, REPLACED_SUFFIX);
    swap->replaced = path_of_replaced(&swap->path, last + 1);
    Path directory = swap->replaced;
    dirname(directory.text);
    return rename(staging->text, directory.text) == 0 && directory_sync(directory.text);
}

bool swap_replace(Swap *swap, const Path *path, int file, Error *error)
{
    if (!give_to_owner(swap, file) || fsync(file) != 0 || flock(file, LOCK_EX | LOCK_NB) != 0) {
        return path_fail(path, error);
    }
    /* Check again: other programs ignore the lock, and the copying may have taken a long time. */
    if (!check_unused(swap, error)) {
        return false;
    }
    Path staging = path_of(swap->path.text, REPLACING_SUFFIX);
    if (is_empty(swap) && !exists(path_of(swap->path.text, "-wal")) && !exists(staging)) {
        return move_in(swap, path) || path_fail(&swap->path, error);
    }
    if (link_old_files(&swap->path, &staging) && move_in(swap, path) &&
        number_old(swap, &staging)) {
        return true;
    }
    error_set(error, ERROR_UNAVAILABLE,
              "%s: %s; check its directory and its disk, and restore again", swap->path.text,
              strerror(errno));
    rmdir(staging.text); /* if it is empty nothing has changed, and the daemon may start */
    return false;
}

void swap_end(Swap *swap)
{
    if (swap->is_placeholder && file_has_name(swap->file, swap->path.text)) {
        unlink(swap->path.text);
    }
    if (swap->file >= 0) {
        close(swap->file);
    }
}
