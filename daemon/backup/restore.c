#include "daemon/backup/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/backup/rewind.h"
#include "daemon/backup/swap.h"
#include "daemon/store/store.h"

/* --- Keeping revoked access revoked --- */

/* The tokens and roles that were revoked again in the restored database. Empty when zeroed. */
typedef struct {
    int64_t tokens;
    int64_t roles;
    bool has_later;   /* whether a later state of the same site could be read */
    Error unreadable; /* about the first database that could not be read */
} Revocations;

static void copy_tokens(Revocations *revocations, Database *restored, Database *source)
{
    Query revoked = query_begin(
        source, "SELECT revocation_time, hash FROM tokens WHERE revocation_time IS NOT NULL");
    while (query_next_row(&revoked)) {
        int64_t time = query_integer(&revoked);
        database_run(
            restored,
            "UPDATE tokens SET revocation_time = ? WHERE hash = ? AND revocation_time IS NULL",
            time, query_text(&revoked));
        revocations->tokens += sqlite3_changes(restored->handle);
    }
}

/* Whether `source` is a later state of `restored`, judged by the latest row of the audit log. */
static bool is_continuation(Database *restored, Database *source)
{
    bool has_it = false;
    Query last = query_begin(restored, "SELECT sequence, time, method, request FROM audit "
                                       "ORDER BY sequence DESC LIMIT 1");
    while (query_next_row(&last)) {
        int64_t sequence = query_integer(&last);
        int64_t time = query_integer(&last);
        const char *method = query_text(&last);
        has_it = database_integer(source,
                                  "SELECT count(*) FROM audit WHERE sequence = ? "
                                  "AND time = ? AND method = ? AND request = ?",
                                  sequence, time, method, query_text(&last)) > 0;
    }
    return has_it;
}

/* A role that a continuation lacks has been revoked. Any other database, such as a new one, may
 * never have had the role. There it counts as revoked only if the audit log says so. */
static void copy_roles(Revocations *revocations, Database *restored, Database *source,
                       bool continues)
{
    int64_t time = database_integer(restored, "SELECT time FROM engine");
    Query grants = query_begin(restored, "SELECT name, role, scope FROM role_grants");
    while (query_next_row(&grants)) {
        const char *name = query_text(&grants);
        const char *role = query_text(&grants);
        const char *scope = query_text(&grants);
        bool is_revoked = database_integer(
            source,
            "SELECT NOT EXISTS (SELECT 1 FROM role_grants WHERE (name, role, scope) = (?1, ?2, ?3))"
            " AND (?4 OR EXISTS (SELECT 1 FROM audit WHERE method = 'RevokeRole' AND time >= ?5"
            " AND request ->> '$.grant.name' = ?1"
            " AND request ->> '$.grant.role' = 'ROLE_' || upper(replace(?2, '-', '_')) AND ?3 ="
            " coalesce(request ->> '$.grant.cluster', request ->> '$.grant.project', '')))",
            name, role, scope, continues, time);
        if (is_revoked) {
            database_run(restored, "DELETE FROM role_grants WHERE (name, role, scope) = (?, ?, ?)",
                         name, role, scope);
            revocations->roles++;
        }
    }
}

/* A missing source is skipped. A failure to write is recorded in `restored`. */
static void revocations_copy(Revocations *revocations, Database *restored, const Path *source)
{
    /* SQLite would delete the log of an empty file. */
    struct stat status;
    if (stat(source->text, &status) != 0 || status.st_size == 0) {
        return;
    }
    Database database;
    database_open(&database, source->text, SQLITE_OPEN_READONLY);
    bool continues = is_continuation(restored, &database);
    copy_tokens(revocations, restored, &database);
    copy_roles(revocations, restored, &database, continues);
    Error error;
    if (database_check(&database, &error)) {
        revocations->has_later |= continues;
    } else if (revocations->unreadable.code == ERROR_NONE) {
        error_set(&revocations->unreadable, error.code, "%s cannot be read (%s)", source->text,
                  error.message);
    }
    database_close(&database);
}

/* From FILE.rescued and each FILE.replaced-N. */
static void revocations_copy_from_old(Revocations *revocations, Database *restored,
                                      const Path *path)
{
    Path rescued = path_of(path->text, RESCUED_SUFFIX);
    revocations_copy(revocations, restored, &rescued);
    for (int64_t number = path_last_number(path->text, REPLACED_SUFFIX); number > 0; number--) {
        Path old = path_of_replaced(path, number);
        revocations_copy(revocations, restored, &old);
    }
}

static void revocations_print(const Revocations *revocations)
{
    if (revocations->tokens > 0 || revocations->roles > 0) {
        printf("Revoked since, and still revoked: %" PRId64 " of its tokens, and %" PRId64
               " of its roles.\n",
               revocations->tokens, revocations->roles);
    }
}

/* --- Restoring a backup --- */

typedef struct {
    Swap swap;
    Path copy;
    int copy_file;
    int64_t sequence;
    int64_t time;
    bool is_time_given; /* by the operator, for a rewind */
    bool is_member;
    Revocations revocations;
    Rewound rewound;
} Restore;

/* Checks or changes the copy before it replaces the database. */
typedef bool Preparation(Restore *restore, Store *copy, Error *error);

static bool add_remedy(Error *error, const char *remedy)
{
    Error cause = *error;
    return FAIL(error, cause.code, "%s; %s", cause.message, remedy);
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

/* Copies through SQLite, so that the contents of the source's log are included. */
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

/* While the database is locked, FILE.restoring can only be left from an interrupted restore. */
static bool create_copy(Restore *restore, const char *backup_path, Error *error)
{
    restore->copy = path_of(restore->swap.path.text, ".restoring");
    Path source;
    if (realpath(backup_path, source.text) != NULL &&
        strcmp(source.text, restore->copy.text) == 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "it is left from an interrupted restore; give a file that fsctl backup wrote");
    }
    restore->copy_file = path_create_database(&restore->copy);
    return restore->copy_file >= 0 || path_fail(&restore->copy, error);
}

static bool fill_copy(const Restore *restore, const char *backup_path, Error *error)
{
    Database source;
    Database copy;
    database_open(&source, backup_path, SQLITE_OPEN_READONLY);
    database_open(&copy, restore->copy.text, SQLITE_OPEN_READWRITE);
    bool is_copied = copy_pages(&source, &copy, error);
    database_close(&source);
    database_close(&copy);
    return is_copied;
}

/* A member's database must stay as the group's journal made it. The journal has the revocations. */
static bool prepare_backup(Restore *restore, Store *copy, Error *error)
{
    Engine *engine = store_load(copy, &restore->sequence, error);
    if (engine == NULL) {
        return false;
    }
    restore->time = engine_now(engine);
    engine_free(engine);
    restore->is_member = store_cache(copy)->mark.group_id != 0;
    if (!restore->is_member) {
        revocations_copy(&restore->revocations, store_database(copy), &restore->swap.path);
        revocations_copy_from_old(&restore->revocations, store_database(copy), &restore->swap.path);
    }
    return database_check(store_database(copy), error);
}

static bool prepare_copy(Restore *restore, Preparation *prepare, Error *error)
{
    Store *copy = store_open_copy(restore->copy.text, error);
    bool is_ready = copy != NULL && prepare(restore, copy, error) &&
                    (store_empty_log(copy) ||
                     FAIL(error, ERROR_UNAVAILABLE, "it cannot be written; check the disk"));
    store_close(copy);
    return is_ready;
}

static bool replace_by_copy(Restore *restore, const char *source_path, const char *database_path,
                            Preparation *prepare, Error *error)
{
    restore->copy_file = -1;
    bool is_replaced = swap_begin(&restore->swap, database_path, error) &&
                       create_copy(restore, source_path, error) &&
                       fill_copy(restore, source_path, error) &&
                       prepare_copy(restore, prepare, error) &&
                       swap_replace(&restore->swap, &restore->copy, restore->copy_file, error);
    if (restore->copy_file >= 0) {
        path_remove_database(&restore->copy);
        close(restore->copy_file);
    }
    swap_end(&restore->swap);
    return is_replaced;
}

/* The daemon refuses to start while FILE.rescued exists. */
static void put_rescued_away(const Path *path)
{
    Path rescued = path_of(path->text, RESCUED_SUFFIX);
    int64_t last = path_last_number(path->text, RESCUED_SUFFIX "-");
    Path away = path_of(rescued.text, units_format("-%d", (int)last + 1).text);
    if (rename(rescued.text, away.text) == 0) {
        printf("%s is now %s\n", rescued.text, away.text);
    }
}

static void print_revocations(const Restore *restore)
{
    const Revocations *revocations = &restore->revocations;
    revocations_print(revocations);
    if (restore->is_member) {
        puts("Tokens and roles that were revoked since are revoked again when it catches up with "
             "its group, or by fairshared --leave-group.");
    } else if (revocations->unreadable.code != ERROR_NONE || !revocations->has_later) {
        printf("Warning: %s, so tokens and roles that were revoked after that time may be in force "
               "again.\n",
               revocations->unreadable.code != ERROR_NONE ? revocations->unreadable.message
                                                          : "no later database was found");
    }
}

static void print_result(const Restore *restore)
{
    printf("Restored %s as of write %s, at %s\n", restore->swap.path.text,
           units_format_count(restore->sequence).text, units_format_time(restore->time).text);
    if (text_is_given(restore->swap.replaced.text)) {
        printf("The old database is now %s\n", restore->swap.replaced.text);
    }
    print_revocations(restore);
    puts("Start the daemon, run fsctl verify, and let each resource manager sync.\n"
         "If that time is over a day ago, run fsctl clock confirm too.");
}

bool restore_database(const char *backup_path, const char *database_path, Error *error)
{
    Restore restore = {0};
    if (!replace_by_copy(&restore, backup_path, database_path, prepare_backup, error)) {
        return FAIL_IN(error, "cannot restore %s", backup_path);
    }
    print_result(&restore);
    put_rescued_away(&restore.swap.path);
    return true;
}

/* --- Rewinding --- */

static bool prepare_rewound(Restore *restore, Store *copy, Error *error)
{
    return (restore->is_time_given ||
            rewind_check_gap(store_database(copy), restore->time, error)) &&
           rewind_store(copy, restore->time, &restore->rewound, error);
}

static void print_rewound(const Restore *restore)
{
    const Rewound *rewound = &restore->rewound;
    printf("Took %s back from %s to %s\n", restore->swap.path.text,
           units_format_time(rewound->from).text, units_format_time(restore->time).text);
    printf("The old database is now %s\n", restore->swap.replaced.text);
    printf("Runs billed again, by estimated times: %s\n", units_format_count(rewound->runs).text);
    printf("Closings undone: %s\n", units_format_count(rewound->closings).text);
    if (rewound->awards > 0) {
        printf("Awards left in a later year, since their projects have one for this year: %s\n",
               units_format_count(rewound->awards).text);
    }
    printf("Start the daemon, and run fsctl verify. For the true times, let each resource manager "
           "sync, or import the jobs since %s.\n",
           rewound->since > 0 ? units_format_time(rewound->since).text : "the database was made");
}

bool restore_rewound(const char *database_path, const Clock *clock, Error *error)
{
    Restore restore = {.time = clock_now(clock), .is_time_given = clock->is_manual};
    if (!replace_by_copy(&restore, database_path, database_path, prepare_rewound, error)) {
        return FAIL_IN(error, "cannot rewind %s", database_path);
    }
    print_rewound(&restore);
    return true;
}

/* --- Leaving a group --- */

static bool remove_mark(Store *store, Error *error)
{
    Database *database = store_database(store);
    bool is_member = journal_mark_load(database).group_id != 0;
    int64_t sequence = database_integer(database, "SELECT sequence FROM engine");
    Revocations revocations = {0};
    if (is_member) {
        Path path = path_of(store_status(store)->path, "");
        revocations_copy_from_old(&revocations, database, &path);
    }
    database_execute(database, "DELETE FROM journal_mark");
    if (!database_check(database, error)) {
        return FAIL_IN(error, "cannot change %s", store_status(store)->path);
    }
    revocations_print(&revocations);
    if (is_member) {
        printf("%s is now a single daemon's, as of write %s\n"
               "Stop the other members, remove etcd.endpoints from the config file, and start the "
               "daemon.\n",
               store_status(store)->path, units_format_count(sequence).text);
    } else {
        printf("%s is a single daemon's already\n", store_status(store)->path);
    }
    return true;
}

bool leave_group(const char *database_path, Error *error)
{
    if (access(database_path, F_OK) != 0) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot open the database %s: %s; give another --db",
                    database_path, strerror(errno));
    }
    Store *store = store_open(database_path, error);
    bool has_left = store != NULL && remove_mark(store, error);
    store_close(store);
    return has_left;
}
