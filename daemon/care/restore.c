#include "daemon/care/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/load.h"
#include "lib/base/new_file.h"

typedef struct {
    char text[PATH_MAX + 64];
} Path;

typedef struct {
    Path place;
    int old; /* the database that is there, locked; or -1 */
    Path copy;
    int copy_file;
    Path aside; /* empty if there was nothing to keep */
    int64_t sequence;
    int64_t time;
} Restore;

static Path path_with(const Path *path, const char *suffix)
{
    Path longer;
    snprintf(longer.text, sizeof(longer.text), "%.*s%.31s", PATH_MAX + 32, path->text, suffix);
    return longer;
}

static bool exists(Path path)
{
    return access(path.text, F_OK) == 0;
}

static bool fail_at(const Path *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "%s: %s; check its directory and its disk", path->text,
                strerror(errno));
}

static bool add_remedy(Error *error, const char *remedy)
{
    Error cause = *error;
    return FAIL(error, cause.code, "%s; %s", cause.message, remedy);
}

/* Any program that has a database with a log open holds one of SQLite's locks on it. */
static bool lock_old(Restore *restore, Error *error)
{
    restore->old = open(restore->place.text, O_RDWR | O_CLOEXEC);
    if (restore->old < 0) {
        return errno == ENOENT || fail_at(&restore->place, error);
    }
    if (flock(restore->old, LOCK_EX | LOCK_NB) != 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "a fairshared is using %s; stop it first",
                    restore->place.text);
    }
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(restore->old, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "process %d has %s open; end it first",
                (int)lock.l_pid, restore->place.text);
}

static bool check_pages(Database *copy, Error *error)
{
    Query query = query_begin(copy, "PRAGMA integrity_check(1)");
    while (query_next_row(&query)) {
        const char *verdict = query_text(&query);
        const char *last_line = strrchr(verdict, '\n');
        if (strcmp(verdict, "ok") != 0 && !copy->failed) {
            copy->failed = true;
            error_set(&copy->failure, ERROR_FAILED_PRECONDITION, "it is damaged (%s)",
                      last_line != NULL ? last_line + 1 : verdict);
        }
    }
    return database_check(copy, error);
}

/* Through SQLite, so that a database that was set aside brings its log along. */
static bool copy_pages(Database *source, Database *copy, Error *error)
{
    bool is_ours = database_integer(source, "PRAGMA application_id") == STORE_APPLICATION_ID;
    if (!database_check(source, error) ||
        !(is_ours || FAIL(error, ERROR_FAILED_PRECONDITION, "it is not a backup of fairshared"))) {
        return add_remedy(error, "give a file that fsctl backup wrote");
    }
    database_execute(copy, "PRAGMA journal_mode = OFF");
    if (!database_check(copy, error)) {
        return false;
    }
    sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", source->handle, "main");
    int result = backup != NULL ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE) {
        return FAIL(error, ERROR_UNAVAILABLE, "%s; check it, and the database's disk",
                    sqlite3_errstr(result));
    }
    return check_pages(copy, error) || add_remedy(error, "try an earlier backup");
}

static bool make_copy(Restore *restore, const char *backup_path, Error *error)
{
    restore->copy = path_with(&restore->place, ".restoring-XXXXXX");
    restore->copy_file = mkostemp(restore->copy.text, O_CLOEXEC);
    if (restore->copy_file < 0) {
        return fail_at(&restore->place, error);
    }
    Database source;
    Database copy;
    database_open(&source, backup_path, SQLITE_OPEN_READONLY);
    database_open(&copy, restore->copy.text, SQLITE_OPEN_READWRITE);
    bool is_copied = copy_pages(&source, &copy, error);
    database_close(&source);
    database_close(&copy);
    return is_copied;
}

static bool load_copy(Restore *restore, Error *error)
{
    Store *store = store_open(restore->copy.text, error);
    Engine *engine = store != NULL ? store_load(store, &restore->sequence, error) : NULL;
    bool is_loaded = engine != NULL;
    if (is_loaded) {
        restore->time = engine->now;
        engine_free(engine);
        store_checkpoint(store); /* of a migration */
        is_loaded = store->log_size == 0 ||
                    FAIL(error, ERROR_UNAVAILABLE, "it cannot be written; check the disk");
    }
    store_close(store);
    return is_loaded;
}

/* Root may restore for the daemon's user, who has the old database or else its directory. */
static bool hand_over_copy(const Restore *restore, Error *error)
{
    Path directory = restore->place;
    struct stat model;
    bool has_model = (restore->old >= 0 ? fstat(restore->old, &model)
                                        : stat(dirname(directory.text), &model)) == 0;
    return (has_model &&
            (geteuid() != 0 || fchown(restore->copy_file, model.st_uid, model.st_gid) == 0) &&
            fchmod(restore->copy_file, STORE_FILE_MODE) == 0 && fsync(restore->copy_file) == 0) ||
           fail_at(&restore->place, error);
}

/* By links, so that the old database is whole under its new name before anything is removed. */
static bool set_old_aside(Restore *restore, Error *error)
{
    Path log = path_with(&restore->place, "-wal");
    if (restore->old < 0 && !exists(log)) {
        return true;
    }
    int number = 0;
    do {
        restore->aside = path_with(&restore->place, units_format(".replaced-%d", ++number).text);
    } while (exists(restore->aside) || exists(path_with(&restore->aside, "-wal")));
    return ((restore->old < 0 || link(restore->place.text, restore->aside.text) == 0) &&
            (!exists(log) || link(log.text, path_with(&restore->aside, "-wal").text) == 0) &&
            directory_sync(restore->place.text)) ||
           fail_at(&restore->aside, error);
}

/* SQLite would apply them to whatever file has the name. */
static bool remove_companions(const Path *database)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    bool are_removed = true;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        are_removed &= unlink(path_with(database, suffixes[i]).text) == 0 || errno == ENOENT;
    }
    return are_removed;
}

static bool put_in_place(const Restore *restore, Error *error)
{
    const char *place = restore->place.text;
    return (remove_companions(&restore->place) && directory_sync(place) &&
            renameat2(AT_FDCWD, restore->copy.text, AT_FDCWD, place,
                      restore->old < 0 ? RENAME_NOREPLACE : 0U) == 0 &&
            directory_sync(place)) ||
           fail_at(&restore->place, error);
}

static void print_result(const Restore *restore)
{
    printf("Restored %s as of write %s, at %s\n", restore->place.text,
           units_format_count(restore->sequence).text, units_format_time(restore->time).text);
    if (restore->old >= 0) {
        printf("The old database is now %s\n", restore->aside.text);
    }
    puts("Start the daemon, run fsctl verify, and let each resource manager sync.\n"
         "Tokens and roles that were revoked after that time are in force again.");
}

bool restore_database(const char *backup_path, const char *database_path, Error *error)
{
    Restore restore = {.old = -1, .copy_file = -1};
    if (realpath(database_path, restore.place.text) == NULL) {
        snprintf(restore.place.text, PATH_MAX, "%s", database_path);
    }
    bool is_restored = lock_old(&restore, error) && make_copy(&restore, backup_path, error) &&
                       load_copy(&restore, error) && hand_over_copy(&restore, error) &&
                       set_old_aside(&restore, error) && put_in_place(&restore, error);
    if (restore.copy_file >= 0) {
        close(restore.copy_file);
        unlink(restore.copy.text);
        remove_companions(&restore.copy);
    }
    if (is_restored) {
        print_result(&restore);
    }
    if (restore.old >= 0) {
        close(restore.old);
    }
    return is_restored || FAIL_IN(error, "cannot restore %s", backup_path);
}
