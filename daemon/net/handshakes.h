/* The TLS handshakes of tls:// ports, from an accepted socket to a connection.
 *
 * A step of a handshake costs a signature, and anybody can ask for one. So the steps wait in a
 * queue, as guests' requests do. A handshake may take 10 s. When 2,048 are under way, a new one
 * replaces the oldest. */
#pragma once

#include "daemon/net/connection.h"
#include "daemon/net/tls.h"

typedef struct Handshakes Handshakes;

/* Each handshake that succeeds is added to `connections`. */
Handshakes *handshakes_create(Connections *connections);
void handshakes_free(Handshakes *handshakes);

/* Takes over the descriptor. */
void handshakes_begin(Handshakes *handshakes, Tls *tls, int descriptor,
                      const struct sockaddr_storage *address);

/* Hangs up on all that are under way. */
void handshakes_drop(Handshakes *handshakes);
