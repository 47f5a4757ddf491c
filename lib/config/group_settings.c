#include "lib/config/group_settings.h"

#include <strings.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"

#define SEPARATORS ", \t"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define IPV6_CHARACTERS "abcdefABCDEF0123456789:."

enum {
    LEASE_TIME_MIN = 2,
    LEASE_TIME_MAX = 60,
    PREFIX_LENGTH_MAX = 200,
    ADDRESS_LENGTH_MAX = 300,
};

static bool take_word(const char **text, const char *word)
{
    bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* Reads HOST:PORT, and moves `text` past it. */
static bool take_host_and_port(const char **text, EtcdEndpoint *endpoint)
{
    bool has_brackets = take_word(text, "[");
    size_t length = strspn(*text, has_brackets ? IPV6_CHARACTERS : HOST_CHARACTERS);
    if (length == 0 || length >= sizeof(endpoint->host) || **text == '.') {
        return false;
    }
    memcpy(endpoint->host, *text, length);
    endpoint->host[length] = '\0';
    *text += length;
    if (!take_word(text, has_brackets ? "]:" : ":")) {
        return false;
    }
    size_t digits = strspn(*text, "0123456789");
    endpoint->port = digits > 0 && digits <= 5 ? (int)strtol(*text, NULL, 10) : 0;
    *text += digits;
    return endpoint->port >= 1 && endpoint->port <= UINT16_MAX;
}

static bool parse_endpoint(const char *text, size_t length, EtcdEndpoint *endpoint, Error *error)
{
    const char *at = text;
    endpoint->is_tls = take_word(&at, "https://");
    bool is_read =
        (endpoint->is_tls || take_word(&at, "http://")) && take_host_and_port(&at, endpoint);
    take_word(&at, "/");
    return (is_read && at == text + length) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%.*s' is neither https://HOST:PORT nor http://HOST:PORT", (int)length, text);
}

static bool parse_endpoints(const char *text, GroupSettings *group, Error *error)
{
    group->endpoint_count = 0;
    if (setting_is_off(text)) {
        return true;
    }
    for (const char *at = text + strspn(text, SEPARATORS); *at != '\0';) {
        if (group->endpoint_count == ETCD_ENDPOINTS_MAX) {
            return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "give at most %d addresses",
                        ETCD_ENDPOINTS_MAX);
        }
        size_t length = strcspn(at, SEPARATORS);
        if (!parse_endpoint(at, length, &group->endpoints[group->endpoint_count++], error)) {
            return false;
        }
        at += length + strspn(at + length, SEPARATORS);
    }
    return group->endpoint_count > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "give the addresses of etcd's members, or off");
}

bool group_check_endpoints(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    GroupSettings unused;
    return parse_endpoints(text, &unused, error);
}

bool group_check_prefix(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    size_t length = strspn(text, HOST_CHARACTERS "/");
    return (text[length] == '\0' && length > 0 && length <= PREFIX_LENGTH_MAX &&
            text[length - 1] == '/') ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "give up to %d letters, digits and '-_./', with a slash at the end",
                PREFIX_LENGTH_MAX);
}

static bool parse_compaction(const char *text, Compaction *compaction, Error *error)
{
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

bool group_check_compaction(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    Compaction unused;
    return parse_compaction(text, &unused, error);
}

bool group_check_member(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    return name_check("member", text, error);
}

bool group_check_address(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    const char *at = text;
    EtcdEndpoint unused;
    bool is_url = take_word(&at, "tls://") && take_host_and_port(&at, &unused) && *at == '\0';
    bool is_path = text[0] == '/' && strlen(text) <= ADDRESS_LENGTH_MAX;
    return is_url || is_path || setting_is_off(text) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is neither tls://HOST:PORT, the full path of a socket, nor off", text);
}

bool group_check_lease_time(const char *text, Settings *settings, Error *error)
{
    (void)settings;
    int64_t seconds = 0;
    return units_parse_duration(text, &seconds, error) &&
           ((seconds >= LEASE_TIME_MIN && seconds <= LEASE_TIME_MAX) ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "give from %d to %d seconds", LEASE_TIME_MIN,
                 LEASE_TIME_MAX));
}

static bool check_together(const GroupSettings *group, Error *error)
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

bool group_settings_resolve(const Overrides *overrides, GroupSettings *group, Error *error)
{
    *group = (GroupSettings){
        .prefix = setting_text_by_key(overrides, "etcd.prefix"),
        .ca_path = setting_text_unless_off(overrides, "etcd.ca"),
        .certificate_path = setting_text_unless_off(overrides, "etcd.certificate"),
        .key_path = setting_text_unless_off(overrides, "etcd.key"),
        .user = setting_text_unless_off(overrides, "etcd.user"),
        .password_path = setting_text_unless_off(overrides, "etcd.password_file"),
        .member = setting_text_unless_off(overrides, "group.member"),
        .address = setting_text_unless_off(overrides, "group.address"),
    };
    /* Overrides hold valid text only. */
    parse_endpoints(setting_text_by_key(overrides, "etcd.endpoints"), group, error);
    parse_compaction(setting_text_by_key(overrides, "etcd.compact"), &group->compaction, error);
    units_parse_duration(setting_text_by_key(overrides, "group.lease_time"), &group->lease_time,
                         error);
    units_parse_memory(setting_text_by_key(overrides, "group.journal_limit"),
                       &group->journal_limit_mib, error);
    return check_together(group, error);
}

const char *group_settings_find_change(const Overrides *before, const Overrides *after)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *key = setting_definitions[i].key;
        const char *rest = key;
        if ((take_word(&rest, "group.") || take_word(&rest, "etcd.")) &&
            strcmp(setting_text(before, NULL, i), setting_text(after, NULL, i)) != 0) {
            return key;
        }
    }
    return NULL;
}
