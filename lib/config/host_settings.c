#include "lib/config/host_settings.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

#include "lib/common/memory.h"
#include "lib/common/name.h"
#include "lib/common/units.h"

#define SEPARATORS ", \t"
#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const char *const scheme_names[] = {
    [SCHEME_TLS] = "tls", [SCHEME_HTTPS] = "https", [SCHEME_HTTP] = "http"};

const char *scheme_name(Scheme scheme)
{
    return scheme_names[scheme];
}

/* Returns what follows the scheme, or NULL. */
static char *take_scheme(char *text, Scheme *scheme)
{
    for (*scheme = SCHEME_TLS; *scheme < COUNT_OF(scheme_names); (*scheme)++) {
        ShortText prefix = units_format("%s://", scheme_names[*scheme]);
        if (strncasecmp(text, prefix.text, strlen(prefix.text)) == 0) {
            return text + strlen(prefix.text);
        }
    }
    return NULL;
}

static bool read_host(char *text, Endpoint *endpoint, bool *is_loopback)
{
    size_t length = strlen(text);
    struct in_addr four;
    struct in6_addr six;
    if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
        text[length - 1] = '\0';
        if (inet_pton(AF_INET6, text + 1, &six) != 1) {
            return false;
        }
        *is_loopback = IN6_IS_ADDR_LOOPBACK(&six);
        return inet_ntop(AF_INET6, &six, endpoint->host, sizeof(endpoint->host)) != NULL;
    }
    if (inet_pton(AF_INET, text, &four) != 1) {
        return false;
    }
    *is_loopback = ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_ntop(AF_INET, &four, endpoint->host, sizeof(endpoint->host)) != NULL;
}

/* Cuts `text` up. */
static bool parse_endpoint(char *text, Endpoint *endpoint, Error *error)
{
    char *host = take_scheme(text, &endpoint->scheme);
    char *colon = host != NULL ? strrchr(host, ':') : NULL;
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
    if (!read_host(host, endpoint, &is_loopback)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "give a numeric address, such as 0.0.0.0 or [::] for every interface");
    }
    return endpoint->scheme != SCHEME_HTTP || is_loopback ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "plain HTTP is for loopback only; write https://");
}

static bool parse_endpoints(const char *text, Endpoints *endpoints, Error *error)
{
    endpoints->count = 0;
    const char *at = setting_is_off(text) ? "" : text + strspn(text, SEPARATORS);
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

bool host_check_endpoints(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    Endpoints unused;
    return parse_endpoints(text, &unused, error);
}

bool host_check_path(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    return setting_is_off(text) || text[0] == '/' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither a path from / nor off", text);
}

bool host_check_count(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    int64_t count = 0;
    return units_parse_count(text, &count, error) &&
           (count > 0 || FAIL(error, ERROR_INVALID_ARGUMENT, "give at least 1"));
}

bool host_check_duration(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    int64_t seconds = 0;
    return units_parse_duration(text, &seconds, error) &&
           (seconds > 0 || FAIL(error, ERROR_INVALID_ARGUMENT, "give at least a second"));
}

bool host_check_size(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    int64_t mib = 0;
    return units_parse_memory(text, &mib, error) &&
           (mib > 0 || FAIL(error, ERROR_INVALID_ARGUMENT, "give at least 1M"));
}

/* `host` goes on with any port and path. */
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

bool host_check_url(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    if (setting_is_off(text)) {
        return true;
    }
    Scheme scheme = SCHEME_TLS;
    const char *host = take_scheme((char *)text, &scheme);
    if (host == NULL || scheme == SCHEME_TLS || strcspn(host, ":/") == 0 ||
        host[strspn(host, ALPHANUMERICS "-._~%:/[]")] != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is neither https://HOST[:PORT][/PATH] nor off", text);
    }
    return scheme == SCHEME_HTTPS || names_loopback(host) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "plain HTTP is for loopback only; write https://");
}

bool host_check_name(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    return name_check("caller", text, error);
}

bool host_check_switch(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    bool unused = false;
    return setting_parse_switch(text, &unused, error);
}

bool host_settings_resolve(const Overrides *overrides, HostSettings *host, Error *error)
{
    *host = (HostSettings){
        .certificate_path = setting_text_unless_off(overrides, "tls.certificate"),
        .key_path = setting_text_unless_off(overrides, "tls.key"),
        .client_ca_path = setting_text_unless_off(overrides, "tls.client_ca"),
        .munge_socket_path = setting_text_unless_off(overrides, "munge.socket"),
        .page_url = setting_text_unless_off(overrides, "page.url"),
        .page_proxy = setting_text_unless_off(overrides, "page.proxy"),
    };
    /* Overrides hold valid text only. */
    parse_endpoints(setting_text_by_key(overrides, "network.listen"), &host->endpoints, error);
    units_parse_count(setting_text_by_key(overrides, "connections.total"), &host->connections_total,
                      error);
    units_parse_count(setting_text_by_key(overrides, "connections.per_user"),
                      &host->connections_per_user, error);
    units_parse_duration(setting_text_by_key(overrides, "connections.idle_time"), &host->idle_time,
                         error);
    units_parse_memory(setting_text_by_key(overrides, "database.log_limit"), &host->log_limit_mib,
                       error);
    if (!group_settings_resolve(overrides, &host->group, error)) {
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
