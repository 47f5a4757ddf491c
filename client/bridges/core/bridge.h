/* The top of the bridge core: the main loop, and the commands that change its mode.
 *
 * A bridge program supplies a Source, which reads its resource manager, and a Steering, which
 * changes it. At each poll, bridge_run first reports the manager's jobs to fairshared. Then it
 * reads the mode from the state directory, and acts on the mode. To steer is to make the manager
 * follow fairshared's order of jobs. To let go is to undo the steering. */
#pragma once

#include "client/bridges/core/daemon_client.h"
#include "client/bridges/core/source.h"
#include "client/bridges/core/state_directory.h"

typedef struct {
    const char *address; /* of fairshared, or NULL for the default */
    const char *cluster; /* in fairshared; if NULL, see daemon_choose_cluster */
    const char *state_directory;
    int64_t poll_milliseconds;
    int64_t patience; /* how many seconds to wait for fairshared or accounting */
} BridgeOptions;

/* How a bridge changes its resource manager. Both functions are called with the state directory
 * locked, and must be safe to repeat. */
typedef struct {
    void *context; /* passed to each function */

    /* Applies the daemon's order of jobs to the manager. Called after each successful poll, so the
     * source's readings are fresh. Sets `has_begun` once it has read the order, even if it
     * fails. */
    bool (*steer)(void *context, DaemonClient *daemon, Mode mode, bool *has_begun, Error *error);

    /* Undoes all that `steer` has done, in this process or any earlier one. */
    bool (*let_go)(void *context, Error *error);
} Steering;

/* Runs until SIGTERM or SIGINT, then lets go and returns. It keeps running during an outage of the
 * manager or of fairshared. Call service_defer_stop_signals first. */
bool bridge_run(const BridgeOptions *options, const Source *source, const Steering *steering,
                Error *error);

/* A running bridge reads the new mode at its next poll. */
bool bridge_set_mode(const BridgeOptions *options, Mode mode, Error *error);

/* Undoes the steering, whether or not a bridge is running. Unless `keeps_mode`, the mode becomes
 * MODE_SHADOW. */
bool bridge_let_go(const BridgeOptions *options, const Steering *steering, bool keeps_mode,
                   Error *error);
