/* The way from the gateway's thread to the daemon's loop.
 *
 * For each HTTP request, the gateway opens a socket pair, and hands one end to the loop. To the
 * loop that is a connection like any other, which sends frames. So HTTP needs no guards, limits on
 * guests or handlers of its own. */
#pragma once

#include "daemon/http/request.h"
#include "daemon/net/connection.h"

typedef struct Upstream Upstream;
typedef struct UpstreamConnection UpstreamConnection;

/* Call these three on the daemon's loop. */

/* `gateway_loop` is where replies are read. Returns NULL, with errno, on failure. */
Upstream *upstream_create(Connections *connections, const Tls *tls,
                          struct event_base *gateway_loop);

/* Hangs up on the connections that the loop has not yet taken, and refuses new ones. */
void upstream_shut_down(Upstream *upstream);
void upstream_free(Upstream *upstream);

/* Call the rest on the gateway's thread. */

/* The reply lasts for the call. If the daemon hangs up, it is an error. The handler may close the
 * connection. */
typedef void ReplyHandler(void *context, const Fairshare__V1__Response *reply);

/* `authorization` may be NULL. Returns NULL on failure. */
UpstreamConnection *upstream_connect(Upstream *upstream, const HttpClient *client,
                                     const char *authorization, ReplyHandler *on_reply,
                                     void *context, Error *error);

/* Sets the call's id and sends it. Send no other before its reply. */
void upstream_send(const UpstreamConnection *connection, Fairshare__V1__Request *call);

/* Takes NULL. */
void upstream_disconnect(UpstreamConnection *connection);
