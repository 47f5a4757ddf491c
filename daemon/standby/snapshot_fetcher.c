#include "daemon/standby/snapshot_fetcher.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "daemon/backup/swap.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/standby/group.h"
#include "daemon/standby/snapshot.h"
#include "daemon/standby/standby.h"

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
    return path_of(store_path(group->daemon->store), ".snapshot");
}

/* Makes way for the next piece. */
static bool put_request(Fetching *fetching, int64_t revision)
{
    Key key = key_named(fetching->settings, KEY_SNAPSHOT_REQUEST);
    Txn txn = txn_begin();
    txn_if_written(&txn, key.text, revision);
    txn_delete(&txn, key_named(fetching->settings, KEY_SNAPSHOT_PIECE).text, NULL);
    txn_put_message(&txn, key.text, &fetching->request.base, fetching->lease_id);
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

static bool take_turn(Fetching *fetching, Arena *arena)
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
    Key key = key_named(fetching->settings, KEY_SNAPSHOT_REQUEST);
    if (keys.request_lease != fetching->lease_id) {
        return true;
    }
    Txn txn = txn_begin();
    txn_if_written(&txn, key.text, keys.request_revision);
    txn_delete(&txn, key.text, NULL);
    txn_delete(&txn, key_named(fetching->settings, KEY_SNAPSHOT_PIECE).text, NULL);
    return txn_run_and_discard(&txn, fetching->etcd, SNAPSHOT_PATIENCE_MS, &unused);
}

static void fetch(WorkItem *work)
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
    while (!fetching->is_ended && !fetching->is_whole && take_turn(fetching, &arena)) {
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

static void give_up(SnapshotFetcher *fetcher, const Error *cause)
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
        give_up(fetcher, &fetching->failure);
    } else {
        fetcher->pause_ms = 0;
    }
    path_remove_database(&fetching->path);
    free(fetching);
}

static void begin_fetching(Group *group, int64_t lease_id)
{
    SnapshotFetcher *fetcher = &group->fetcher;
    Error error;
    if (fetcher->worker == NULL) {
        fetcher->worker = worker_start(group->daemon->loop, &error);
    }
    if (fetcher->worker == NULL) {
        give_up(fetcher, &error);
        return;
    }
    fetcher->fetching = memory_new(1, sizeof(*fetcher->fetching));
    *fetcher->fetching = (Fetching){
        .work = {fetch, .finish = finish_fetching},
        .owner = group,
        .settings = &group->settings,
        .path = snapshot_path(group),
        .lease_id = lease_id,
        .request = FAIRSHARED__SNAPSHOT_REQUEST__INIT,
    };
    fetcher->fetching->request.id = record_new_id();
    worker_add(fetcher->worker, &fetcher->fetching->work);
}

void snapshot_fetcher_review(Group *group, bool is_wanted)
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

void snapshot_fetcher_clear(const Group *group)
{
    Path path = snapshot_path(group);
    path_remove_database(&path);
}

void snapshot_fetcher_free(SnapshotFetcher *fetcher)
{
    if (fetcher->fetching != NULL) {
        fetcher->fetching->is_ended = true;
    }
    worker_stop(fetcher->worker);
}
