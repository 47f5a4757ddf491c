/* Visitors are those who come by the status page: with a session, or named by the site's proxy.
 * They see what their name may see, change nothing, and are guests whatever their roles. */
#pragma once

#include "daemon/auth/secret_table.h"
#include "daemon/rpc/methods.h"

/* Makes a code that signs the caller in, once. */
bool web_sessions_add_link(const Call *call, Secret *code, int64_t *expiry_time);

/* For a peer whose visit signs in, signs out or has a session. Admits it, unless this fails. */
bool web_sessions_admit(struct Daemon *daemon, const Peer *peer, Error *error);

/* Takes the caller whose name the peer has proved. If that is the proxy, puts the user whom it
 * names in its place. Fails if another names a user, or the proxy names none. */
bool web_sessions_resolve_proxy(const struct Daemon *daemon, const Peer *peer, Caller *caller,
                                Error *error);

/* Refuses a visitor what no role lets it do. SecretTable any other caller. */
bool web_sessions_check_method(const Call *call, const Method *method);
