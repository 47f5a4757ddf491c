/* What the daemon does when its database's files are deleted, moved or damaged while it runs (see
 * store/file_watch.h).
 *
 * It refuses writes, and saves what it has acknowledged: in the database if that is still in place,
 * and otherwise in FILE.rescued. A daemon does not start beside such a file until the operator has
 * restored it or moved it away. If the files come back, writes are accepted again.
 *
 * A member of a group needs no restore unless its files are damaged. Its copy is FILE.saved. */
#pragma once

#include "daemon/commit/commit.h"

typedef struct Rescue Rescue;

/* Call before the store is opened. Fails if an earlier daemon has left FILE.rescued. */
bool rescue_check_none_waits(const char *database_path, Error *error);

/* Hooks into the commit path's checks of the files. Release the result with free. */
Rescue *rescue_create(Committer *committer, Supervisor *supervisor);
