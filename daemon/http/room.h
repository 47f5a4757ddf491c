/* The memory that large bodies and unread responses share. Small ones are bounded by their number.
 *
 * It is counted by the caller's name, however many connections and proofs that has. Room is made at
 * the cost of the name that holds the most, and never of a request that the daemon is carrying out.
 * So these may end other clients, but not the one given, whose share.holder must be set. */
#pragma once

#include "daemon/http/client.h"

/* For the body as announced, or else as it is so far. Fails with a refusal in client->response. */
bool room_take_for_body(Client *client);

/* For client->response, in place of the body. Fails with a refusal in its place. */
bool room_take_for_response(Client *client);
