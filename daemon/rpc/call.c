#include "daemon/rpc/call.h"

#include "daemon/daemon.h"

Call call_begin(Daemon *daemon, const Peer *peer, Error *error)
{
    Rights rights = rights_of(store_roles(daemon->store), &peer->caller);
    return (Call){
        .daemon = daemon,
        .engine = daemon->engine,
        .arena = &daemon->arena,
        .peer = peer,
        .author = peer->caller.name,
        .rights = rights,
        .is_guest = !rights_give_precedence(&rights),
        .address.connection_id = peer->connection_id,
        .error = error,
    };
}

bool call_consult(const Call *call, Handler *handler, const void *request, void *response)
{
    Call inner = *call;
    inner.request = request;
    inner.response = response;
    return handler(&inner);
}

DeferredReply call_defer(Call *call)
{
    call->answer = ANSWER_LATER;
    connection_set_paused(call->daemon->connections, call->address.connection_id, true);
    return (DeferredReply){call->daemon->connections, call->address};
}

void deferred_reply_send(const DeferredReply *deferred, const Reply *reply)
{
    reply_send(deferred->connections, deferred->address, reply);
    connection_set_paused(deferred->connections, deferred->address.connection_id, false);
}
