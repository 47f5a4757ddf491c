/* Keeps fairshared up to date with a resource manager, and catches up after an outage of the
 * manager, the daemon or the bridge. Create a Synchronizer, and call synchronizer_poll in a loop.
 *
 * An ordinary poll reads the controller's jobs, and reports how each differs from its cache entry.
 * Every few polls it also reads the partitions and accounts, and retries the unbilled runs.
 *
 * A sync begins at start-up, after any failure, and whenever the bridge may have missed a job's
 * end. It drops the caches, reports the runs that accounting has recorded since the daemon last
 * heard from the cluster, and then reports the controller's jobs. At the end of the sync, the
 * daemon closes as lost the jobs that were not mentioned. A sync may stay open over many polls. The
 * daemon remembers where an open sync began, so nothing is skipped if the bridge dies meanwhile. */
#pragma once

#include "client/bridges/core/daemon_client.h"
#include "client/bridges/core/service.h"
#include "client/bridges/core/source.h"
#include "client/bridges/core/unbilled.h"

typedef struct Synchronizer Synchronizer;

/* The pointers are borrowed, and must stay valid until synchronizer_free. */
typedef struct {
    const Source *source;
    DaemonClient *daemon;
    const StateDirectory *state;
    Unbilled *unbilled;
    RateLimiter *limiter;
    int64_t patience; /* the seconds that a job may wait for accounting */
} SynchronizerSetup;

Synchronizer *synchronizer_create(SynchronizerSetup setup);
void synchronizer_free(Synchronizer *sync);

/* Reads the manager once, and reports what is new. After a failure, the next poll begins a sync. An
 * outage of accounting is not a failure. */
bool synchronizer_poll(Synchronizer *sync, Error *error);
