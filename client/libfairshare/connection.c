#include "client/libfairshare/connection.h"

#include <errno.h>
#include <fairshare/v1/frame.pb-c.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>
#ifdef HAVE_MUNGE
#include <munge.h>
#endif

#include "proto/codec/frame.h"

enum {
    CONNECT_TIMEOUT_MS = 2000, /* for one IP address of a host, if the host has another to try */
    INITIAL_FRAME_SIZE_MAX = 2048,
};

/* The value of Request.authorization, with space for the longest text that the API allows. */
typedef struct {
    char text[1025];
} Authorization;

PollInterest client_connection_interest(const ClientConnection *connection)
{
    return (PollInterest){
        .socket = connection->socket,
        .socket_generation = connection->socket_generation,
        .waits_to_write = connection->state == CONNECTION_CONNECTING ||
                          (connection->tls != NULL && tls_session_has_unsent(connection->tls)),
        .deadline_ms = connection->deadline_ms,
    };
}

#ifdef HAVE_MUNGE

/* libmunge writes to its socket in a way that raises SIGPIPE if munged has hung up. */
static munge_err_t encode_without_signal(munge_ctx_t context, char **credential)
{
    sigset_t broken_pipe;
    sigset_t mask;
    sigset_t pending;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &mask);
    sigpending(&pending);
    munge_err_t result = munge_encode(credential, context, MUNGE_PAYLOAD, strlen(MUNGE_PAYLOAD));
    if (!sigismember(&pending, SIGPIPE)) {
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return result;
}

static bool authorize_by_munge(const char *socket_path, Authorization *authorization, Error *error)
{
    munge_ctx_t context = munge_ctx_create();
    if (context == NULL) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    char *credential = NULL;
    munge_err_t result = socket_path != NULL ? munge_ctx_set(context, MUNGE_OPT_SOCKET, socket_path)
                                             : EMUNGE_SUCCESS;
    if (result == EMUNGE_SUCCESS) {
        result = encode_without_signal(context, &credential);
    }
    if (result == EMUNGE_SUCCESS) {
        snprintf(authorization->text, sizeof(authorization->text), "MUNGE %s", credential);
    } else {
        const char *detail = munge_ctx_strerror(context);
        error_set(error, ERROR_UNAUTHENTICATED,
                  "cannot prove who you are by MUNGE (%s); have munged started, or give a token or "
                  "a client certificate",
                  detail != NULL ? detail : munge_strerror(result));
    }
    free(credential);
    munge_ctx_destroy(context);
    return result == EMUNGE_SUCCESS;
}

#else

static bool authorize_by_munge(const char *socket_path, Authorization *authorization, Error *error)
{
    (void)socket_path;
    (void)authorization;
    return FAIL(error, ERROR_UNAUTHENTICATED,
                "cannot prove who you are, since this was built without MUNGE; give a token or a "
                "client certificate");
}

#endif

/* Leaves the text empty if the kernel or a client certificate tells the daemon who is calling. */
static bool make_authorization(const ClientOptions *options, bool is_tls,
                               Authorization *authorization, Error *error)
{
    if (client_options_have_token(options)) {
        return client_options_read_token(options, stpcpy(authorization->text, "Bearer "), error);
    }
    return !is_tls || client_options_get(options, FAIRSHARE_CERTIFICATE) != NULL ||
           authorize_by_munge(client_options_get(options, FAIRSHARE_MUNGE_SOCKET), authorization,
                              error);
}

/* The connection's buffers are still empty, so the whole frame is written at once. */
static void write_initial_frame(ClientConnection *connection, const Fairshare__V1__Request *request)
{
    uint8_t frame[INITIAL_FRAME_SIZE_MAX];
    size_t size = frame_size(&request->base);
    frame_pack(&request->base, frame);
    client_connection_write(connection, &(struct iovec){frame, size}, 1);
    explicit_bzero(frame, size);
}

static bool open_and_send_credentials(ClientConnection *connection, Error *error)
{
    Authorization authorization = {""};
    if (!make_authorization(connection->options, connection->address->is_tls, &authorization,
                            error)) {
        return false;
    }
    connection->state = CONNECTION_OPEN;
    connection->has_reached_daemon = true;
    if (authorization.text[0] != '\0') {
        Fairshare__V1__Request request = FAIRSHARE__V1__REQUEST__INIT;
        request.authorization = authorization.text;
        write_initial_frame(connection, &request);
        explicit_bzero(&authorization, sizeof(authorization));
    }
    if (connection->wants_heartbeats) {
        Fairshare__V1__Request request = FAIRSHARE__V1__REQUEST__INIT;
        request.wants_heartbeats = true;
        write_initial_frame(connection, &request);
    }
    return true;
}

static void close_socket(ClientConnection *connection)
{
    tls_session_end(connection->tls);
    connection->tls = NULL;
    if (connection->socket >= 0) {
        close(connection->socket);
    }
    connection->socket = -1;
    connection->deadline_ms = DEADLINE_NEVER;
}

/* Begins to connect a new socket. On failure errno has the cause. */
static bool connect_to(ClientConnection *connection, const struct sockaddr *address, socklen_t size)
{
    close_socket(connection);
    connection->socket = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    connection->socket_generation++;
    return connection->socket >= 0 &&
           (connect(connection->socket, address, size) == 0 || errno == EINPROGRESS);
}

static bool connect_to_path(ClientConnection *connection, Error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(connection->address->text);
    /* An empty path would be an abstract address, which any user could be listening on. */
    if (length == 0 || length >= sizeof(address.sun_path)) {
        return address_fail_to_reach(connection->address, ENAMETOOLONG, error);
    }
    memcpy(address.sun_path, connection->address->text, length);
    if (connect_to(connection, (struct sockaddr *)&address, sizeof(address))) {
        return open_and_send_credentials(connection, error);
    }
    /* EAGAIN means that a daemon is there, but its backlog is full. */
    connection->has_reached_daemon = connection->has_reached_daemon || errno == EAGAIN;
    return address_fail_to_reach(connection->address, errno, error);
}

/* A client that only watches sends nothing. So only keepalive probes can show that the daemon's
 * host is gone. */
static void set_tcp_options(int socket)
{
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},   {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 30}, {IPPROTO_TCP, TCP_KEEPINTVL, 10},
        {IPPROTO_TCP, TCP_KEEPCNT, 3},
    };
    for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++) {
        setsockopt(socket, options[i].level, options[i].name, &options[i].value, sizeof(int));
    }
}

/* Tries the next IP address of the host. If none is left, `error` keeps the previous failure. */
static bool try_next_address(ClientConnection *connection, Error *error)
{
    while (connection->untried != NULL) {
        const struct addrinfo *next = connection->untried;
        connection->untried = next->ai_next;
        if (connect_to(connection, next->ai_addr, next->ai_addrlen)) {
            set_tcp_options(connection->socket);
            connection->state = CONNECTION_CONNECTING;
            if (connection->untried != NULL) {
                connection->deadline_ms = clock_monotonic_ms() + CONNECT_TIMEOUT_MS;
            }
            return true;
        }
        address_fail_to_reach(connection->address, errno, error);
    }
    return false;
}

static bool connect_to_host(ClientConnection *connection, Error *error)
{
    const Address *address = connection->address;
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int result = getaddrinfo(address->host, address->port, &wanted, &connection->resolved);
    if (result != 0) {
        return FAIL(error, ERROR_UNAVAILABLE,
                    "cannot reach fairshared at %s: %s; check the host's name", address->text,
                    result == EAI_SYSTEM ? strerror(errno) : gai_strerror(result));
    }
    connection->untried = connection->resolved;
    return try_next_address(connection, error);
}

bool client_connection_start(ClientConnection *connection, const Address *address,
                             bool wants_heartbeats, Error *error)
{
    connection->address = address;
    connection->wants_heartbeats = wants_heartbeats;
    return address->is_tls ? connect_to_host(connection, error)
                           : connect_to_path(connection, error);
}

static bool advance_tcp(ClientConnection *connection, Error *error)
{
    int cause = ETIMEDOUT;
    if (poll(&(struct pollfd){.fd = connection->socket, .events = POLLOUT}, 1, 0) == 1) {
        getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof(cause)});
    } else if (clock_monotonic_ms() < connection->deadline_ms) {
        return true;
    }
    if (cause != 0) {
        return address_fail_to_reach(connection->address, cause, error);
    }
    connection->state = CONNECTION_TLS_HANDSHAKE;
    connection->deadline_ms = DEADLINE_NEVER;
    connection->tls =
        tls_session_begin(connection->socket, connection->address, connection->options, error);
    return connection->tls != NULL;
}

static bool advance_handshakes(ClientConnection *connection, Error *error)
{
    if (connection->state == CONNECTION_CONNECTING && !advance_tcp(connection, error)) {
        return false;
    }
    int result = connection->state == CONNECTION_TLS_HANDSHAKE
                     ? tls_session_handshake(connection->tls, error)
                     : 0;
    return result == 0 || (result > 0 && open_and_send_credentials(connection, error));
}

bool client_connection_advance(ClientConnection *connection, Error *error)
{
    if (connection->tls != NULL) {
        tls_session_flush(connection->tls);
    }
    return advance_handshakes(connection, error) ||
           (error->code == ERROR_UNAVAILABLE && try_next_address(connection, error));
}

ssize_t client_connection_read(ClientConnection *connection, void *bytes, size_t capacity,
                               Error *error)
{
    if (connection->tls != NULL) {
        return tls_session_read(connection->tls, bytes, capacity, error);
    }
    ssize_t size = recv(connection->socket, bytes, capacity, 0);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        address_fail_to_reach(connection->address, size == 0 ? ECONNRESET : errno, error);
        return -1;
    }
    return size > 0 ? size : 0;
}

size_t client_connection_write(ClientConnection *connection, struct iovec *parts, size_t count)
{
    if (connection->tls != NULL) {
        return tls_session_write(connection->tls, parts, count);
    }
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    ssize_t size = sendmsg(connection->socket, &message, MSG_NOSIGNAL);
    return size > 0 ? (size_t)size : 0;
}

void client_connection_close(ClientConnection *connection)
{
    close_socket(connection);
    if (connection->resolved != NULL) {
        freeaddrinfo(connection->resolved);
    }
    connection->resolved = NULL;
    connection->untried = NULL;
    connection->state = CONNECTION_CLOSED;
}
