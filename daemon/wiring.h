/* The daemon's parts. Only the files of this folder, and tests that run a daemon in their own
 * process, know this struct. Each part is given just the other parts that it needs. */
#pragma once

#include "daemon/auth/guards.h"
#include "daemon/backup/rescue.h"
#include "daemon/configuration.h"
#include "daemon/daemon.h"
#include "daemon/methods/parts.h"

struct Daemon {
    const Options *options;
    Configuration configuration; /* in force */
    Error config_error;          /* why the latest reload was rejected, if it was */
    Clock clock;
    Caller self; /* the daemon's own user, looked up once because a directory may be slow */
    Counters counters;

    struct event_base *loop;
    struct event *tick;
    struct event *signals[3];
    Supervisor *supervisor;

    Listener *listener;
    Network *network;
    Connections *connections;

    Store *store;
    Committer *committer;
    Rescue *rescue;

    MethodTable methods;
    MethodParts parts; /* the parts that methods belong to; the daemon owns them */
    Quotas quotas;
    Arena arena; /* of the request in hand */
};

/* dispatch.c: the callbacks by which connections hand over their frames. */
FrameHandler dispatch_frame_handler(Daemon *daemon);

/* daemon.c: the line of status for systemd. */
const char *daemon_status(const Daemon *daemon);
