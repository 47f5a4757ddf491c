/* The database file: opened by one daemon at a time, migrated, and written in transactions.
 *
 * The file itself tells whether it needs its log. Before the log gets a write that the file lacks,
 * engine.needs_log is set in the file and cleared in the log. So it reads as set only without the
 * log, and any program's checkpoint clears it. */
#pragma once

#include "daemon/identity/roles.h"
#include "daemon/os/clock.h"
#include "daemon/store/contents.h"
#include "daemon/store/database.h"
#include "daemon/store/file_watch.h"
#include "daemon/store/id_gap.h"
#include "daemon/store/journal_mark.h"
#include "daemon/store/key_index.h"
#include "lib/engine/commands/engine.h"

#define MIB (INT64_C(1) << 20)

/* While FILE.replacing exists, FILE may be parted from its log. See backup/swap.h. */
#define STORE_REPLACING_SUFFIX ".replacing"

/* See backup/rescue.h. */
#define STORE_RESCUED_SUFFIX ".rescued"

enum {
    STORE_APPLICATION_ID = 0x46534844, /* "FSHD" */
    STORE_FILE_MODE = 0600,
};

typedef struct {
    /* The only connection that writes or checkpoints, and it must stay so: before 3.51.3, SQLite
     * can lose pages if one connection checkpoints while another commits. */
    Database database;
    char *path; /* absolute */
    int lock;
    FileWatch *watch; /* or NULL */
    FilesState files; /* as last checked */
    int64_t time;     /* of the engine, at the latest commit since it was opened */
    int64_t sequence; /* likewise */
    int64_t page_size;
    int64_t log_size; /* bytes in the write-ahead log; 0 once the next write can begin it anew */
    bool is_marked;   /* needs_log is set in the file */
    int64_t next_marking_ms; /* when to try again, after a read or the disk prevented it */
    ClockDoubt doubt;        /* as loaded, or to be stored with the next commit */
    KeyIndex keys;           /* of the table request_keys */
    IdGap new_ids;           /* of the table ended_jobs */
    Roles roles;             /* of the table role_grants */
    JournalMark mark;        /* of the table journal_mark */
    uint64_t written;        /* in a group, the sum of contents.h since the transaction began */
} Store;

/* Creates the file if need be. One that is in use, half restored, emptied, without its log, not
 * ours or from a newer version is refused untouched. One from an older version is backed up, and
 * then migrated. */
Store *store_open(const char *path, Error *error);

/* The same for a temporary copy, which needs no backup and is taken without any log. */
Store *store_open_copy(const char *path, Error *error);

/* Close any other connection to the file first. Takes NULL. */
void store_close(Store *store);

/* Begins to watch the files. store_check_files may be called from then on, and commits call it. */
bool store_watch_files(Store *store, Error *error);

/* As file_watch_check. Once the files are damaged there are no more checkpoints. */
FilesState store_check_files(Store *store, Error *cause);

void store_begin(Store *store);

typedef enum {
    COMMIT_STORED,
    COMMIT_UNDONE,
    COMMIT_IN_DOUBT, /* undone for now, but a start before the next good commit may find it stored
                      */
    COMMIT_ASTRAY,   /* made, but in files that are not in place */
} Commit;

/* Puts everything since store_begin on disk, and checkpoints a long log. Any result but
 * COMMIT_STORED sets `error`. */
Commit store_commit(Store *store, const Engine *engine, int64_t sequence, Error *error);

/* Undoes everything since store_begin. */
void store_roll_back(Store *store);

/* Makes the database a copy of the other, all at once. The engine must then be loaded again. */
bool store_replace_contents(Store *store, const Store *other, Error *error);

/* Whether a transaction the size of a full batch can be written. */
bool store_probe(Store *store);

/* Whether the log is past the size at which commits try to checkpoint it. */
bool store_log_is_long(const Store *store);

/* Copies the log into the database, as far as readers allow. No transaction may be open. */
void store_checkpoint(Store *store);

/* Copies all of the log into the database, and cuts it to nothing. Returns whether it could. */
bool store_empty_log(Store *store);
