/* What the two sides of a snapshot share. The member that copies says in its request how much it
 * has, and the leader answers with the next piece. There is one request at a time. */
#pragma once

#include "daemon/standby/records.h"

enum {
    SNAPSHOT_PIECE_SIZE = 1 << 20,
    SNAPSHOT_PATIENCE_MS = 3000,
};

typedef struct {
    const Fairshared__SnapshotRequest *request; /* each may be NULL */
    const Fairshared__SnapshotPiece *piece;
    int64_t request_revision;
    int64_t request_lease;
} SnapshotKeys;

/* Waits for etcd. The result lives in the arena. */
bool snapshot_read_keys(Etcd *etcd, const GroupSettings *settings, bool with_piece, Arena *arena,
                        SnapshotKeys *keys, Error *error);

/* Waits for the other side: longer, the more rounds it has been in vain. */
void snapshot_pause(int idle_rounds);
