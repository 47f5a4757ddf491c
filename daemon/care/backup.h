/* The one backup that is being made or fetched. database.proto describes the calls. */
#pragma once

#include "daemon/store/copy.h"
#include "daemon/work/worker.h"

struct Daemon;

/* Empty when zeroed. */
typedef struct {
    int64_t id; /* or 0 */
    bool has_copy;
    StoreCopy copy;
    Error failure;          /* why there is an id and no copy */
    uint64_t connection_id; /* of the latest call */
    int64_t asked_ms;
    struct event *timer;
    Worker *closer; /* started by the first backup, as the timer is */
} Backup;

/* Takes the place of a backup whose caller has hung up, or is this one. */
bool backup_begin(struct Daemon *daemon, uint64_t connection_id, Error *error);

/* The copy with that id, which may not be ready yet; or NULL. Asking keeps it. */
const StoreCopy *backup_find(Backup *backup, int64_t id, uint64_t connection_id, Error *error);

void backup_discard(Backup *backup);

/* Call before the store is closed. */
void backup_free(Backup *backup);
