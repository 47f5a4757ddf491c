/* Turns a frame into a call. It unpacks and checks the request, asks the guards, and runs the
 * handler: a read on the durable state, and a write within the commit path. */
#include "daemon/commit/site_settings.h"
#include "daemon/reads/scan.h"
#include "daemon/wiring.h"
#include "proto/codec/message.h"

enum {
    KEY_LENGTH_MAX = 64
};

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
    call->request = arena_unpack(call->arena, method->request_type, request->body);
    if (call->arena->is_over_limit) {
        return FAIL(
            call->error, ERROR_INVALID_ARGUMENT,
            "the body has too many parts: unpacked, it is over the limit of %d MiB; split it",
            ARENA_UNPACKED_MIB_MAX);
    }
    if (call->request == NULL) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the body is not a %s; check how it was packed", method->request_type->name);
    }
    call->response = arena_message(call->arena, method->response_type);
    return text_check_message(call->request, method->kind != METHOD_REPORTS_ITEMS, call->error);
}

/* Returns NULL if the request is refused as it stands. */
static const Method *read_request(Daemon *daemon, Call *call, const Fairshare__V1__Request *request)
{
    Method *method = text_check_message(&request->base, false, call->error)
                         ? method_find_public(&daemon->methods, request->method, call->error)
                         : NULL;
    call->address.counts = method != NULL ? &method->replies : &daemon->methods.unknown_replies;
    bool is_taken =
        method != NULL && guard_check_web_user(call, method) && unpack_body(call, method, request);
    return is_taken ? method : NULL;
}

static bool authorize(const Daemon *daemon, const Call *call, Guard *guard)
{
    return guard == for_anybody ||
           (guard_check_name(call) &&
            group_check_caller(daemon->parts.group, call, guard == for_users) &&
            (rights_include(&call->rights, ROLE_ADMINISTRATOR) || guard(call)));
}

/* The commit path must be idle, so that the read sees only what is on disk. */
static void run_read(Daemon *daemon, Call *call, const Method *method)
{
    commit_catch_up(daemon->committer);
    /* A failed commit has replaced these since the call began. */
    call->engine = commit_engine(daemon->committer);
    call->site = engine_site(call->engine);
    call->sequence = commit_sequence(daemon->committer);
    call->rights = rights_of(call->roles, &call->peer->caller);
    call->database->is_read_only = true;
    bool is_answered = authorize(daemon, call, method->guard) &&
                       scan_run_method(daemon->parts.analysis.tasks, call, method);
    call->database->is_read_only = false;
    Reply reply = {.error = is_answered ? NULL : call->error};
    if (!database_check(call->database, call->error)) {
        error_add_context(call->error, "cannot read the database");
        reply.error = call->error;
    }
    if (call->answer == ANSWER_NOW) {
        reply.body = reply.error == NULL ? arena_pack(call->arena, call->response) : reply.body;
        reply_send(daemon->connections, call->address, &reply);
    }
}

static bool admit_write(Daemon *daemon, Call *call, const Method *method)
{
    return authorize(daemon, call, method->guard) &&
           (!call->is_guest || quota_check(&daemon->quotas, call->author,
                                           commit_time(daemon->committer), call->error)) &&
           clock_watch_admit(daemon->parts.clock_watch, call) &&
           (method->kind != METHOD_GOVERNS || method->handler(call, method->part));
}

static bool apply_write(Daemon *daemon, Call *call, Command *command)
{
    /* This comes first: a repeat gets its reply even if the write would be refused by now. */
    bool is_accepted = false;
    if (commit_find_repeat(daemon->committer, call, command, &is_accepted)) {
        return is_accepted;
    }
    if (!admit_write(daemon, call, command->method) ||
        !zone_tables_prepare(daemon->committer, call->request, call->error) ||
        !commit_open(daemon->committer, call->error)) {
        return false;
    }
    is_accepted = commit_apply(daemon->committer, call, command);
    if (call->is_guest) {
        size_t reply_size = is_accepted ? command->response.len : strlen(call->error->message);
        quota_spend(&daemon->quotas, call->author,
                    protobuf_c_message_get_packed_size(call->request) + reply_size);
    }
    return is_accepted;
}

static void run_write(Daemon *daemon, Call *call, const Method *method,
                      const Fairshare__V1__Request *request)
{
    Group *group = daemon->parts.group;
    bool governs = method->kind == METHOD_GOVERNS;
    Command command = {method, request->key, .body = request->body};
    bool is_accepted =
        (governs || group_check_leads(group, call->error)) && apply_write(daemon, call, &command);
    commit_hold_reply(
        daemon->committer, call->address,
        &(Reply){.error = is_accepted ? NULL : call->error, .body = command.response});
    if (governs && group != NULL) {
        group_follow_up(group);
    }
}

static FrameVerdict take_request(Daemon *daemon, const Peer *peer,
                                 const Fairshare__V1__Request *request)
{
    if (commit_is_appending(daemon->committer)) {
        return FRAME_POSTPONED;
    }
    Error error;
    Call call = commit_begin_call(daemon->committer, peer, &daemon->arena, &error);
    call.address.request_id = request->id;
    const Method *method = read_request(daemon, &call, request);
    if (method != NULL && !only_reads(method, call.request)) {
        run_write(daemon, &call, method, request);
        return FRAME_TAKEN;
    }
    /* Any other reply is sent at once, so the replies to earlier writes must go first. */
    if (!commit_flush(daemon->committer)) {
        return FRAME_POSTPONED;
    }
    if (method != NULL) {
        run_read(daemon, &call, method);
    } else {
        reply_send(daemon->connections, call.address, &(Reply){.error = &error});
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
    } else if (text_check_message(&request->base, false, &error)) {
        sign_in_with(daemon->parts.authenticator, peer, request->authorization, &daemon->arena);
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
        verdict = commit_flush(daemon->committer) ? FRAME_TAKEN : FRAME_POSTPONED;
        if (verdict == FRAME_TAKEN) {
            take_authorization(daemon, peer, is_first, request);
        }
    } else if (request != NULL && request->id != 0) {
        verdict = take_request(daemon, peer, request);
    } else if (request != NULL && request->wants_heartbeats) {
        connection_ask_for_heartbeats(daemon->connections, peer->connection_id);
        verdict = FRAME_TAKEN;
    }
    arena_reset(&daemon->arena);
    return verdict;
}

static void on_open(void *context, const Peer *peer)
{
    const Daemon *daemon = context;
    sign_in_on_arrival(daemon->parts.authenticator, peer);
}

static bool has_precedence(void *context, const Caller *caller)
{
    const Daemon *daemon = context;
    Rights rights = rights_of(&store_cache(daemon->store)->roles, caller);
    return rights_give_precedence(&rights);
}

static void flush(void *context)
{
    const Daemon *daemon = context;
    commit_flush(daemon->committer);
}

FrameHandler dispatch_frame_handler(Daemon *daemon)
{
    return (FrameHandler){on_open, has_precedence, take_frame, flush, .context = daemon};
}
