#include "daemon/rpc/command.h"

#include "daemon/daemon.h"
#include "daemon/store/audit_rows.h"
#include "daemon/store/request_keys.h"
#include "daemon/store/save.h"

static Origin origin_of(const Call *call)
{
    return (Origin){call->daemon->sequence, &call->peer->caller};
}

void command_save_changes(const Call *call)
{
    store_save(call->daemon->store, call->engine, call->author);
    call->daemon->batch.work++;
}

static bool repeat_reply(const Call *call, Retry *retry, const KeyedReply *first)
{
    if (first->request_checksum != retry->request_checksum) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the key '%s' was used for another request; give each write its own",
                    retry->key);
    }
    if (first->error_code != ERROR_NONE) {
        return FAIL(call->error, first->error_code, "%s", (const char *)first->reply.data);
    }
    retry->response = first->reply;
    return true;
}

static void remember_reply(const Call *call, const Retry *retry, bool accepted)
{
    KeyedReply reply = {.request_checksum = retry->request_checksum, .reply = retry->response};
    if (!accepted) {
        reply.error_code = call->error->code;
        reply.reply.data = (uint8_t *)call->error->message;
        reply.reply.len = strlen(call->error->message);
    }
    request_key_save(call->daemon->store, origin_of(call), call->engine->now, retry->key, &reply);
}

static bool check_caller(const Call *call, const Method *method)
{
    Daemon *daemon = call->daemon;
    return guard_check(method->guard, call) &&
           (!call->is_guest ||
            quota_check(&daemon->quotas, call->author, daemon_time(daemon), call->error));
}

bool command_apply(Call *call, const Method *method, Retry *retry)
{
    Daemon *daemon = call->daemon;
    bool is_keyed = retry != NULL && text_is_given(retry->key);
    KeyedReply first;
    if (is_keyed &&
        request_key_find(daemon->store, &call->peer->caller, retry->key, call->arena, &first)) {
        return repeat_reply(call, retry, &first);
    }
    /* Only now: a repeat gets its reply even if the write would be refused by this time. */
    if ((retry != NULL && !check_caller(call, method)) || !batch_open(daemon, call->error)) {
        return false;
    }

    daemon->sequence++;
    engine_advance(call->engine, clock_now(&daemon->clock));
    bool accepted = method->handler(call);
    store_save(daemon->store, call->engine, call->author);
    if (accepted && method->kind == METHOD_ADMINISTERS) {
        audit_save(&daemon->store->database,
                   &(AuditedChange){daemon->sequence, call->engine->now, call->peer, method->name,
                                    call->request});
    }
    if (retry != NULL && accepted) {
        retry->response = arena_pack(call->arena, call->response);
    }
    if (retry != NULL && call->is_guest) {
        size_t reply_size = accepted ? retry->response.len : strlen(call->error->message);
        quota_spend(&daemon->quotas, call->author,
                    protobuf_c_message_get_packed_size(call->request) + reply_size);
    }
    if (is_keyed) {
        remember_reply(call, retry, accepted);
    }
    request_keys_prune(daemon->store, daemon->sequence, call->engine->now);
    return accepted;
}
