/* The leader's side of a snapshot: it copies its database, and a thread passes that through etcd a
 * piece at a time. So members need no connection or credentials for each other. */
#pragma once

#include "daemon/backup/backup.h"
#include "daemon/standby/records.h"

struct Group;

/* Empty when zeroed. */
typedef struct {
    int64_t request_id; /* that the copy is for, or 0 */
    Backup copy;
    struct Sending *sending; /* or NULL */
    Worker *worker;          /* started by the first */
    int64_t retry_ms;
    Error failure; /* of the latest try, while the request stands */
} SnapshotSender;

/* Call with each view. `request` is NULL if there is none, or if this member does not lead. */
void snapshot_sender_review(struct Group *group, const Fairshared__SnapshotRequest *request);

void snapshot_sender_free(SnapshotSender *sender);
