/* The Unix socket. Anybody may connect; the peer's credentials say who they are. */
#pragma once

#include <sys/stat.h>

#include "daemon/net/acceptor.h"
#include "daemon/net/connection.h"

/* Closed when zeroed. */
typedef struct {
    Acceptor acceptor;
    const char *path;
    struct stat file;
} UnixListener;

/* Replaces a stale socket, but neither a live one nor any other file. `path` is borrowed. */
bool unix_listener_open(UnixListener *listener, Connections *connections, const char *path,
                        Error *error);

/* Removes the socket. Does nothing to a closed listener. */
void unix_listener_close(UnixListener *listener);
