#include "client/libfairshare/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

enum {
    OUTPUT_SIZE = 1 << 16
};

struct TlsSession {
    SSL *ssl;
    int socket;
    const Address *address;
    const ClientOptions *options;
    /* OpenSSL writes to this buffer, because its own writes to a socket raise SIGPIPE. */
    BIO *output;
    size_t sent_size; /* of the output */
    bool was_asked_for_certificate;
};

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

static int note_request_for_certificate(SSL *ssl, void *context)
{
    (void)ssl;
    TlsSession *session = context;
    session->was_asked_for_certificate = true;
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

static bool set_up_ssl(TlsSession *session, SSL_CTX *context)
{
    session->ssl = SSL_new(context);
    if (session->ssl == NULL) {
        return false;
    }
    session->output = BIO_new(BIO_s_mem());
    SSL_set_bio(session->ssl, BIO_new_socket(session->socket, BIO_NOCLOSE), session->output);
    SSL_set_cert_cb(session->ssl, note_request_for_certificate, session);
    return session->output != NULL && SSL_get_rbio(session->ssl) != NULL &&
           set_expected_host(session->ssl, session->address);
}

TlsSession *tls_session_begin(int socket, const Address *address, const ClientOptions *options,
                              Error *error)
{
    ERR_clear_error();
    SSL_CTX *context = create_context(options, error);
    TlsSession *session = context != NULL ? malloc(sizeof(*session)) : NULL;
    if (session != NULL) {
        *session = (TlsSession){.socket = socket, .address = address, .options = options};
    }
    if (context != NULL && (session == NULL || !set_up_ssl(session, context))) {
        error_set(error, ERROR_INTERNAL, "out of memory");
        tls_session_end(session);
        session = NULL;
    }
    SSL_CTX_free(context);
    ERR_clear_error();
    return session;
}

static const char *remedy_for_verify_error(const TlsSession *session, long verify_result)
{
    switch (verify_result) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "use a name that it is made for, or have one made for this";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "check this host's clock, or have it renewed";
    default:
        return client_options_get(session->options, FAIRSHARE_CA) != NULL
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

static void explain_tls_failure(const TlsSession *session, unsigned long code, Error *error)
{
    const char *address = session->address->text;
    long verify_result = SSL_get_verify_result(session->ssl);
    if (verify_result != X509_V_OK) {
        error_set(error, ERROR_UNAUTHENTICATED, "the certificate of %s is not trusted (%s); %s",
                  address, X509_verify_cert_error_string(verify_result),
                  remedy_for_verify_error(session, verify_result));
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

/* Call it straight after the OpenSSL function that returned `result`. Returns that result on
 * success, 0 if more bytes must come, or -1 on failure. */
static int check_result(TlsSession *session, int result, Error *error)
{
    int cause = errno;
    int kind = SSL_get_error(session->ssl, result);
    if (kind == SSL_ERROR_SSL) {
        explain_tls_failure(session, ERR_peek_error(), error);
    } else if (kind != SSL_ERROR_NONE && kind != SSL_ERROR_WANT_READ) {
        bool has_cause = kind == SSL_ERROR_SYSCALL && cause != 0;
        address_fail_to_reach(session->address, has_cause ? cause : ECONNRESET, error);
    }
    ERR_clear_error();
    tls_session_flush(session);
    if (kind == SSL_ERROR_NONE) {
        return result;
    }
    return kind == SSL_ERROR_WANT_READ ? 0 : -1;
}

static bool has_only_a_certificate(const ClientOptions *options)
{
    return client_options_get(options, FAIRSHARE_CERTIFICATE) != NULL &&
           !client_options_have_token(options);
}

int tls_session_handshake(TlsSession *session, Error *error)
{
    ERR_clear_error();
    int result = check_result(session, SSL_connect(session->ssl), error);
    if (result <= 0) {
        return result;
    }
    /* The host's OpenSSL may be set to allow ciphers without certificates, which verify nothing. */
    if (SSL_get0_peer_certificate(session->ssl) == NULL) {
        error_set(error, ERROR_UNAUTHENTICATED, "%s shows no certificate; check the address",
                  session->address->text);
        return -1;
    }
    if (has_only_a_certificate(session->options) && !session->was_asked_for_certificate) {
        error_set(error, ERROR_UNAUTHENTICATED,
                  "fairshared at %s takes no client certificates; have tls.client_ca set, or give "
                  "a token",
                  session->address->text);
        return -1;
    }
    return result;
}

ssize_t tls_session_read(TlsSession *session, void *bytes, size_t capacity, Error *error)
{
    ERR_clear_error();
    int size = capacity < INT_MAX ? (int)capacity : INT_MAX;
    return check_result(session, SSL_read(session->ssl, bytes, size), error);
}

size_t tls_session_write(TlsSession *session, const struct iovec *parts, size_t count)
{
    size_t taken = 0;
    for (size_t i = 0; i < count && BIO_ctrl_pending(session->output) < OUTPUT_SIZE; i++) {
        size_t size = parts[i].iov_len < OUTPUT_SIZE ? parts[i].iov_len : OUTPUT_SIZE;
        if (SSL_write(session->ssl, parts[i].iov_base, (int)size) <= 0) {
            shutdown(session->socket, SHUT_RDWR);
            break;
        }
        taken += size;
    }
    ERR_clear_error();
    tls_session_flush(session);
    return taken;
}

void tls_session_flush(TlsSession *session)
{
    char *bytes = NULL;
    size_t size = (size_t)BIO_get_mem_data(session->output, &bytes);
    if (size == 0) {
        return;
    }
    ssize_t sent =
        send(session->socket, bytes + session->sent_size, size - session->sent_size, MSG_NOSIGNAL);
    session->sent_size += sent > 0 ? (size_t)sent : 0;
    if (session->sent_size == size) {
        (void)BIO_reset(session->output);
        session->sent_size = 0;
    }
}

bool tls_session_has_unsent(const TlsSession *session)
{
    return BIO_ctrl_pending(session->output) > 0;
}

void tls_session_end(TlsSession *session)
{
    if (session != NULL) {
        SSL_free(session->ssl);
        free(session);
    }
}
