/* Carries one HTTP request to the daemon's loop as a call, and the reply back as its response.
 *
 * Most requests are routed when they are whole, and make one call. Two cases make a second call, to
 * GetCaller, since only the loop knows whose a token is:
 *  - before a body over 64 KiB is read, to check that the caller may send one;
 *  - after a reply over 64 KiB, to count its memory against the caller's name. */
#pragma once

#include "daemon/http/server.h"
#include "daemon/http/upstream.h"

/* The server's handler for all requests. `upstream` is borrowed. */
HttpHandler exchange_handler(Upstream *upstream);
