/* An online backup: a copy of the database that is made in small steps between commits, and then
 * fetched in pieces. database.proto describes the calls. All clients share one Backup, and the
 * leader of a group has a second one for snapshots. */
#pragma once

#include "daemon/commit/commit.h"
#include "daemon/store/copy.h"

typedef struct Backup Backup;

Backup *backup_create(Committer *committer, struct event_base *loop);

/* Call before the store is closed. `backup` may be NULL. */
void backup_free(Backup *backup);

/* Answers a call of GetBackup. Returns as a handler does.
 *
 * A new backup replaces one whose client has hung up, or is the same client. Over HTTP neither can
 * be known, so such a backup stays until it has been fetched, or left alone for 30 seconds. */
bool backup_answer(Backup *backup, Call *call);

/* --- For snapshots: call backup_start, backup_poll until it is ready, and backup_finish --- */

/* Begins a copy in place of any earlier one. */
bool backup_start(Backup *backup, Error *error);

/* The copy, which may not be ready yet. Returns NULL, with an error, if copying has failed. */
const StoreCopy *backup_poll(const Backup *backup, Error *error);

/* Frees the disk space of the copy. */
void backup_finish(Backup *backup);
