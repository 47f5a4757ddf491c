#include "daemon/net/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <pthread.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "proto/codec/message.h"

struct TlsContext {
    SSL_CTX *openssl;
};

struct Tls {
    pthread_mutex_t mutex; /* guards the pointer */
    TlsContext *context;   /* NULL without a certificate */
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

static bool load_files(SSL_CTX *context, const HostSettings *host, Error *error)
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
    /* A resumed session would outlive the authority that vouched for its client. */
    SSL_CTX_set_options(loaded, SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(loaded, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(loaded, 0);
    SSL_CTX_set_mode(loaded, SSL_MODE_RELEASE_BUFFERS);
    if (!load_files(loaded, host, error)) {
        SSL_CTX_free(loaded);
        return false;
    }
    *context = memory_new(1, sizeof(**context));
    (*context)->openssl = loaded;
    return true;
}

void tls_context_release(TlsContext *context)
{
    if (context != NULL) {
        SSL_CTX_free(context->openssl);
        free(context);
    }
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
    pthread_mutex_lock(&tls->mutex);
    tls_context_release(tls->context);
    tls->context = context;
    pthread_mutex_unlock(&tls->mutex);
}

bool tls_keeps_authorities(const Tls *tls, const TlsContext *next)
{
    if (tls->context == NULL || next == NULL) {
        return tls->context == NULL;
    }
    STACK_OF(X509) *present =
        X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(tls->context->openssl));
    STACK_OF(X509) *coming = X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(next->openssl));
    int kept = 0;
    for (int i = 0; i < sk_X509_num(present); i++) {
        int j = 0;
        while (j < sk_X509_num(coming) &&
               X509_cmp(sk_X509_value(present, i), sk_X509_value(coming, j)) != 0) {
            j++;
        }
        kept += j < sk_X509_num(coming);
    }
    bool keeps_all = kept == sk_X509_num(present);
    sk_X509_pop_free(present, X509_free);
    sk_X509_pop_free(coming, X509_free);
    return keeps_all;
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

SSL *tls_new_session(Tls *tls)
{
    pthread_mutex_lock(&tls->mutex);
    SSL *session = SSL_new(tls->context->openssl);
    pthread_mutex_unlock(&tls->mutex);
    return memory_require(session);
}

struct bufferevent *tls_open_stream(struct event_base *loop, SSL *session)
{
    return memory_require(bufferevent_openssl_socket_new(
        loop, SSL_get_fd(session), session, BUFFEREVENT_SSL_OPEN, BEV_OPT_CLOSE_ON_FREE));
}

struct bufferevent *tls_accept(Tls *tls, struct event_base *loop, int descriptor)
{
    return memory_require(bufferevent_openssl_socket_new(
        loop, descriptor, tls_new_session(tls), BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE));
}

bool tls_read_caller(struct bufferevent *stream, Caller *caller, Error *error)
{
    *caller = (Caller){0};
    const X509 *certificate = SSL_get0_peer_certificate(bufferevent_openssl_get_ssl(stream));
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
