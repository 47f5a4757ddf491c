/* Group commit. Writes join one open transaction, and their replies are held until it is on disk.
 *
 * A batch is committed when no more input is waiting, when it is full or 20 ms old, and before any
 * read. If that fails, every held reply becomes an error, the engine is loaded again, and writes
 * are refused until a probe succeeds. If the disk may hold the batch all the same, the errors say
 * so until then.
 *
 * The leader of a group first appends the batch to the journal. If either step fails it steps down.
 */
#pragma once

#include "daemon/net/reply.h"
#include "daemon/os/clock.h"
#include "lib/common/memory.h"

struct Daemon;

typedef struct {
    ReplyAddress address;
    size_t frame_size;
    ErrorCode code;
} HeldReply;

typedef struct {
    bool is_open;
    size_t work; /* requests and their items */
    Clock clock_before;
    int64_t time_before;
    ARRAY(HeldReply) replies;
    struct evbuffer *frames;
    struct event *when_idle;
    struct event *when_old;

    Error failure; /* why writes are refused, if they are */
    int64_t last_probe_ms;
} Batch;

void batch_init(struct Daemon *daemon);
void batch_free(Batch *batch);

/* Opens a batch unless one is open. Fails while writes are refused. */
bool batch_open(struct Daemon *daemon, Error *error);

/* Sends the reply after the commit, or at once if no batch is open. May commit. */
void batch_hold_reply(struct Daemon *daemon, ReplyAddress address, const Reply *reply);

/* Does nothing if no batch is open. May replace daemon->engine. */
void batch_commit(struct Daemon *daemon);

/* Commits a transaction that was begun without a batch, as a standby's is. A failure is met in the
 * same way. */
bool batch_store(struct Daemon *daemon);

bool batch_check_writable(const Batch *batch, Error *error);

/* Probes the database if writes are refused. */
void batch_try_to_recover(struct Daemon *daemon);
