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
};

typedef struct {
    const Fairshared__SnapshotRequest *request; /* each may be NULL */
    const Fairshared__SnapshotPiece *piece;
    int64_t request_revision;
    int64_t request_lease;
} SnapshotKeys;

/* Waits for etcd. The result is allocated from the arena. */
static bool snapshot_read_keys(Etcd *etcd, const GroupSettings *settings, bool with_piece,
                               Arena *arena, SnapshotKeys *keys, Error *error)
{
    Txn txn = txn_begin(settings->prefix);
    txn_get(&txn, KEY_SNAPSHOT_REQUEST, NULL);
    if (with_piece) {
        txn_get(&txn, KEY_SNAPSHOT_PIECE, NULL);
    }
    TxnResult result;
    if (!txn_run(&txn, etcd, SNAPSHOT_PATIENCE_MS, arena, &result, error)) {
        return false;
    }
    KeyValue request = txn_found(&result, 0);
    *keys = (SnapshotKeys){
        .request = RECORD_IN(arena, snapshot_request, request),
        .piece = with_piece ? RECORD_IN(arena, snapshot_piece, txn_found(&result, 1)) : NULL,
        .request_revision = request.written,
        .request_lease = request.lease,
    };
    return true;
}

/* Waits for the other side. The pause grows with the number of rounds that brought nothing. */
static void snapshot_pause(int idle_rounds)
{
    poll(NULL, 0, (int)amount_min(POLL_MIN_MS + (int64_t)idle_rounds, POLL_MAX_MS));
}

/* --- The leader's side --- */

enum {
    RETRY_MS = 5000
};

typedef struct Sending {
    WorkItem work;
    SnapshotSender *owner;
    const GroupSettings *settings;
    const StoreCopy *copy; /* stays until the work is finished */
    int64_t request_id;
    int64_t lease_id;
    int64_t piece_size;
    atomic_bool is_ended;
    Error failure;
} Sending;

static bool send_piece(Sending *sending, Etcd *etcd, Arena *arena, const SnapshotKeys *keys)
{
    int64_t offset = keys->request->offset;
    const StoreCopy *copy = sending->copy;
    size_t size = (size_t)amount_min(amount_max(copy->size - offset, 0), sending->piece_size);
    uint8_t *bytes = arena_new(arena, size, 1);
    if (!store_copy_read(copy, offset, bytes, size, &sending->failure)) {
        return false;
    }
    Fairshared__SnapshotPiece piece = FAIRSHARED__SNAPSHOT_PIECE__INIT;
    piece.id = sending->request_id;
    piece.offset = offset;
    piece.size = copy->size;
    piece.sha256 = (char *)copy->digest.text;
    piece.bytes = record_deflate(arena, (ProtobufCBinaryData){size, bytes});
    Txn txn = txn_begin(sending->settings->prefix);
    txn_if_written(&txn, KEY_SNAPSHOT_REQUEST, keys->request_revision);
    txn_put_message(&txn, KEY_SNAPSHOT_PIECE, &piece.base, sending->lease_id);
    return txn_run_and_discard(&txn, etcd, SNAPSHOT_PATIENCE_MS, &sending->failure);
}

static void send_all(WorkItem *work)
{
    Sending *sending = (Sending *)work;
    Etcd *etcd = etcd_open(sending->settings);
    Arena arena = {0};
    int64_t answered_revision = 0;
    int idle_rounds = 0;
    while (!sending->is_ended) {
        arena_reset(&arena);
        SnapshotKeys keys;
        if (!snapshot_read_keys(etcd, sending->settings, false, &arena, &keys, &sending->failure)) {
            break;
        }
        if (keys.request == NULL || keys.request->id != sending->request_id) {
            sending->is_ended = true;
        } else if (keys.request_revision == answered_revision) {
            snapshot_pause(idle_rounds++);
        } else if (send_piece(sending, etcd, &arena, &keys)) {
            answered_revision = keys.request_revision;
            idle_rounds = 0;
        } else if (etcd_is_too_large_error(&sending->failure) &&
                   sending->piece_size > PIECE_SIZE_MIN) {
            sending->piece_size /= 2;
        } else {
            break;
        }
    }
    arena_free(&arena);
    etcd_close(etcd);
}

static void drop_copy(SnapshotSender *sender)
{
    backup_finish(sender->copy);
    sender->request_id = 0;
}

static void give_up_sending(SnapshotSender *sender, const Error *cause)
{
    sender->failure = *cause;
    error_add_context(&sender->failure, "it cannot send a snapshot");
    log_message(LOG_WARNING, "%s", sender->failure.message);
    sender->retry_ms = clock_monotonic_ms() + RETRY_MS;
    drop_copy(sender);
}

static void finish_sending(WorkItem *work, bool is_wanted)
{
    Sending *sending = (Sending *)work;
    sending->owner->sending = NULL;
    if (is_wanted && !sending->is_ended) {
        give_up_sending(sending->owner, &sending->failure);
    } else {
        drop_copy(sending->owner);
    }
    free(sending);
}

static void begin_sending(Group *group, const StoreCopy *copy)
{
    SnapshotSender *sender = &group->sender;
    sender->sending = memory_new(1, sizeof(*sender->sending));
    *sender->sending = (Sending){
        .work = {send_all, .finish = finish_sending},
        .owner = sender,
        .settings = &group->settings,
        .copy = copy,
        .request_id = sender->request_id,
        .piece_size = SNAPSHOT_PIECE_SIZE,
        .lease_id = group->journal.lease_id,
    };
    sender->failure.code = ERROR_NONE;
    worker_add(group->snapshot_worker, &sender->sending->work);
}

static bool serve_request(Group *group, int64_t request_id, Error *error)
{
    SnapshotSender *sender = &group->sender;
    if (sender->request_id != request_id) {
        sender->request_id = request_id;
        return backup_start(sender->copy, error);
    }
    const StoreCopy *copy = backup_poll(sender->copy, error);
    if (copy != NULL && copy->is_ready) {
        begin_sending(group, copy);
    }
    return copy != NULL;
}

/* `request` is NULL if there is none, or if this member does not lead. */
static void review_sender(Group *group, const Fairshared__SnapshotRequest *request)
{
    SnapshotSender *sender = &group->sender;
    Error error;
    if (sender->sending != NULL) {
        sender->sending->is_ended = sender->sending->is_ended || request == NULL;
    } else if (request == NULL) {
        sender->failure.code = ERROR_NONE;
        drop_copy(sender);
    } else if (clock_monotonic_ms() >= sender->retry_ms &&
               !serve_request(group, request->id, &error)) {
        give_up_sending(sender, &error);
    }
}

/* --- A standby's side --- */

enum {
    PAUSE_MIN_MS = 1000,
    PAUSE_MAX_MS = 300000,
};

typedef struct Fetching {
    WorkItem work;
    Group *owner;
    const GroupSettings *settings;
    Path path;
    int64_t lease_id;
    atomic_bool is_ended;

    Etcd *etcd;
    int file;
    EVP_MD_CTX *hashing;
    Fairshared__SnapshotRequest request;
    Digest digest; /* as the first piece gave it */
    int idle_rounds;
    bool is_whole;
    Error failure;
} Fetching;

static Path snapshot_path(const Group *group)
{
    return path_of(store_path(group->store), ".snapshot");
}

/* Asks for the next piece, and deletes the previous piece. */
static bool put_request(Fetching *fetching, int64_t revision)
{
    Txn txn = txn_begin(fetching->settings->prefix);
    txn_if_written(&txn, KEY_SNAPSHOT_REQUEST, revision);
    txn_delete(&txn, KEY_SNAPSHOT_PIECE, NULL);
    txn_put_message(&txn, KEY_SNAPSHOT_REQUEST, &fetching->request.base, fetching->lease_id);
    return txn_run_and_discard(&txn, fetching->etcd, SNAPSHOT_PATIENCE_MS, &fetching->failure);
}

static bool take_piece(Fetching *fetching, Arena *arena, const Fairshared__SnapshotPiece *piece)
{
    if (piece->offset == 0) {
        snprintf(fetching->digest.text, sizeof(fetching->digest.text), "%s", piece->sha256);
    }
    ProtobufCBinaryData bytes = record_inflate(arena, piece->bytes);
    if (strcmp(fetching->digest.text, piece->sha256) != 0 || bytes.data == NULL) {
        return FAIL(&fetching->failure, ERROR_UNAVAILABLE, "the leader has begun another");
    }
    errno = ENOSPC; /* for a short write */
    if (write(fetching->file, bytes.data, bytes.len) != (ssize_t)bytes.len) {
        return path_fail(&fetching->path, &fetching->failure);
    }
    EVP_DigestUpdate(fetching->hashing, bytes.data, bytes.len);
    fetching->request.offset += (int64_t)bytes.len;
    fetching->idle_rounds = 0;
    if (fetching->request.offset < piece->size) {
        return true;
    }
    fetching->is_whole = strcmp(digest_finish(fetching->hashing).text, piece->sha256) == 0;
    return fetching->is_whole || FAIL(&fetching->failure, ERROR_INTERNAL, "it came damaged");
}

static bool fetch_piece(Fetching *fetching, Arena *arena)
{
    SnapshotKeys keys;
    if (!snapshot_read_keys(fetching->etcd, fetching->settings, true, arena, &keys,
                            &fetching->failure)) {
        return false;
    }
    const Fairshared__SnapshotRequest *request = &fetching->request;
    bool is_others = keys.request != NULL && keys.request_lease != fetching->lease_id;
    if (!is_others && (keys.request == NULL || keys.request->id != request->id)) {
        return put_request(fetching, keys.request_revision);
    }
    if (is_others || keys.piece == NULL || keys.piece->id != request->id ||
        keys.piece->offset != request->offset) {
        snapshot_pause(fetching->idle_rounds++);
        return true;
    }
    return take_piece(fetching, arena, keys.piece) &&
           (fetching->is_whole || put_request(fetching, keys.request_revision));
}

/* Returns false if the request may still stand in the way of other members'. */
static bool withdraw_request(Fetching *fetching, Arena *arena)
{
    SnapshotKeys keys;
    Error unused;
    if (!snapshot_read_keys(fetching->etcd, fetching->settings, false, arena, &keys, &unused)) {
        return false;
    }
    if (keys.request_lease != fetching->lease_id) {
        return true;
    }
    Txn txn = txn_begin(fetching->settings->prefix);
    txn_if_written(&txn, KEY_SNAPSHOT_REQUEST, keys.request_revision);
    txn_delete(&txn, KEY_SNAPSHOT_REQUEST, NULL);
    txn_delete(&txn, KEY_SNAPSHOT_PIECE, NULL);
    return txn_run_and_discard(&txn, fetching->etcd, SNAPSHOT_PATIENCE_MS, &unused);
}

static void fetch_snapshot(WorkItem *work)
{
    Fetching *fetching = (Fetching *)work;
    fetching->file = open(fetching->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fetching->file < 0) {
        path_fail(&fetching->path, &fetching->failure);
        return;
    }
    fetching->etcd = etcd_open(fetching->settings);
    fetching->hashing = digest_begin();
    Arena arena = {0};
    while (!fetching->is_ended && !fetching->is_whole && fetch_piece(fetching, &arena)) {
        arena_reset(&arena);
    }
    if (!withdraw_request(fetching, &arena)) {
        lease_drop(fetching->owner->lease, fetching->lease_id);
    }
    arena_free(&arena);
    EVP_MD_CTX_free(fetching->hashing);
    etcd_close(fetching->etcd);
    close(fetching->file);
}

static void give_up_fetching(SnapshotFetcher *fetcher, const Error *cause)
{
    fetcher->failure = *cause;
    error_add_context(&fetcher->failure, "its latest try at a snapshot failed");
    log_message(LOG_WARNING, "%s", fetcher->failure.message);
    fetcher->pause_ms = amount_min(2 * fetcher->pause_ms + PAUSE_MIN_MS, PAUSE_MAX_MS);
    fetcher->retry_ms = clock_monotonic_ms() + fetcher->pause_ms;
}

static void finish_fetching(WorkItem *work, bool is_wanted)
{
    Fetching *fetching = (Fetching *)work;
    SnapshotFetcher *fetcher = &fetching->owner->fetcher;
    fetcher->fetching = NULL;
    fetcher->failure.code = ERROR_NONE;
    if (is_wanted && !fetching->is_ended &&
        !(fetching->is_whole &&
          standby_take_snapshot(fetching->owner, fetching->path.text, &fetching->failure))) {
        give_up_fetching(fetcher, &fetching->failure);
    } else {
        fetcher->pause_ms = 0;
    }
    path_remove_database(&fetching->path);
    free(fetching);
}

static void begin_fetching(Group *group, int64_t lease_id)
{
    SnapshotFetcher *fetcher = &group->fetcher;
    fetcher->fetching = memory_new(1, sizeof(*fetcher->fetching));
    *fetcher->fetching = (Fetching){
        .work = {fetch_snapshot, .finish = finish_fetching},
        .owner = group,
        .settings = &group->settings,
        .path = snapshot_path(group),
        .lease_id = lease_id,
        .request = FAIRSHARED__SNAPSHOT_REQUEST__INIT,
    };
    fetcher->fetching->request.id = record_new_id();
    worker_add(group->snapshot_worker, &fetcher->fetching->work);
}

static void review_fetcher(Group *group, bool is_wanted)
{
    SnapshotFetcher *fetcher = &group->fetcher;
    int64_t lease = lease_id(group->lease);
    if (fetcher->fetching != NULL) {
        fetcher->fetching->is_ended =
            fetcher->fetching->is_ended || !is_wanted || lease != fetcher->fetching->lease_id;
    } else if (is_wanted && lease != 0 && clock_monotonic_ms() >= fetcher->retry_ms) {
        begin_fetching(group, lease);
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
    group->sender.copy = backup_create(group->committer, group->loop);
    Path path = snapshot_path(group);
    path_remove_database(&path);
    group->snapshot_worker = worker_start(group->loop, error);
    return group->snapshot_worker != NULL;
}

void snapshots_stop(Group *group)
{
    if (group->fetcher.fetching != NULL) {
        group->fetcher.fetching->is_ended = true;
    }
    if (group->sender.sending != NULL) {
        group->sender.sending->is_ended = true;
    }
    worker_stop(group->snapshot_worker);
    backup_free(group->sender.copy);
}
