#include "daemon/rpc/call.h"

DeferredReply call_defer(Call *call)
{
    call->answer = ANSWER_LATER;
    connection_set_paused(call->connections, call->address.connection_id, true);
    return (DeferredReply){call->connections, call->address};
}

void deferred_reply_send(const DeferredReply *deferred, const Reply *reply)
{
    reply_send(deferred->connections, deferred->address, reply);
    connection_set_paused(deferred->connections, deferred->address.connection_id, false);
}
