/* One connection to one address, from the first attempt until it is closed.
 *
 * Start the connection, and advance it whenever its socket is ready. It goes through TCP's and
 * TLS's handshakes, if the address needs them, and then writes the caller's credentials. Only then
 * is it open, for the caller to read and write.
 *
 * No function waits for the daemon. But a name lookup, a file read or a call to munged may block.
 * None raises SIGPIPE, or leaves an error in the thread's OpenSSL error queue.
 *
 * After a failure, close the connection. It can then be started again, which is worth doing only if
 * the code was ERROR_UNAVAILABLE. */
#pragma once

#include <netdb.h>
#include <openssl/types.h>
#include <sys/uio.h>

#include "client/libfairshare/address.h"
#include "client/libfairshare/options.h"
#include "lib/common/amount.h"
#include "lib/common/monotonic.h"

/* Deadlines are in milliseconds, on the clock of clock_monotonic_ms. */
#define DEADLINE_NEVER INT64_MAX

typedef enum {
    CONNECTION_CLOSED,
    CONNECTION_CONNECTING,
    CONNECTION_TLS_HANDSHAKE,
    CONNECTION_OPEN,
} ConnectionState;

/* What a caller needs in order to wait for a connection. */
typedef struct {
    int socket;                 /* or -1 */
    uint64_t socket_generation; /* tells sockets apart, since descriptors are reused */
    bool waits_to_write;        /* poll the socket for writing, as well as for reading */
    int64_t deadline_ms;        /* advance by this time even if the socket is not ready */
} PollInterest;

/* The transport uses `state`, `socket_generation` and `has_reached_daemon`, and no other field. */
typedef struct {
    const ClientOptions *options;
    const Address *address;
    bool wants_heartbeats;

    ConnectionState state;
    int socket;
    uint64_t socket_generation;
    bool has_reached_daemon;        /* at any time; if not, requests do not wait for one */
    struct addrinfo *resolved;      /* the host's IP addresses */
    const struct addrinfo *untried; /* the rest of that list */
    int64_t deadline_ms;            /* when to go on to the next IP address */

    SSL *ssl; /* NULL without TLS; the fields below are then unused */
    /* OpenSSL writes to this buffer, because its own writes to a socket raise SIGPIPE. */
    BIO *output;
    size_t sent_size; /* of the output */
    bool was_asked_for_certificate;
} ClientConnection;

/* A closed connection, which borrows the options. */
#define NEW_CONNECTION(client_options)                                                             \
    ((ClientConnection){.options = (client_options), .socket = -1, .deadline_ms = DEADLINE_NEVER})

PollInterest client_connection_interest(const ClientConnection *connection);

/* The connection must be closed. It borrows the address. */
bool client_connection_start(ClientConnection *connection, const Address *address,
                             bool wants_heartbeats, Error *error);

/* Continues the handshakes, and sends the bytes that TLS has buffered. */
bool client_connection_advance(ClientConnection *connection, Error *error);

/* Returns the number of bytes read, 0 if none have come, or -1 on failure. */
ssize_t client_connection_read(ClientConnection *connection, void *bytes, size_t capacity,
                               Error *error);

/* Returns the number of bytes accepted. A failure shows in client_connection_read, after the bytes
 * that had come before it. */
size_t client_connection_write(ClientConnection *connection, struct iovec *parts, size_t count);

void client_connection_close(ClientConnection *connection);
