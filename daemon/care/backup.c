#include "daemon/care/backup.h"

#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/log.h"

enum {
    STEP_INTERVAL_MS = 1, /* with 0, events of lower priority would never have a turn */
    REVIEW_INTERVAL_MS = 1000,
    IDLE_MAX_MS = 30000,
};

typedef struct {
    Chore chore;
    Backup *backup;
    int file;
} Disposal;

static void close_file(Chore *chore)
{
    Disposal *disposal = (Disposal *)chore;
    if (disposal->file >= 0) {
        close(disposal->file);
        disposal->file = -1;
    }
}

static void finish_disposal(Chore *chore, bool is_wanted)
{
    (void)is_wanted;
    close_file(chore);
    ((Disposal *)chore)->backup->closing_count--;
    free(chore);
}

/* Closing a large file that has no name is slow, so a thread does it. */
static void discard(Backup *backup, BackupState next)
{
    if (backup->state == BACKUP_HELD) {
        Disposal *disposal = memory_new(1, sizeof(*disposal));
        *disposal = (Disposal){
            {close_file, .finish = finish_disposal}, backup, store_copy_end(&backup->copy)};
        backup->closing_count++;
        worker_add(backup->closer, &disposal->chore);
    }
    if (backup->timer != NULL) {
        event_del(backup->timer);
    }
    backup->state = next;
}

/* The new copy may need the space of those that are being closed. */
static bool try_to_begin_copy(Daemon *daemon, Error *error)
{
    Backup *backup = &daemon->backup;
    if (backup->closing_count > 0) {
        return true;
    }
    backup->state = BACKUP_HELD;
    return store_copy_begin(&backup->copy, daemon->store, error);
}

static void schedule(const Backup *backup)
{
    struct timeval delay =
        clock_interval(backup->copy.is_ready ? REVIEW_INTERVAL_MS : STEP_INTERVAL_MS);
    event_add(backup->timer, &delay);
}

static bool carry_on(Daemon *daemon, Error *error)
{
    Backup *backup = &daemon->backup;
    if (clock_monotonic_ms() - backup->asked_ms > IDLE_MAX_MS) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "the backup was discarded, because nobody asked for it for %d seconds; begin "
                    "another",
                    IDLE_MAX_MS / 1000);
    }
    if (backup->copy.is_ready) {
        return true;
    }
    batch_commit(daemon);
    return backup->state == BACKUP_WAITING ? try_to_begin_copy(daemon, error)
                                           : store_copy_step(&backup->copy, daemon->store, error);
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Daemon *daemon = context;
    if (carry_on(daemon, &daemon->backup.failure)) {
        schedule(&daemon->backup);
    } else {
        log_message(LOG_WARNING, "%s", daemon->backup.failure.message);
        discard(&daemon->backup, BACKUP_FAILED);
    }
}

static bool prepare(Daemon *daemon, Error *error)
{
    Backup *backup = &daemon->backup;
    if (backup->timer == NULL) {
        backup->timer = evtimer_new(daemon->loop, on_timer, daemon);
    }
    if (backup->closer == NULL) {
        backup->closer = worker_start(daemon->loop, error);
    }
    return backup->closer != NULL;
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
            connection_output(&call->daemon->connections, backup->connection_id) != NULL);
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
    if (!prepare(daemon, call->error)) {
        return false;
    }
    discard(backup, BACKUP_WAITING);
    backup->copy = (StoreCopy){0};
    if (!try_to_begin_copy(daemon, call->error)) {
        discard(backup, BACKUP_NONE);
        return false;
    }
    /* Random, so that a caller from before a restart is not given another's copy. */
    uint32_t random = 0;
    sqlite3_randomness(sizeof(random), &random);
    backup->id = (int64_t)random + 1;
    note_call(backup, call);
    schedule(backup);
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
    worker_stop(backup->closer);
    if (backup->timer != NULL) {
        event_free(backup->timer);
    }
}
