/* A certificate with its key: making one, and keeping it as STEM.crt and STEM.key in a folder. */
#pragma once

#include <openssl/x509.h>
#include <stdint.h>

#include "lib/common/error.h"

/* Empty when zeroed. Free it after a failure too. */
typedef struct {
    X509 *certificate;
    EVP_PKEY *key;
} Credential;

typedef enum {
    PURPOSE_AUTHORITY,
    PURPOSE_DAEMON,
    PURPOSE_CLIENT,
} Purpose;

typedef struct {
    Purpose purpose;
    const char *common_name;
    const char *host_names; /* for a daemon, as in "DNS:a.example.org,IP:192.0.2.1" */
    int64_t lifetime;       /* cut short where the authority's ends */
} Subject;

/* With a new key. An authority signs its own, and `authority` is then NULL. */
bool credential_make(Credential *made, const Subject *subject, const Credential *authority,
                     Error *error);

int64_t credential_expiry_time(const Credential *credential);

void credential_free(Credential *credential);

/* Whether either file is there. */
bool credential_exists(const char *folder, const char *stem);

/* Writes both files or neither, and never replaces one. Only its owner may read the key. */
bool credential_save(const Credential *credential, const char *folder, const char *stem,
                     Error *error);

bool credential_load(Credential *credential, const char *folder, const char *stem, Error *error);
