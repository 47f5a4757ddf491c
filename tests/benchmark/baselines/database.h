/* SQLite, without the daemon. */
#pragma once

#include <sqlite3.h>
#include <stddef.h>

#include "lib/common/error.h"

static inline bool database_fail(sqlite3 *database, Error *error)
{
    return FAIL(error, ERROR_INTERNAL, "SQLite: %s", sqlite3_errmsg(database));
}

/* Close it even if this fails. */
static inline bool database_open(const char *path, sqlite3 **database, Error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    return sqlite3_open_v2(path, database, flags, NULL) == SQLITE_OK ||
           database_fail(*database, error);
}

static inline bool database_run(sqlite3 *database, const char *sql, Error *error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_fail(database, error);
}
