/* The client's end of TLS, on a connected socket that does not block.
 *
 * Begin a session, repeat the handshake until it is done, and then read and write. Nothing here
 * waits or raises SIGPIPE, and the thread's OpenSSL error queue is left empty. A failure with the
 * code ERROR_UNAVAILABLE is temporary; any other will happen again on the next connection. */
#pragma once

#include <sys/uio.h>

#include "client/libfairshare/address.h"
#include "client/libfairshare/options.h"

typedef struct TlsSession TlsSession;

/* Reads the certificate files. Borrows all its arguments. Returns NULL on failure. */
TlsSession *tls_session_begin(int socket, const Address *address, const ClientOptions *options,
                              Error *error);

/* Returns 1 once the daemon is verified, 0 while more bytes must come, or -1 on failure. */
int tls_session_handshake(TlsSession *session, Error *error);

/* Returns the number of bytes read, 0 if none have come, or -1 on failure. */
ssize_t tls_session_read(TlsSession *session, void *bytes, size_t capacity, Error *error);

/* Returns the number of bytes accepted, which is 0 while the output buffer is full. A failure shows
 * at the next tls_session_read. */
size_t tls_session_write(TlsSession *session, const struct iovec *parts, size_t count);

/* Sends as much of the output buffer as the socket takes. */
void tls_session_flush(TlsSession *session);
bool tls_session_has_unsent(const TlsSession *session);

/* Accepts NULL. */
void tls_session_end(TlsSession *session);
