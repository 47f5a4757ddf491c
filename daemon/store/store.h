/* The store: the SQLite file that holds everything that the daemon has acknowledged.
 *
 * The functions are used in this order:
 *
 *   1. store_open locks the file, checks it and migrates it.
 *   2. store_load builds the engine from it.
 *   3. For each batch of commands: store_begin, store_save after each command, and store_commit.
 *   4. After a commit that failed: store_load again, and store_probe until writing works.
 *
 * The other headers of this folder each read and write some of the tables. They take a Database: on
 * the event loop store_database(), and on any other thread a read-only connection of that thread's
 * own. */
#pragma once

#include "daemon/os/clock.h"
#include "daemon/store/access.h"
#include "daemon/store/file_watch.h"
#include "daemon/store/imports.h"
#include "daemon/store/jobs.h"
#include "daemon/store/journal_mark.h"
#include "daemon/store/paths.h"
#include "daemon/store/request_keys.h"

typedef struct Store Store;

/* Creates the file if it is missing. A file from an older version is backed up and then migrated.
 * A file is refused, and left untouched, if it is in use, half restored, emptied, without its log,
 * another program's or from a newer version. */
Store *store_open(const char *path, Error *error);

/* Opens a temporary copy of a database. It is not backed up first, and it needs no log. */
Store *store_open_copy(const char *path, Error *error);

/* Close any other connection to the file first. `store` may be NULL. */
void store_close(Store *store);

/* Builds the engine as of the latest write, and gives that write's number in `sequence`. It reads
 * the live state only, never the history. The caller owns the engine. */
Engine *store_load(Store *store, int64_t *sequence, Error *error);

/* --- Transactions --- */

void store_begin(Store *store);

/* The change set of the tables that the engine does not hold. A part that is zeroed changes
 * nothing. What it points to is borrowed until it has been saved. */
typedef struct {
    GrantChange grant;
    Fairshare__V1__Token *token; /* as for token_save */
    const char *token_hash;
    Expedite expedite;
    ImportChanges imports;
    int64_t archived_job; /* its serial */
} StoreChanges;

/* Writes the engine's change set and `own` into the transaction, and clears both. Call it after
 * each job event, because the next event may look the job up in the tables. `author` is the caller
 * who made the changes. A failure is reported by store_commit. */
void store_save(Store *store, Engine *engine, const char *author, StoreChanges *own);

typedef enum {
    COMMIT_STORED,
    COMMIT_UNDONE,
    COMMIT_IN_DOUBT,  /* undone, but a restart before the next good commit may find it stored */
    COMMIT_MISPLACED, /* written, but to files that have been moved, deleted or damaged */
} CommitResult;

/* Puts everything since store_begin on disk, and checkpoints the log if it is long. Any result but
 * COMMIT_STORED sets `error`. */
CommitResult store_commit(Store *store, const Engine *engine, int64_t sequence, Error *error);

/* Whether a transaction the size of a full batch can be written. */
bool store_probe(Store *store);

/* The only connection that writes or checkpoints. There must be no second one: before 3.51.3,
 * SQLite can lose pages if one connection checkpoints while another commits. */
Database *store_database(Store *store);

/* What the store keeps in memory, in step with its tables. */
typedef struct {
    Roles roles; /* store_save changes them */
    RequestKeys keys;
    IdRange unused_ids;
    ClockDoubt doubt; /* a jump of the system's clock that is not accepted; each commit stores it */
    JournalMark mark; /* whoever changes it saves it, with journal_mark_save */
} StoreCache;

StoreCache *store_cache(Store *store);

/* For a member of a group. Call store_track_checksum before the first write. store_update_checksum
 * then adds to the journal mark's checksum the rows that have changed in the open transaction, and
 * that it has not added before. */
void store_track_checksum(Store *store);
void store_update_checksum(Store *store);

/* --- The files --- */

typedef struct {
    char *path;       /* absolute */
    FilesState files; /* the result of the latest check */
    int64_t log_size; /* in bytes, or 0 if the next write can reuse the log from its start */
    int64_t time;     /* the engine's, at the latest commit since store_open */
    int64_t sequence; /* of the last write in that commit */
} StoreStatus;

const StoreStatus *store_status(const Store *store);

/* Begins to watch the files, as file_watch.h describes. Each commit then checks them. */
bool store_watch_files(Store *store, Error *error);

/* Checks the files now. Once they are damaged, the store makes no more checkpoints. */
FilesState store_check_files(Store *store, Error *cause);

/* Whether the log is past the size at which commits try to checkpoint it. */
bool store_log_is_long(const Store *store);

/* Copies the log into the database, as far as readers allow. No transaction may be open. */
void store_checkpoint(Store *store);

/* Copies all of the log into the database, and truncates the log. Returns whether it could. */
bool store_empty_log(Store *store);

/* Makes the database a copy of `other`, all at once. The engine must then be loaded again. */
bool store_replace_contents(Store *store, const Store *other, Error *error);
