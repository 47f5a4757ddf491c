/* Runs the HTTP server on a thread of its own, so that handshakes and JSON never delay the engine.
 *
 * A request passes through these files: server (the connection and its limits), exchange (the
 * order of the steps), routes (the call that it stands for) and upstream (to the daemon's loop).
 *
 * Call these functions from the loop's thread: gateway_create, gateway_listen for each port,
 * gateway_start, and at the end gateway_close and gateway_free. */
#pragma once

#include "daemon/http/server.h"
#include "daemon/net/connection.h"

typedef struct Gateway Gateway;

/* No client is waited for longer than `idle_time` seconds. Returns NULL on failure. */
Gateway *gateway_create(Connections *connections, Tls *tls, int64_t idle_time, Error *error);

/* Takes over a listening descriptor. */
void gateway_listen(Gateway *gateway, int descriptor, Scheme scheme);

bool gateway_start(Gateway *gateway, Error *error);

/* The functions below accept a NULL gateway. */

/* Call after tls_use. If that dropped an authority, clients that showed a certificate must connect
 * again. */
void gateway_reload(Gateway *gateway, int64_t idle_time);

/* Takes no more requests. The responses that are ready get a second to leave. */
void gateway_close(Gateway *gateway);

/* Waits for the thread. */
void gateway_free(Gateway *gateway);

HttpCounts gateway_counts(const Gateway *gateway);
