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

#include <stdatomic.h>

#include "daemon/http/server.h"
#include "daemon/net/connection.h"
#include "daemon/os/worker.h"

/* The gateway's thread, and what it knows of the daemon's loop. */
typedef struct {
    Connections *connections; /* for the daemon's loop only */
    const Tls *tls;
    struct event_base *loop;   /* the gateway's own */
    Worker *worker;            /* runs that loop */
    atomic_int handover_count; /* sockets that the daemon's loop has not taken yet */
    atomic_bool is_closed;     /* it takes no more */
} Gateway;

/* The server's handler for all requests. `gateway` is borrowed. */
HttpHandler exchange_handler(Gateway *gateway);
