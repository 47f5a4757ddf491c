#include "daemon/dispatch.h"

#include "daemon/auth/sign_in.h"
#include "daemon/auth/web_sessions.h"
#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/reads/scan.h"
#include "daemon/standby/leader.h"
#include "proto/codec/message.h"

enum {
    KEY_LENGTH_MAX = 64
};

static bool check_text(const void *message, bool deep, Error *error)
{
    Error problem;
    return text_check_message(message, deep, &problem) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s", problem.message);
}

static bool only_reads(const Method *method, const ProtobufCMessage *request)
{
    const ProtobufCFieldDescriptor *dry_run =
        protobuf_c_message_descriptor_get_field_by_name(request->descriptor, "dry_run");
    return method_only_reads(method) ||
           (dry_run != NULL && *(const protobuf_c_boolean *)field_value(request, dry_run, 0));
}

static bool unpack_body(Call *call, const Method *method, const Fairshare__V1__Request *request)
{
    if (strlen(request->key) > KEY_LENGTH_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the key is longer than %d bytes; shorten it", KEY_LENGTH_MAX);
    }
    const ProtobufCMethodDescriptor *descriptor = method_descriptor(method);
    call->request = arena_unpack(call->arena, descriptor->input, request->body);
    if (call->arena->is_over_limit) {
        return FAIL(
            call->error, ERROR_INVALID_ARGUMENT,
            "the body has too many parts: unpacked, it is over the limit of %d MiB; split it",
            ARENA_UNPACKED_MIB_MAX);
    }
    if (call->request == NULL) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the body is not a %s; check how it was packed", descriptor->input->name);
    }
    call->response = arena_message(call->arena, descriptor->output);
    return check_text(call->request, method->kind != METHOD_REPORTS_ITEMS, call->error);
}

/* NULL if the request is refused as it stands. */
static const Method *read_request(Call *call, const Fairshare__V1__Request *request)
{
    const Method *method =
        check_text(request, false, call->error) ? method_find(request->method, call->error) : NULL;
    call->address.counts = &call->daemon->counters.replies[method_place(method)];
    bool is_taken = method != NULL && web_sessions_check_method(call, method) &&
                    unpack_body(call, method, request);
    return is_taken ? method : NULL;
}

/* A read sees only what is on disk. The commit may replace the engine and the roles. */
static void run_read(Call *call, const Method *method)
{
    Daemon *daemon = call->daemon;
    daemon_catch_up(daemon);
    call->engine = daemon->engine;
    call->rights = rights_of(store_roles(daemon->store), &call->peer->caller);
    bool is_answered =
        guard_check(method->guard, call) &&
        (method->kind == METHOD_SCANS ? scan_answer(call, method->handler) : method->handler(call));
    Reply reply = {.error = is_answered ? NULL : call->error};
    if (!database_check(store_database(daemon->store), call->error)) {
        error_add_context(call->error, "cannot read the database");
        reply.error = call->error;
    }
    if (call->answer == ANSWER_NOW) {
        reply.body = reply.error == NULL ? arena_pack(call->arena, call->response) : reply.body;
        reply_send(daemon->connections, call->address, &reply);
    }
}

static void run_write(Call *call, const Method *method, const Fairshare__V1__Request *request)
{
    Group *group = call->daemon->group;
    bool governs = method->kind == METHOD_GOVERNS;
    Write write = {.key = request->key, .body = request->body};
    bool is_accepted =
        (governs || group_check_leads(group, call->error)) && command_apply(call, method, &write);
    batch_hold_reply(call->daemon, call->address,
                     &(Reply){.error = is_accepted ? NULL : call->error, .body = write.response});
    if (governs && group != NULL) {
        leader_follow_up(group);
    }
}

static FrameVerdict take_request(Daemon *daemon, const Peer *peer,
                                 const Fairshare__V1__Request *request)
{
    Error error;
    Call call = call_begin(daemon, peer, &error);
    call.address.request_id = request->id;
    const Method *method = read_request(&call, request);
    if (method == NULL) {
        batch_commit(daemon); /* keeps the replies in order */
        reply_send(daemon->connections, call.address, &(Reply){.error = &error});
    } else if (only_reads(method, call.request)) {
        run_read(&call, method);
    } else {
        run_write(&call, method, request);
    }
    return call.answer == ANSWER_POSTPONED ? FRAME_POSTPONED : FRAME_TAKEN;
}

static void take_authorization(Daemon *daemon, const Peer *peer, bool is_first,
                               const Fairshare__V1__Request *request)
{
    static const char *const alone[] = {"authorization", NULL};
    Error error;
    if (!is_first || !message_sets_only(&request->base, alone)) {
        error_set(&error, ERROR_INVALID_ARGUMENT,
                  "an authorization comes alone, in the first frame; see frame.proto");
    } else if (check_text(request, false, &error)) {
        sign_in_with(daemon, peer, request->authorization);
        return;
    }
    connection_refuse(daemon->connections, peer->connection_id, &error);
}

static FrameVerdict take_frame(void *context, const Peer *peer, bool is_first,
                               ProtobufCBinaryData message)
{
    Daemon *daemon = context;
    const Fairshare__V1__Request *request =
        arena_unpack(&daemon->arena, &fairshare__v1__request__descriptor, message);
    FrameVerdict verdict = FRAME_UNREADABLE;
    if (request != NULL && text_is_given(request->authorization)) {
        take_authorization(daemon, peer, is_first, request);
        verdict = FRAME_TAKEN;
    } else if (request != NULL && request->id != 0) {
        verdict = take_request(daemon, peer, request);
    } else if (request != NULL && request->wants_heartbeats) {
        connection_ask_for_heartbeats(daemon->connections, peer->connection_id);
        verdict = FRAME_TAKEN;
    }
    arena_reset(&daemon->arena);
    return verdict;
}

static void greet(void *context, const Peer *peer)
{
    sign_in_on_arrival(context, peer);
}

static bool has_precedence(void *context, const Caller *caller)
{
    const Daemon *daemon = context;
    Rights rights = rights_of(store_roles(daemon->store), caller);
    return rights_give_precedence(&rights);
}

static void flush(void *context)
{
    batch_commit(context);
}

FrameHandler dispatch_frame_handler(Daemon *daemon)
{
    return (FrameHandler){greet, has_precedence, take_frame, flush, .context = daemon};
}
