#include "daemon/standby/snapshot_sender.h"

#include <stdatomic.h>

#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/standby/group.h"
#include "daemon/standby/snapshot.h"

enum {
    RETRY_MS = 5000
};

typedef struct Sending {
    WorkItem work;
    SnapshotSender *owner;
    const GroupSettings *settings;
    const StoreCopy *copy; /* stays until the chore is finished */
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
    Txn txn = txn_begin();
    txn_if_written(&txn, key_named(sending->settings, KEY_SNAPSHOT_REQUEST).text,
                   keys->request_revision);
    txn_put_message(&txn, key_named(sending->settings, KEY_SNAPSHOT_PIECE).text, &piece.base,
                    sending->lease_id);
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
    backup_finish(&sender->copy);
    sender->request_id = 0;
}

static void give_up(SnapshotSender *sender, const Error *cause)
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
        give_up(sending->owner, &sending->failure);
    } else {
        drop_copy(sending->owner);
    }
    free(sending);
}

static bool begin_sending(Group *group, Error *error)
{
    SnapshotSender *sender = &group->sender;
    if (sender->worker == NULL) {
        sender->worker = worker_start(group->daemon->loop, error);
    }
    if (sender->worker == NULL) {
        return false;
    }
    sender->sending = memory_new(1, sizeof(*sender->sending));
    *sender->sending = (Sending){
        .work = {send_all, .finish = finish_sending},
        .owner = sender,
        .settings = &group->settings,
        .copy = &sender->copy.copy,
        .request_id = sender->request_id,
        .piece_size = SNAPSHOT_PIECE_SIZE,
        .lease_id = group->journal.lease_id,
    };
    sender->failure.code = ERROR_NONE;
    worker_add(sender->worker, &sender->sending->work);
    return true;
}

static bool serve(Group *group, int64_t request_id, Error *error)
{
    SnapshotSender *sender = &group->sender;
    if (sender->request_id != request_id) {
        sender->request_id = request_id;
        return backup_start(&sender->copy, group->daemon, error);
    }
    if (sender->copy.state == BACKUP_FAILED) {
        *error = sender->copy.failure;
        return false;
    }
    return !sender->copy.copy.is_ready || begin_sending(group, error);
}

void snapshot_sender_review(Group *group, const Fairshared__SnapshotRequest *request)
{
    SnapshotSender *sender = &group->sender;
    Error error;
    if (sender->sending != NULL) {
        sender->sending->is_ended = sender->sending->is_ended || request == NULL;
    } else if (request == NULL) {
        sender->failure.code = ERROR_NONE;
        drop_copy(sender);
    } else if (clock_monotonic_ms() >= sender->retry_ms && !serve(group, request->id, &error)) {
        give_up(sender, &error);
    }
}

void snapshot_sender_free(SnapshotSender *sender)
{
    if (sender->sending != NULL) {
        sender->sending->is_ended = true;
    }
    worker_stop(sender->worker);
    backup_free(&sender->copy);
}
