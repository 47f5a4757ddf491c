/* The databases that a member has replaced by snapshots: FILE.before-snapshot-N. Each is a backup
 * that can be restored. The latest three are kept. */
#pragma once

#include "daemon/store/store.h"

/* Keeps a copy of the database, whose latest write is `sequence`. No transaction may be open. */
bool old_databases_add(Store *store, int64_t sequence, Error *error);
