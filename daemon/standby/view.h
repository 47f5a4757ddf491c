/* The group as etcd had it at one revision. */
#pragma once

#include <event2/buffer.h>

#include "daemon/standby/records.h"

/* What the journal has at a member's position. */
typedef enum {
    SEQUEL_NONE, /* it ends there, or was not asked for */
    SEQUEL_BATCHES,
    SEQUEL_TRIMMED,
    SEQUEL_OTHER, /* no batch begins there, so the member's past is not this journal's */
} Sequel;

typedef struct {
    Arena arena;
    int64_t revision;
    const Head *head; /* NULL if there is no group */
    int64_t head_revision;
    const Presence *leader; /* or NULL */
    int64_t term;
    int64_t leader_lease;
    Presence **members; /* by name */
    size_t member_count;
    const Fairshared__SnapshotRequest *snapshot_request; /* or NULL */

    Sequel sequel;
    struct evbuffer *batches; /* at least one whole frame, and maybe the start of another */
} View;

/* Waits for etcd. With a position, it also reads some of the journal from there. NULL on failure.
 */
View *view_read(Etcd *etcd, const GroupSettings *settings, OptionalAmount position, Error *error);

/* Takes NULL. */
void view_free(View *view);

/* Or NULL. */
const Presence *view_find_member(const View *view, const char *name);
