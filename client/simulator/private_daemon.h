/* A fairshared of one's own, on a manual clock, with its database and socket in a new directory
 * under $TMPDIR. It is the fairshared beside the running program. */
#pragma once

#include <fairshare.h>
#include <sys/types.h>

#include "lib/common/amount.h"
#include "lib/engine/model/settings.h"

/* Stopped when zeroed. */
typedef struct {
    pid_t keeper;
    int lifeline; /* when this closes, the keeper stops the daemon and removes the directory */
    char *directory;
    int directory_descriptor;
    Fairshare *client;
} PrivateDaemon;

/* Returns once the daemon answers. Call private_daemon_stop even if this fails. Nothing is left
 * behind, however the program ends. */
bool private_daemon_start(PrivateDaemon *daemon, const Overrides *settings, int64_t time,
                          Error *error);
void private_daemon_stop(PrivateDaemon *daemon);
