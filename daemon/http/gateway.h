/* HTTP, on a thread of its own, so that handshakes and JSON never hold up the engine.
 *
 * It passes each request to the daemon's loop as frames, and so has no guards or handlers of its
 * own. Call all of these from the loop's thread. */
#pragma once

#include "daemon/net/connection.h"
#include "daemon/net/tls.h"

typedef struct Gateway Gateway;

typedef struct {
    int64_t open;    /* connections */
    int64_t dropped; /* connections, ever, to make room */
    int64_t refused; /* requests, ever, before they reached a method */
} GatewayCounts;

/* No client is waited for longer than `idle_time`. NULL if it fails. */
Gateway *gateway_create(Connections *connections, Tls *tls, int64_t idle_time, Error *error);

/* Takes over a listening descriptor. Only before gateway_start. */
void gateway_listen(Gateway *gateway, int descriptor, Scheme scheme);

bool gateway_start(Gateway *gateway, Error *error);

/* Those below take NULL. */

/* Call once the new certificates are in use. If an authority has been dropped, whoever was known by
 * a certificate must connect again. */
void gateway_reload(Gateway *gateway, int64_t idle_time, bool drops_authority);

/* Takes no more requests. Those that the loop has answered get a second to leave. */
void gateway_close(Gateway *gateway);

/* After gateway_close. Waits for the thread. */
void gateway_free(Gateway *gateway);

GatewayCounts gateway_counts(Gateway *gateway);
