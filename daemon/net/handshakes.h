/* TLS handshakes. Each step costs a signature and anybody can ask for one, so the steps wait in a
 * line, as guests' requests do. A handshake has 10 s, and of too many the oldest is dropped. */
#pragma once

#include "daemon/net/connection.h"
#include "daemon/net/tls.h"

typedef struct {
    Connections *connections; /* takes those that succeed */
    struct Handshake *by_id;  /* the oldest first */
    uint64_t last_id;
    Line line;
} Handshakes;

void handshakes_init(Handshakes *handshakes, Connections *connections);
void handshakes_free(Handshakes *handshakes);

/* Takes over the descriptor. */
void handshakes_begin(Handshakes *handshakes, Tls *tls, int descriptor, const char *address);

/* Hangs up on all that are under way. */
void handshakes_drop(Handshakes *handshakes);
