#include "daemon/rpc/dispatch.h"

#include <unistd.h>

#include "daemon/checksum.h"
#include "daemon/daemon.h"
#include "daemon/rpc/command.h"
#include "daemon/rpc/methods.h"
#include "proto/codec/text.h"

enum {
    KEY_LENGTH_MAX = 64
};

static bool check_text(const void *message, bool deep, Error *error)
{
    Problem problem;
    return text_check_message(message, deep, &problem) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s", problem.text);
}

static bool only_reads(const Method *method, const ProtobufCMessage *request)
{
    const ProtobufCFieldDescriptor *dry_run =
        protobuf_c_message_descriptor_get_field_by_name(request->descriptor, "dry_run");
    return method->kind == METHOD_READS ||
           (dry_run != NULL && *(const protobuf_c_boolean *)field_value(request, dry_run, 0));
}

static bool check_caller(const Call *call, const Method *method, const Peer *peer)
{
    Error *error = call->error;
    if (!only_reads(method, call->request) && !peer->may_write) {
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "user %u may only read; make changes as root or as the daemon's user, %u",
                    peer->uid, geteuid());
    }
    return true;
}

static bool unpack_body(Call *call, const Method *method, const Fairshare__V1__Request *request)
{
    if (strlen(request->key) > KEY_LENGTH_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the key is longer than %d bytes; shorten it", KEY_LENGTH_MAX);
    }
    const ProtobufCMethodDescriptor *descriptor = method_descriptor(method);
    call->request = arena_unpack(call->arena, descriptor->input, request->body);
    if (call->request == NULL) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the body is not a %s, or has too many parts; check how it was packed",
                    descriptor->input->name);
    }
    call->response = arena_message(call->arena, descriptor->output);
    return check_text(call->request, method->kind != METHOD_WRITES_ITEMS, call->error);
}

/* NULL if the request is refused as it stands. */
static const Method *admit(Call *call, const Peer *peer, const Fairshare__V1__Request *request)
{
    if (!check_text(request, false, call->error)) {
        return NULL;
    }
    const Method *method = method_find(request->method, call->error);
    if (method == NULL || !unpack_body(call, method, request) ||
        !check_caller(call, method, peer)) {
        return NULL;
    }
    return method;
}

/* A read sees only what is on disk. */
static void run_read(Call *call, const Method *method)
{
    daemon_catch_up(call->daemon);
    call->engine = call->daemon->engine;
    Reply reply = {.error = method->handler(call) ? NULL : call->error};
    if (!database_check(&call->daemon->store->database, call->error)) {
        error_add_context(call->error, "cannot read the database");
        reply.error = call->error;
    }
    if (call->answer == ANSWER_NOW) {
        reply.body = reply.error == NULL ? arena_pack(call->arena, call->response) : reply.body;
        reply_send(&call->daemon->connections, call->address, &reply);
    }
}

static void run_write(Call *call, const Method *method, const Fairshare__V1__Request *request)
{
    uint64_t checksum = checksum_add(CHECKSUM_EMPTY, method->name, strlen(method->name));
    Retry retry = {
        .key = request->key,
        .request_checksum = (int64_t)checksum_add(checksum, request->body.data, request->body.len),
    };
    Reply reply = {.error = command_apply(call, method->handler, &retry) ? NULL : call->error};
    reply.body = retry.response;
    batch_hold_reply(call->daemon, call->address, &reply);
}

static FrameVerdict take_request(Daemon *daemon, const Peer *peer,
                                 const Fairshare__V1__Request *request)
{
    Error error;
    Call call = {
        .daemon = daemon,
        .arena = &daemon->arena,
        .caller_uid = peer->uid,
        .author = peer->uid == 0 ? "root" : daemon->user_name.text,
        .address = {peer->connection_id, request->id},
        .error = &error,
    };
    const Method *method = admit(&call, peer, request);
    if (method == NULL) {
        batch_commit(daemon); /* keeps the replies in order */
        reply_send(&daemon->connections, call.address, &(Reply){.error = &error});
    } else if (only_reads(method, call.request)) {
        run_read(&call, method);
    } else {
        run_write(&call, method, request);
    }
    return call.answer == ANSWER_POSTPONED ? FRAME_POSTPONED : FRAME_TAKEN;
}

static FrameVerdict take_frame(void *context, const Peer *peer, ProtobufCBinaryData message)
{
    Daemon *daemon = context;
    const Fairshare__V1__Request *request =
        arena_unpack(&daemon->arena, &fairshare__v1__request__descriptor, message);
    FrameVerdict verdict = FRAME_UNREADABLE;
    if (request != NULL && request->id != 0) {
        verdict = take_request(daemon, peer, request);
    }
    arena_reset(&daemon->arena);
    return verdict;
}

static void flush(void *context)
{
    batch_commit(context);
}

Receiver dispatch_receiver(Daemon *daemon)
{
    return (Receiver){.take_frame = take_frame, .flush = flush, .context = daemon};
}
