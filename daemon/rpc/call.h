/* One call, as its handler sees it. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "daemon/identity/roles.h"
#include "daemon/net/reply.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

typedef enum {
    ANSWER_NOW,       /* with the response or the error, when the handler returns */
    ANSWER_LATER,     /* the handler has taken the address */
    ANSWER_POSTPONED, /* nothing was done: handle the request again when a task has ended */
} Answer;

typedef struct {
    struct Daemon *daemon;
    Engine *engine; /* advanced to the present */
    Arena *arena;   /* lasts until the handler's answer is packed */
    const Peer *peer;
    const char *author; /* the caller's name */
    Rights rights;      /* stale after a commit, or a change of roles */
    bool is_guest;      /* whose work yields to that of administrators and resource managers */
    ReplyAddress address;

    const void *request;
    void *response; /* empty at first; NULL for a command that the daemon issues itself */
    Error *error;
    Answer answer; /* only a read may change it */
} Call;

/* Returns false, with call->error set, to refuse. A write must then have changed nothing. */
typedef bool Handler(Call *call);

/* A call by that peer, with the engine as it stands and no request yet. */
Call call_begin(struct Daemon *daemon, const Peer *peer, Error *error);

/* Runs another method's handler, which must answer at once, for the same caller. */
bool call_consult(const Call *call, Handler *handler, const void *request, void *response);

/* An answer that is still to come. Its connection's later requests wait for it. */
typedef struct {
    Connections *connections;
    ReplyAddress address;
} DeferredReply;

DeferredReply call_defer(Call *call);
void deferred_reply_send(const DeferredReply *deferred, const Reply *reply);
