/* The settings that make a daemon a member of a group. Like the host's, they are never stored. */
#pragma once

#include "lib/common/name.h"
#include "lib/engine/model/settings.h"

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

/* Texts are borrowed from the overrides, and NULL when they are off. */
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

/* Fails if the settings, each valid by itself, do not go together. */
bool group_settings_resolve(const Overrides *overrides, GroupSettings *group, Error *error);

/* The key of the first of them that differs, or NULL. */
const char *group_settings_find_change(const Overrides *before, const Overrides *after);

/* For the table of settings. They only check the text. */
SettingParser group_check_endpoints, group_check_prefix, group_check_member, group_check_address;
SettingParser group_check_lease_time, group_check_compaction;
