/* A copy of the live database, made in short steps in a nameless file beside it. If the
 * database is not in its place, that file is among the temporary ones.
 *
 * It is read through the writer's own connection, which carries each commit over to the pages that
 * are copied already. So it holds no snapshot, and it ends under constant writes. */
#pragma once

#include "daemon/store/store.h"
#include "proto/codec/digest.h"

typedef struct {
    int file;
    Database target;
    sqlite3_backup *backup; /* NULL once all is copied */
    EVP_MD_CTX *hashing;
    int64_t hashed_size;

    bool is_ready; /* the rest is set then */
    int64_t sequence;
    int64_t size;
    Digest digest;
} StoreCopy;

/* Refuses if the copy would leave the daemon too little of its disk. Call store_copy_end even if
 * this fails, and before the store is closed. */
bool store_copy_begin(StoreCopy *copy, Store *store, Error *error);

/* Does about a millisecond's work. No transaction may be open. */
bool store_copy_step(StoreCopy *copy, Store *store, Error *error);

bool store_copy_read(const StoreCopy *copy, int64_t offset, void *bytes, size_t size, Error *error);

/* Returns the file's descriptor, or -1. Closing it frees the space, which can be slow. The
 * sequence, size and digest stay. */
int store_copy_end(StoreCopy *copy);

/* Writes a copy to `path` in one step, which holds up the loop. It appears whole and on disk, in
 * the place of any other file. No transaction may be open. */
bool store_copy_at_once(Store *store, const char *path, Error *error);
