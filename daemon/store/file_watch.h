/* Notices when a database's files are deleted, renamed, replaced, cut short or written over by
 * anything but SQLite. SQLite does not notice: it goes on writing to the files that it has open,
 * and the next start would not find those writes.
 *
 * The two checks at the top are for opening the database. After file_watch_start, call
 * file_watch_check before each commit and checkpoint, and the matching `note` function after it.
 * The files are the database, its write-ahead log (-wal), and the log's index (-shm). */
#pragma once

#include <stdint.h>

#include "lib/common/error.h"

typedef enum {
    FILES_IN_PLACE,
    FILES_LOG_MOVED,      /* the log or its index has lost its name, but all can still be read */
    FILES_DATABASE_MOVED, /* the database itself has lost its name */
    FILES_DAMAGED,        /* an open file has lost contents; this state is final */
} FilesState;

/* Fails if a log is left without its database, or an index without all of the log that it
 * describes. SQLite would start without those writes. `is_new` says that the file was just made. */
bool file_watch_check_before_opening(const char *path, bool is_new, Error *error);

/* For a database that needs its log: fails unless the log holds at least one page. */
bool file_watch_check_has_log(const char *path, int64_t page_size, Error *error);

typedef struct FileWatch FileWatch;

/* The database must be open, with its log. `engine_offset` is the position of the page that holds
 * the table `engine`. That page tells one database from another. NULL on failure. */
FileWatch *file_watch_start(const char *path, int64_t page_size, int64_t engine_offset,
                            Error *error);

/* Takes a few system calls. Sets `cause` unless all is in place. */
FilesState file_watch_check(FileWatch *watch, Error *cause);

/* Call after each commit, and after each checkpoint. */
void file_watch_note_commit(FileWatch *watch);
void file_watch_note_checkpoint(FileWatch *watch);

/* Close the database first: closing these files drops SQLite's locks. `watch` may be NULL. */
void file_watch_stop(FileWatch *watch);
