/* Runs a private fairshared for `replay --through-daemon`. It has a manual clock, and its
 * database and socket are in a new directory under $TMPDIR. The program is the fairshared that
 * lies beside the running one.
 *
 * private_daemon_start forks a supervisor process, which starts the daemon. The supervisor kills
 * the daemon and removes the directory when this process calls private_daemon_stop, or ends in
 * any other way. */
#pragma once

#include <fairshare.h>
#include <sys/types.h>

#include "lib/common/amount.h"
#include "lib/engine/model/settings.h"

/* Stopped when zeroed. */
typedef struct {
    pid_t supervisor;
    int stop_pipe; /* closing it tells the supervisor to clean up */
    char *directory;
    int directory_descriptor;
    Fairshare *client;
} PrivateDaemon;

/* Returns once the daemon answers through `client`. Call private_daemon_stop even if this fails. */
bool private_daemon_start(PrivateDaemon *daemon, const Overrides *settings, int64_t time,
                          Error *error);
void private_daemon_stop(PrivateDaemon *daemon);
