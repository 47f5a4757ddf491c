/* The database file itself tells whether it needs its write-ahead log, so that a start can refuse a
 * file whose log has been lost. Before the log gets a write that the file lacks, the flag
 * engine.needs_log is set in the file and cleared again in the log. So the flag reads as set only
 * without the log, and a checkpoint by any program clears it in the file. */
#include "daemon/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "daemon/os/log.h"
#include "daemon/store/accounts.h"
#include "daemon/store/archive.h"
#include "daemon/store/ledger.h"
#include "daemon/store/migration.h"
#include "daemon/store/site.h"
#include "daemon/store/usage.h"
#include "lib/common/file.h"
#include "lib/engine/commands/restore.h"
#include "schema/migrations.h"

enum {
    CHECKPOINT_PAGES = 1000, /* as SQLite has it */
    FLAGGING_RETRY_MS = 1000,
    FIRST_SCHEMA_WITH_FLAG = 2,
};

struct Store {
    Database database;
    StoreStatus status;
    StoreCache cache;
    int lock;

    FileWatch *watch; /* or NULL */
    int64_t page_size;
    bool is_flagged;          /* needs_log is set in the file */
    int64_t next_flagging_ms; /* when to try again, after a reader or the disk prevented it */

    uint64_t changed_rows; /* their checksum, which is still to be added to the journal mark's */
};

/* flock is independent of SQLite's own locks, and holds under any name that the file has. Closing
 * the descriptor would drop SQLite's locks, so it stays open until the connection is closed. */
static bool lock_file(Store *store, const char *path, Error *error)
{
    store->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, STORE_FILE_MODE);
    if (store->lock < 0) {
        return FAIL(error, ERROR_UNAVAILABLE, "%s; check its directory, or give another --db",
                    strerror(errno));
    }
    if (flock(store->lock, LOCK_EX | LOCK_NB) != 0) {
        return FAIL(error, ERROR_UNAVAILABLE, "%s",
                    errno == EWOULDBLOCK
                        ? "another fairshared is using it; stop that one, or give another --db"
                        : strerror(errno));
    }
    store->status.path = realpath(path, NULL);
    return store->status.path != NULL || FAIL(error, ERROR_UNAVAILABLE, "%s", strerror(errno));
}

static bool check_no_restore(const Store *store, Error *error)
{
    if (!file_has_name(store->lock, store->status.path)) {
        return FAIL(error, ERROR_UNAVAILABLE, "it was replaced just now; start again");
    }
    return access(path_of(store->status.path, REPLACING_SUFFIX).text, F_OK) != 0 ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "a restore was interrupted; run fairshared --restore again");
}

static bool check_before_opening(const Store *store, bool is_new, Error *error)
{
    if (sqlite3_threadsafe() == 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "this SQLite is built without threads; use one with -DSQLITE_THREADSAFE=1");
    }
    if (!check_no_restore(store, error) ||
        !file_watch_check_before_opening(store->status.path, is_new, error)) {
        return false;
    }
    /* SQLite takes a file of one byte for an empty database, and would write over it. */
    return lseek(store->lock, 0, SEEK_END) != 1 ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "it is not a database; give another --db");
}

static void set_checkpoint_on_close(const Database *database, bool on)
{
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !on, NULL);
}

bool store_log_is_long(const Store *store)
{
    return store->status.log_size >= CHECKPOINT_PAGES * store->page_size;
}

bool store_watch_files(Store *store, Error *error)
{
    int64_t engine_page = database_integer(
        &store->database, "SELECT rootpage FROM sqlite_schema WHERE name = 'engine'");
    if (database_check(&store->database, error)) {
        store->watch = file_watch_start(store->status.path, store->page_size,
                                        (engine_page - 1) * store->page_size, error);
    }
    return store->watch != NULL;
}

FilesState store_check_files(Store *store, Error *cause)
{
    store->status.files =
        store->watch != NULL ? file_watch_check(store->watch, cause) : FILES_IN_PLACE;
    if (store->status.files == FILES_DAMAGED) {
        set_checkpoint_on_close(&store->database, false);
    }
    return store->status.files;
}

/* A checkpoint of damaged files would spread the damage, and hide it from the file watch. */
static bool checkpoint(Store *store, int mode)
{
    Error unused;
    if (store_check_files(store, &unused) == FILES_DAMAGED) {
        return false;
    }
    int logged = 0;
    int copied = 0;
    int result = sqlite3_wal_checkpoint_v2(store->database.handle, NULL, mode, &logged, &copied);
    if (result == SQLITE_OK) {
        store->status.log_size = copied == logged ? 0 : logged * store->page_size;
        store->is_flagged = store->is_flagged && copied != logged;
    }
    if (store->watch != NULL) {
        file_watch_note_checkpoint(store->watch);
    }
    return result == SQLITE_OK;
}

void store_checkpoint(Store *store)
{
    checkpoint(store, SQLITE_CHECKPOINT_PASSIVE);
}

bool store_empty_log(Store *store)
{
    return checkpoint(store, SQLITE_CHECKPOINT_TRUNCATE);
}

/* This hook replaces SQLite's automatic checkpoints. store_commit makes them instead. */
static int on_commit(void *context, UNUSED sqlite3 *handle, UNUSED const char *name, int pages)
{
    Store *store = context;
    store->status.log_size = pages * store->page_size;
    if (store->watch != NULL) {
        file_watch_note_commit(store->watch);
    }
    return SQLITE_OK;
}

/* A killed daemon's last commit may be written but not synced, and the answer to a read or a retry
 * would present it as durable. A checkpoint is not enough, because it syncs nothing while another
 * program's read holds it up. */
static bool sync_log(const Database *database, Error *error)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    bool is_open = log != NULL && log->pMethods != NULL;
    return !is_open || log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ||
           FAIL(error, ERROR_UNAVAILABLE, "its log cannot be synced (%s); see to its disk",
                strerror(errno));
}

static void prepare_for_writing(Store *store)
{
    Database *database = &store->database;
    set_checkpoint_on_close(database, true);
    /* Not even a read works without the file -shm, which a full disk would have no room for. */
    sqlite3_file_control(database->handle, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    database_execute(database, "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA foreign_keys = OFF;"
                               "PRAGMA secure_delete = OFF;"
                               "PRAGMA temp_store = MEMORY;"
                               "PRAGMA cache_size = -8192;"
                               "PRAGMA journal_size_limit = 67108864;");
    store->page_size = database_integer(database, "PRAGMA page_size");
    sqlite3_wal_hook(database->handle, on_commit, store);
}

static bool finish_transaction(Database *database, Error *error)
{
    database_run(database, "COMMIT");
    if (database_check(database, error)) {
        return true;
    }
    database_roll_back(database);
    return false;
}

static bool write_and_commit(Store *store, const char *sql)
{
    database_run(&store->database, "BEGIN IMMEDIATE");
    database_execute(&store->database, sql);
    Error unused;
    return finish_transaction(&store->database, &unused);
}

/* While the flag stays set, the log must not be emptied: the next start would take it for lost. */
static void clear_flag(Store *store)
{
    bool is_cleared = write_and_commit(store, "UPDATE engine SET needs_log = 0");
    set_checkpoint_on_close(&store->database, is_cleared);
}

static bool is_flag_set(Database *database)
{
    return database_integer(database, "SELECT needs_log FROM engine") != 0;
}

/* A crash during flag_file leaves the flag set too, but then the log has at least one page. */
static bool check_has_log(Store *store, int64_t version, Error *error)
{
    Database *database = &store->database;
    if (version < FIRST_SCHEMA_WITH_FLAG || !is_flag_set(database)) {
        return true;
    }
    return file_watch_check_has_log(store->status.path,
                                    database_integer(database, "PRAGMA page_size"), error);
}

static bool open_database(Store *store, bool is_copy, Error *error)
{
    Database *database = &store->database;
    database_open(database, store->status.path, SQLITE_OPEN_READWRITE);
    set_checkpoint_on_close(database, false);
    int64_t version = 0;
    if (!migration_read_version(database, &version, error) ||
        !(is_copy || check_has_log(store, version, error))) {
        return false;
    }
    bool is_upgrade = !is_copy && version > 0 && version < schema_version;
    OldDatabase old = {database, store->status.path, store->lock, version};
    if (is_upgrade && !migration_back_up(&old, error)) {
        return false;
    }
    prepare_for_writing(store);
    if (version < schema_version && !migration_apply(database, version, error)) {
        return false;
    }
    if (is_upgrade) {
        log_message(LOG_INFO, "migrated the database from schema %" PRId64 " to %d", version,
                    schema_version);
    }
    database_execute(database, "PRAGMA foreign_keys = ON");
    if (!database_check(database, error) || !sync_log(database, error)) {
        return false;
    }
    /* These two steps may fail on a full disk. The daemon can then still serve reads. */
    if (is_flag_set(database)) {
        clear_flag(store);
    }
    store_checkpoint(store);
    return true;
}

static Store *open_store(const char *path, bool is_copy, Error *error)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* saves a lock on every allocation */
    Store *store = memory_new(1, sizeof(*store));
    store->cache.keys.database = &store->database;
    bool is_new = access(path, F_OK) != 0;
    if (!lock_file(store, path, error) || !check_before_opening(store, is_new, error) ||
        !open_database(store, is_copy, error)) {
        error_add_context(error, "cannot open the database %s", path);
        store_close(store);
        return NULL;
    }
    return store;
}

Store *store_open(const char *path, Error *error)
{
    return open_store(path, false, error);
}

Store *store_open_copy(const char *path, Error *error)
{
    return open_store(path, true, error);
}

void store_close(Store *store)
{
    if (store == NULL) {
        return;
    }
    if (store->watch != NULL) {
        /* Closing makes no checkpoint while another program has the database open. */
        store_checkpoint(store);
    }
    database_close(&store->database);
    file_watch_stop(store->watch);
    if (store->lock >= 0) {
        close(store->lock);
    }
    key_index_clear(&store->cache.keys.index);
    id_range_clear(&store->cache.unused_ids);
    roles_clear(&store->cache.roles);
    free(store->status.path);
    free(store);
}

static void *load_request_keys(void *keys)
{
    request_keys_load(keys);
    return NULL;
}

/* Entering the jobs in the queue needs no database, so a thread reads the keys meanwhile. */
static void load_jobs_and_keys(Store *store, Engine *engine)
{
    JobList jobs = live_jobs_read(&store->database, engine);
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, load_request_keys, &store->cache.keys) == 0;
    restore_finish(engine, &jobs);
    if (has_thread) {
        pthread_join(thread, NULL);
    } else {
        request_keys_load(&store->cache.keys);
    }
}

Engine *store_load(Store *store, int64_t *sequence, Error *error)
{
    Database *database = &store->database;
    if (database_integer(database, "SELECT count(*) FROM engine") != 1) {
        database_fail_damaged(database, "a row has been deleted");
    }
    *sequence = database_integer(database, "SELECT sequence FROM engine");
    Engine *engine = restore_begin(database_integer(database, "SELECT time FROM engine"),
                                   database_integer(database, "SELECT last_serial FROM engine"),
                                   database_integer(database, "SELECT max(id) FROM bookings"));
    site_load(database, engine);
    accounts_load(database, engine);
    ledger_load(database, engine);
    limits_and_bookings_load(database, engine);
    load_jobs_and_keys(store, engine);

    id_range_clear(&store->cache.unused_ids);
    grants_load(&store->database, &store->cache.roles);
    store->cache.doubt.step = database_integer(database, "SELECT clock_step FROM engine");
    store->cache.doubt.since = database_integer(database, "SELECT clock_step_since FROM engine");
    store->cache.mark = journal_mark_load(database);
    if (!database_check(database, error)) {
        error_add_context(error, "cannot load %s", store->status.path);
        engine_free(engine);
        return NULL;
    }
    return engine;
}

/* Sets needs_log in the file, as the top of this file describes. Failures are not reported: the
 * next transaction most likely fails too, and gives the cause. */
static void flag_file(Store *store)
{
    database_set_waits_for_locks(&store->database, false);
    if (write_and_commit(store, "UPDATE engine SET needs_log = 1")) {
        if (checkpoint(store, SQLITE_CHECKPOINT_PASSIVE) && store->status.log_size == 0) {
            store->is_flagged = true;
        }
        clear_flag(store);
    }
    database_set_waits_for_locks(&store->database, true);
    store->next_flagging_ms = store->is_flagged ? 0 : clock_monotonic_ms() + FLAGGING_RETRY_MS;
}

void store_begin(Store *store)
{
    if (store->watch != NULL && !store->is_flagged && !store->database.failed &&
        clock_monotonic_ms() >= store->next_flagging_ms) {
        flag_file(store);
    }
    store->changed_rows = 0;
    database_run(&store->database, "BEGIN IMMEDIATE");
}

/* A row is written after the rows that it refers to. */
void store_save(Store *store, Engine *engine, const char *author, StoreChanges *own)
{
    Database *database = &store->database;
    const Changes *changes = engine_finish_changes(engine);
    site_save(database, engine, changes);
    accounts_save(database, changes);
    jobs_save(database, changes, &store->cache.unused_ids);
    usage_save(database, changes, engine_now(engine), author);
    ledger_save(database, changes);
    imports_save(database, &own->imports, changes, engine_now(engine));
    grants_drop_removed(database, &store->cache.roles, changes);
    if (own->grant.name != NULL) {
        grant_save(database, &store->cache.roles, &own->grant);
    }
    if (own->token != NULL) {
        token_save(database, own->token, own->token_hash);
    }
    if (own->expedite.serial != 0) {
        record_write(database, &expedites_table, "INSERT " INTO_JOB_TABLE, &own->expedite,
                     own->expedite.serial);
    }
    if (own->archived_job != 0) {
        archive_delete_job(database, engine, own->archived_job);
    }
    engine_clear_changes(engine);
    *own = (StoreChanges){0};
}

/* flag_file makes a checkpoint, so one checkpoint can both shorten the log and set the flag. If the
 * log was long before this commit, a reader is holding it, and flagging at each commit would only
 * make it longer. */
static void shorten_log(Store *store, bool was_long)
{
    if (store->watch != NULL && store->status.files == FILES_IN_PLACE && !was_long) {
        flag_file(store);
    }
    if (store_log_is_long(store)) {
        store_checkpoint(store);
    }
}

/* A COMMIT that fails may have left all of its transaction in the log, where the next start would
 * take it up. Any later commit overwrites its beginning, and this write needs only one page. */
static bool overwrite_failed_commit(Store *store)
{
    return write_and_commit(store, units_format("PRAGMA user_version = %d", schema_version).text);
}

CommitResult store_commit(Store *store, const Engine *engine, int64_t sequence, Error *error)
{
    database_run(&store->database,
                 "UPDATE engine SET sequence = ?, time = ?, last_serial = ?, clock_step = ?, "
                 "clock_step_since = ?, needs_log = 0",
                 sequence, engine_now(engine), engine_site(engine)->last_serial,
                 store->cache.doubt.step, store->cache.doubt.since);
    bool failed_early = store->database.failed;
    /* The files are checked before the commit, which would fill a truncated log with zeros. The
     * commit is made in any case: after a rollback, SQLite would drop its cache and read the
     * damaged files. */
    bool is_in_place = store_check_files(store, error) == FILES_IN_PLACE;
    bool was_long = store_log_is_long(store);
    if (finish_transaction(&store->database, error)) {
        store->status.time = engine_now(engine);
        store->status.sequence = sequence;
        if (store_log_is_long(store)) {
            shorten_log(store, was_long);
        }
        return is_in_place ? COMMIT_STORED : COMMIT_MISPLACED;
    }
    return failed_early || overwrite_failed_commit(store) ? COMMIT_UNDONE : COMMIT_IN_DOUBT;
}

bool store_replace_contents(Store *store, const Store *other, Error *error)
{
    sqlite3 *handle = store->database.handle;
    sqlite3_backup *backup = sqlite3_backup_init(handle, "main", other->database.handle, "main");
    int result = backup != NULL ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(handle);
    sqlite3_backup_finish(backup);
    store_checkpoint(store);
    return result == SQLITE_DONE ||
           FAIL(error, ERROR_UNAVAILABLE, "%s cannot be written (%s); see to its disk",
                store->status.path, sqlite3_errstr(result));
}

bool store_probe(Store *store)
{
    /* After a checkpoint the log is written over from its start, which needs no new space. */
    store_checkpoint(store);
    database_set_waits_for_locks(&store->database, false);
    bool is_writable =
        write_and_commit(store,
                         "INSERT OR REPLACE INTO request_keys (sequence, time, caller, is_owner, "
                         "key, request_checksum, error_code, reply) VALUES (0, 0, '', 0, '', 0, "
                         "0, randomblob(262144))") &&
        write_and_commit(store, "DELETE FROM request_keys WHERE sequence = 0");
    database_set_waits_for_locks(&store->database, true);
    return is_writable;
}

Database *store_database(Store *store)
{
    return &store->database;
}

const StoreStatus *store_status(const Store *store)
{
    return &store->status;
}

StoreCache *store_cache(Store *store)
{
    return &store->cache;
}

void store_track_checksum(Store *store)
{
    checksum_track(&store->database, &store->changed_rows);
}

void store_update_checksum(Store *store)
{
    store->cache.mark.checksum =
        (int64_t)((uint64_t)store->cache.mark.checksum + store->changed_rows);
    store->changed_rows = 0;
}
