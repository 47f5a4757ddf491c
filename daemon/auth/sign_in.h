/* Authentication: finds out who is at the other end of a connection, and admits or refuses it.
 *
 * sign_in_on_arrival runs for every new connection. sign_in_with follows if the first frame carries
 * an authorization. The directory of users and munged may be slow, so threads ask them while the
 * connection waits.
 *
 * A web user is a caller who comes through the status page, with a session or named by the site's
 * proxy. A session begins with a link, whose code works once. Links and sessions are kept in memory
 * only. A web user sees what their name may see, changes nothing, and is always a guest. */
#pragma once

#include "daemon/commit/commit.h"
#include "lib/config/host_settings.h"

typedef struct Authenticator Authenticator;

/* The arguments are borrowed. `self` is the daemon's own user. Returns NULL on failure. */
Authenticator *authenticator_start(const Committer *committer, Connections *connections,
                                   const HostSettings *host, const Caller *self, Error *error);

/* `authenticator` may be NULL. */
void authenticator_stop(Authenticator *authenticator);

/* Identifies the peer by its uid on the Unix socket, its session or its certificate. A peer that
 * has none of these is admitted without a name. */
void sign_in_on_arrival(Authenticator *authenticator, const Peer *peer);

/* Identifies the peer by "Bearer TOKEN" or "MUNGE CREDENTIAL", in place of any name that it had.
 * The commit path must be idle, because a token counts only once it is on disk. */
void sign_in_with(Authenticator *authenticator, const Peer *peer, const char *authorization,
                  Arena *arena);

/* Makes the code of a link to the status page, which signs the caller in once. */
bool sign_in_add_link(Authenticator *authenticator, const Call *call, Secret *code,
                      int64_t *expiry_time);

/* Disconnects the callers that match, and ends their links and sessions. A handler may call it. */
void sign_out_matching(Authenticator *authenticator, CallerTest *matches, const void *sought);

/* Call each second. Ends expired links and sessions, and connections whose token has expired. */
void sign_out_expired(Authenticator *authenticator);
