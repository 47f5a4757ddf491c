/* The running daemon. It creates the parts, wires them together and runs the event loop.
 *
 * Call daemon_open, daemon_serve and daemon_close, in that order. A request goes from
 * net/connection.h through dispatch.c to its handler in methods/. A write runs within the commit
 * path, commit/commit.h, and is answered once it is on disk. */
#pragma once

#include "daemon/options.h"

typedef struct Daemon Daemon;

/* Listens, and loads the database. Returns NULL on failure. `options` is borrowed. */
Daemon *daemon_open(const Options *options, Error *error);

/* Runs the loop until SIGTERM or SIGINT, commits, and sends the last replies. */
void daemon_serve(Daemon *daemon);

/* What is not committed by now is lost, as in a crash. */
void daemon_close(Daemon *daemon);
