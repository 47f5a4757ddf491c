/* Listening sockets. A listener accepts one connection in each turn of the loop, so that a flood of
 * new connections does not delay the open ones. When the process is out of descriptors, it logs
 * that once and tries again every 100 ms. */
#pragma once

#include <event2/event.h>
#include <netinet/in.h>

#include "lib/common/error.h"

typedef struct Listener Listener;

/* Takes over the descriptor of the new connection. */
typedef void AcceptHandler(void *context, int descriptor, const struct sockaddr_storage *address);

/* Takes over the descriptor, which must be listening and must not block. */
Listener *listener_create(struct event_base *loop, int descriptor, AcceptHandler *on_accept,
                          void *context);

/* Listens on a Unix socket to which every user may connect. It replaces a stale socket at `path`,
 * but neither a live one nor any other file. `path` is borrowed. Returns NULL on failure. */
Listener *listener_open_unix(struct event_base *loop, const char *path, AcceptHandler *on_accept,
                             void *context, Error *error);

/* Frees `*listener`, which may be NULL, and sets it to NULL. A Unix socket's file is removed. */
void listener_close(Listener **listener);

/* Frees the event, and closes its descriptor. */
void socket_event_free(struct event *event);

/* Writes an IPv4 or IPv6 address in its numeric form, without the port. */
void socket_address_format(const struct sockaddr *address, char text[INET6_ADDRSTRLEN]);
