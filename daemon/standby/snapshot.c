#include "daemon/standby/snapshot.h"

#include <poll.h>

enum {
    PAUSE_MIN_MS = 4,
    PAUSE_MAX_MS = 100,
};

bool snapshot_read_keys(Etcd *etcd, const GroupSettings *settings, bool with_piece, Arena *arena,
                        SnapshotKeys *keys, Error *error)
{
    Txn txn = txn_begin();
    txn_get(&txn, key_named(settings, KEY_SNAPSHOT_REQUEST).text, NULL);
    if (with_piece) {
        txn_get(&txn, key_named(settings, KEY_SNAPSHOT_PIECE).text, NULL);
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

void snapshot_pause(int idle_rounds)
{
    poll(NULL, 0, (int)amount_min(PAUSE_MIN_MS + (int64_t)idle_rounds, PAUSE_MAX_MS));
}
