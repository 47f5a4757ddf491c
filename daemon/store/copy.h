/* Copies the live database, for a backup or a snapshot.
 *
 * Call store_copy_begin, then store_copy_step between batches until the copy is ready, then
 * store_copy_read as often as needed, and last store_copy_end. The copy is a nameless file in the
 * database's directory or, if the database has been moved, in the temporary directory.
 *
 * The pages are read through the store's own connection, so SQLite applies each commit to the pages
 * that are copied already. The copy therefore holds no read transaction, and it finishes even under
 * constant writes. */
#pragma once

#include "daemon/store/store.h"
#include "proto/codec/digest.h"

typedef struct {
    int file;
    Database target;
    sqlite3_backup *backup; /* NULL once all is copied */
    int64_t page_size;
    EVP_MD_CTX *hashing;
    int64_t hashed_size;

    bool is_ready; /* the fields below are set only then */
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

/* Writes a copy to `path` in one step, which holds up the loop. The copy appears only when it is
 * whole and on disk, and replaces any file of that name. No transaction may be open. */
bool store_copy_at_once(Store *store, const char *path, Error *error);
