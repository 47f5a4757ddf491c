/* The commands that run a private certificate authority. They need no daemon.
 *
 * A credential is a certificate with its key. It is kept in a folder as STEM.crt and STEM.key. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/framework/command.h"
#include "client/fsctl/output/display.h"
#include "client/libfairshare/address.h"

/* Empty when zeroed. Call credential_free even after a failure. */
typedef struct {
    X509 *certificate;
    EVP_PKEY *key;
} Credential;

typedef enum {
    PURPOSE_AUTHORITY,
    PURPOSE_DAEMON,
    PURPOSE_CLIENT,
} CertificatePurpose;

typedef struct {
    CertificatePurpose purpose;
    const char *common_name;
    const char *host_names; /* for a daemon, as in "DNS:a.example.org,IP:192.0.2.1" */
    int64_t lifetime;       /* shortened if the authority expires sooner */
} Subject;

/* ---- Making a credential ---- */

enum {
    SERIAL_BITS = 127,
    CLOCK_SLACK_SECONDS = 3600, /* makes a new certificate valid on a host whose clock is behind */
};

/* Strict verifiers require all of these extensions. The extended key usage keeps a client from
 * posing as the daemon. */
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
        if (extensions[i].value == NULL) {
            continue;
        }
        X509_EXTENSION *extension =
            X509V3_EXT_conf_nid(NULL, &context, extensions[i].kind, extensions[i].value);
        bool is_added = extension != NULL && X509_add_ext(certificate, extension, -1) == 1;
        X509_EXTENSION_free(extension);
        if (!is_added) {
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

static int64_t credential_expiry_time(const Credential *credential)
{
    struct tm parts;
    return ASN1_TIME_to_tm(X509_get0_notAfter(credential->certificate), &parts) == 1
               ? timegm(&parts)
               : 0;
}

/* Makes a new key and its certificate. `authority` is NULL for a certificate that signs itself. */
static bool credential_make(Credential *made, const Subject *subject, const Credential *authority,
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

static void credential_free(Credential *credential)
{
    X509_free(credential->certificate);
    EVP_PKEY_free(credential->key);
}

/* ---- A credential's files ---- */

typedef struct {
    char certificate[2 * PATH_MAX];
    char key[2 * PATH_MAX];
} CredentialPaths;

static CredentialPaths credential_paths(const char *folder, const char *stem)
{
    CredentialPaths paths;
    snprintf(paths.certificate, sizeof(paths.certificate), "%s/%s.crt", folder, stem);
    snprintf(paths.key, sizeof(paths.key), "%s/%s.key", folder, stem);
    return paths;
}

static bool credential_exists(const char *folder, const char *stem)
{
    CredentialPaths paths = credential_paths(folder, stem);
    struct stat status;
    return lstat(paths.certificate, &status) == 0 || lstat(paths.key, &status) == 0;
}

static bool write_pem_file(const char *path, const Credential *credential, bool is_key,
                           Error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_key ? 0600 : 0644);
    if (descriptor < 0 && errno == EEXIST) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "%s exists; to have a new one made, move the .crt and the .key away", path);
    }
    if (descriptor < 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "cannot make %s: %s", path, strerror(errno));
    }
    BIO *file = BIO_new_fd(descriptor, BIO_NOCLOSE);
    bool is_written =
        file != NULL &&
        (is_key ? PEM_write_bio_PrivateKey(file, credential->key, NULL, NULL, 0, NULL, NULL)
                : PEM_write_bio_X509(file, credential->certificate)) == 1 &&
        fsync(descriptor) == 0;
    if (!is_written) {
        error_set(error, ERROR_FAILED_PRECONDITION, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    BIO_free(file);
    close(descriptor);
    return is_written;
}

/* Writes both files or neither, and never replaces a file. Only its owner may read the key. */
static bool credential_save(const Credential *credential, const char *folder, const char *stem,
                            Error *error)
{
    CredentialPaths paths = credential_paths(folder, stem);
    if (!write_pem_file(paths.certificate, credential, false, error)) {
        return false;
    }
    if (!write_pem_file(paths.key, credential, true, error)) {
        unlink(paths.certificate);
        return false;
    }
    return true;
}

static bool read_pem_file(const char *path, Credential *credential, bool is_key, Error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "cannot read %s: %s; give the folder of fsctl certificate init, as its owner",
                    path, strerror(errno));
    }
    bool is_read = is_key ? PEM_read_PrivateKey(file, &credential->key, NULL, "") != NULL
                          : PEM_read_X509(file, &credential->certificate, NULL, "") != NULL;
    fclose(file);
    return is_read || FAIL(error, ERROR_INVALID_ARGUMENT,
                           "%s is not as fsctl certificate init made it; use a new folder", path);
}

static bool credential_load(Credential *credential, const char *folder, const char *stem,
                            Error *error)
{
    CredentialPaths paths = credential_paths(folder, stem);
    return read_pem_file(paths.certificate, credential, false, error) &&
           read_pem_file(paths.key, credential, true, error) &&
           (X509_check_private_key(credential->certificate, credential->key) == 1 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "%s is not the key of %s; use a new folder",
                 paths.key, paths.certificate));
}

/* ---- certificate init and certificate issue ---- */

#define AUTHORITY_STEM "ca"
#define DAEMON_STEM "daemon"
#define PORT_DEFAULT "7440"
#define AUTHORITY_LIFETIME (3650 * SECONDS_PER_DAY)
#define LIFETIME_DEFAULT (365 * SECONDS_PER_DAY)
#define COMMON_NAME_LENGTH_MAX 64 /* from RFC 5280 */

/* A certificate to be made. issue_certificate fills in `folder` and `expiry_time`. */
typedef struct {
    Subject subject;
    const char *stem;
    char folder[PATH_MAX]; /* an absolute path, since it goes into config files */
    int64_t expiry_time;
} CertificateRequest;

static bool make_authority(Credential *authority, const char *folder, Error *error)
{
    /* The name has the date, to tell this authority from one that it replaces. */
    ShortText name = units_format("fairshared authority %s", units_format_time(time(NULL)).text);
    Subject subject = {PURPOSE_AUTHORITY, name.text, .lifetime = AUTHORITY_LIFETIME};
    return credential_make(authority, &subject, NULL, error) &&
           credential_save(authority, folder, AUTHORITY_STEM, error);
}

static bool issue_certificate(CertificateRequest *request, const char *folder, Error *error)
{
    bool is_for_daemon = request->subject.purpose == PURPOSE_DAEMON;
    if ((is_for_daemon && mkdir(folder, 0755) != 0 && errno != EEXIST) ||
        realpath(folder, request->folder) == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot use the folder %s: %s; %s", folder,
                    strerror(errno),
                    is_for_daemon ? "give one in a folder that you may write to"
                                  : "give that of fsctl certificate init");
    }
    bool is_new = is_for_daemon && !credential_exists(folder, AUTHORITY_STEM);
    if (is_new && credential_exists(folder, DAEMON_STEM)) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "%s has a daemon's certificate from another authority; use a new folder",
                    folder);
    }
    Credential authority = {0};
    Credential made = {0};
    bool is_done = (is_new ? make_authority(&authority, folder, error)
                           : credential_load(&authority, folder, AUTHORITY_STEM, error)) &&
                   credential_make(&made, &request->subject, &authority, error) &&
                   credential_save(&made, folder, request->stem, error);
    request->expiry_time = is_done ? credential_expiry_time(&made) : 0;
    credential_free(&made);
    credential_free(&authority);
    return is_done;
}

static bool issue_from_arguments(Session *session, CertificateRequest *request,
                                 Arguments *arguments, Error *error)
{
    OptionalAmount lifetime = arguments_take_amount(arguments, "lifetime");
    request->subject.lifetime = amount_or(lifetime, LIFETIME_DEFAULT);
    if (request->subject.lifetime == 0) {
        return FAIL_USAGE(session, error, "give --lifetime with a second or more");
    }
    if (!issue_certificate(request, arguments_take_path(arguments, "folder"), error)) {
        return false;
    }
    if (session->prints_json) {
        print_json(
            json_pack("{so* so* so* ss}", "ca",
                      json_sprintf("%s/" AUTHORITY_STEM ".crt", request->folder), "certificate",
                      json_sprintf("%s/%s.crt", request->folder, request->stem), "key",
                      json_sprintf("%s/%s.key", request->folder, request->stem), "expiry_time",
                      units_format("%lld", (long long)request->expiry_time).text),
            JSON_INDENT(2));
    }
    return true;
}

typedef struct {
    TextBuffer for_openssl;
    TextBuffer for_people;
    Sentence first_address;
} HostNames;

/* Fails unless a client could connect to a host of that name. */
static bool add_host_name(HostNames *names, const char *name, Error *error)
{
    bool is_bare_ipv6 = strchr(name, ':') != NULL && name[0] != '[';
    Sentence url = sentence_format("tls://%s%s%s:" PORT_DEFAULT, is_bare_ipv6 ? "[" : "", name,
                                   is_bare_ipv6 ? "]" : "");
    Address address;
    if (!address_parse(url.text, &address, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is neither a host's name nor an IP address; give --names without "
                    "ports or wildcards",
                    name);
    }
    bool is_first = names->for_people.count == 0;
    names->first_address = is_first ? url : names->first_address;
    text_append(&names->for_openssl, "%s%s:%s", is_first ? "" : ",",
                address.is_numeric ? "IP" : "DNS", address.host);
    text_append(&names->for_people, "%s%s", is_first ? "" : ", ", address.host);
    return true;
}

static bool read_host_names(HostNames *names, Arguments *arguments, Error *error)
{
    if (!arguments_have(arguments, "names")) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof(host) - 1);
        bool has_host_name = host[0] != '\0' && strcmp(host, "localhost") != 0;
        json_object_set_new(
            arguments->json, "names",
            json_pack("[s* s s s]", has_host_name ? host : NULL, "localhost", "127.0.0.1", "::1"));
    }
    const json_t *given = json_object_get(arguments->json, "names");
    for (size_t i = 0; i < json_array_size(given); i++) {
        if (!add_host_name(names, json_string_value(json_array_get(given, i)), error)) {
            return false;
        }
    }
    return true;
}

static void print_new_certificate(const CertificateRequest *request, const char *whom,
                                  const char *advice)
{
    print_paragraph(0, "Made a certificate for %s, until %s. %s", whom,
                    units_format_time(request->expiry_time).text, advice);
}

static void print_daemon_settings(const CertificateRequest *request, const HostNames *names)
{
    const char *folder = request->folder;
    print_new_certificate(
        request, names->for_people.items,
        "The daemon's user must be able to read daemon.key. Whoever can read ca.key can "
        "pose as anybody.");
    printf("\n# For the daemon's fairshared.conf:\n"
           "[network]\nlisten = tls://0.0.0.0:" PORT_DEFAULT "%s\n"
           "[tls]\ncertificate = %s/daemon.crt\nkey = %s/daemon.key\nclient_ca = %s/ca.crt\n",
           strchr(names->first_address.text, '[') != NULL ? ", tls://[::]:" PORT_DEFAULT : "",
           folder, folder, folder);
    printf("\n# For client.conf on other hosts, with a copy of ca.crt:\n"
           "address = %s\nca = %s/ca.crt\n",
           names->first_address.text, folder);
}

static bool run_init(Session *session, Arguments *arguments, Error *error)
{
    HostNames names = {0};
    bool are_valid = read_host_names(&names, arguments, error) || session_fail_usage(session);
    CertificateRequest request = {{PURPOSE_DAEMON, "fairshared", names.for_openssl.items, 0},
                                  .stem = DAEMON_STEM};
    bool is_done = are_valid && issue_from_arguments(session, &request, arguments, error);
    if (is_done && !session->prints_json) {
        print_daemon_settings(&request, &names);
    }
    ARRAY_FREE(names.for_openssl);
    ARRAY_FREE(names.for_people);
    return is_done;
}

static bool run_issue(Session *session, Arguments *arguments, Error *error)
{
    const char *name = arguments_text(arguments, "name");
    if (strlen(name) > COMMON_NAME_LENGTH_MAX || strpbrk(name, "/#;") != NULL) {
        return FAIL_USAGE(session, error, "give a NAME of up to 64 bytes, without /, # or ;");
    }
    char stem[sizeof("client-") + COMMON_NAME_LENGTH_MAX];
    snprintf(stem, sizeof(stem), "client-%s", name);
    CertificateRequest request = {{PURPOSE_CLIENT, name, NULL, 0}, .stem = stem};
    bool is_done = issue_from_arguments(session, &request, arguments, error);
    if (is_done && !session->prints_json) {
        print_new_certificate(&request, name, "Whoever has its key has the roles of that name.");
        printf("\n# For client.conf on its host, with copies of the two files:\n"
               "certificate = %s/%s.crt\nkey = %s/%s.key\n",
               request.folder, stem, request.folder, stem);
    }
    return is_done;
}

static const Parameter lifetime_option[] = {
    {"--lifetime LENGTH", VALUE_DURATION, "lifetime", OPTIONAL,
     "For how long it works; 365d unless given."},
    {0},
};

const Command certificate_commands[] = {
    {
        .name = "certificate init",
        .summary = "Make a private authority, and the daemon's certificate.",
        .details =
            "It prints the settings for the daemon and its clients, and replaces no file. To "
            "renew, move daemon.crt and daemon.key away and run it again: the folder's "
            "authority, which lasts ten years, is kept.",
        .examples = "fsctl certificate init tls\n"
                    "fsctl certificate init site-tls --names fairshare.example.org,192.0.2.7\n",
        .parameters = {PARAMETERS({"FOLDER", VALUE_PATH, "folder", REQUIRED,
                                   "Where the files go. It is made if need be."},
                                  {"--names NAMES", VALUE_NAMES, "names", OPTIONAL,
                                   "The names and IP addresses by which clients reach the daemon; "
                                   "else this host's name, localhost, 127.0.0.1 and ::1."}),
                       lifetime_option},
        .run = run_init,
    },
    {
        .name = "certificate issue",
        .summary = "Make a client certificate, signed by that authority.",
        .details = "A certificate cannot be revoked. Take the roles from its name instead.",
        .examples = "fsctl certificate issue tls east-bridge --lifetime 730d\n",
        .parameters = {PARAMETERS({"FOLDER", VALUE_PATH, "folder", REQUIRED,
                                   "That of fsctl certificate init. The files go there too."},
                                  {"NAME", VALUE_TEXT, "name", REQUIRED,
                                   "Whom the daemon takes its holder for."}),
                       lifetime_option},
        .run = run_issue,
    },
    {0},
};
