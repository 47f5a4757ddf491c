/* Keeps access revoked when a database goes back to a backup. The revocations are read from what
 * came after it: the database that it replaces, FILE.rescued and each FILE.replaced-N. */
#pragma once

#include "daemon/backup/swap.h"
#include "daemon/store/database.h"

/* Empty when zeroed. */
typedef struct {
    int64_t tokens; /* that were revoked again */
    int64_t roles;
    bool has_later;   /* whether a later state of the same site could be read */
    Error unreadable; /* about the first database that could not */
} Revocations;

/* Each changes `restored`, where a failure to write stays. A missing database is passed over. */
void revocations_copy(Revocations *revocations, Database *restored, const Path *source);
void revocations_copy_from_aside(Revocations *revocations, Database *restored, const Path *place);

/* Says on standard output what was revoked again. */
void revocations_print(const Revocations *revocations);
