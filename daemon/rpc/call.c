#include "daemon/rpc/call.h"

#include "daemon/api/service.h"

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

Method *method_find(const MethodTable *table, const char *name)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        if (strcmp(name, table->rows.items[i].name) == 0) {
            return &table->rows.items[i];
        }
    }
    return NULL;
}

Method *method_find_public(const MethodTable *table, const char *name, Error *error)
{
    Method *method = method_find(table, name);
    if (method != NULL && method->response_type != NULL) {
        return method;
    }
    if (service_find_method(name, error) != NULL) {
        error_set(error, ERROR_UNIMPLEMENTED, "%s has no row in the table of methods", name);
    }
    return NULL;
}
