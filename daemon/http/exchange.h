/* Carries one HTTP request to the daemon's loop as a call, and the reply back as its response.
 *
 * For each request, the gateway's thread opens a socket pair, and hands one end to the loop. The
 * loop treats the socket as an ordinary connection that sends frames. So HTTP needs no access
 * checks, connection limits for guests, or method handlers of its own.
 *
 * Most requests are routed once complete, and make one call. Two cases make a second call, to
 * GetCaller, since only the loop knows who owns a token:
 *  - before a body over 64 KiB is read, to check that the caller may send one;
 *  - after a reply over 64 KiB, to count its memory against the caller's name. */
#pragma once

#include "daemon/http/server.h"
#include "daemon/net/connection.h"

/* The queue of sockets from the gateway to the daemon's loop. Use it on the loop's thread. */
typedef struct Upstream Upstream;

/* `gateway_loop` is where replies are read. Returns NULL, with errno, on failure. */
Upstream *upstream_create(Connections *connections, const Tls *tls,
                          struct event_base *gateway_loop);

/* Closes the sockets that the loop has not yet taken, and refuses new ones. */
void upstream_shut_down(Upstream *upstream);
void upstream_free(Upstream *upstream);

/* The server's handler for all requests. `upstream` is borrowed. */
HttpHandler exchange_handler(Upstream *upstream);
