#include "daemon/net/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <stdatomic.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "proto/codec/message.h"

struct TlsContext {
    atomic_int references;
    SSL_CTX *openssl;
    gnutls_certificate_credentials_t gnutls; /* NULL unless a port is for HTTPS */
    bool has_authorities;
};

struct Tls {
    pthread_mutex_t mutex; /* guards every change of the fields below */
    TlsContext *context;   /* NULL without a certificate */
    atomic_int trust_epoch;
};

struct HttpsSession {
    TlsContext *context;
    X509 *client_certificate; /* NULL until one has been verified */
};

bool tls_refuse_file(const char *key, const char *path, const char *needs, Error *error)
{
    unsigned long cause = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(cause) ? strerror(ERR_GET_REASON(cause)) : ERR_reason_error_string(cause);
    ERR_clear_error();
    return FAIL(error, ERROR_INVALID_ARGUMENT, "%s: cannot use %s (%s); give %s", key, path,
                reason != NULL ? reason : "it has nothing of use", needs);
}

bool tls_load_pair(SSL_CTX *context, const char *section, const char *certificate_path,
                   const char *key_path, Error *error)
{
    if (SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1) {
        return tls_refuse_file(units_format("%s.certificate", section).text, certificate_path,
                               "a certificate in PEM form", error);
    }
    return (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_check_private_key(context) == 1) ||
           tls_refuse_file(units_format("%s.key", section).text, key_path,
                           "the certificate's key, in PEM form and without a passphrase", error);
}

SSL_CTX *tls_context_begin(const SSL_METHOD *method, Error *error)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (context == NULL) {
        error_set(error, ERROR_INTERNAL, "OpenSSL cannot start; check its configuration");
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    /* Otherwise OpenSSL would ask the terminal for a passphrase. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    return context;
}

static bool load_certificates(SSL_CTX *context, const HostSettings *host, Error *error)
{
    if (!tls_load_pair(context, "tls", host->certificate_path, host->key_path, error)) {
        return false;
    }
    if (host->client_ca_path == NULL) {
        return true;
    }
    STACK_OF(X509_NAME) *authorities = NULL;
    if (SSL_CTX_load_verify_file(context, host->client_ca_path) != 1 ||
        (authorities = SSL_load_client_CA_file(host->client_ca_path)) == NULL) {
        return tls_refuse_file("tls.client_ca", host->client_ca_path, "certificates in PEM form",
                               error);
    }
    SSL_CTX_set_client_CA_list(context, authorities);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return true;
}

static gnutls_datum_t contents_of(BIO *memory)
{
    char *bytes = NULL;
    long size = BIO_get_mem_data(memory, &bytes);
    return (gnutls_datum_t){(unsigned char *)bytes, (unsigned)size};
}

static void write_certificates(BIO *pem, const STACK_OF(X509) * certificates)
{
    for (int i = 0; i < sk_X509_num(certificates); i++) {
        PEM_write_bio_X509(pem, sk_X509_value(certificates, i));
    }
}

/* Returns GnuTLS's result, which is negative on failure. */
static int copy_pair_to_gnutls(const TlsContext *context)
{
    /* If the file has no chain, OpenSSL builds one from the authorities. GnuTLS needs it too. */
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(context->openssl, &chain);
    if (chain == NULL) {
        SSL_CTX_build_cert_chain(context->openssl, SSL_BUILD_CHAIN_FLAG_IGNORE_ERROR);
        SSL_CTX_get0_chain_certs(context->openssl, &chain);
        ERR_clear_error();
    }
    BIO *certificates = memory_require(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(certificates, SSL_CTX_get0_certificate(context->openssl));
    write_certificates(certificates, chain);
    BIO *key = memory_require(BIO_new(BIO_s_secmem()));
    PEM_write_bio_PrivateKey(key, SSL_CTX_get0_privatekey(context->openssl), NULL, NULL, 0, NULL,
                             NULL);
    gnutls_datum_t texts[] = {contents_of(certificates), contents_of(key)};
    int result = gnutls_certificate_set_x509_key_mem(context->gnutls, &texts[0], &texts[1],
                                                     GNUTLS_X509_FMT_PEM);
    BIO_free(certificates);
    BIO_free(key);
    return result;
}

/* GnuTLS only sends the authorities' names, so that the client can choose its certificate. */
static int copy_authorities_to_gnutls(const TlsContext *context)
{
    STACK_OF(X509) *all = X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(context->openssl));
    BIO *pem = memory_require(BIO_new(BIO_s_mem()));
    write_certificates(pem, all);
    gnutls_datum_t text = contents_of(pem);
    int result = gnutls_certificate_set_x509_trust_mem(context->gnutls, &text, GNUTLS_X509_FMT_PEM);
    BIO_free(pem);
    sk_X509_pop_free(all, X509_free);
    return result;
}

static bool check_gnutls(int result, const char *key, const char *path, Error *error)
{
    return result >= 0 || FAIL(error, ERROR_INVALID_ARGUMENT,
                               "%s: cannot use %s for https:// (%s); use keys of the type RSA, "
                               "P-256, P-384, P-521 or Ed25519",
                               key, path, gnutls_strerror(result));
}

static bool load_gnutls(TlsContext *context, const HostSettings *host, Error *error)
{
    /* GnuTLS would fall back to a key exchange without forward secrecy. */
    X509 *certificate = SSL_CTX_get0_certificate(context->openssl);
    if ((X509_get_key_usage(certificate) & KU_DIGITAL_SIGNATURE) == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "tls.certificate: cannot use %s for https://, since its key usage lacks "
                    "digitalSignature; have it issued again with that",
                    host->certificate_path);
    }
    if (gnutls_certificate_allocate_credentials(&context->gnutls) < 0) {
        memory_exhausted();
    }
    return check_gnutls(copy_pair_to_gnutls(context), "tls.certificate", host->certificate_path,
                        error) &&
           (!context->has_authorities ||
            check_gnutls(copy_authorities_to_gnutls(context), "tls.client_ca", host->client_ca_path,
                         error));
}

static bool has_https_port(const HostSettings *host)
{
    for (size_t i = 0; i < host->endpoints.count; i++) {
        if (host->endpoints.items[i].scheme == SCHEME_HTTPS) {
            return true;
        }
    }
    return false;
}

bool tls_context_load(const HostSettings *host, TlsContext **context, Error *error)
{
    *context = NULL;
    if (host->certificate_path == NULL) {
        return true;
    }
    SSL_CTX *loaded = tls_context_begin(TLS_server_method(), error);
    if (loaded == NULL) {
        return false;
    }
    /* No resumption: a resumed session would skip verification after its authority was removed. */
    SSL_CTX_set_options(loaded, SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(loaded, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(loaded, 0);
    SSL_CTX_set_mode(loaded, SSL_MODE_RELEASE_BUFFERS);
    *context = memory_new(1, sizeof(**context));
    **context = (TlsContext){1, loaded, .has_authorities = host->client_ca_path != NULL};
    if (!load_certificates(loaded, host, error) ||
        (has_https_port(host) && !load_gnutls(*context, host, error))) {
        tls_context_release(*context);
        *context = NULL;
    }
    return *context != NULL;
}

void tls_context_release(TlsContext *context)
{
    if (context == NULL || --context->references > 0) {
        return;
    }
    SSL_CTX_free(context->openssl);
    if (context->gnutls != NULL) {
        gnutls_certificate_free_credentials(context->gnutls);
    }
    free(context);
}

Tls *tls_create(void)
{
    Tls *tls = memory_new(1, sizeof(*tls));
    pthread_mutex_init(&tls->mutex, NULL);
    return tls;
}

void tls_free(Tls *tls)
{
    tls_context_release(tls->context);
    free(tls);
}

void tls_use(Tls *tls, TlsContext *context)
{
    bool drops_authority = !tls_keeps_authorities(tls, context);
    pthread_mutex_lock(&tls->mutex);
    tls->trust_epoch += drops_authority;
    tls_context_release(tls->context);
    tls->context = context;
    pthread_mutex_unlock(&tls->mutex);
}

bool tls_keeps_authorities(const Tls *tls, const TlsContext *next)
{
    if (tls->context == NULL || next == NULL) {
        return tls->context == NULL;
    }
    STACK_OF(X509) *trusted_now =
        X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(tls->context->openssl));
    STACK_OF(X509) *trusted_next = X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(next->openssl));
    int kept = 0;
    for (int i = 0; i < sk_X509_num(trusted_now); i++) {
        int j = 0;
        while (j < sk_X509_num(trusted_next) &&
               X509_cmp(sk_X509_value(trusted_now, i), sk_X509_value(trusted_next, j)) != 0) {
            j++;
        }
        kept += j < sk_X509_num(trusted_next);
    }
    bool keeps_all = kept == sk_X509_num(trusted_now);
    sk_X509_pop_free(trusted_now, X509_free);
    sk_X509_pop_free(trusted_next, X509_free);
    return keeps_all;
}

int tls_trust_epoch(const Tls *tls)
{
    return tls->trust_epoch;
}

int64_t tls_expiry_time(Tls *tls)
{
    struct tm expiry;
    pthread_mutex_lock(&tls->mutex);
    bool is_known =
        tls->context != NULL &&
        ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(tls->context->openssl)),
                        &expiry) == 1;
    pthread_mutex_unlock(&tls->mutex);
    return is_known ? timegm(&expiry) : 0;
}

SSL *tls_new_session(const Tls *tls)
{
    return memory_require(SSL_new(tls->context->openssl));
}

static bool read_caller(const X509 *certificate, Caller *caller, Error *error)
{
    *caller = (Caller){0};
    if (certificate == NULL) {
        return true;
    }
    const X509_NAME *subject = X509_get_subject_name(certificate);
    int position = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    unsigned char *name = NULL;
    int length = 0;
    if (position >= 0 && X509_NAME_get_index_by_NID(subject, NID_commonName, position) < 0) {
        const X509_NAME_ENTRY *entry = X509_NAME_get_entry(subject, position);
        length = ASN1_STRING_to_UTF8(&name, X509_NAME_ENTRY_get_data(entry));
    }
    if (length > 0 && length <= NAME_LENGTH_MAX &&
        text_fault((const char *)name, (size_t)length) == NULL) {
        memcpy(caller->name, name, (size_t)length);
        caller->auth = AUTH_CERTIFICATE;
    }
    OPENSSL_free(name);
    return caller->auth != AUTH_NONE ||
           FAIL(error, ERROR_UNAUTHENTICATED,
                "a client certificate must have one common name, of up to %d bytes of plain text",
                NAME_LENGTH_MAX);
}

bool tls_read_caller(struct bufferevent *stream, Caller *caller, Error *error)
{
    return read_caller(SSL_get0_peer_certificate(bufferevent_openssl_get_ssl(stream)), caller,
                       error);
}

/* Verifies a chain as OpenSSL does in its own handshakes. Returns X509_V_OK or the fault. */
static int verify_chain(const SSL_CTX *openssl, STACK_OF(X509) * chain)
{
    X509_STORE_CTX *verifier = memory_require(X509_STORE_CTX_new());
    int fault = X509_V_ERR_UNSPECIFIED;
    if (X509_STORE_CTX_init(verifier, SSL_CTX_get_cert_store(openssl), sk_X509_value(chain, 0),
                            chain) == 1 &&
        X509_STORE_CTX_set_default(verifier, "ssl_client") == 1) {
        X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(verifier),
                                         SSL_CTX_get_security_level(openssl));
        if (X509_verify_cert(verifier) == 1) {
            fault = X509_V_OK;
        } else if (X509_STORE_CTX_get_error(verifier) != X509_V_OK) {
            fault = X509_STORE_CTX_get_error(verifier);
        }
    }
    X509_STORE_CTX_free(verifier);
    return fault;
}

static gnutls_alert_description_t alert_for_verify_error(int fault)
{
    switch (fault) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
        return GNUTLS_A_CERTIFICATE_EXPIRED;
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
        return GNUTLS_A_UNKNOWN_CA;
    default:
        return GNUTLS_A_BAD_CERTIFICATE;
    }
}

/* GnuTLS calls this during the handshake, which fails unless the result is 0. */
static int verify_client(gnutls_session_t gnutls)
{
    HttpsSession *session = gnutls_session_get_ptr(gnutls);
    unsigned count = 0;
    const gnutls_datum_t *peer_chain = gnutls_certificate_get_peers(gnutls, &count);
    if (peer_chain == NULL || count == 0) {
        return 0;
    }
    STACK_OF(X509) *chain = memory_require(sk_X509_new_reserve(NULL, (int)count));
    bool is_readable = true;
    for (unsigned i = 0; i < count && is_readable; i++) {
        const unsigned char *bytes = peer_chain[i].data;
        X509 *certificate = d2i_X509(NULL, &bytes, peer_chain[i].size);
        is_readable = certificate != NULL && sk_X509_push(chain, certificate) > 0;
    }
    int fault =
        is_readable ? verify_chain(session->context->openssl, chain) : X509_V_ERR_UNSPECIFIED;
    if (fault == X509_V_OK) {
        X509_free(session->client_certificate);
        session->client_certificate = sk_X509_shift(chain);
    } else {
        gnutls_alert_send(gnutls, GNUTLS_AL_FATAL, alert_for_verify_error(fault));
    }
    sk_X509_pop_free(chain, X509_free);
    ERR_clear_error();
    return fault == X509_V_OK ? 0 : GNUTLS_E_CERTIFICATE_ERROR;
}

HttpsSession *https_session_begin(Tls *tls, gnutls_session_t gnutls, int *trust_epoch)
{
    HttpsSession *session = memory_new(1, sizeof(*session));
    pthread_mutex_lock(&tls->mutex);
    *trust_epoch = tls->trust_epoch;
    session->context = tls->context;
    session->context->references++;
    pthread_mutex_unlock(&tls->mutex);

    gnutls_credentials_set(gnutls, GNUTLS_CRD_CERTIFICATE, session->context->gnutls);
    if (session->context->has_authorities) {
        gnutls_session_set_ptr(gnutls, session);
        gnutls_session_set_verify_function(gnutls, verify_client);
        gnutls_certificate_server_set_request(gnutls, GNUTLS_CERT_REQUEST);
    }
    return session;
}

void https_session_free(HttpsSession *session)
{
    X509_free(session->client_certificate);
    tls_context_release(session->context);
    free(session);
}

bool https_session_read_caller(const HttpsSession *session, Caller *caller, Error *error)
{
    return read_caller(session->client_certificate, caller, error);
}
