/* The Unix socket. Anybody may connect; the peer's credentials decide what they may do. */
#pragma once

#include <sys/stat.h>

#include "daemon/net/connection.h"

/* Closed when zeroed. */
typedef struct {
    struct evconnlistener *acceptor;
    struct event *retry;
    Connections *connections;
    const char *path;
    struct stat file;
    bool is_failing;
} Listener;

/* Replaces a stale socket, but neither a live one nor any other file. `path` is borrowed. */
bool listener_open(Listener *listener, Connections *connections, const char *path, Error *error);

/* Removes the socket. Does nothing to a closed listener. */
void listener_close(Listener *listener);
