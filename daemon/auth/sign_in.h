/* Finds out who is at the other end of a connection, and admits or refuses it.
 *
 * The directory of users and munged may be slow, so a thread asks them while the connection waits.
 */
#pragma once

#include "daemon/identity/peer.h"

struct Daemon;

/* By the kernel's word, the peer's session, or the certificate that it has shown. It may stay
 * nameless. */
void sign_in_on_arrival(struct Daemon *daemon, const Peer *peer);

/* By "Bearer TOKEN" or "MUNGE CREDENTIAL", in place of any name that it had. */
void sign_in_with(struct Daemon *daemon, const Peer *peer, const char *authorization);

/* Hangs up on the callers that match, and ends their links and sessions. A handler may call it. */
void sign_out_matching(struct Daemon *daemon, CallerTest *matches, const void *sought);

/* Call each second. Ends what has expired: links, sessions, and connections made with a token. */
void sign_out_expired(struct Daemon *daemon);
