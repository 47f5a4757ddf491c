#include "client/fsctl/certificates/credential.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "lib/common/amount.h"
#include "lib/common/memory.h"

enum {
    SERIAL_BITS = 127,
    CLOCK_SLACK_SECONDS = 3600, /* so that it works at once on a host whose clock is behind */
};

static bool add_extension(X509V3_CTX *context, X509 *certificate, int kind, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, context, kind, value);
    bool is_added = extension != NULL && X509_add_ext(certificate, extension, -1) == 1;
    X509_EXTENSION_free(extension);
    return is_added;
}

/* Strict checkers want all of these. The purposes keep a client from posing as the daemon. */
static bool add_extensions(X509 *certificate, const Subject *subject, X509 *issuer)
{
    bool is_authority = subject->purpose == PURPOSE_AUTHORITY;
    const char *use = subject->purpose == PURPOSE_DAEMON ? "serverAuth" : "clientAuth";
    const struct {
        int kind;
        const char *value;
    } extensions[] = {
        {NID_basic_constraints, is_authority ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE"},
        {NID_key_usage,
         is_authority ? "critical,keyCertSign,cRLSign" : "critical,digitalSignature"},
        {NID_ext_key_usage, is_authority ? NULL : use},
        {NID_subject_alt_name, subject->host_names},
        {NID_subject_key_identifier, "hash"},
        {NID_authority_key_identifier, is_authority ? NULL : "keyid,issuer"},
    };
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (extensions[i].value != NULL &&
            !add_extension(&context, certificate, extensions[i].kind, extensions[i].value)) {
            return false;
        }
    }
    return true;
}

static bool set_random_serial(X509 *certificate)
{
    BIGNUM *number = BN_new();
    bool is_set = number != NULL &&
                  BN_rand(number, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
                  BN_to_ASN1_INTEGER(number, X509_get_serialNumber(certificate)) != NULL;
    BN_free(number);
    return is_set;
}

static bool set_names(X509 *certificate, const char *common_name, const X509 *issuer)
{
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
                                      MBSTRING_UTF8, (const unsigned char *)common_name, -1, -1,
                                      0) == 1 &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1;
}

static bool fill_and_sign(const Credential *made, const Subject *subject, const Credential *signer,
                          int64_t expiry_time)
{
    X509 *certificate = made->certificate;
    return X509_set_version(certificate, X509_VERSION_3) == 1 && set_random_serial(certificate) &&
           set_names(certificate, subject->common_name, signer->certificate) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -CLOCK_SLACK_SECONDS) != NULL &&
           ASN1_TIME_set(X509_getm_notAfter(certificate), expiry_time) != NULL &&
           X509_set_pubkey(certificate, made->key) == 1 &&
           add_extensions(certificate, subject, signer->certificate) &&
           X509_sign(certificate, signer->key, EVP_sha256()) > 0;
}

bool credential_make(Credential *made, const Subject *subject, const Credential *authority,
                     Error *error)
{
    int64_t now = time(NULL);
    int64_t lifetime = subject->lifetime;
    if (authority != NULL) {
        lifetime = amount_min(lifetime, credential_expiry_time(authority) - now);
    }
    if (lifetime <= 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "the authority has expired; make another, in a new folder");
    }
    *made = (Credential){X509_new(), EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256")};
    if (made->certificate != NULL && made->key != NULL &&
        fill_and_sign(made, subject, authority != NULL ? authority : made, now + lifetime)) {
        return true;
    }
    const char *reason = ERR_reason_error_string(ERR_get_error());
    return FAIL(error, ERROR_INTERNAL, "OpenSSL cannot make the certificate: %s",
                reason != NULL ? reason : "it gives no reason");
}

int64_t credential_expiry_time(const Credential *credential)
{
    struct tm parts;
    return ASN1_TIME_to_tm(X509_get0_notAfter(credential->certificate), &parts) == 1
               ? timegm(&parts)
               : 0;
}

void credential_free(Credential *credential)
{
    X509_free(credential->certificate);
    EVP_PKEY_free(credential->key);
    *credential = (Credential){0};
}
