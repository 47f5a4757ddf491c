/* Replaces a database that is not in use by another file, and keeps the old one.
 *
 * Call swap_begin, prepare the new file, call swap_replace, and then call swap_end.
 *
 * A database and its log are two files, so no single step can replace them. The old ones are first
 * linked into the directory FILE.replacing, and store_open refuses FILE while that directory
 * exists. The last step renames it to FILE.replaced-N. A new swap finishes an interrupted one. */
#pragma once

#include "daemon/store/paths.h"

typedef struct {
    Path path;
    int file;            /* locked, or -1 */
    bool is_placeholder; /* there was no database, so an empty file holds the lock */
    Path replaced;       /* where swap_replace has kept the old database; or empty */
} Swap;

/* Locks the database, unless a program has it open. Call swap_end even if this fails. */
bool swap_begin(Swap *swap, const char *path, Error *error);

/* `path` is the new database. It must be in the same directory, be open as `file`, and have no log.
 * It gets the old database's owner and mode, and stays locked until `file` is closed. */
bool swap_replace(Swap *swap, const Path *path, int file, Error *error);

void swap_end(Swap *swap);

/* The old database in FILE.replaced-N, where N is `number`. */
Path path_of_replaced(const Path *database, int64_t number);
