/* Copies a long write-ahead log into the database on a thread, while commits go on.
 *
 * SQLite begins the log anew only if all of it is copied when a write begins, which a thread never
 * achieves under constant writes. So the loop copies the little that has come meanwhile. When that
 * is done, or a reader is in the way, the log watch and the reporter are told. */
#pragma once

#include "daemon/store/database.h"
#include "daemon/work/worker.h"

struct Daemon;

typedef struct {
    Chore pass;
    struct Daemon *daemon;
    Worker *worker;
    bool is_busy;
    bool is_asked_again;
    int passes;            /* since it became busy */
    int64_t log_size_left; /* by the latest checkpoint */

    /* The thread's during a pass. */
    Database database;
    int copied_pages; /* or -1 if it could not copy all that there was */
    int sync_failure; /* an errno, or 0 */
} Checkpointer;

/* Call checkpointer_stop even if this fails, and before the store is closed. */
bool checkpointer_start(struct Daemon *daemon, Error *error);
void checkpointer_stop(Checkpointer *checkpointer);

/* Call after each commit. Begins a checkpoint if the log has grown enough since the last. */
void checkpointer_review(Checkpointer *checkpointer);

/* Returns whether the log is long. If so, a checkpoint is made as of now or later. */
bool checkpointer_shorten_log(Checkpointer *checkpointer);
