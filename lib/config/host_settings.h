/* The settings that belong to one daemon and its host, including those that make it a member of a
 * group. Unlike the engine's settings, they are never stored in the database.
 *
 * This file has their records and their rows of the table of settings. config.h reads them. */
#pragma once

#include <netinet/in.h>

#include "lib/engine/commands/settings.h"

typedef enum {
    SCHEME_TLS,   /* frames over TLS */
    SCHEME_HTTPS, /* HTTP over TLS */
    SCHEME_HTTP,  /* plain HTTP, on loopback only */
} Scheme;

const char *scheme_name(Scheme scheme);

/* An address to listen on. */
typedef struct {
    Scheme scheme;
    char host[INET6_ADDRSTRLEN]; /* a numeric address, without brackets */
    int port;                    /* 0 for any free port */
} Endpoint;

enum {
    ENDPOINTS_MAX = 8
};

typedef struct {
    Endpoint items[ENDPOINTS_MAX];
    size_t count;
} Endpoints;

typedef struct {
    bool is_tls;
    char host[256]; /* a name or an address, without brackets */
    int port;
} EtcdEndpoint;

typedef enum {
    COMPACT_NEVER,
    COMPACT_IF_ALONE, /* while etcd is known to hold no key but the group's */
    COMPACT_ALWAYS,
} Compaction;

enum {
    ETCD_ENDPOINTS_MAX = 9
};

/* The texts are borrowed from the Config, and are NULL when the setting is off. */
typedef struct {
    EtcdEndpoint endpoints[ETCD_ENDPOINTS_MAX];
    size_t endpoint_count; /* 0 for a single daemon */
    const char *prefix;
    const char *ca_path;
    const char *certificate_path;
    const char *key_path;
    const char *user;
    const char *password_path;
    Compaction compaction;

    const char *member;
    const char *address;
    int64_t lease_time;
    int64_t journal_limit_mib;
} GroupSettings;

/* The texts are as in GroupSettings. */
typedef struct {
    Endpoints endpoints;
    const char *certificate_path;
    const char *key_path;
    const char *client_ca_path;
    const char *munge_socket_path;
    const char *page_url;
    const char *page_proxy;
    int64_t connections_total;
    int64_t connections_per_user;
    int64_t idle_time;
    int64_t log_limit_mib;
    GroupSettings group;
} HostSettings;

enum {
    HOST_SETTING_COUNT = 23
};

extern const SettingDefinition host_setting_definitions[HOST_SETTING_COUNT];

/* Fails if the settings, each valid by itself, do not go together. */
bool host_settings_check(const HostSettings *host, Error *error);
