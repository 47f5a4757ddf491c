/* Puts a backup in the place of a database that is not in use. */
#pragma once

#include <stdint.h>

#include "daemon/os/clock.h"
#include "lib/common/error.h"

/* Changes nothing unless a copy of the backup passes SQLite's checks and loads. The old database
 * is kept with its log, as place.h describes. Says on standard output what was done. */
bool restore_database(const char *backup_path, const char *database_path, Error *error);

/* The same with a copy of the database itself, which is taken back to the clock's time as rewind.h
 * says. A manual clock is not questioned. */
bool restore_rewound(const char *database_path, const Clock *clock, Error *error);
