#include "daemon/commit/command.h"

#include "daemon/daemon.h"
#include "daemon/os/checksum.h"
#include "daemon/store/access.h"
#include "daemon/store/request_keys.h"
#include "daemon/store/store.h"

enum {
    JOURNAL_BYTES_PER_WORK = 512 /* so that a batch is committed at about a MiB */
};

static Origin origin_of(const Call *call)
{
    return (Origin){call->daemon->sequence, &call->peer->caller};
}

void command_save_changes(const Call *call)
{
    store_save(call->daemon->store, call->engine, call->author);
    call->daemon->batch.work++;
}

static int64_t checksum_of(const Method *method, const Write *write)
{
    uint64_t checksum = checksum_add(CHECKSUM_EMPTY, method->name, strlen(method->name));
    return (int64_t)checksum_add(checksum, write->body.data, write->body.len);
}

static bool repeat_reply(const Call *call, const Method *method, Write *write,
                         const KeyedReply *first)
{
    if (first->request_checksum != checksum_of(method, write)) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the key '%s' was used for another request; give each write its own",
                    write->key);
    }
    if (first->error_code != ERROR_NONE) {
        return FAIL(call->error, first->error_code, "%s", (const char *)first->reply.data);
    }
    write->response = first->reply;
    return true;
}

static void remember_reply(const Call *call, const Method *method, const Write *write,
                           bool accepted)
{
    KeyedReply reply = {.request_checksum = checksum_of(method, write), .reply = write->response};
    if (!accepted) {
        reply.error_code = call->error->code;
        reply.reply.data = (uint8_t *)call->error->message;
        reply.reply.len = strlen(call->error->message);
    }
    request_key_save(store_request_keys(call->daemon->store), origin_of(call),
                     engine_now(call->engine), write->key, &reply);
}

bool command_execute(Call *call, const Method *method, Write *write, int64_t time)
{
    Daemon *daemon = call->daemon;
    daemon->sequence++;
    engine_advance(call->engine, time);
    bool accepted = method->kind == METHOD_GOVERNS || method->handler(call);
    store_save(daemon->store, call->engine, call->author);
    if (accepted && (method->kind == METHOD_ADMINISTERS || method->kind == METHOD_GOVERNS)) {
        audit_save(store_database(daemon->store),
                   &(AuditedChange){daemon->sequence, engine_now(call->engine), call->peer,
                                    method->name, call->request});
    }
    if (accepted && call->response != NULL) {
        write->response = arena_pack(call->arena, call->response);
    }
    if (text_is_given(write->key)) {
        remember_reply(call, method, write, accepted);
    }
    request_keys_prune(store_request_keys(daemon->store), daemon->sequence,
                       engine_now(call->engine));
    return accepted;
}

static bool check_caller(const Call *call, const Method *method)
{
    Daemon *daemon = call->daemon;
    return guard_check(method->guard, call) &&
           (!call->is_guest ||
            quota_check(&daemon->quotas, call->author, daemon_time(daemon), call->error));
}

static void record(const Call *call, const Method *method, const Write *write, int64_t time)
{
    Fairshared__Command command = FAIRSHARED__COMMAND__INIT;
    command.time = time;
    command.method = (char *)method->name;
    command.key = (char *)write->key;
    command.body = write->body;
    recorder_add(&call->daemon->group->recorder, command, call->peer);
    call->daemon->batch.work += write->body.len / JOURNAL_BYTES_PER_WORK;
}

bool command_apply(Call *call, const Method *method, Write *write)
{
    Daemon *daemon = call->daemon;
    KeyedReply first;
    if (text_is_given(write->key) &&
        request_key_find(store_request_keys(daemon->store), &call->peer->caller, write->key,
                         call->arena, &first)) {
        return repeat_reply(call, method, write, &first);
    }
    clock_watch_look(daemon);
    /* Only now: a repeat gets its reply even if the write would be refused by this time. */
    bool is_from_client = call->response != NULL;
    if ((is_from_client && !(check_caller(call, method) && clock_watch_admit(call))) ||
        (method->kind == METHOD_GOVERNS && !method->handler(call)) ||
        !batch_open(daemon, call->error)) {
        return false;
    }
    int64_t time = daemon_time(daemon);
    if (daemon->group != NULL) {
        record(call, method, write, time);
    }
    bool accepted = command_execute(call, method, write, time);
    if (is_from_client && call->is_guest) {
        size_t reply_size = accepted ? write->response.len : strlen(call->error->message);
        quota_spend(&daemon->quotas, call->author,
                    protobuf_c_message_get_packed_size(call->request) + reply_size);
    }
    return accepted;
}

bool command_issue(Daemon *daemon, const Method *method, const ProtobufCMessage *request,
                   Error *error)
{
    Peer itself = {.caller = daemon->self};
    itself.caller.auth = AUTH_NONE;
    Call call = call_begin(daemon, &itself, error);
    call.request = request;
    Write write = {.key = "", .body = arena_pack(call.arena, request)};
    return command_apply(&call, method, &write);
}
