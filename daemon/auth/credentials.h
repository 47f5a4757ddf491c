/* Asks the host who somebody is. Both functions may wait long, and any thread may call them. */
#pragma once

#include "daemon/identity/peer.h"

/* Sets the name to that of the user, or to "uid:N" if the host has none that will do. */
void credentials_name_user(uid_t uid, Caller *caller);

/* Has munged at `socket_path` check the credential, which it does only once. */
bool credentials_decode_munge(const char *socket_path, const char *credential, uid_t *uid,
                              Error *error);
