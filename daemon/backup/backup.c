#include "daemon/backup/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/os/log.h"
#include "daemon/os/worker.h"

enum {
    STEP_INTERVAL_MS = 1, /* with 0, events of lower priority would never run */
    IDLE_CHECK_INTERVAL_MS = 1000,
    IDLE_MAX_MS = 30000,
    FREED_AT_ONCE = 4 << 20,
    BACKUP_PIECE_SIZE = 512 << 10,
};

typedef enum {
    BACKUP_NONE,
    BACKUP_WAITING, /* until the space of earlier copies has been freed */
    BACKUP_HELD,    /* the copy is being made or fetched */
    BACKUP_FETCHED, /* only the copy's description is left */
    BACKUP_FAILED,
} BackupState;

struct Backup {
    Committer *committer;
    BackupState state;
    int64_t id;
    StoreCopy copy;
    Error failure;
    uint64_t connection_id; /* of the latest call; 0 over HTTP, where each call has its own */
    int64_t asked_ms;       /* the time of the latest call; 0 for a snapshot, which is never idle */
    struct event *timer;
    Worker *worker; /* started by the first backup */
    int work_count;
};

/* Work on a copy's file that waits for the disk. */
typedef struct {
    WorkItem work;
    Backup *backup;
    int file;
    int failure; /* an errno, or 0 */
} FileWork;

static void add_work(Backup *backup, WorkItem work, int file)
{
    FileWork *added = memory_new(1, sizeof(*added));
    *added = (FileWork){work, backup, .file = file};
    backup->work_count++;
    worker_add(backup->worker, &added->work);
}

/* Truncates in steps, because freeing all the space at once delays the syncs of the log. */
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

static void finish_disposal(WorkItem *work, UNUSED bool is_wanted)
{
    close_file(work);
    ((FileWork *)work)->backup->work_count--;
    free(work);
}

static void discard_copy(Backup *backup, BackupState next)
{
    if (backup->state == BACKUP_HELD) {
        add_work(backup, (WorkItem){close_file, .finish = finish_disposal},
                 store_copy_end(&backup->copy));
    }
    event_del(backup->timer);
    backup->state = next;
}

static void give_up(Backup *backup)
{
    log_message(LOG_WARNING, "%s", backup->failure.message);
    discard_copy(backup, BACKUP_FAILED);
}

/* Writes the copy out as it grows. Otherwise the kernel writes gigabytes at once, and the syncs of
 * the log wait behind them. */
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

/* Waits while earlier copies are being closed, because the new copy may need their space. */
static bool try_to_begin_copy(Backup *backup, Error *error)
{
    if (backup->work_count > 0) {
        return true;
    }
    backup->state = BACKUP_HELD;
    return store_copy_begin(&backup->copy, commit_store(backup->committer), error);
}

static void schedule_step(const Backup *backup)
{
    timer_start(backup->timer, backup->copy.is_ready ? IDLE_CHECK_INTERVAL_MS : STEP_INTERVAL_MS);
}

static bool copy_more(Backup *backup, Error *error)
{
    if (backup->state == BACKUP_WAITING) {
        return try_to_begin_copy(backup, error);
    }
    bool writes = backup->copy.backup != NULL;
    bool is_copied = store_copy_step(&backup->copy, commit_store(backup->committer), error);
    if (writes) {
        add_work(backup, (WorkItem){write_out, .finish = finish_writing}, backup->copy.file);
    }
    return is_copied;
}

static bool is_under_way(const Backup *backup)
{
    return backup->state == BACKUP_WAITING || backup->state == BACKUP_HELD;
}

static void take_step(void *context)
{
    Backup *backup = context;
    if (!is_under_way(backup)) {
        return; /* the copy was discarded while this step waited for a commit */
    }
    if (backup->work_count > 0 || copy_more(backup, &backup->failure)) {
        schedule_step(backup);
    } else {
        give_up(backup);
    }
}

static void on_timer(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    Backup *backup = context;
    if (backup->asked_ms != 0 && clock_monotonic_ms() - backup->asked_ms > IDLE_MAX_MS) {
        error_set(&backup->failure, ERROR_NOT_FOUND,
                  "the backup was discarded, because nobody asked for it for %d seconds; begin "
                  "another",
                  IDLE_MAX_MS / 1000);
        give_up(backup);
    } else if (backup->copy.is_ready || backup->work_count > 0) {
        schedule_step(backup);
    } else {
        commit_then(backup->committer, take_step, backup);
    }
}

bool backup_start(Backup *backup, Error *error)
{
    if (backup->worker == NULL) {
        backup->worker = worker_start(event_get_base(backup->timer), error);
    }
    if (backup->worker == NULL) {
        return false;
    }
    discard_copy(backup, BACKUP_WAITING);
    backup->copy = (StoreCopy){0};
    if (!try_to_begin_copy(backup, error)) {
        discard_copy(backup, BACKUP_NONE);
        return false;
    }
    schedule_step(backup);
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
    if (!is_under_way(backup)) {
        return false;
    }
    return backup->connection_id == 0 ||
           (backup->connection_id != call->address.connection_id &&
            connection_output(call->connections, backup->connection_id) != NULL);
}

static bool begin_for_client(Backup *backup, const Call *call)
{
    if (is_wanted_by_another(backup, call)) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "another backup is under way; try again when it has ended, or has been left "
                    "for %d seconds",
                    IDLE_MAX_MS / 1000);
    }
    if (!backup_start(backup, call->error)) {
        return false;
    }
    /* Random, so that a caller from before a restart is not given another caller's copy. */
    uint32_t random = 0;
    sqlite3_randomness(sizeof(random), &random);
    backup->id = (int64_t)random + 1;
    note_call(backup, call);
    return true;
}

/* After a backup has been fetched, only its last call can be repeated. */
static bool check_exists(const Backup *backup, const Call *call, int64_t id, int64_t offset)
{
    BackupState state = id == backup->id ? backup->state : BACKUP_NONE;
    if (state == BACKUP_NONE || (state == BACKUP_FETCHED && offset != backup->copy.size)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "that backup is gone: it was fetched or replaced, or the daemon was restarted; "
                    "begin another");
    }
    return backup_poll(backup, call->error) != NULL;
}

static bool send_piece(const Call *call, Backup *backup, int64_t offset)
{
    const StoreCopy *copy = &backup->copy;
    Fairshare__V1__GetBackupResponse *response = call->response;
    if (offset < 0 || offset > copy->size) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the offset is outside the backup; give the number of bytes fetched so far");
    }
    response->ready = true;
    response->sequence = copy->sequence;
    response->size = copy->size;
    response->sha256 = arena_copy_text(call->arena, copy->digest.text);
    if (offset == copy->size) {
        if (backup->state != BACKUP_FETCHED) {
            log_message(LOG_INFO, "%s has fetched a backup as of write %s", call->author,
                        units_format_count(copy->sequence).text);
            backup_finish(backup);
        }
        return true;
    }
    response->data.len = (size_t)amount_min(copy->size - offset, BACKUP_PIECE_SIZE);
    response->data.data = arena_new(call->arena, response->data.len, 1);
    return store_copy_read(copy, offset, response->data.data, response->data.len, call->error);
}

bool backup_answer(Backup *backup, Call *call)
{
    const Fairshare__V1__GetBackupRequest *request = call->request;
    Fairshare__V1__GetBackupResponse *response = call->response;
    if (request->id == 0 && !begin_for_client(backup, call)) {
        return false;
    }
    response->id = request->id != 0 ? request->id : backup->id;
    if (!check_exists(backup, call, response->id, request->offset)) {
        return false;
    }
    note_call(backup, call);
    return !backup->copy.is_ready || send_piece(call, backup, request->offset);
}

const StoreCopy *backup_poll(const Backup *backup, Error *error)
{
    if (backup->state == BACKUP_FAILED) {
        *error = backup->failure;
        return NULL;
    }
    return &backup->copy;
}

void backup_finish(Backup *backup)
{
    discard_copy(backup, BACKUP_FETCHED);
}

Backup *backup_create(Committer *committer, struct event_base *loop)
{
    Backup *backup = memory_new(1, sizeof(*backup));
    *backup = (Backup){committer, .timer = evtimer_new(loop, on_timer, backup)};
    return backup;
}

void backup_free(Backup *backup)
{
    if (backup == NULL) {
        return;
    }
    discard_copy(backup, BACKUP_NONE);
    worker_stop(backup->worker);
    event_free(backup->timer);
    free(backup);
}
