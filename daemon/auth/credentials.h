/* Asks the host who a caller is: its directory of users, and munged. Both functions may block for a
 * long time, and any thread may call them. */
#pragma once

#include "daemon/identity/peer.h"

/* Sets the caller's name to the user's, or to "uid:N" if the host has no valid name for the uid. */
void credentials_name_user(uid_t uid, Caller *caller);

/* Has munged at `socket_path` check the credential. munged accepts each credential once. */
bool credentials_decode_munge(const char *socket_path, const char *credential, uid_t *uid,
                              Error *error);
