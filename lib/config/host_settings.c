#include "lib/config/host_settings.h"

#include <arpa/inet.h>
#include <strings.h>

#include "lib/common/name.h"
#include "lib/common/units.h"

#define SEPARATORS ", \t"
#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define HOST_CHARACTERS ALPHANUMERICS "-_."
#define IPV6_CHARACTERS "abcdefABCDEF0123456789:."

enum {
    LEASE_TIME_MIN = 2,
    LEASE_TIME_MAX = 60,
    PREFIX_LENGTH_MAX = 200,
    ADDRESS_LENGTH_MAX = 300,
};

static const char *const scheme_names[] = {
    [SCHEME_TLS] = "tls", [SCHEME_HTTPS] = "https", [SCHEME_HTTP] = "http"};

const char *scheme_name(Scheme scheme)
{
    return scheme_names[scheme];
}

static bool is_off(const char *text)
{
    return strcasecmp(text, "off") == 0;
}

static void set_text_unless_off(void *field, const char *text)
{
    *(const char **)field = is_off(text) ? NULL : text;
}

/* Each scan_ function moves `*text` past what it has read. */

static bool scan_word(const char **text, const char *word)
{
    bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

static bool scan_scheme(const char **text, Scheme *scheme)
{
    for (*scheme = SCHEME_TLS; *scheme < COUNT_OF(scheme_names); (*scheme)++) {
        if (scan_word(text, units_format("%s://", scheme_names[*scheme]).text)) {
            return true;
        }
    }
    return false;
}

static bool scan_host_and_port(const char **text, EtcdEndpoint *endpoint)
{
    bool has_brackets = scan_word(text, "[");
    size_t length = strspn(*text, has_brackets ? IPV6_CHARACTERS : HOST_CHARACTERS);
    if (length == 0 || length >= sizeof(endpoint->host) || **text == '.') {
        return false;
    }
    memcpy(endpoint->host, *text, length);
    endpoint->host[length] = '\0';
    *text += length;
    if (!scan_word(text, has_brackets ? "]:" : ":")) {
        return false;
    }
    size_t digits = strspn(*text, DIGITS);
    endpoint->port = digits > 0 && digits <= 5 ? (int)strtol(*text, NULL, 10) : 0;
    *text += digits;
    return endpoint->port >= 1 && endpoint->port <= UINT16_MAX;
}

static bool read_host(char *text, Endpoint *endpoint, bool *is_loopback)
{
    size_t length = strlen(text);
    bool is_ipv6 = length > 2 && text[0] == '[' && text[length - 1] == ']';
    text[length - is_ipv6] = '\0';
    int family = is_ipv6 ? AF_INET6 : AF_INET;
    struct in6_addr address = {0};
    bool is_read = inet_pton(family, text + is_ipv6, &address) == 1;
    *is_loopback = is_ipv6 ? IN6_IS_ADDR_LOOPBACK(&address) : address.s6_addr[0] == IN_LOOPBACKNET;
    return is_read && inet_ntop(family, &address, endpoint->host, sizeof(endpoint->host)) != NULL;
}

/* Overwrites parts of `text`. */
static bool parse_endpoint(char *text, Endpoint *endpoint, Error *error)
{
    const char *host = text;
    char *colon = scan_scheme(&host, &endpoint->scheme) ? strrchr(host, ':') : NULL;
    if (colon == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "write tls://ADDRESS:PORT, https://ADDRESS:PORT or http://127.0.0.1:PORT");
    }
    *colon = '\0';
    int64_t port = 0;
    if (!units_parse_count(colon + 1, &port, error) || port > UINT16_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the port must be from 0 to %d", UINT16_MAX);
    }
    endpoint->port = (int)port;
    bool is_loopback = false;
    if (!read_host(text + (host - text), endpoint, &is_loopback)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "give a numeric address, such as 0.0.0.0 or [::] for every interface");
    }
    return endpoint->scheme != SCHEME_HTTP || is_loopback ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "plain HTTP is for loopback only; write https://");
}

static bool parse_listen(const char *text, void *field, Error *error)
{
    Endpoints *endpoints = field;
    endpoints->count = 0;
    const char *at = is_off(text) ? "" : text + strspn(text, SEPARATORS);
    while (*at != '\0') {
        if (endpoints->count == ENDPOINTS_MAX) {
            return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "give at most %d addresses",
                        ENDPOINTS_MAX);
        }
        size_t length = strcspn(at, SEPARATORS);
        char *word = memcpy(memory_new(length + 1, 1), at, length);
        bool is_valid = parse_endpoint(word, &endpoints->items[endpoints->count++], error);
        free(word);
        if (!is_valid) {
            return FAIL_IN(error, "'%.*s'", (int)length, at);
        }
        at += length + strspn(at + length, SEPARATORS);
    }
    return true;
}

static bool parse_etcd_endpoint(const char *text, size_t length, EtcdEndpoint *endpoint,
                                Error *error)
{
    const char *at = text;
    endpoint->is_tls = scan_word(&at, "https://");
    bool is_read =
        (endpoint->is_tls || scan_word(&at, "http://")) && scan_host_and_port(&at, endpoint);
    scan_word(&at, "/");
    return (is_read && at == text + length) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%.*s' is neither https://HOST:PORT nor http://HOST:PORT", (int)length, text);
}

static bool parse_etcd_endpoints(const char *text, void *field, Error *error)
{
    GroupSettings *group = field;
    group->endpoint_count = 0;
    if (is_off(text)) {
        return true;
    }
    for (const char *at = text + strspn(text, SEPARATORS); *at != '\0';) {
        if (group->endpoint_count == ETCD_ENDPOINTS_MAX) {
            return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "give at most %d addresses",
                        ETCD_ENDPOINTS_MAX);
        }
        size_t length = strcspn(at, SEPARATORS);
        if (!parse_etcd_endpoint(at, length, &group->endpoints[group->endpoint_count++], error)) {
            return false;
        }
        at += length + strspn(at + length, SEPARATORS);
    }
    return group->endpoint_count > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "give the addresses of etcd's members, or off");
}

static bool parse_path(const char *text, void *field, Error *error)
{
    set_text_unless_off(field, text);
    return is_off(text) || text[0] == '/' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither a path from / nor off", text);
}

static bool parse_count(const char *text, void *field, Error *error)
{
    int64_t *count = field;
    return units_parse_count(text, count, error) &&
           (*count > 0 || FAIL(error, ERROR_INVALID_ARGUMENT, "give at least 1"));
}

static bool parse_duration(const char *text, void *field, Error *error)
{
    int64_t *seconds = field;
    return units_parse_duration(text, seconds, error) &&
           (*seconds > 0 || FAIL(error, ERROR_INVALID_ARGUMENT, "give at least a second"));
}

static bool parse_size(const char *text, void *field, Error *error)
{
    int64_t *mib = field;
    return units_parse_memory(text, mib, error) &&
           (*mib > 0 || FAIL(error, ERROR_INVALID_ARGUMENT, "give at least 1M"));
}

/* `host` may be followed by a port and a path. */
static bool names_loopback(const char *host)
{
    static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) == 0 && strcspn(host + length, ":/") == 0) {
            return true;
        }
    }
    return false;
}

static bool parse_page_url(const char *text, void *field, Error *error)
{
    set_text_unless_off(field, text);
    if (is_off(text)) {
        return true;
    }
    Scheme scheme = SCHEME_TLS;
    const char *host = text;
    if (!scan_scheme(&host, &scheme) || scheme == SCHEME_TLS || strcspn(host, ":/") == 0 ||
        !text_has_only(host, ALPHANUMERICS "-._~%:/[]")) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is neither https://HOST[:PORT][/PATH] nor off", text);
    }
    return scheme == SCHEME_HTTPS || names_loopback(host) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "plain HTTP is for loopback only; write https://");
}

static bool parse_caller(const char *text, void *field, Error *error)
{
    set_text_unless_off(field, text);
    return name_check("caller", text, error);
}

static bool parse_prefix(const char *text, void *field, Error *error)
{
    *(const char **)field = text;
    size_t length = strspn(text, HOST_CHARACTERS "/");
    return (text[length] == '\0' && length > 0 && length <= PREFIX_LENGTH_MAX &&
            text[length - 1] == '/') ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "give up to %d letters, digits and '-_./', with a slash at the end",
                PREFIX_LENGTH_MAX);
}

static bool parse_compaction(const char *text, void *field, Error *error)
{
    Compaction *compaction = field;
    bool is_on = false;
    if (strcasecmp(text, "always") == 0) {
        *compaction = COMPACT_ALWAYS;
    } else if (setting_parse_switch(text, &is_on, error)) {
        *compaction = is_on ? COMPACT_IF_ALONE : COMPACT_NEVER;
    } else {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not true, false or always", text);
    }
    return true;
}

static bool parse_member(const char *text, void *field, Error *error)
{
    set_text_unless_off(field, text);
    return name_check("member", text, error);
}

static bool parse_member_address(const char *text, void *field, Error *error)
{
    set_text_unless_off(field, text);
    const char *at = text;
    EtcdEndpoint unused;
    bool is_url = scan_word(&at, "tls://") && scan_host_and_port(&at, &unused) && *at == '\0';
    bool is_path = text[0] == '/' && strlen(text) <= ADDRESS_LENGTH_MAX;
    return is_url || is_path || is_off(text) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is neither tls://HOST:PORT, the full path of a socket, nor off", text);
}

static bool parse_lease_time(const char *text, void *field, Error *error)
{
    int64_t *seconds = field;
    return units_parse_duration(text, seconds, error) &&
           ((*seconds >= LEASE_TIME_MIN && *seconds <= LEASE_TIME_MAX) ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "give from %d to %d seconds", LEASE_TIME_MIN,
                 LEASE_TIME_MAX));
}

#define FIELD(name) .offset = offsetof(HostSettings, name)

const SettingDefinition host_setting_definitions[HOST_SETTING_COUNT] = {
    {"database.log_limit", "256M", "How much the database's log may grow during one read.",
     parse_size, FIELD(log_limit_mib)},
    {"network.listen", "off",
     "Where else to listen: tls://ADDRESS:PORT, https://ADDRESS:PORT or http://127.0.0.1:PORT.",
     parse_listen, FIELD(endpoints)},
    {"tls.certificate", "off", "The file with the daemon's certificate and its chain.", parse_path,
     FIELD(certificate_path)},
    {"tls.key", "off", "The file with that certificate's key.", parse_path, FIELD(key_path)},
    {"tls.client_ca", "off",
     "The file with the authorities whose client certificates prove a name.", parse_path,
     FIELD(client_ca_path)},
    {"munge.socket", "off", "The socket of munged, if MUNGE credentials prove a name.", parse_path,
     FIELD(munge_socket_path)},
    {"page.url", "off",
     "The address at which browsers reach the status page, if not that of the first HTTP port.",
     parse_page_url, FIELD(page_url)},
    {"page.proxy", "off",
     "The caller that may name the users of the status page: the site's proxy.", parse_caller,
     FIELD(page_proxy)},
    {"connections.total", "4096",
     "The most connections, apart from administrators' and resource managers'.", parse_count,
     FIELD(connections_total)},
    {"connections.per_user", "128", "The most of those that one name may have.", parse_count,
     FIELD(connections_per_user)},
    {"connections.idle_time", "10m",
     "How long one of those may go without sending a request or reading a reply.", parse_duration,
     FIELD(idle_time)},
    {"etcd.endpoints", "off",
     "The members of the etcd cluster that a group shares: https://HOST:PORT or http://HOST:PORT.",
     parse_etcd_endpoints, FIELD(group)},
    {"etcd.prefix", "/fairshared/", "What the group's keys in etcd begin with.", parse_prefix,
     FIELD(group.prefix)},
    {"etcd.ca", "off",
     "The file with the authorities that signed etcd's certificates, if not the system's.",
     parse_path, FIELD(group.ca_path)},
    {"etcd.certificate", "off", "The file with a client certificate for etcd.", parse_path,
     FIELD(group.certificate_path)},
    {"etcd.key", "off", "The file with that certificate's key.", parse_path, FIELD(group.key_path)},
    {"etcd.user", "off", "The user to sign in to etcd as.", parse_caller, FIELD(group.user)},
    {"etcd.password_file", "off", "The file with that user's password.", parse_path,
     FIELD(group.password_path)},
    {"etcd.compact", "true",
     "Whether the leader compacts etcd, which ends the history of all its keys: true (if they are "
     "all the group's), always or false.",
     parse_compaction, FIELD(group.compaction)},
    {"group.member", "off", "This daemon's name in its group.", parse_member, FIELD(group.member)},
    {"group.address", "off",
     "Where the other members tell clients to find this one: tls://HOST:PORT.",
     parse_member_address, FIELD(group.address)},
    {"group.lease_time", "5s", "How long a leader may be silent before a standby takes over.",
     parse_lease_time, FIELD(group.lease_time)},
    {"group.journal_limit", "64M", "How much of the journal is kept for members that are away.",
     parse_size, FIELD(group.journal_limit_mib)},
};

static bool check_group(const GroupSettings *group, Error *error)
{
    if (group->endpoint_count > 0 && group->member == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "with etcd.endpoints, set group.member to a name that no other member has");
    }
    if ((group->certificate_path == NULL) != (group->key_path == NULL)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give both etcd.certificate and etcd.key");
    }
    if ((group->user == NULL) != (group->password_path == NULL)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give both etcd.user and etcd.password_file");
    }
    bool wants_tls = group->ca_path != NULL || group->certificate_path != NULL;
    for (size_t i = 0; i < group->endpoint_count; i++) {
        if (wants_tls && !group->endpoints[i].is_tls) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "with etcd.ca or etcd.certificate, all etcd.endpoints must be https://");
        }
    }
    return true;
}

bool host_settings_check(const HostSettings *host, Error *error)
{
    if (!check_group(&host->group, error)) {
        return false;
    }
    bool needs_tls = host->certificate_path || host->key_path || host->client_ca_path;
    for (size_t i = 0; i < host->endpoints.count; i++) {
        needs_tls = needs_tls || host->endpoints.items[i].scheme != SCHEME_HTTP;
    }
    return !needs_tls || (host->certificate_path != NULL && host->key_path != NULL) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "TLS needs both tls.certificate and tls.key; fsctl certificate makes a pair");
}
