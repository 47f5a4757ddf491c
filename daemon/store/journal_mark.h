/* What a member of a group stores about the group's journal: how much of it the database has, and
 * a checksum of the rows that the journal has changed so far.
 *
 * Members compare the checksum to tell that a batch did the same to each of them. It is the sum of
 * the hashes of inserted rows, less the hashes of deleted rows. So the order of the writes makes no
 * difference, and neither does a row that is written again unchanged. */
#pragma once

#include "daemon/store/database.h"

typedef struct {
    int64_t group_id; /* 0 for a single daemon */
    int64_t position; /* in bytes of the journal */
    int64_t checksum;
    bool has_other_past; /* the database has writes that the journal lacks */
} JournalMark;

JournalMark journal_mark_load(Database *database);
void journal_mark_save(Database *database, const JournalMark *mark);

/* Fails if the loaded SQLite lacks the pre-update hook, which checksum_track needs. */
bool checksum_check_supported(Error *error);

/* Adds every later change of a row to `*sum`. Call it before the connection's first write. */
void checksum_track(Database *database, uint64_t *sum);
