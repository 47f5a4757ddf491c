/* The client's end of TLS on a socket that does not block. Nothing here waits or raises SIGPIPE,
 * and the thread's OpenSSL error queue is left empty. */
#pragma once

#include <sys/uio.h>

#include "client/libfairshare/address.h"
#include "client/libfairshare/options.h"

typedef struct TlsSession TlsSession;

/* Reads the certificates anew. Borrows all that it is given. NULL on failure. */
TlsSession *tls_session_begin(int socket, const Address *address, const ClientOptions *options,
                              Error *error);

/* Goes on with the handshake. Returns 1 once the daemon is verified, 0 while more must come, or -1.
 * Here and below, a failure may pass if its code is ERROR_UNAVAILABLE. */
int tls_session_shake_hands(TlsSession *session, Error *error);

/* The bytes read, 0 if none wait, or -1. */
ssize_t tls_session_read(TlsSession *session, void *bytes, size_t capacity, Error *error);

/* The bytes taken, which are 0 while much is unsent. A failure is left for tls_session_read to
 * find. */
size_t tls_session_write(TlsSession *session, const struct iovec *parts, size_t count);

/* Sends what the socket takes of what has been written. */
void tls_session_flush(TlsSession *session);
bool tls_session_has_unsent(const TlsSession *session);

/* Takes NULL. */
void tls_session_end(TlsSession *session);
