/* Brings a database to the present schema.
 *
 * Call migration_read_version first. If the database is old, call migration_back_up and then
 * migration_apply. A new file needs only migration_apply. */
#pragma once

#include "daemon/store/database.h"

/* Gives 0 for a new file. Refuses another program's database, and one from a newer version. */
bool migration_read_version(Database *database, int64_t *version, Error *error);

/* The database that is to be backed up. */
typedef struct {
    Database *database;
    const char *path;
    int descriptor; /* open on the file, and holding the store's lock */
    int64_t version;
} OldDatabase;

/* Copies the database to PATH.schema-N, where N is its version, and returns once the copy is whole
 * and on disk. It writes nothing to the database.
 *
 * If a file of that name has other contents, it stays, and the copy is PATH.schema-N.2, and so on.
 * So starts that keep failing leave one copy, and going back and upgrading again leaves two. */
bool migration_back_up(const OldDatabase *old, Error *error);

/* Applies the migrations after `version`, all or none. Foreign keys must not be enforced yet, so
 * that a migration can rebuild a table. They are checked at the end. */
bool migration_apply(Database *database, int64_t version, Error *error);
