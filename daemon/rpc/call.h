/* One call of a method, as its guard and its handler see it, and the table that finds the method.
 *
 * A handler reads `request`, works on the engine, reads the database, and fills in `response`. It
 * cannot write to the database: the commit path stores the engine's change set, and what the
 * handler lists in `changes`. Nor does it send the reply. It has three ways to do more than that:
 *
 * - A write with several steps names its next step with call_continue.
 * - A read whose answer takes long takes over the reply with call_defer.
 * - A read that cannot begin yet sets ANSWER_POSTPONED.
 *
 * A write's handler also runs on each standby, so it must be deterministic. It may depend only on
 * the request, the caller's name and roles, the engine and the database. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "daemon/net/connection.h"
#include "daemon/store/store.h"

typedef struct Call Call;

/* Returns false, with call->error set, to refuse the call. A write must then have changed nothing.
 * `part` is the part of the daemon that the table of methods names for the method. */
typedef bool Handler(Call *call, void *part);

/* A later step of a write. It cannot refuse the call. */
typedef void WriteStep(Call *call, void *state);

typedef enum {
    ANSWER_NOW,       /* the response or the error is sent when the handler returns */
    ANSWER_LATER,     /* the handler has taken over the reply */
    ANSWER_POSTPONED, /* nothing was done, and the request is handled again when a child ends */
} Answer;

struct Call {
    /* The state. Do not keep a pointer into the engine after the call: it may be replaced. */
    Engine *engine;   /* advanced to the present */
    const Site *site; /* the engine's records */
    int64_t sequence; /* the number of the latest write, which is this call if it is a write */
    const Clock *clock;
    Database *database;  /* read-only. A write sees the open transaction, and a read the disk. */
    IdRange *unused_ids; /* for job_history_load */
    const Roles *roles;

    /* The caller. */
    const Peer *peer;
    const char *author; /* the caller's name */
    Rights rights;      /* out of date after a change of roles */
    bool is_guest;      /* neither an administrator nor a resource manager, so served after them */
    Connections *connections;
    ReplyAddress address;

    Arena *arena; /* lasts until the response is packed */
    const void *request;
    void *response; /* empty at first; NULL in a command that the daemon issues itself */
    Error *error;
    StoreChanges changes; /* of a write, besides those that the engine lists */
    Answer answer;        /* only a read may change it */

    WriteStep *next_step; /* see call_continue */
    void *step_state;
};

/* Ends the current step of a write. The commit path stores the changes in the open
 * transaction, and then calls `step`. So the step finds the earlier steps' rows in the database.
 * `state` must outlast the current step: allocate it from the call's arena. A dry run is run as a
 * read, and so has no further steps. */
static inline void call_continue(Call *call, WriteStep *step, void *state)
{
    call->next_step = step;
    call->step_state = state;
}

/* A reply that is still to be sent. The connection's later requests wait until it has been. */
typedef struct {
    Connections *connections;
    ReplyAddress address;
} DeferredReply;

DeferredReply call_defer(Call *call);
void deferred_reply_send(const DeferredReply *deferred, const Reply *reply);

/* --- The table of methods. It serves every transport. Its rows are in methods/table.h. --- */

/* Decides who may make a call. It returns false, with call->error set, to refuse. */
typedef bool Guard(const Call *call);

/* A write whose request sets dry_run is run as a read, under the same guard. */
typedef enum {
    METHOD_READS,
    METHOD_EXPORTS,     /* reads, and makes a link or a file; closed to the status page */
    METHOD_SCANS,       /* reads much of the engine, so on a large site it runs in a child */
    METHOD_SIMULATES,   /* tries jobs out, so it always runs in a child, on a copy of the engine */
    METHOD_ADMINISTERS, /* writes, and goes in the audit log */
    METHOD_REPORTS,     /* writes what a cluster reports, which has its own history */
    METHOD_REPORTS_ITEMS, /* the same, but the handler checks the text of each item by itself */
    METHOD_GOVERNS,       /* changes who leads, or confirms a member's clock. The handler runs on
                             that member only, and the command is just the audit record. */
} MethodKind;

typedef struct {
    const char *name;
    MethodKind kind;
    Guard *guard;
    Handler *handler;
    void *part;
    const ProtobufCMessageDescriptor *request_type;
    const ProtobufCMessageDescriptor *response_type; /* NULL if only the daemon may issue it */
    ReplyCounts replies;
} Method;

/* Empty when zeroed. It does not change once it has been filled. */
typedef struct {
    ARRAY(Method) rows;
    ReplyCounts unknown_replies; /* to requests that name no method */
} MethodTable;

static inline bool method_only_reads(const Method *method)
{
    return method->kind == METHOD_READS || method->kind == METHOD_EXPORTS ||
           method->kind == METHOD_SCANS || method->kind == METHOD_SIMULATES;
}

/* Finds any row, even one that only the daemon may issue. Returns NULL for an unknown name. */
Method *method_find(const MethodTable *table, const char *name);

/* Finds a method that a client may call. Returns NULL, with an error, for any other name. */
Method *method_find_public(const MethodTable *table, const char *name, Error *error);
