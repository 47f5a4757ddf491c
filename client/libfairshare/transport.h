/* Carries a handle's requests to the daemon, and brings their results back. It connects, finds the
 * leader of a group, reconnects and sends again, and fails the requests when the timeout passes.
 *
 * Call transport_prepare before adding a request to the queue, and transport_write after that. Then
 * wait as transport_interest says, call transport_advance, and repeat until the request is ready.
 * Nothing here waits for the daemon. */
#pragma once

#include "client/libfairshare/connection.h"
#include "client/libfairshare/requests.h"

typedef struct Transport Transport;

/* Borrows all three. The options and the addresses must be filled in before the first
 * transport_prepare, and must not change after it. Returns NULL when out of memory. */
Transport *transport_create(RequestQueue *queue, const ClientOptions *options,
                            const AddressList *addresses);

/* Accepts NULL. */
void transport_free(Transport *transport);

void transport_set_timeout(Transport *transport, int milliseconds);

/* Begins to connect, if that is due. Fails only if no daemon has ever been reached, or for a cause
 * that is permanent. The caller then owns `failure`. */
bool transport_prepare(Transport *transport, RequestResult *failure);

/* Writes as much of the unsent requests as the connection accepts. */
void transport_write(Transport *transport);

PollInterest transport_interest(const Transport *transport);

/* Does all that is due: connecting, writing, reading and timing out. */
void transport_advance(Transport *transport);
