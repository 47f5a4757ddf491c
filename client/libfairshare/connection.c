#include "client/libfairshare/connection.h"

#include <errno.h>
#include <fairshare/v1/frame.pb-c.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>
#ifdef HAVE_MUNGE
#include <munge.h>
#endif

#include "lib/common/memory.h"
#include "proto/codec/frame.h"

enum {
    CONNECT_TIMEOUT_MS = 2000, /* for one IP address of a host, if the host has another to try */
    INITIAL_FRAME_SIZE_MAX = 2048,
    OUTPUT_SIZE = 1 << 16,
    AUTHORIZATION_SIZE = 1025, /* for the longest text that the API allows */
};

/* ---- TLS ---- */

static const char *describe_error(unsigned long code)
{
    if (ERR_SYSTEM_ERROR(code)) {
        return strerror(ERR_GET_REASON(code));
    }
    return ERR_reason_error_string(code) != NULL ? ERR_reason_error_string(code) : "no reason";
}

static bool fail_to_load(const char *what, const char *path, const char *remedy, Error *error)
{
    return FAIL(error, ERROR_INVALID_ARGUMENT, "cannot use %s as %s (%s); %s", path, what,
                describe_error(ERR_peek_error()), remedy);
}

static bool load_authorities(SSL_CTX *context, const char *path, Error *error)
{
    if (path == NULL) {
        return SSL_CTX_set_default_verify_paths(context) == 1 ||
               FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    return SSL_CTX_load_verify_file(context, path) == 1 ||
           fail_to_load("the authority", path, "give its certificate in PEM form", error);
}

static bool load_own_certificate(SSL_CTX *context, const ClientOptions *options, Error *error)
{
    const char *certificate = client_options_get(options, FAIRSHARE_CERTIFICATE);
    const char *key = client_options_get(options, FAIRSHARE_KEY);
    key = key != NULL ? key : certificate;
    if (certificate == NULL) {
        return true;
    }
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1) {
        return fail_to_load("the client certificate", certificate, "give one in PEM form", error);
    }
    return (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_check_private_key(context) == 1) ||
           fail_to_load("the key", key,
                        "give the client certificate's own, in PEM form and without a passphrase",
                        error);
}

/* A context that refuses any server whose chain is not trusted, or NULL. The thread's OpenSSL error
 * queue must be empty before, and may have errors afterwards. */
static SSL_CTX *create_context(const ClientOptions *options, Error *error)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (context == NULL) {
        error_set(error, ERROR_INTERNAL, "OpenSSL cannot start; check its configuration");
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    /* The host must be among the subject alternative names. The common name is ignored, because it
     * names a caller, and the same authority may sign a client certificate with any name. */
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context),
                                    X509_CHECK_FLAG_NEVER_CHECK_SUBJECT |
                                        X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* Frames carry their length, so truncation is detected without TLS's close_notify. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    /* With no passphrase at all, OpenSSL would prompt for one. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (load_authorities(context, client_options_get(options, FAIRSHARE_CA), error) &&
        load_own_certificate(context, options, error)) {
        return context;
    }
    SSL_CTX_free(context);
    return NULL;
}

static int note_request_for_certificate(UNUSED SSL *ssl, void *context)
{
    ClientConnection *connection = context;
    connection->was_asked_for_certificate = true;
    return 1;
}

static bool set_expected_host(SSL *ssl, const Address *address)
{
    if (address->is_numeric) {
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), address->host) == 1;
    }
    return SSL_set1_host(ssl, address->host) == 1 &&
           SSL_set_tlsext_host_name(ssl, address->host) == 1;
}

/* Reads the certificate files, and sets up TLS on the connected socket. */
static bool tls_begin(ClientConnection *connection, Error *error)
{
    SSL_CTX *context = create_context(connection->options, error);
    if (context == NULL) {
        return false;
    }
    connection->ssl = SSL_new(context);
    SSL_CTX_free(context);
    if (connection->ssl == NULL) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    connection->output = BIO_new(BIO_s_mem());
    connection->sent_size = 0;
    connection->was_asked_for_certificate = false;
    SSL_set_bio(connection->ssl, BIO_new_socket(connection->socket, BIO_NOCLOSE),
                connection->output);
    SSL_set_cert_cb(connection->ssl, note_request_for_certificate, connection);
    return (connection->output != NULL && SSL_get_rbio(connection->ssl) != NULL &&
            set_expected_host(connection->ssl, connection->address)) ||
           FAIL(error, ERROR_INTERNAL, "out of memory");
}

static const char *remedy_for_verify_error(const ClientConnection *connection, long verify_result)
{
    switch (verify_result) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "use a name that it is made for, or have one made for this";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "check this host's clock, or have it renewed";
    default:
        return client_options_get(connection->options, FAIRSHARE_CA) != NULL
                   ? "check that ca is the authority that signed it"
                   : "give the authority that signed it, as ca in client.conf or by --ca";
    }
}

static bool is_about_our_certificate(int reason)
{
    switch (reason - SSL_AD_REASON_OFFSET) {
    case SSL_AD_BAD_CERTIFICATE:
    case SSL_AD_UNSUPPORTED_CERTIFICATE:
    case SSL_AD_CERTIFICATE_REVOKED:
    case SSL_AD_CERTIFICATE_EXPIRED:
    case SSL_AD_CERTIFICATE_UNKNOWN:
    case SSL_AD_CERTIFICATE_REQUIRED:
    case SSL_AD_UNKNOWN_CA:
    case SSL_AD_DECRYPT_ERROR: /* signed by another authority of the same name */
        return true;
    default:
        return false;
    }
}

static void explain_tls_failure(const ClientConnection *connection, unsigned long code,
                                Error *error)
{
    const char *address = connection->address->text;
    long verify_result = SSL_get_verify_result(connection->ssl);
    if (verify_result != X509_V_OK) {
        error_set(error, ERROR_UNAUTHENTICATED, "the certificate of %s is not trusted (%s); %s",
                  address, X509_verify_cert_error_string(verify_result),
                  remedy_for_verify_error(connection, verify_result));
    } else if (ERR_GET_LIB(code) == ERR_LIB_SSL && is_about_our_certificate(ERR_GET_REASON(code))) {
        error_set(error, ERROR_UNAUTHENTICATED,
                  "fairshared at %s refuses the client certificate (%s); give one that is in "
                  "force, from an authority in its tls.client_ca",
                  address, describe_error(code));
    } else {
        error_set(error, ERROR_UNAVAILABLE,
                  "TLS with %s failed (%s); check that it is a tls:// address in the daemon's "
                  "network.listen",
                  address, describe_error(code));
    }
}

/* Sends as much of the output buffer as the socket takes. */
static void tls_flush(ClientConnection *connection)
{
    char *bytes = NULL;
    size_t size = (size_t)BIO_get_mem_data(connection->output, &bytes);
    if (size == 0) {
        return;
    }
    ssize_t sent = send(connection->socket, bytes + connection->sent_size,
                        size - connection->sent_size, MSG_NOSIGNAL);
    connection->sent_size += sent > 0 ? (size_t)sent : 0;
    if (connection->sent_size == size) {
        (void)BIO_reset(connection->output);
        connection->sent_size = 0;
    }
}

/* Call it straight after the OpenSSL function that returned `result`. Returns that result on
 * success, 0 if more bytes must come, or -1 on failure. */
static int check_result(ClientConnection *connection, int result, Error *error)
{
    int cause = errno;
    int kind = SSL_get_error(connection->ssl, result);
    if (kind == SSL_ERROR_SSL) {
        explain_tls_failure(connection, ERR_peek_error(), error);
    } else if (kind != SSL_ERROR_NONE && kind != SSL_ERROR_WANT_READ) {
        bool has_cause = kind == SSL_ERROR_SYSCALL && cause != 0;
        address_fail_to_reach(connection->address, has_cause ? cause : ECONNRESET, error);
    }
    ERR_clear_error();
    tls_flush(connection);
    if (kind == SSL_ERROR_NONE) {
        return result;
    }
    return kind == SSL_ERROR_WANT_READ ? 0 : -1;
}

/* Returns 1 once the daemon is verified, 0 while more bytes must come, or -1 on failure. */
static int tls_handshake(ClientConnection *connection, Error *error)
{
    ERR_clear_error();
    int result = check_result(connection, SSL_connect(connection->ssl), error);
    if (result <= 0) {
        return result;
    }
    /* The host's OpenSSL may be set to allow ciphers without certificates, which verify nothing. */
    if (SSL_get0_peer_certificate(connection->ssl) == NULL) {
        error_set(error, ERROR_UNAUTHENTICATED, "%s shows no certificate; check the address",
                  connection->address->text);
        return -1;
    }
    if (client_options_get(connection->options, FAIRSHARE_CERTIFICATE) != NULL &&
        !client_options_have_token(connection->options) && !connection->was_asked_for_certificate) {
        error_set(error, ERROR_UNAUTHENTICATED,
                  "fairshared at %s takes no client certificates; have tls.client_ca set, or give "
                  "a token",
                  connection->address->text);
        return -1;
    }
    return result;
}

/* Returns the number of bytes accepted, which is 0 while the output buffer is full. */
static size_t tls_write(ClientConnection *connection, const struct iovec *parts, size_t count)
{
    size_t taken = 0;
    for (size_t i = 0; i < count && BIO_ctrl_pending(connection->output) < OUTPUT_SIZE; i++) {
        size_t size = parts[i].iov_len < OUTPUT_SIZE ? parts[i].iov_len : OUTPUT_SIZE;
        if (SSL_write(connection->ssl, parts[i].iov_base, (int)size) <= 0) {
            shutdown(connection->socket, SHUT_RDWR);
            break;
        }
        taken += size;
    }
    ERR_clear_error();
    tls_flush(connection);
    return taken;
}

/* ---- The caller's credentials ---- */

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

static bool authorize_by_munge(const char *socket_path, char authorization[AUTHORIZATION_SIZE],
                               Error *error)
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
        snprintf(authorization, AUTHORIZATION_SIZE, "MUNGE %s", credential);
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

static bool authorize_by_munge(UNUSED const char *socket_path,
                               UNUSED char authorization[AUTHORIZATION_SIZE], Error *error)
{
    return FAIL(error, ERROR_UNAUTHENTICATED,
                "cannot prove who you are, since this was built without MUNGE; give a token or a "
                "client certificate");
}

#endif

/* Leaves the text empty if the kernel or a client certificate tells the daemon who is calling. */
static bool make_authorization(const ClientOptions *options, bool is_tls,
                               char authorization[AUTHORIZATION_SIZE], Error *error)
{
    if (client_options_have_token(options)) {
        return client_options_read_token(options, stpcpy(authorization, "Bearer "), error);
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
    char authorization[AUTHORIZATION_SIZE] = "";
    if (!make_authorization(connection->options, connection->address->is_tls, authorization,
                            error)) {
        return false;
    }
    connection->state = CONNECTION_OPEN;
    connection->has_reached_daemon = true;
    if (authorization[0] != '\0') {
        Fairshare__V1__Request request = FAIRSHARE__V1__REQUEST__INIT;
        request.authorization = authorization;
        write_initial_frame(connection, &request);
        explicit_bzero(authorization, sizeof(authorization));
    }
    if (connection->wants_heartbeats) {
        Fairshare__V1__Request request = FAIRSHARE__V1__REQUEST__INIT;
        request.wants_heartbeats = true;
        write_initial_frame(connection, &request);
    }
    return true;
}

/* ---- Connecting, reading and writing ---- */

PollInterest client_connection_interest(const ClientConnection *connection)
{
    return (PollInterest){
        .socket = connection->socket,
        .socket_generation = connection->socket_generation,
        .waits_to_write = connection->state == CONNECTION_CONNECTING ||
                          (connection->ssl != NULL && BIO_ctrl_pending(connection->output) > 0),
        .deadline_ms = connection->deadline_ms,
    };
}

static void close_socket(ClientConnection *connection)
{
    SSL_free(connection->ssl);
    connection->ssl = NULL;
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
    for (size_t i = 0; i < COUNT_OF(options); i++) {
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
    ERR_clear_error();
    bool has_begun = tls_begin(connection, error);
    ERR_clear_error();
    return has_begun;
}

static bool advance_handshakes(ClientConnection *connection, Error *error)
{
    if (connection->state == CONNECTION_CONNECTING && !advance_tcp(connection, error)) {
        return false;
    }
    int result =
        connection->state == CONNECTION_TLS_HANDSHAKE ? tls_handshake(connection, error) : 0;
    return result == 0 || (result > 0 && open_and_send_credentials(connection, error));
}

bool client_connection_advance(ClientConnection *connection, Error *error)
{
    if (connection->ssl != NULL) {
        tls_flush(connection);
    }
    return advance_handshakes(connection, error) ||
           (error->code == ERROR_UNAVAILABLE && try_next_address(connection, error));
}

ssize_t client_connection_read(ClientConnection *connection, void *bytes, size_t capacity,
                               Error *error)
{
    if (connection->ssl != NULL) {
        ERR_clear_error();
        int size = capacity < INT_MAX ? (int)capacity : INT_MAX;
        return check_result(connection, SSL_read(connection->ssl, bytes, size), error);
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
    if (connection->ssl != NULL) {
        return tls_write(connection, parts, count);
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
