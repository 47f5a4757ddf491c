#include "daemon/backup/restore.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/backup/revocations.h"
#include "daemon/backup/rewind.h"
#include "daemon/store/store.h"

typedef struct {
    Place place;
    Path copy;
    int copy_file;
    int64_t sequence;
    int64_t time;
    bool is_time_given; /* by the operator, for a rewind */
    bool is_member;
    Revocations revocations;
    Rewound rewound;
} Restore;

/* Makes the copy what is to take the database's place. */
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

/* Under the lock, a file of that name can only be what an interrupted restore left. */
static bool create_copy(Restore *restore, const char *backup_path, Error *error)
{
    restore->copy = path_with(&restore->place.path, ".restoring");
    Path source;
    if (realpath(backup_path, source.text) != NULL &&
        strcmp(source.text, restore->copy.text) == 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "it is left from an interrupted restore; give a file that fsctl backup wrote");
    }
    if (path_remove_database(&restore->copy)) {
        restore->copy_file = open(restore->copy.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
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
    restore->is_member = store_journal_mark(copy)->group_id != 0;
    if (!restore->is_member) {
        revocations_copy(&restore->revocations, store_database(copy), &restore->place.path);
        revocations_copy_from_aside(&restore->revocations, store_database(copy),
                                    &restore->place.path);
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
    bool is_replaced = place_lock(&restore->place, database_path, error) &&
                       create_copy(restore, source_path, error) &&
                       fill_copy(restore, source_path, error) &&
                       prepare_copy(restore, prepare, error) &&
                       place_replace(&restore->place, &restore->copy, restore->copy_file, error);
    if (restore->copy_file >= 0) {
        path_remove_database(&restore->copy);
        close(restore->copy_file);
    }
    place_release(&restore->place);
    return is_replaced;
}

/* The daemon may then start again. */
static void put_rescued_away(const Path *place)
{
    Path rescued = path_with(place, STORE_RESCUED_SUFFIX);
    int64_t last = path_last_number(place->text, STORE_RESCUED_SUFFIX "-");
    Path away = path_with(&rescued, units_format("-%d", (int)last + 1).text);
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
    printf("Restored %s as of write %s, at %s\n", restore->place.path.text,
           units_format_count(restore->sequence).text, units_format_time(restore->time).text);
    if (text_is_given(restore->place.aside.text)) {
        printf("The old database is now %s\n", restore->place.aside.text);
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
    put_rescued_away(&restore.place.path);
    return true;
}

static bool prepare_rewound(Restore *restore, Store *copy, Error *error)
{
    return (restore->is_time_given ||
            rewind_check_gap(store_database(copy), restore->time, error)) &&
           rewind_store(copy, restore->time, &restore->rewound, error);
}

static void print_rewound(const Restore *restore)
{
    const Rewound *rewound = &restore->rewound;
    printf("Took %s back from %s to %s\n", restore->place.path.text,
           units_format_time(rewound->from).text, units_format_time(restore->time).text);
    printf("The old database is now %s\n", restore->place.aside.text);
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
