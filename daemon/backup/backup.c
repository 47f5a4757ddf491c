#include "daemon/backup/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/os/log.h"

enum {
    STEP_INTERVAL_MS = 1, /* with 0, events of lower priority would never have a turn */
    REVIEW_INTERVAL_MS = 1000,
    IDLE_MAX_MS = 30000,
    FREED_AT_ONCE = 4 << 20,
};

/* Work on a copy's file that waits for the disk. */
typedef struct {
    WorkItem work;
    Backup *backup;
    int file;
    int failure; /* an errno, or 0 */
} FileWork;

static void add_chore(Backup *backup, WorkItem work, int file)
{
    FileWork *added = memory_new(1, sizeof(*added));
    *added = (FileWork){work, backup, .file = file};
    backup->work_count++;
    worker_add(backup->worker, &added->work);
}

/* In steps, since freeing it all at once holds up the log's syncs. */
static void close_file(WorkItem *work)
{
    FileWork *disposal = (FileWork *)work;
    int file = disposal->file;
    if (file < 0) {
        return;
    }
    off_t size = lseek(file, 0, SEEK_END);
    while (size > FREED_AT_ONCE && ftruncate(file, size - FREED_AT_ONCE) == 0) {
        size -= FREED_AT_ONCE;
    }
    close(file);
    disposal->file = -1;
}

static void finish_disposal(WorkItem *work, bool is_wanted)
{
    (void)is_wanted;
    close_file(work);
    ((FileWork *)work)->backup->work_count--;
    free(work);
}

static void discard(Backup *backup, BackupState next)
{
    if (backup->state == BACKUP_HELD) {
        add_chore(backup, (WorkItem){close_file, .finish = finish_disposal},
                  store_copy_end(&backup->copy));
    }
    if (backup->timer != NULL) {
        event_del(backup->timer);
    }
    backup->state = next;
}

static void give_up(Backup *backup)
{
    log_message(LOG_WARNING, "%s", backup->failure.message);
    discard(backup, BACKUP_FAILED);
}

/* Left alone, the kernel writes gigabytes in one go, and the log's syncs wait behind them. */
static void write_out(WorkItem *work)
{
    FileWork *writing = (FileWork *)work;
    unsigned steps = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE;
    writing->failure = sync_file_range(writing->file, 0, 0, steps) == 0 ? 0 : errno;
}

static void finish_writing(WorkItem *work, bool is_wanted)
{
    FileWork *writing = (FileWork *)work;
    Backup *backup = writing->backup;
    if (is_wanted && writing->failure != 0 && backup->state == BACKUP_HELD) {
        error_set(&backup->failure, ERROR_UNAVAILABLE,
                  "cannot copy the database: %s; check its disk", strerror(writing->failure));
        give_up(backup);
    }
    backup->work_count--;
    free(writing);
}

/* The new copy may need the space of those that are being closed. */
static bool try_to_begin_copy(Backup *backup, Error *error)
{
    if (backup->work_count > 0) {
        return true;
    }
    backup->state = BACKUP_HELD;
    return store_copy_begin(&backup->copy, backup->daemon->store, error);
}

static void schedule(const Backup *backup)
{
    struct timeval delay =
        clock_interval(backup->copy.is_ready ? REVIEW_INTERVAL_MS : STEP_INTERVAL_MS);
    event_add(backup->timer, &delay);
}

static bool carry_on(Backup *backup, Error *error)
{
    Daemon *daemon = backup->daemon;
    if (backup->asked_ms != 0 && clock_monotonic_ms() - backup->asked_ms > IDLE_MAX_MS) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "the backup was discarded, because nobody asked for it for %d seconds; begin "
                    "another",
                    IDLE_MAX_MS / 1000);
    }
    if (backup->copy.is_ready || backup->work_count > 0) {
        return true;
    }
    batch_commit(daemon);
    if (backup->state == BACKUP_WAITING) {
        return try_to_begin_copy(backup, error);
    }
    bool writes = backup->copy.backup != NULL;
    bool is_well = store_copy_step(&backup->copy, daemon->store, error);
    if (writes) {
        add_chore(backup, (WorkItem){write_out, .finish = finish_writing}, backup->copy.file);
    }
    return is_well;
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Backup *backup = context;
    if (carry_on(backup, &backup->failure)) {
        schedule(backup);
    } else {
        give_up(backup);
    }
}

bool backup_start(Backup *backup, Daemon *daemon, Error *error)
{
    backup->daemon = daemon;
    if (backup->timer == NULL) {
        backup->timer = evtimer_new(daemon->loop, on_timer, backup);
    }
    if (backup->worker == NULL) {
        backup->worker = worker_start(daemon->loop, error);
    }
    if (backup->worker == NULL) {
        return false;
    }
    discard(backup, BACKUP_WAITING);
    backup->copy = (StoreCopy){0};
    if (!try_to_begin_copy(backup, error)) {
        discard(backup, BACKUP_NONE);
        return false;
    }
    schedule(backup);
    return true;
}

static void note_call(Backup *backup, const Call *call)
{
    bool is_http = call->peer->transport == TRANSPORT_HTTP;
    backup->connection_id = is_http ? 0 : call->address.connection_id;
    backup->asked_ms = clock_monotonic_ms();
}

static bool is_wanted_by_another(const Backup *backup, const Call *call)
{
    if (backup->state != BACKUP_WAITING && backup->state != BACKUP_HELD) {
        return false;
    }
    return backup->connection_id == 0 ||
           (backup->connection_id != call->address.connection_id &&
            connection_output(call->daemon->connections, backup->connection_id) != NULL);
}

bool backup_begin(const Call *call)
{
    Daemon *daemon = call->daemon;
    Backup *backup = &daemon->backup;
    if (is_wanted_by_another(backup, call)) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "another backup is under way; try again when it has ended, or has been left "
                    "for %d seconds",
                    IDLE_MAX_MS / 1000);
    }
    if (!backup_start(backup, daemon, call->error)) {
        return false;
    }
    /* Random, so that a caller from before a restart is not given another's copy. */
    uint32_t random = 0;
    sqlite3_randomness(sizeof(random), &random);
    backup->id = (int64_t)random + 1;
    note_call(backup, call);
    return true;
}

Backup *backup_find(const Call *call, int64_t id, int64_t offset)
{
    Backup *backup = &call->daemon->backup;
    BackupState state = id == backup->id ? backup->state : BACKUP_NONE;
    if (state == BACKUP_FAILED) {
        *call->error = backup->failure;
        return NULL;
    }
    if (state == BACKUP_NONE || (state == BACKUP_FETCHED && offset != backup->copy.size)) {
        error_set(call->error, ERROR_NOT_FOUND,
                  "that backup is gone: it was fetched or replaced, or the daemon was restarted; "
                  "begin another");
        return NULL;
    }
    note_call(backup, call);
    return backup;
}

void backup_finish(Backup *backup)
{
    discard(backup, BACKUP_FETCHED);
}

void backup_free(Backup *backup)
{
    discard(backup, BACKUP_NONE);
    worker_stop(backup->worker);
    if (backup->timer != NULL) {
        event_free(backup->timer);
    }
}
