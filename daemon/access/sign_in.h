/* Finds out who is at the other end of a connection, and admits or refuses it.
 *
 * The directory of users and munged may be slow, so a thread asks them while the connection waits.
 */
#pragma once

#include "daemon/net/peer.h"

struct Daemon;

/* By the kernel's word, or by the certificate that the peer has shown. It may stay nameless. */
void sign_in_on_arrival(struct Daemon *daemon, const Peer *peer);

/* By "Bearer TOKEN" or "MUNGE CREDENTIAL", in place of any name that it had. */
void sign_in_with(struct Daemon *daemon, const Peer *peer, const char *authorization);

/* Call each second. Hangs up on the holders of tokens that have expired. */
void sign_out_expired(struct Daemon *daemon);
