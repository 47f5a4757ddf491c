#include "daemon/auth/secret_table.h"

#include <stdio.h>

typedef struct Pass {
    Digest digest;
    Caller holder;
    int64_t expiry_time;
    UT_hash_handle hh;
} Pass;

static Pass *find_pass(const SecretTable *passes, const Digest *digest)
{
    Pass *pass = NULL;
    HASH_FIND_STR(passes->by_digest, digest->text, pass);
    return pass;
}

static void remove_pass(SecretTable *passes, Pass *pass)
{
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the first in the table has none before it
    HASH_DEL(passes->by_digest, pass);
    free(pass);
}

static void make_room_for_name(SecretTable *passes, const char *name)
{
    Pass *oldest = NULL;
    int count = 0;
    for (Pass *at = passes->by_digest; at != NULL; at = at->hh.next) {
        if (strcmp(at->holder.name, name) == 0 && count++ == 0) {
            oldest = at;
        }
    }
    if (count >= PASSES_PER_NAME_MAX) {
        remove_pass(passes, oldest);
    }
}

bool secret_table_add(SecretTable *passes, const Digest *digest, const Caller *holder,
                      int64_t expiry_time, Error *error)
{
    make_room_for_name(passes, holder->name);
    if (HASH_COUNT(passes->by_digest) >= PASSES_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "the status page has its limit of %d links or sessions; try again later",
                    PASSES_MAX);
    }
    Pass *pass = memory_new(1, sizeof(*pass));
    *pass = (Pass){.digest = *digest, .holder = *holder, .expiry_time = expiry_time};
    HASH_ADD_STR(passes->by_digest, digest.text, pass);
    return true;
}

const Caller *secret_table_find(const SecretTable *passes, const Digest *digest, int64_t time)
{
    const Pass *pass = find_pass(passes, digest);
    return pass != NULL && time < pass->expiry_time ? &pass->holder : NULL;
}

void secret_table_remove(SecretTable *passes, const Digest *digest)
{
    Pass *pass = find_pass(passes, digest);
    if (pass != NULL) {
        remove_pass(passes, pass);
    }
}

void secret_table_remove_matching(SecretTable *passes, CallerTest *matches, const void *sought)
{
    for (Pass *next = passes->by_digest; next != NULL;) {
        Pass *pass = next;
        next = pass->hh.next;
        if (matches(&pass->holder, sought)) {
            remove_pass(passes, pass);
        }
    }
}

void secret_table_expire(SecretTable *passes, int64_t time)
{
    for (Pass *next = passes->by_digest; next != NULL;) {
        Pass *pass = next;
        next = pass->hh.next;
        if (pass->expiry_time <= time) {
            remove_pass(passes, pass);
        }
    }
}

void secret_table_clear(SecretTable *passes)
{
    secret_table_expire(passes, INT64_MAX);
}
