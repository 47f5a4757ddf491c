/* Secrets that each stand for a caller for a while: the codes in links to the status page, and the
 * sessions that those begin. They are in memory only, and known by their digests. */
#pragma once

#include "daemon/identity/peer.h"
#include "daemon/os/secret.h"

enum {
    PASSES_PER_NAME_MAX = 16,
    PASSES_MAX = 16384,
};

/* Empty when zeroed. */
typedef struct {
    struct Pass *by_digest; /* the oldest first */
} SecretTable;

/* A name that has its limit loses its own oldest. Nobody loses
 * one to another name, so this fails when there are too many in all. */
bool secret_table_add(SecretTable *passes, const Digest *digest, const Caller *holder,
                      int64_t expiry_time, Error *error);

/* NULL if there is none, or it has expired. Borrowed until the passes change. */
const Caller *secret_table_find(const SecretTable *passes, const Digest *digest, int64_t time);

/* Does nothing if there is none. */
void secret_table_remove(SecretTable *passes, const Digest *digest);

void secret_table_remove_matching(SecretTable *passes, CallerTest *matches, const void *sought);
void secret_table_expire(SecretTable *passes, int64_t time);
void secret_table_clear(SecretTable *passes);
