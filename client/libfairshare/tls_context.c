#include "client/libfairshare/tls_context.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

const char *tls_reason(unsigned long code)
{
    if (ERR_SYSTEM_ERROR(code)) {
        return strerror(ERR_GET_REASON(code));
    }
    return ERR_reason_error_string(code) != NULL ? ERR_reason_error_string(code) : "no reason";
}

static bool fail_to_load(const char *what, const char *path, const char *remedy, Error *error)
{
    return FAIL(error, ERROR_INVALID_ARGUMENT, "cannot use %s as %s (%s); %s", path, what,
                tls_reason(ERR_peek_error()), remedy);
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

SSL_CTX *tls_context_create(const ClientOptions *options, Error *error)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (context == NULL) {
        error_set(error, ERROR_INTERNAL, "OpenSSL cannot start; check its configuration");
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    /* A common name is a caller's name, which the same authority may sign for anybody. */
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context),
                                    X509_CHECK_FLAG_NEVER_CHECK_SUBJECT |
                                        X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* A frame has its length, so one that is cut short shows without TLS's farewell. */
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
