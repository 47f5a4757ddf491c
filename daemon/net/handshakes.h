/* The TLS handshakes of tls:// ports, from an accepted socket to a connection.
 *
 * A handshake step needs an expensive signature, and anybody can start a handshake. So the steps
 * wait in a queue, as guests' requests do. A handshake may take 10 s. When 2,048 are in progress, a
 * new one replaces the oldest. */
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

/* Closes all unfinished handshakes. */
void handshakes_drop(Handshakes *handshakes);
