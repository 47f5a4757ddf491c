#include "client/libfairshare/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>

#include "client/libfairshare/tls_context.h"

enum {
    OUTPUT_SIZE = 1 << 16
};

struct TlsSession {
    SSL *ssl;
    int socket;
    const Address *address;
    const ClientOptions *options;
    /* OpenSSL writes to this memory, since its own writes to a socket raise SIGPIPE. */
    BIO *output;
    size_t sent_size; /* of the output */
    bool was_asked_for_certificate;
};

static int note_request_for_certificate(SSL *ssl, void *context)
{
    (void)ssl;
    TlsSession *session = context;
    session->was_asked_for_certificate = true;
    return 1;
}

static bool expect_host(SSL *ssl, const Address *address)
{
    if (address->is_numeric) {
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), address->host) == 1;
    }
    return SSL_set1_host(ssl, address->host) == 1 &&
           SSL_set_tlsext_host_name(ssl, address->host) == 1;
}

static bool set_up(TlsSession *session, SSL_CTX *context)
{
    session->ssl = SSL_new(context);
    if (session->ssl == NULL) {
        return false;
    }
    session->output = BIO_new(BIO_s_mem());
    SSL_set_bio(session->ssl, BIO_new_socket(session->socket, BIO_NOCLOSE), session->output);
    SSL_set_cert_cb(session->ssl, note_request_for_certificate, session);
    return session->output != NULL && SSL_get_rbio(session->ssl) != NULL &&
           expect_host(session->ssl, session->address);
}

TlsSession *tls_session_begin(int socket, const Address *address, const ClientOptions *options,
                              Error *error)
{
    ERR_clear_error();
    SSL_CTX *context = tls_context_create(options, error);
    TlsSession *session = context != NULL ? malloc(sizeof(*session)) : NULL;
    if (session != NULL) {
        *session = (TlsSession){.socket = socket, .address = address, .options = options};
    }
    if (context != NULL && (session == NULL || !set_up(session, context))) {
        error_set(error, ERROR_INTERNAL, "out of memory");
        tls_session_end(session);
        session = NULL;
    }
    SSL_CTX_free(context);
    ERR_clear_error();
    return session;
}

static const char *remedy_for_distrust(const TlsSession *session, long verdict)
{
    switch (verdict) {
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
    const char *place = session->address->text;
    long verdict = SSL_get_verify_result(session->ssl);
    if (verdict != X509_V_OK) {
        error_set(error, ERROR_UNAUTHENTICATED, "the certificate of %s is not trusted (%s); %s",
                  place, X509_verify_cert_error_string(verdict),
                  remedy_for_distrust(session, verdict));
    } else if (ERR_GET_LIB(code) == ERR_LIB_SSL && is_about_our_certificate(ERR_GET_REASON(code))) {
        error_set(error, ERROR_UNAUTHENTICATED,
                  "fairshared at %s refuses the client certificate (%s); give one that is in "
                  "force, from an authority in its tls.client_ca",
                  place, tls_reason(code));
    } else {
        error_set(error, ERROR_UNAVAILABLE,
                  "TLS with %s failed (%s); check that it is a tls:// address in the daemon's "
                  "network.listen",
                  place, tls_reason(code));
    }
}

/* Call straight after the function of OpenSSL that returned `result`. */
static int conclude(TlsSession *session, int result, Error *error)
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
           client_options_get(options, FAIRSHARE_TOKEN) == NULL &&
           client_options_get(options, FAIRSHARE_TOKEN_FILE) == NULL;
}

int tls_session_shake_hands(TlsSession *session, Error *error)
{
    ERR_clear_error();
    int result = conclude(session, SSL_connect(session->ssl), error);
    if (result <= 0) {
        return result;
    }
    /* A cipher without certificates, if the host's OpenSSL is set to allow one, verifies nothing.
     */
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
    return conclude(session, SSL_read(session->ssl, bytes, size), error);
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
