#include "daemon/store/migration.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/os/log.h"
#include "daemon/store/paths.h"
#include "daemon/store/site.h"
#include "lib/common/file.h"
#include "schema/migrations.h"

bool migration_read_version(Database *database, int64_t *version, Error *error)
{
    int64_t application = database_integer(database, "PRAGMA application_id");
    int64_t tables = database_integer(database, "SELECT count(*) FROM sqlite_schema");
    *version = database_integer(database, "PRAGMA user_version");
    if (!database_check(database, error)) {
        Error cause = *error;
        return FAIL(error, cause.code, "%s; check the file, or give another --db", cause.message);
    }
    bool is_new = application == 0 && tables == 0 && *version == 0;
    if (!is_new && (application != STORE_APPLICATION_ID || *version < 1)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "it is the database of another program; give another --db");
    }
    if (*version > schema_version) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "it was written by a newer fairshared (schema %" PRId64 ", and this one knows "
                    "%d); upgrade fairshared",
                    *version, schema_version);
    }
    return true;
}

static bool check_references(Database *database, Error *error)
{
    int64_t broken = database_integer(database, "SELECT count(*) FROM pragma_foreign_key_check");
    return database_check(database, error) &&
           (broken == 0 ||
            FAIL(error, ERROR_INTERNAL, "rows would refer to ones that are missing"));
}

static bool commit_version(Database *database, Error *error)
{
    Sentence script =
        sentence_format("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                        STORE_APPLICATION_ID, schema_version);
    database_execute(database, script.text);
    return database_check(database, error);
}

bool migration_apply(Database *database, int64_t version, Error *error)
{
    database_execute(database, "BEGIN IMMEDIATE");
    for (int64_t i = version; i < schema_version; i++) {
        database_execute(database, schema_migrations[i]);
    }
    if (site_fill_zones(database, error) && check_references(database, error) &&
        commit_version(database, error)) {
        return true;
    }
    database_roll_back(database);
    if (version > 0) {
        Error cause = *error;
        error_set(error, cause.code,
                  "its migration from schema %" PRId64 " to %d failed (%s), and was undone; mend "
                  "that, or go back to the earlier fairshared",
                  version, schema_version, cause.message);
    }
    return false;
}

/* --- The backup before a migration --- */

enum {
    COMPARED_AT_ONCE = 16 << 10
};

static bool fail_for_system(Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "%s", strerror(errno));
}

/* The copy gets the database's owner: root may be running this on the database of the daemon's
 * user, who must be able to restore the copy. */
static bool give_to_owner(const OldDatabase *old, int copy)
{
    struct stat original;
    return fstat(old->descriptor, &original) == 0 &&
           (geteuid() != 0 || fchown(copy, original.st_uid, original.st_gid) == 0);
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

static bool is_name_taken(const OldDatabase *old, int copy, const Path *path)
{
    struct stat earlier;
    if (lstat(path->text, &earlier) != 0) {
        return false;
    }
    /* A second name of the database itself must not be opened: closing it would drop the locks. */
    if (!S_ISREG(earlier.st_mode) || file_has_name(old->descriptor, path->text)) {
        return true;
    }
    int file = open(path->text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return true;
    }
    bool differs = !have_same_bytes(file, copy);
    close(file);
    return differs;
}

static Path choose_name(const OldDatabase *old, int copy)
{
    Path first = path_of(old->path, units_format(".schema-%" PRId64, old->version).text);
    Path path = first;
    for (int number = 2; is_name_taken(old, copy, &path); number++) {
        path = path_of(first.text, units_format(".%d", number).text);
    }
    return path;
}

/* `copy` is what path_create_database has returned for `partial`. */
static bool fill_and_rename(const OldDatabase *old, const Path *partial, int copy, Error *error)
{
    if (copy < 0 || !give_to_owner(old, copy)) {
        return fail_for_system(error);
    }
    /* Unlike a copy of the pages, VACUUM reads every row, and so fails if one is unreadable. */
    database_run(old->database, "VACUUM INTO ?", partial->text);
    if (!database_check(old->database, error)) {
        return false;
    }
    Path path = choose_name(old, copy);
    if (fsync(copy) != 0 || rename(partial->text, path.text) != 0 || !directory_sync(path.text)) {
        return fail_for_system(error);
    }
    log_message(LOG_INFO, "backed up the database as %s, to migrate it", path.text);
    return true;
}

bool migration_back_up(const OldDatabase *old, Error *error)
{
    Path partial = path_of(old->path, PARTIAL_SUFFIX);
    int copy = path_create_database(&partial);
    bool is_made = fill_and_rename(old, &partial, copy, error);
    if (copy >= 0) {
        close(copy);
    }
    if (is_made) {
        return true;
    }
    path_remove_database(&partial);
    Error cause = *error;
    return FAIL(error, cause.code,
                "it must be migrated, and no backup can be made first (%s); it is unchanged, so "
                "make room for a copy in its directory, and start again",
                cause.message);
}
