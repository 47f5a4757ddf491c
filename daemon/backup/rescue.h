/* What the daemon does when its database's files are taken from beneath it (store/file_watch.h).
 *
 * It refuses changes, and saves what it has acknowledged: in the database if that is still in its
 * place, and otherwise in FILE.rescued. A daemon does not start beside such a file until the
 * operator has restored it or moved it away. If the files come back, changes are taken again.
 *
 * A member of a group needs no restore unless its files are damaged. Its copy is FILE.saved. */
#pragma once

#include "lib/common/error.h"

struct Daemon;

/* Returns whether the files are in place. If not, changes are refused from now on. No transaction
 * may be open. */
bool rescue_check_files(struct Daemon *daemon);

/* Fails if a daemon has left FILE.rescued, or could not save its state there. */
bool rescue_check_none_waits(const char *database_path, Error *error);
