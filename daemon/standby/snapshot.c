/* Snapshots: the leader's database is passed to a standby through etcd, one piece at a time. So
 * members need no connection to each other, and no credentials for each other.
 *
 * The standby says in a request how many bytes it has, and the leader answers with the next piece.
 * There is one request at a time, and each side has a thread. The standby writes the pieces to
 * FILE.snapshot. Once that file is whole and loads, it replaces the database's contents. */
#include "daemon/standby/member.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "daemon/os/log.h"

enum {
    SNAPSHOT_PIECE_SIZE = 1 << 20,
    SNAPSHOT_PATIENCE_MS = 3000,
    POLL_MIN_MS = 4,
    POLL_MAX_MS = 100,
    SEND_PAUSE_MS = 5000,
    FETCH_PAUSE_MIN_MS = 1000,
    FETCH_PAUSE_MAX_MS = 300000,
};

/* One try of either side. Until it is finished, the loop only sets `is_ended`. */
typedef struct Transfer {
    WorkItem work;
    Group *group; /* the thread uses only its settings and its lease */
    Etcd *etcd;
    int64_t lease_id;
    atomic_bool is_ended;
    int idle_rounds;
    Error failure;

    /* The keys as they were last read. The two messages are in the arena, and may be NULL. */
    Arena arena;
    const Fairshared__SnapshotRequest *request;
    const Fairshared__SnapshotPiece *piece;
    int64_t request_revision;
    int64_t request_lease;
} Transfer;

/* `transfer` is the first member of its side's struct. */
static void transfer_begin(Transfer *transfer, WorkItem work, Group *group, int64_t lease_id)
{
    *transfer = (Transfer){work, group, etcd_open(&group->settings), .lease_id = lease_id};
    worker_add(group->snapshot_worker, &transfer->work);
}

static void transfer_free(SnapshotSide *side)
{
    arena_free(&side->transfer->arena);
    etcd_close(side->transfer->etcd);
    free(side->transfer);
    side->transfer = NULL;
}

static bool read_keys(Transfer *transfer, bool with_piece, Error *error)
{
    Txn txn = txn_begin(transfer->group->settings.prefix);
    txn_get(&txn, KEY_SNAPSHOT_REQUEST, NULL);
    if (with_piece) {
        txn_get(&txn, KEY_SNAPSHOT_PIECE, NULL);
    }
    const TxnResult *result = txn_run(&txn, transfer->etcd, SNAPSHOT_PATIENCE_MS, error);
    if (result == NULL) {
        return false;
    }
    Arena *arena = &transfer->arena;
    arena_reset(arena);
    KeyValue request = txn_found(result, 0);
    transfer->request = RECORD_IN(arena, snapshot_request, request);
    transfer->piece = with_piece ? RECORD_IN(arena, snapshot_piece, txn_found(result, 1)) : NULL;
    transfer->request_revision = request.written;
    transfer->request_lease = request.lease;
    return true;
}

/* A transaction that does nothing if the request has changed since read_keys. */
static Txn begin_change(const Transfer *transfer)
{
    Txn txn = txn_begin(transfer->group->settings.prefix);
    txn_if_written(&txn, KEY_SNAPSHOT_REQUEST, transfer->request_revision);
    return txn;
}

/* The pause grows with the number of rounds that brought nothing. */
static void wait_for_other_side(Transfer *transfer)
{
    poll(NULL, 0, (int)amount_min(POLL_MIN_MS + (int64_t)transfer->idle_rounds++, POLL_MAX_MS));
}

static void give_up(SnapshotSide *side, const char *what, const Error *cause, int64_t pause_ms)
{
    error_set(&side->failure, cause->code, "%s: %s", what, cause->message);
    log_message(LOG_WARNING, "%s", side->failure.message);
    side->retry_ms = clock_monotonic_ms() + pause_ms;
}

/* --- The leader's side --- */

typedef struct {
    Transfer transfer;
    const StoreCopy *copy; /* stays until the work is finished */
    int64_t request_id;
} Sending;

static bool send_piece(Sending *sending, int64_t size_max)
{
    Transfer *transfer = &sending->transfer;
    int64_t offset = transfer->request->offset;
    const StoreCopy *copy = sending->copy;
    size_t size = (size_t)amount_min(amount_max(copy->size - offset, 0), size_max);
    uint8_t *bytes = arena_new(&transfer->arena, size, 1);
    if (!store_copy_read(copy, offset, bytes, size, &transfer->failure)) {
        return false;
    }
    Fairshared__SnapshotPiece piece = FAIRSHARED__SNAPSHOT_PIECE__INIT;
    piece.id = sending->request_id;
    piece.offset = offset;
    piece.size = copy->size;
    piece.sha256 = (char *)copy->digest.text;
    piece.bytes = record_deflate(&transfer->arena, (ProtobufCBinaryData){size, bytes});
    Txn txn = begin_change(transfer);
    txn_put_message(&txn, KEY_SNAPSHOT_PIECE, &piece.base, transfer->lease_id);
    return txn_run(&txn, transfer->etcd, SNAPSHOT_PATIENCE_MS, &transfer->failure) != NULL;
}

static void send_all(WorkItem *work)
{
    Sending *sending = (Sending *)work;
    Transfer *transfer = &sending->transfer;
    int64_t answered_revision = 0;
    int64_t piece_size = SNAPSHOT_PIECE_SIZE;
    while (!transfer->is_ended && read_keys(transfer, false, &transfer->failure)) {
        if (transfer->request == NULL || transfer->request->id != sending->request_id) {
            transfer->is_ended = true;
        } else if (transfer->request_revision == answered_revision) {
            wait_for_other_side(transfer);
        } else if (send_piece(sending, piece_size)) {
            answered_revision = transfer->request_revision;
            transfer->idle_rounds = 0;
        } else if (etcd_is_too_large_error(&transfer->failure) && piece_size > PIECE_SIZE_MIN) {
            piece_size /= 2;
        } else {
            break;
        }
    }
}

/* `failure` may be NULL. */
static void drop_copy(Group *group, const Error *failure)
{
    if (failure != NULL) {
        give_up(&group->sender, "it cannot send a snapshot", failure, SEND_PAUSE_MS);
    }
    backup_finish(group->copy);
    group->copy_request_id = 0;
}

static void finish_sending(WorkItem *work, bool is_wanted)
{
    const Transfer *transfer = (Transfer *)work;
    drop_copy(transfer->group, is_wanted && !transfer->is_ended ? &transfer->failure : NULL);
    transfer_free(&transfer->group->sender);
}

static bool serve_request(Group *group, int64_t request_id, Error *error)
{
    if (group->copy_request_id != request_id) {
        group->copy_request_id = request_id;
        return backup_start(group->copy, error);
    }
    const StoreCopy *copy = backup_poll(group->copy, error);
    if (copy != NULL && copy->is_ready) {
        Sending *sending = memory_new(1, sizeof(*sending));
        *sending = (Sending){.copy = copy, .request_id = request_id};
        group->sender = (SnapshotSide){.transfer = &sending->transfer};
        transfer_begin(&sending->transfer, (WorkItem){send_all, .finish = finish_sending}, group,
                       group->journal.lease_id);
    }
    return copy != NULL;
}

/* `request` is NULL if there is none, or if this member does not lead. */
static void review_sender(Group *group, const Fairshared__SnapshotRequest *request)
{
    SnapshotSide *sender = &group->sender;
    Error error;
    if (sender->transfer != NULL) {
        sender->transfer->is_ended |= request == NULL;
    } else if (request == NULL) {
        sender->failure.code = ERROR_NONE;
        drop_copy(group, NULL);
    } else if (clock_monotonic_ms() >= sender->retry_ms &&
               !serve_request(group, request->id, &error)) {
        drop_copy(group, &error);
    }
}

/* --- A standby's side --- */

typedef struct {
    Transfer transfer;
    Path path;
    int file;
    EVP_MD_CTX *hashing;
    Fairshared__SnapshotRequest wanted;
    Digest digest; /* as the first piece gave it */
    bool is_whole;
} Fetching;

static Path snapshot_path(const Group *group)
{
    return path_of(store_status(group->store)->path, ".snapshot");
}

/* Asks for the next piece, and deletes the previous piece. */
static bool put_request(Transfer *transfer, const Fairshared__SnapshotRequest *wanted)
{
    Txn txn = begin_change(transfer);
    txn_delete(&txn, KEY_SNAPSHOT_PIECE, NULL);
    txn_put_message(&txn, KEY_SNAPSHOT_REQUEST, &wanted->base, transfer->lease_id);
    return txn_run(&txn, transfer->etcd, SNAPSHOT_PATIENCE_MS, &transfer->failure) != NULL;
}

static bool take_piece(Fetching *fetching, const Fairshared__SnapshotPiece *piece, Error *error)
{
    if (piece->offset == 0) {
        snprintf(fetching->digest.text, sizeof(fetching->digest.text), "%s", piece->sha256);
    }
    ProtobufCBinaryData bytes = record_inflate(&fetching->transfer.arena, piece->bytes);
    if (strcmp(fetching->digest.text, piece->sha256) != 0 || bytes.data == NULL) {
        return FAIL(error, ERROR_UNAVAILABLE, "the leader has begun another");
    }
    errno = ENOSPC; /* for a short write */
    if (write(fetching->file, bytes.data, bytes.len) != (ssize_t)bytes.len) {
        return path_fail(&fetching->path, error);
    }
    EVP_DigestUpdate(fetching->hashing, bytes.data, bytes.len);
    fetching->wanted.offset += (int64_t)bytes.len;
    fetching->transfer.idle_rounds = 0;
    if (fetching->wanted.offset < piece->size) {
        return true;
    }
    fetching->is_whole = strcmp(digest_finish(fetching->hashing).text, piece->sha256) == 0;
    return fetching->is_whole || FAIL(error, ERROR_INTERNAL, "it came damaged");
}

static bool fetch_piece(Fetching *fetching)
{
    Transfer *transfer = &fetching->transfer;
    if (!read_keys(transfer, true, &transfer->failure)) {
        return false;
    }
    const Fairshared__SnapshotRequest *wanted = &fetching->wanted;
    const Fairshared__SnapshotPiece *piece = transfer->piece;
    bool is_others = transfer->request != NULL && transfer->request_lease != transfer->lease_id;
    if (!is_others && (transfer->request == NULL || transfer->request->id != wanted->id)) {
        return put_request(transfer, wanted);
    }
    if (is_others || piece == NULL || piece->id != wanted->id || piece->offset != wanted->offset) {
        wait_for_other_side(transfer);
        return true;
    }
    return take_piece(fetching, piece, &transfer->failure) &&
           (fetching->is_whole || put_request(transfer, wanted));
}

/* Returns false if the request may still stand in the way of other members'. */
static bool withdraw_request(Transfer *transfer)
{
    Error unused;
    if (!read_keys(transfer, false, &unused)) {
        return false;
    }
    if (transfer->request_lease != transfer->lease_id) {
        return true;
    }
    Txn txn = begin_change(transfer);
    txn_delete(&txn, KEY_SNAPSHOT_REQUEST, NULL);
    txn_delete(&txn, KEY_SNAPSHOT_PIECE, NULL);
    return txn_run(&txn, transfer->etcd, SNAPSHOT_PATIENCE_MS, &unused) != NULL;
}

static void fetch_snapshot(WorkItem *work)
{
    Fetching *fetching = (Fetching *)work;
    Transfer *transfer = &fetching->transfer;
    fetching->file = open(fetching->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fetching->file < 0) {
        path_fail(&fetching->path, &transfer->failure);
        return;
    }
    fetching->hashing = digest_begin();
    while (!transfer->is_ended && !fetching->is_whole && fetch_piece(fetching)) {
    }
    if (!withdraw_request(transfer)) {
        lease_drop(transfer->group->lease, transfer->lease_id);
    }
    EVP_MD_CTX_free(fetching->hashing);
    close(fetching->file);
}

static void finish_fetching(WorkItem *work, bool is_wanted)
{
    Fetching *fetching = (Fetching *)work;
    Group *group = fetching->transfer.group;
    Error *failure = &fetching->transfer.failure;
    group->fetcher.failure.code = ERROR_NONE;
    if (is_wanted && !fetching->transfer.is_ended &&
        !(fetching->is_whole && standby_take_snapshot(group, fetching->path.text, failure))) {
        group->fetch_pause_ms =
            amount_min(2 * group->fetch_pause_ms + FETCH_PAUSE_MIN_MS, FETCH_PAUSE_MAX_MS);
        give_up(&group->fetcher, "its latest try at a snapshot failed", failure,
                group->fetch_pause_ms);
    } else {
        group->fetch_pause_ms = 0;
    }
    path_remove_database(&fetching->path);
    transfer_free(&group->fetcher);
}

static void review_fetcher(Group *group, bool is_wanted)
{
    SnapshotSide *fetcher = &group->fetcher;
    int64_t lease = lease_id(group->lease);
    if (fetcher->transfer != NULL) {
        fetcher->transfer->is_ended |= !is_wanted || lease != fetcher->transfer->lease_id;
    } else if (is_wanted && lease != 0 && clock_monotonic_ms() >= fetcher->retry_ms) {
        Fetching *fetching = memory_new(1, sizeof(*fetching));
        *fetching =
            (Fetching){.path = snapshot_path(group), .wanted = FAIRSHARED__SNAPSHOT_REQUEST__INIT};
        fetching->wanted.id = record_new_id();
        fetcher->transfer = &fetching->transfer;
        transfer_begin(fetcher->transfer, (WorkItem){fetch_snapshot, .finish = finish_fetching},
                       group, lease);
    }
}

/* --- Both sides --- */

void snapshots_review(Group *group, const View *view)
{
    bool leads = group_leads(group);
    review_sender(group, leads ? view->snapshot_request : NULL);
    review_fetcher(group, !leads && group->state == MEMBER_COPYING && view->leader != NULL);
}

bool snapshots_start(Group *group, Error *error)
{
    group->copy = backup_create(group->committer, group->loop);
    Path path = snapshot_path(group);
    path_remove_database(&path);
    group->snapshot_worker = worker_start(group->loop, error);
    return group->snapshot_worker != NULL;
}

void snapshots_stop(Group *group)
{
    if (group->fetcher.transfer != NULL) {
        group->fetcher.transfer->is_ended = true;
    }
    if (group->sender.transfer != NULL) {
        group->sender.transfer->is_ended = true;
    }
    worker_stop(group->snapshot_worker);
    backup_free(group->copy);
}
