/* The commands of fairshared that change a database which is not in use: --restore, --rewind and
 * --leave-group. Each says on standard output what it has done.
 *
 * Going back to a backup must not bring back access that has been revoked since. So the revocations
 * are copied from the later databases: the one that is replaced, FILE.rescued and each
 * FILE.replaced-N. */
#pragma once

#include "daemon/os/clock.h"
#include "lib/common/error.h"

/* Changes nothing unless a copy of the backup passes SQLite's checks and loads. The old database
 * is kept with its log, as swap.h describes. */
bool restore_database(const char *backup_path, const char *database_path, Error *error);

/* Does the same with a copy of the database itself, which is taken back to the clock's time as
 * rewind.h describes. The time of a manual clock is used without rewind_check_gap. */
bool restore_rewound(const char *database_path, const Clock *clock, Error *error);

/* Turns the database of a member of a group into that of a single daemon. */
bool leave_group(const char *database_path, Error *error);
