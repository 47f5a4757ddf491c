/* A standby's side of a snapshot: a thread fetches it into FILE.snapshot beside the database. Once
 * that is whole and loads, it replaces the database's contents in one transaction. */
#pragma once

#include "daemon/os/worker.h"

struct Group;

/* Empty when zeroed. */
typedef struct {
    struct Fetching *fetching; /* or NULL */
    Worker *worker;            /* started by the first */
    int64_t retry_ms;
    int64_t pause_ms; /* doubles with each failure, since each try has the leader copy it all */
    Error failure;    /* of the latest try */
} SnapshotFetcher;

/* Call with each view. Begins to fetch if one is wanted, and else ends any fetching. */
void snapshot_fetcher_review(struct Group *group, bool is_wanted);

/* Removes what a daemon that was killed may have left. */
void snapshot_fetcher_clear(const struct Group *group);

void snapshot_fetcher_free(SnapshotFetcher *fetcher);
