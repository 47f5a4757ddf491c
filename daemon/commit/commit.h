/* The commit path: the one way by which a write reaches the engine and the disk.
 *
 * The Committer owns the engine. Writes are gathered in a batch, which is one SQLite transaction,
 * and no reply leaves before its batch is on disk. For each write the dispatcher calls:
 *
 *   1. commit_open         opens a batch, unless one is open.
 *   2. commit_apply        runs the handler, and stores its changes in the transaction.
 *   3. commit_hold_reply   keeps the reply.
 *
 * The batch is committed when no more input is waiting, when it is full or 20 ms old, or when
 * somebody needs the durable state. Then:
 *
 *   4. The leader of a group appends the batch to the journal (see Replication).
 *   5. The transaction is committed.
 *   6. The replies are released.
 *
 * A single daemon does steps 5 and 6 at once. Step 4 finishes later, while the loop goes on. In the
 * meantime nothing may touch the engine or the store: the connections are held, so requests wait in
 * their order, and all other work waits in commit_then. The path is "idle" when no batch is open or
 * being committed.
 *
 * If a commit fails, the held replies become errors, the engine is loaded again from the database,
 * and writes are refused until a test write succeeds. */
#pragma once

#include "daemon/metrics/metrics.h"
#include "daemon/os/systemd.h"
#include "daemon/rpc/call.h"

typedef struct Committer Committer;

/* Everything here is borrowed. */
typedef struct {
    Store *store;
    Connections *connections;
    const MethodTable *methods;
    Clock *clock;
    const Caller *self; /* the daemon's own user */
    Counters *counters;
    Supervisor *supervisor;
} CommitSetup;

/* Loads the engine from the store. Returns NULL if that fails. */
Committer *commit_create(CommitSetup setup, Error *error);

/* What has not been committed is lost, as in a crash. `committer` may be NULL. */
void commit_free(Committer *committer);

/* The engine is replaced after a failed commit, so keep ids and not pointers into it. */
Engine *commit_engine(const Committer *committer);
Store *commit_store(const Committer *committer);

/* The number of the latest write. */
int64_t commit_sequence(const Committer *committer);

/* clock_time and clock_latest_time, for the engine as it stands. */
int64_t commit_time(const Committer *committer);
int64_t commit_latest_time(const Committer *committer);

/* --- Writes --- */

/* One write, in the form in which a standby can repeat it. */
typedef struct {
    const Method *method;
    const char *key; /* the idempotency key, or empty */
    ProtobufCBinaryData body;
    int64_t time;                 /* set by commit_apply */
    ProtobufCBinaryData response; /* set if the write is accepted */
} Command;

/* While this is true, postpone every request. */
bool commit_is_appending(const Committer *committer);

/* A call by `peer` that has no request yet. */
Call commit_begin_call(const Committer *committer, const Peer *peer, Arena *arena, Error *error);

/* Whether the caller has used the command's key before. If so, do not apply the command:
 * `is_accepted` and the response or the error are those of the first time. */
bool commit_find_repeat(const Committer *committer, const Call *call, Command *command,
                        bool *is_accepted);

/* Fails while writes are refused, and on a member of a group that does not lead. */
bool commit_open(Committer *committer, Error *error);

/* Gives the command its number and time, and applies it within the open batch. Returns whether the
 * handler accepted it. */
bool commit_apply(Committer *committer, Call *call, Command *command);

/* Sends the reply after the commit, or at once if no batch is open. It may commit the batch. */
void commit_hold_reply(Committer *committer, ReplyAddress address, const Reply *reply);

/* Opens a batch and applies a command of the daemon's own. The request's type names the method. */
bool commit_issue(Committer *committer, const ProtobufCMessage *request, Error *error);

/* --- Waiting for the durable state --- */

typedef void CommitCallback(void *context);

/* Commits the open batch, if there is one. Returns whether the path is idle. If it is not, the
 * commit finishes later, and a request must be postponed. */
bool commit_flush(Committer *committer);

/* Commits the open batch, and calls `callback` when the path is idle: at once if it can, and
 * otherwise before any waiting request. A callback that is already waiting is not added twice. */
void commit_then(Committer *committer, CommitCallback *callback, void *context);

/* The rest of this section needs the path to be idle. */

/* Makes the engine ready for a read, by advancing it to the present. A standby's engine stays at
 * the time of the journal. */
void commit_catch_up(Committer *committer);

/* Commits a batch with no command, which stores the engine's time and what fell due until then. */
void commit_save_time(Committer *committer);

/* Runs the HOOK_CHECK_FILES hooks, and returns whether the database's files are in place. */
bool commit_check_files(Committer *committer);

/* If writes are refused, makes a test write, and accepts writes again if that succeeds. */
void commit_try_to_recover(Committer *committer);

/* --- Refusing writes --- */

/* Fails, with the reason, while writes are refused because they cannot be stored. */
bool commit_check_writable(const Committer *committer, Error *error);

/* That reason. Its code is ERROR_NONE while writes are accepted. */
const Error *commit_refusal(const Committer *committer);

/* Also logs the reason. */
void commit_refuse_writes(Committer *committer, const Error *reason);

/* Fails, with the reason, on a member of a group that does not lead. */
bool commit_check_leads(const Committer *committer, Error *error);

/* --- Hooks, by which other parts join in --- */

typedef enum {
    HOOK_CHECK_CLOCK, /* before the engine's time moves on for a read or for commit_issue */
    HOOK_CHECK_FILES, /* before a batch opens; it may call commit_refuse_writes */
    HOOK_STORED,      /* after each transaction that reached the disk; it must not write */
    HOOK_COUNT,
} CommitHook;

void commit_add_hook(Committer *committer, CommitHook hook, CommitCallback *callback,
                     void *context);

typedef struct Group Group;

/* The hooks of a member of a group. */
typedef struct {
    /* Called while the path is idle. Steps down if the lease may have expired. */
    void (*check_lease)(Group *group);
    bool (*check_leads)(const Group *group, Error *error);
    /* Called for each command of the batch, before it is applied. */
    void (*record)(Group *group, const Command *command, const Peer *peer);
    /* Begins to append the recorded commands to the journal. If it returns true, it must later call
     * commit_finish_append from the loop. If it returns false, there is nothing to wait for. */
    bool (*begin_append)(Group *group);
    /* Called when a batch could not be appended or stored. */
    void (*step_down)(Group *group, const char *reason);
    Group *group;
} Replication;

void commit_set_replication(Committer *committer, Replication replication);
bool commit_is_replicated(const Committer *committer);

/* `failure` is NULL if the batch is in the journal. */
void commit_finish_append(Committer *committer, const Error *failure);

/* --- For a standby, which has no batches: it begins each transaction with store_begin --- */

/* Applies a command from the journal. It finds the method by `method_name`. Returns false if the
 * command is not understood. The handler may refuse it, as it did on the leader. */
bool commit_repeat(Committer *committer, const char *method_name, Command command,
                   const Peer *peer);

/* Stores the changes that the engine has made outside any command. */
void commit_save_changes(Committer *committer);

/* Commits the transaction. After a failure, writes are refused and the engine may be replaced. */
bool commit_transaction(Committer *committer);

/* Loads the engine again. If the database cannot be read, the process exits. */
void commit_reload_engine(Committer *committer);
