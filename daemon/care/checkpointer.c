#include "daemon/care/checkpointer.h"

#include <errno.h>
#include <unistd.h>

#include "daemon/care/log_watch.h"
#include "daemon/daemon.h"
#include "daemon/log.h"

enum {
    LONG_LOG_SIZE = 4 << 20,
    LOOP_SHARE_SIZE = 256 << 10, /* what the loop will copy, unless the passes are used up */
    CHECKPOINT_PASSES_MAX = 4,
};

/* SQLite syncs the database only when it has caught up, which would leave all that to the loop. */
static void make_pass(Chore *pass)
{
    Checkpointer *checkpointer = (Checkpointer *)pass;
    sqlite3 *handle = checkpointer->database.handle;
    int logged = 0;
    int copied = 0;
    int result =
        sqlite3_wal_checkpoint_v2(handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &logged, &copied);
    checkpointer->copied_pages = result == SQLITE_OK && copied == logged ? copied : -1;
    sqlite3_file *file = NULL;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (result == SQLITE_OK && file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) != SQLITE_OK) {
        checkpointer->sync_failure = errno;
    }
}

static void begin_pass(Checkpointer *checkpointer)
{
    checkpointer->passes = checkpointer->is_busy ? checkpointer->passes + 1 : 1;
    checkpointer->is_busy = true;
    checkpointer->is_asked_again = false;
    worker_add(checkpointer->worker, &checkpointer->pass);
}

static bool wants_another_pass(const Checkpointer *checkpointer)
{
    if (checkpointer->copied_pages < 0) {
        return checkpointer->is_asked_again;
    }
    const Store *store = checkpointer->daemon->store;
    return checkpointer->passes < CHECKPOINT_PASSES_MAX &&
           store->log_size - checkpointer->copied_pages * store->page_size > LOOP_SHARE_SIZE;
}

/* SQLite would not copy those pages again, and would write over them in the log. After a restart it
 * copies the whole log. */
static void stop_if_unsynced(const Checkpointer *checkpointer)
{
    if (checkpointer->sync_failure != 0) {
        log_message(LOG_ERR,
                    "the database cannot be synced (%s); its log has every change, so see to its "
                    "disk and start again",
                    strerror(checkpointer->sync_failure));
        _exit(EXIT_FAILURE);
    }
}

static void finish_pass(Chore *pass, bool is_wanted)
{
    Checkpointer *checkpointer = (Checkpointer *)pass;
    Daemon *daemon = checkpointer->daemon;
    stop_if_unsynced(checkpointer);
    if (!is_wanted) {
        return;
    }
    batch_commit(daemon);
    if (wants_another_pass(checkpointer)) {
        begin_pass(checkpointer);
        return;
    }
    if (checkpointer->copied_pages >= 0) {
        store_checkpoint(daemon->store);
    }
    checkpointer->is_busy = false;
    checkpointer->log_size_left = daemon->store->log_size;
    log_watch_review(daemon);
    reporter_resume(daemon->reporter);
}

bool checkpointer_start(Daemon *daemon, Error *error)
{
    Checkpointer *checkpointer = &daemon->checkpointer;
    *checkpointer = (Checkpointer){.pass = {make_pass, .finish = finish_pass}, .daemon = daemon};
    Database *database = &checkpointer->database;
    database_open(database, daemon->store->path, SQLITE_OPEN_READWRITE);
    database_execute(database, "PRAGMA synchronous = FULL");
    /* The first read opens the log. */
    database_integer(database, "SELECT count(*) FROM engine");
    if (database_check(database, error)) {
        checkpointer->worker = worker_start(daemon->loop, error);
    }
    return checkpointer->worker != NULL || FAIL_IN(error, "cannot start the checkpointer");
}

void checkpointer_stop(Checkpointer *checkpointer)
{
    worker_stop(checkpointer->worker);
    database_close(&checkpointer->database);
}

void checkpointer_review(Checkpointer *checkpointer)
{
    int64_t log_size = checkpointer->daemon->store->log_size;
    checkpointer->log_size_left = amount_min(checkpointer->log_size_left, log_size);
    if (!checkpointer->is_busy && log_size - checkpointer->log_size_left >= LONG_LOG_SIZE) {
        begin_pass(checkpointer);
    }
}

bool checkpointer_shorten_log(Checkpointer *checkpointer)
{
    const Daemon *daemon = checkpointer->daemon;
    int64_t log_size = daemon->store->log_size;
    if (log_size < LONG_LOG_SIZE && log_size / MIB < daemon->host.log_limit_mib) {
        return false;
    }
    checkpointer->is_asked_again = true;
    if (!checkpointer->is_busy) {
        begin_pass(checkpointer);
    }
    return true;
}
