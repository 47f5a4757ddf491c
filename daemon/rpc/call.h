/* One call of a method, as its guard and its handler see it.
 *
 * A handler reads `request`, works on the engine or reads the database, and fills in `response`. It
 * never commits, and never sends the reply itself. It has three ways to do more than that:
 *
 * - A write with several steps names its next step with call_continue.
 * - A read whose answer takes long takes over the reply with call_defer.
 * - A read that cannot begin yet sets ANSWER_POSTPONED.
 *
 * A write's handler also runs on each standby, so it must be deterministic. It may depend only on
 * the request, the caller's name and roles, the engine and the database. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "daemon/identity/roles.h"
#include "daemon/net/reply.h"
#include "daemon/store/store.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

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
    Database *database; /* a write sees the open transaction; a read sees what is on disk */
    Store *store;       /* for the roles, and the other tables that the store keeps in memory */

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
    Answer answer; /* only a read may change it */

    WriteStep *next_step; /* see call_continue */
    void *step_state;
};

/* Ends the current step of a write. The commit path stores the engine's change set in the open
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
