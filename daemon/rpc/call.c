#include "daemon/rpc/call.h"

#include "daemon/daemon.h"

Promise call_promise(Call *call)
{
    call->answer = ANSWER_LATER;
    connection_set_paused(&call->daemon->connections, call->address.connection_id, true);
    return (Promise){&call->daemon->connections, call->address};
}

void promise_keep(const Promise *promise, const Reply *reply)
{
    reply_send(promise->connections, promise->address, reply);
    connection_set_paused(promise->connections, promise->address.connection_id, false);
}
