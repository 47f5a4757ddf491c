/* A backup that is being made or fetched. Clients share one, whose calls database.proto describes.
 * The leader of a group has another for snapshots. */
#pragma once

#include "daemon/os/worker.h"
#include "daemon/rpc/call.h"
#include "daemon/store/copy.h"

typedef enum {
    BACKUP_NONE,
    BACKUP_WAITING, /* for the space of earlier copies */
    BACKUP_HELD,    /* its copy is being made or fetched */
    BACKUP_FETCHED, /* only the copy's description is left */
    BACKUP_FAILED,
} BackupState;

/* Empty when zeroed. */
typedef struct {
    struct Daemon *daemon;
    BackupState state;
    int64_t id;
    StoreCopy copy;
    Error failure;
    uint64_t connection_id; /* of the latest call; 0 over HTTP, where it lasts for one call */
    int64_t asked_ms;       /* 0 for one that no client has asked for, which is never idle */
    struct event *timer;
    Worker *worker; /* started by the first backup, as the timer is */
    int work_count;
} Backup;

/* Begins a copy, in the place of any earlier one. */
bool backup_start(Backup *backup, struct Daemon *daemon, Error *error);

/* The same for a client. Takes the place of a backup whose caller has hung up, or is this one. Over
 * HTTP neither can be known, so such a backup stays until it is fetched or idle. */
bool backup_begin(const Call *call);

/* The backup with that id, whose copy may not be ready yet; or NULL. Asking keeps it. Once it is
 * fetched only its end is found, so that the last call can be repeated. */
Backup *backup_find(const Call *call, int64_t id, int64_t offset);

/* Frees the space of a copy that has been fetched. */
void backup_finish(Backup *backup);

/* Call before the store is closed. */
void backup_free(Backup *backup);
