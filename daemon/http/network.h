/* The daemon's TCP ports, as network.listen names them. A tls:// port carries frames, and is served
 * on the daemon's loop. An http:// or https:// port is served by the gateway, which is
 * an HTTP server on a thread of its own, so that handshakes and JSON never delay the engine.
 *
 * An HTTP request passes through these files: server (the connection and its limits), routes (which
 * API method to call) and exchange (to the daemon's loop and back).
 *
 * The order of use is network_create, tls_use on network_tls, network_open, and at the end
 * network_close and network_free. Call them all from the daemon's loop. */
#pragma once

#include "daemon/http/server.h"
#include "daemon/net/connection.h"

typedef struct Network Network;

typedef struct {
    char text[INET6_ADDRSTRLEN + sizeof("https://[]:65535")];
} Url;

Network *network_create(Connections *connections);

/* Listens on every port. Call network_close even if this fails. */
bool network_open(Network *network, const HostSettings *host, Error *error);

/* Call after tls_use. If a certificate authority was removed, HTTP clients with a certificate must
 * connect again. The server waits for a client at most `idle_time` seconds. */
void network_reload(Network *network, int64_t idle_time);

/* Stops listening, closes unfinished handshakes, and accepts no more HTTP requests. Finished
 * responses get one second to be sent. A second call does nothing. */
void network_close(Network *network);

/* Call after network_close. It waits for the gateway's thread. */
void network_free(Network *network);

/* Closes the unfinished tls:// handshakes, as is needed when an authority is removed. */
void network_drop_handshakes(Network *network);

Tls *network_tls(const Network *network);
HttpCounts network_http_counts(const Network *network);

/* The open ports, in the order of network.listen. Where that says port 0, the URL has the port that
 * the kernel chose. */
size_t network_port_count(const Network *network);
const Url *network_url(const Network *network, size_t port);
