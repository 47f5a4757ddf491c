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
    free(chore);
}

void backup_discard(Backup *backup)
{
    if (backup->has_copy) {
        Disposal *disposal = memory_new(1, sizeof(*disposal));
        *disposal =
            (Disposal){{close_file, .finish = finish_disposal}, store_copy_end(&backup->copy)};
        worker_add(backup->closer, &disposal->chore);
        event_del(backup->timer);
        backup->has_copy = false;
    }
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
    return store_copy_step(&backup->copy, daemon->store, error);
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
        backup_discard(&daemon->backup);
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

bool backup_begin(Daemon *daemon, uint64_t connection_id, Error *error)
{
    Backup *backup = &daemon->backup;
    if (backup->has_copy && backup->connection_id != connection_id &&
        connection_output(&daemon->connections, backup->connection_id) != NULL) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "another backup is under way; try again when it has ended");
    }
    if (!prepare(daemon, error)) {
        return false;
    }
    if (backup->has_copy) {
        close(store_copy_end(&backup->copy)); /* here, since the new one may need its space */
    }
    backup->id = 0;
    backup->has_copy = true;
    if (!store_copy_begin(&backup->copy, daemon->store, error)) {
        backup_discard(backup);
        return false;
    }
    /* Random, so that a caller from before a restart is not given another's copy. */
    uint32_t random = 0;
    sqlite3_randomness(sizeof(random), &random);
    backup->id = (int64_t)random + 1;
    backup->failure.code = ERROR_NONE;
    schedule(backup);
    return true;
}

const StoreCopy *backup_find(Backup *backup, int64_t id, uint64_t connection_id, Error *error)
{
    if (id == backup->id && backup->has_copy) {
        backup->connection_id = connection_id;
        backup->asked_ms = clock_monotonic_ms();
        return &backup->copy;
    }
    if (id == backup->id && backup->failure.code != ERROR_NONE) {
        *error = backup->failure;
    } else {
        error_set(error, ERROR_NOT_FOUND,
                  "that backup is gone: it was fetched or replaced, or the daemon was restarted; "
                  "begin another");
    }
    return NULL;
}

void backup_free(Backup *backup)
{
    backup_discard(backup);
    worker_stop(backup->closer);
    if (backup->timer != NULL) {
        event_free(backup->timer);
    }
}
