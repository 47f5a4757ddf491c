/* Reads etcd on a thread, round after round, and tells the other members of this one. */
#pragma once

#include "daemon/os/worker.h"
#include "daemon/standby/upkeep.h"
#include "proto/codec/digest.h"

struct Group;

/* Empty when zeroed. */
typedef struct {
    Worker *worker;
    Etcd *etcd; /* the thread's */
    struct event *timer;
    int64_t epoch;

    View *view;      /* the latest, or NULL before the first */
    int64_t view_ms; /* when that came, or the lookout started */
    Error failure;   /* of the latest round, if it failed */
    Upkeep upkeep;

    Digest told; /* of the presence that the others have, and the lease that it is under */
    int64_t told_lease;
    int64_t told_ms;
} EtcdWatcher;

bool etcd_watcher_start(struct Group *group, Error *error);
void etcd_watcher_stop(EtcdWatcher *watcher);

/* Call when the member's role or database has changed. A view that was begun before is ignored. */
void etcd_watcher_note_change(EtcdWatcher *watcher);
