#include "daemon/backup/swap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/store.h"
#include "lib/common/file.h"

enum {
    NUMBER_MAX = 100000
};

Path path_of(const char *text, const char *suffix)
{
    Path longer;
    snprintf(longer.text, sizeof(longer.text), "%.*s%.31s", PATH_MAX + 32, text, suffix);
    return longer;
}

Path path_with(const Path *path, const char *suffix)
{
    return path_of(path->text, suffix);
}

bool path_fail(const Path *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "%s: %s; check its directory and its disk", path->text,
                strerror(errno));
}

static bool exists(Path path)
{
    return access(path.text, F_OK) == 0;
}

static bool remove_file(Path path)
{
    return unlink(path.text) == 0 || errno == ENOENT;
}

/* SQLite would apply them to whatever file has the name. */
static bool remove_companions(const Path *database)
{
    return remove_file(path_with(database, "-wal")) && remove_file(path_with(database, "-shm")) &&
           remove_file(path_with(database, "-journal"));
}

bool path_remove_database(const Path *path)
{
    return remove_companions(path) && remove_file(*path);
}

static bool check_no_sqlite_lock(const Place *place, int file, Error *error)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(file, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "process %d has %s open; end it first",
                (int)lock.l_pid, place->path.text);
}

/* A program that uses the log locks its index too, which shows even if the database was removed. */
static bool check_unused(const Place *place, Error *error)
{
    if (!file_has_name(place->file, place->path.text)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "%s was moved meanwhile; try again",
                    place->path.text);
    }
    int index = open(path_with(&place->path, "-shm").text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_unused = check_no_sqlite_lock(place, place->file, error) &&
                     (index < 0 || check_no_sqlite_lock(place, index, error));
    if (index >= 0) {
        close(index);
    }
    return is_unused;
}

static bool is_empty(const Place *place)
{
    return lseek(place->file, 0, SEEK_END) == 0;
}

/* Root may restore for the daemon's user, who has the old database or else its directory. */
static bool give_to_owner(const Place *place, int file)
{
    Path directory = place->path;
    struct stat model;
    bool has_model =
        (is_empty(place) ? stat(dirname(directory.text), &model) : fstat(place->file, &model)) == 0;
    return has_model && (geteuid() != 0 || fchown(file, model.st_uid, model.st_gid) == 0) &&
           fchmod(file, is_empty(place) ? STORE_FILE_MODE : model.st_mode & ACCESSPERMS) == 0;
}

bool place_lock(Place *place, const char *path, Error *error)
{
    *place = (Place){.file = -1};
    snprintf(place->path.text, PATH_MAX, "%s", path);
    bool is_missing = !exists(place->path);
    place->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, STORE_FILE_MODE);
    if (place->file < 0 || realpath(path, place->path.text) == NULL) {
        return path_fail(&place->path, error);
    }
    if (flock(place->file, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK
                   ? FAIL(error, ERROR_FAILED_PRECONDITION,
                          "a fairshared is using %s; stop it first", place->path.text)
                   : path_fail(&place->path, error);
    }
    place->is_stand_in = is_missing && is_empty(place);
    /* One that a kill leaves behind must not keep the daemon out. */
    if (place->is_stand_in && !give_to_owner(place, place->file)) {
        return path_fail(&place->path, error);
    }
    return check_unused(place, error);
}

static const char *name_of(const Path *path)
{
    return strrchr(path->text, '/') + 1;
}

int64_t path_last_number(const char *text, const char *suffix)
{
    Path stem = path_of(text, suffix);
    Path directory = stem;
    DIR *listing = opendir(dirname(directory.text));
    if (listing == NULL) {
        return 0;
    }
    size_t length = strlen(name_of(&stem));
    int64_t last = 0;
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        if (strncmp(entry->d_name, name_of(&stem), length) == 0) {
            last =
                amount_max(last, amount_min(strtoll(entry->d_name + length, NULL, 10), NUMBER_MAX));
        }
    }
    closedir(listing);
    return last;
}

static bool link_into(int directory, Path path)
{
    return linkat(AT_FDCWD, path.text, directory, name_of(&path), 0) == 0 || errno == ENOENT ||
           errno == EEXIST;
}

/* The database goes last. If it is there, all is, and the place may hold a new one already. */
static bool keep_old(const Path *old, const Path *keeping)
{
    if (mkdir(keeping->text, 0755) != 0 && errno != EEXIST) {
        return false;
    }
    int directory = open(keeping->text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) {
        return false;
    }
    bool is_linked = faccessat(directory, name_of(old), F_OK, 0) == 0 ||
                     (link_into(directory, path_with(old, "-wal")) &&
                      link_into(directory, path_with(old, "-journal")) && fsync(directory) == 0 &&
                      link_into(directory, *old));
    bool is_kept = is_linked && fsync(directory) == 0 && directory_sync(old->text);
    close(directory);
    return is_kept;
}

static bool move_in(const Place *place, const Path *path)
{
    const char *target = place->path.text;
    return remove_companions(&place->path) && directory_sync(target) &&
           rename(path->text, target) == 0 && directory_sync(target);
}

Path path_aside(const Path *place, int64_t number)
{
    Path path;
    snprintf(path.text, sizeof(path.text), "%.*s" PLACE_ASIDE_SUFFIX "%d/%.*s", PATH_MAX - NAME_MAX,
             place->text, (int)number, NAME_MAX, name_of(place));
    return path;
}

static bool set_aside(Place *place, const Path *keeping)
{
    int64_t last = path_last_number(place->path.text, PLACE_ASIDE_SUFFIX);
    place->aside = path_aside(&place->path, last + 1);
    Path directory = place->aside;
    dirname(directory.text);
    return rename(keeping->text, directory.text) == 0 && directory_sync(directory.text);
}

bool place_replace(Place *place, const Path *path, int file, Error *error)
{
    if (!give_to_owner(place, file) || fsync(file) != 0 || flock(file, LOCK_EX | LOCK_NB) != 0) {
        return path_fail(path, error);
    }
    /* Other programs do not heed the lock, and the copying may have taken long. */
    if (!check_unused(place, error)) {
        return false;
    }
    Path keeping = path_with(&place->path, STORE_REPLACING_SUFFIX);
    if (is_empty(place) && !exists(path_with(&place->path, "-wal")) && !exists(keeping)) {
        return move_in(place, path) || path_fail(&place->path, error);
    }
    if (keep_old(&place->path, &keeping) && move_in(place, path) && set_aside(place, &keeping)) {
        return true;
    }
    error_set(error, ERROR_UNAVAILABLE,
              "%s: %s; check its directory and its disk, and restore again", place->path.text,
              strerror(errno));
    rmdir(keeping.text); /* if it is empty nothing has changed, and the daemon may start */
    return false;
}

void place_release(Place *place)
{
    if (place->is_stand_in && file_has_name(place->file, place->path.text)) {
        unlink(place->path.text);
    }
    if (place->file >= 0) {
        close(place->file);
    }
}
