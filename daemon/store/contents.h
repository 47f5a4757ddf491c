/* A checksum of how the database's rows change, by which members of a group tell that a batch did
 * the same to each of them.
 *
 * It is a sum of the rows that come, less those that go. So their order does not count, nor does a
 * row that is written again as it was. */
#pragma once

#include "daemon/store/database.h"

/* Whether the SQLite that is loaded can do what follows. */
bool contents_check_can_follow(Error *error);

/* From now on adds each change to `*sum`. Call before the connection's first write, and only if
 * that check has passed. */
void contents_follow(Database *database, uint64_t *sum);

/* Gives `checksum` with the sum added, and clears the sum. */
int64_t contents_take(uint64_t *sum, int64_t checksum);
