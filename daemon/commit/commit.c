#include "daemon/commit/commit.h"

#include <assert.h>
#include <unistd.h>

#include "daemon/os/checksum.h"
#include "daemon/os/log.h"

enum {
    WORK_MAX = 2048,              /* in one batch: 1,024 requests of one event each */
    JOURNAL_BYTES_PER_WORK = 512, /* so that a leader's batch is committed at about a MiB */
    AGE_MAX_MS = 20,
    PROBE_INTERVAL_MS = 200,
};

#define MAY_BE_STORED                                                                              \
    "; the first that were refused may have been stored, and would then show after a restart, so " \
    "check before repeating one under a new key"

typedef enum {
    BATCH_NONE,
    BATCH_OPEN,
    BATCH_APPENDING,
} BatchState;

typedef struct {
    ReplyAddress address;
    size_t frame_size;
    ErrorCode code;
} HeldReply;

typedef struct {
    BatchState state;
    size_t work;        /* one for each request, and one for each step of a request */
    Clock clock_before; /* this and the next are restored if the commit fails */
    int64_t time_before;
    ARRAY(HeldReply) replies;
    struct evbuffer *frames; /* of those replies, in the same order */
    struct event *when_idle;
    struct event *when_old;
} Batch;

typedef struct {
    CommitCallback *callback;
    void *context;
} Closure;

struct Committer {
    CommitSetup parts;
    Engine *engine;
    int64_t sequence;
    Batch batch;
    Arena arena; /* of a command that has no client */

    Error refusal; /* why writes are refused; its code is ERROR_NONE if they are not */
    int64_t last_probe_ms;

    ARRAY(Closure) hooks[HOOK_COUNT];
    ARRAY(Closure) waiting;  /* in commit_then, the oldest first */
    Replication replication; /* zeroed for a single daemon */
};

static void run_hooks(const Committer *committer, CommitHook hook)
{
    for (size_t i = 0; i < committer->hooks[hook].count; i++) {
        Closure closure = committer->hooks[hook].items[i];
        closure.callback(closure.context);
    }
}

/* --- Opening a batch --- */

bool commit_check_writable(const Committer *committer, Error *error)
{
    if (committer->refusal.code != ERROR_NONE) {
        *error = committer->refusal;
        return false;
    }
    return true;
}

const Error *commit_refusal(const Committer *committer)
{
    return &committer->refusal;
}

void commit_refuse_writes(Committer *committer, const Error *reason)
{
    committer->refusal = *reason;
    log_message(LOG_ERR, "%s", reason->message);
}

bool commit_check_leads(const Committer *committer, Error *error)
{
    const Replication *replication = &committer->replication;
    return !commit_is_replicated(committer) || replication->check_leads(replication->group, error);
}

static bool confirm_lead(const Committer *committer, Error *error)
{
    if (commit_is_replicated(committer)) {
        committer->replication.check_lease(committer->replication.group);
    }
    return commit_check_leads(committer, error);
}

bool commit_check_files(Committer *committer)
{
    run_hooks(committer, HOOK_CHECK_FILES);
    return store_status(committer->parts.store)->files == FILES_IN_PLACE;
}

void commit_try_to_recover(Committer *committer)
{
    if (committer->refusal.code == ERROR_NONE ||
        clock_monotonic_ms() - committer->last_probe_ms < PROBE_INTERVAL_MS) {
        return;
    }
    if (commit_check_files(committer) && store_probe(committer->parts.store)) {
        committer->refusal.code = ERROR_NONE;
        log_message(LOG_INFO, "the database can be written again");
    }
    committer->last_probe_ms = clock_monotonic_ms();
}

bool commit_open(Committer *committer, Error *error)
{
    Batch *batch = &committer->batch;
    assert(batch->state != BATCH_APPENDING);
    if (batch->state == BATCH_OPEN) {
        return true;
    }
    commit_check_files(committer);
    commit_try_to_recover(committer);
    if (!confirm_lead(committer, error) || !commit_check_writable(committer, error)) {
        return false;
    }
    store_begin(committer->parts.store);
    batch->state = BATCH_OPEN;
    batch->work = 0;
    batch->clock_before = *committer->parts.clock;
    batch->time_before = engine_now(committer->engine);
    timer_start(batch->when_old, AGE_MAX_MS);
    event_active(batch->when_idle, 0, 0);
    return true;
}

/* --- Applying a command --- */

bool commit_is_appending(const Committer *committer)
{
    return committer->batch.state == BATCH_APPENDING;
}

Call commit_begin_call(const Committer *committer, const Peer *peer, Arena *arena, Error *error)
{
    const CommitSetup *parts = &committer->parts;
    Rights rights = rights_of(&store_cache(parts->store)->roles, &peer->caller);
    return (Call){
        .engine = committer->engine,
        .site = engine_site(committer->engine),
        .sequence = committer->sequence,
        .clock = parts->clock,
        .database = store_database(parts->store),
        .unused_ids = &store_cache(parts->store)->unused_ids,
        .roles = &store_cache(parts->store)->roles,
        .peer = peer,
        .author = peer->caller.name,
        .rights = rights,
        .is_guest = !rights_give_precedence(&rights),
        .connections = parts->connections,
        .address.connection_id = peer->connection_id,
        .arena = arena,
        .error = error,
    };
}

static int64_t checksum_of(const Command *command)
{
    const char *name = command->method->name;
    uint64_t checksum = checksum_add(CHECKSUM_EMPTY, name, strlen(name));
    return (int64_t)checksum_add(checksum, command->body.data, command->body.len);
}

bool commit_find_repeat(const Committer *committer, const Call *call, Command *command,
                        bool *is_accepted)
{
    KeyedReply first = {&call->peer->caller, .key = command->key};
    if (!text_is_given(command->key) ||
        !request_key_find(&store_cache(committer->parts.store)->keys, &first, call->arena)) {
        return false;
    }
    if (first.request_checksum != checksum_of(command)) {
        *is_accepted = FAIL(call->error, ERROR_INVALID_ARGUMENT,
                            "the key '%s' was used for another request; give each write its own",
                            command->key);
    } else if (first.error_code != ERROR_NONE) {
        *is_accepted = FAIL(call->error, first.error_code, "%s", (const char *)first.reply.data);
    } else {
        *is_accepted = true;
        command->response = first.reply;
    }
    return true;
}

static void save_reply_for_repeats(RequestKeys *keys, const Call *call, const Command *command,
                                   bool is_accepted)
{
    KeyedReply reply = {&call->peer->caller, command->key, call->sequence,
                        .request_checksum = checksum_of(command), .reply = command->response};
    if (!is_accepted) {
        reply.error_code = call->error->code;
        reply.reply.data = (uint8_t *)call->error->message;
        reply.reply.len = strlen(call->error->message);
    }
    request_key_save(keys, &reply, engine_now(call->engine));
}

/* Runs the handler and then its further steps, and stores the changes after each. */
static bool run_handler(Committer *committer, Call *call, const Method *method)
{
    call->database->is_read_only = true;
    bool is_accepted = method->kind == METHOD_GOVERNS || method->handler(call, method->part);
    for (;;) {
        call->database->is_read_only = false;
        store_save(committer->parts.store, call->engine, call->author, &call->changes);
        WriteStep *step = call->next_step;
        if (step == NULL) {
            return is_accepted;
        }
        call->next_step = NULL;
        call->database->is_read_only = true;
        step(call, call->step_state);
        committer->batch.work++;
    }
}

/* The leader and each standby run this for every command, and must write the same rows. */
static bool execute_command(Committer *committer, Call *call, Command *command)
{
    const Method *method = command->method;
    call->sequence = ++committer->sequence;
    engine_advance(call->engine, command->time);
    bool is_accepted = run_handler(committer, call, method);
    if (is_accepted && (method->kind == METHOD_ADMINISTERS || method->kind == METHOD_GOVERNS)) {
        audit_save(call->database, &(AuditedChange){call->sequence, engine_now(call->engine),
                                                    call->peer, method->name, call->request});
    }
    if (is_accepted && call->response != NULL) {
        command->response = arena_pack(call->arena, call->response);
    }
    RequestKeys *keys = &store_cache(committer->parts.store)->keys;
    if (text_is_given(command->key)) {
        save_reply_for_repeats(keys, call, command, is_accepted);
    }
    request_keys_prune(keys, call->sequence, engine_now(call->engine));
    return is_accepted;
}

bool commit_apply(Committer *committer, Call *call, Command *command)
{
    command->time = commit_time(committer);
    if (commit_is_replicated(committer)) {
        committer->replication.record(committer->replication.group, command, call->peer);
        committer->batch.work += command->body.len / JOURNAL_BYTES_PER_WORK;
    }
    return execute_command(committer, call, command);
}

bool commit_issue(Committer *committer, const ProtobufCMessage *request, Error *error)
{
    run_hooks(committer, HOOK_CHECK_CLOCK);
    if (!commit_open(committer, error)) {
        return false;
    }
    Peer self = {.caller = *committer->parts.self};
    self.caller.auth = AUTH_NONE;
    Call call = commit_begin_call(committer, &self, &committer->arena, error);
    call.request = request;
    Command command = {method_find(committer->parts.methods, request->descriptor->short_name),
                       .key = "", .body = arena_pack(call.arena, request)};
    bool is_accepted = commit_apply(committer, &call, &command);
    arena_reset(&committer->arena);
    return is_accepted;
}

bool commit_repeat(Committer *committer, const char *method_name, Command command, const Peer *peer)
{
    const Method *method = command.method = method_find(committer->parts.methods, method_name);
    if (method == NULL || method_only_reads(method)) {
        return false;
    }
    Error error;
    Call call = commit_begin_call(committer, peer, &committer->arena, &error);
    call.request = arena_unpack(call.arena, method->request_type, command.body);
    if (method->response_type != NULL) {
        call.response = arena_message(call.arena, method->response_type);
    }
    bool is_understood = call.request != NULL;
    if (is_understood) {
        execute_command(committer, &call, &command);
    }
    arena_reset(&committer->arena);
    return is_understood;
}

void commit_save_changes(Committer *committer)
{
    store_save(committer->parts.store, committer->engine, committer->parts.self->name,
               &(StoreChanges){0});
}

/* --- The held replies --- */

void commit_hold_reply(Committer *committer, ReplyAddress address, const Reply *reply)
{
    Batch *batch = &committer->batch;
    if (batch->state == BATCH_NONE) {
        reply_send(committer->parts.connections, address, reply);
        return;
    }
    HeldReply held = {address, reply_append(NULL, batch->frames, address.request_id, reply),
                      reply_code(reply)};
    ARRAY_PUSH(batch->replies, held);
    if (++batch->work >= WORK_MAX || store_database(committer->parts.store)->failed) {
        commit_flush(committer);
    }
}

/* A paused connection counts as waiting for the daemon, so it gets heartbeats. */
static void pause_writers(const Committer *committer, bool is_paused)
{
    uint64_t previous_id = 0;
    for (size_t i = 0; i < committer->batch.replies.count; i++) {
        uint64_t id = committer->batch.replies.items[i].address.connection_id;
        if (id != previous_id) {
            connection_set_paused(committer->parts.connections, id, is_paused);
        }
        previous_id = id;
    }
}

static void release_replies(Committer *committer)
{
    Batch *batch = &committer->batch;
    ARRAY_FOREACH(const HeldReply, held, batch->replies) {
        held->address.counts->by_code[held->code]++;
        struct evbuffer *output =
            connection_output(committer->parts.connections, held->address.connection_id);
        if (output != NULL) {
            evbuffer_remove_buffer(batch->frames, output, held->frame_size);
        } else {
            evbuffer_drain(batch->frames, held->frame_size);
        }
    }
    batch->replies.count = 0;
}

/* In a group, the journal may have the batch although the commit failed, so an error could be
 * false. Those clients are disconnected instead, and they repeat the write at the next leader. */
static void refuse_replies(Committer *committer)
{
    Batch *batch = &committer->batch;
    Connections *connections = committer->parts.connections;
    evbuffer_drain(batch->frames, evbuffer_get_length(batch->frames));
    for (size_t i = 0; i < batch->replies.count; i++) {
        ReplyAddress address = batch->replies.items[i].address;
        if (commit_is_replicated(committer)) {
            connection_abandon(connections, address.connection_id);
        } else {
            reply_send(connections, address, &(Reply){.error = &committer->refusal});
        }
    }
    batch->replies.count = 0;
}

/* --- Committing --- */

void commit_reload_engine(Committer *committer)
{
    supervisor_begin_loading(committer->parts.supervisor);
    engine_free(committer->engine);
    Error error;
    committer->engine = store_load(committer->parts.store, &committer->sequence, &error);
    if (committer->engine == NULL) {
        log_message(LOG_ERR, "%s", error.message);
        _exit(EXIT_FAILURE);
    }
    supervisor_end_loading(committer->parts.supervisor);
}

static void handle_failed_commit(Committer *committer, CommitResult result, const Error *cause)
{
    committer->parts.counters->failed_commits++;
    Error reason;
    if (result == COMMIT_MISPLACED) {
        /* The engine and SQLite's cache agree, and the hook saves what they hold. */
        commit_check_files(committer);
        reason = committer->refusal.code != ERROR_NONE ? committer->refusal : *cause;
        error_set(&committer->refusal, ERROR_UNAVAILABLE, "%s" MAY_BE_STORED, reason.message);
        return;
    }
    error_set(&reason, ERROR_UNAVAILABLE,
              "changes are refused because the database cannot be written (%s); see to its "
              "disk or to the program that has it locked, then try again%s",
              cause->message, result == COMMIT_IN_DOUBT ? MAY_BE_STORED : "");
    commit_refuse_writes(committer, &reason);
    committer->last_probe_ms = clock_monotonic_ms();
    commit_reload_engine(committer);
}

bool commit_transaction(Committer *committer)
{
    Error cause;
    int64_t began_us = clock_monotonic_us();
    CommitResult result =
        store_commit(committer->parts.store, committer->engine, committer->sequence, &cause);
    histogram_add_since(&committer->parts.counters->commits, began_us);
    if (result == COMMIT_STORED) {
        run_hooks(committer, HOOK_STORED);
    } else {
        handle_failed_commit(committer, result, &cause);
    }
    return result == COMMIT_STORED;
}

/* Call when the engine is as the database has it again. */
static void abandon_batch(Committer *committer)
{
    refuse_replies(committer);
    *committer->parts.clock = committer->batch.clock_before;
    engine_advance(committer->engine,
                   commit_is_replicated(committer) ? 0 : committer->batch.time_before);
}

static void store_batch(Committer *committer)
{
    committer->batch.state = BATCH_NONE;
    if (commit_transaction(committer)) {
        release_replies(committer);
        return;
    }
    if (commit_is_replicated(committer)) {
        committer->replication.step_down(committer->replication.group,
                                         "its database cannot be written");
    }
    abandon_batch(committer);
}

bool commit_flush(Committer *committer)
{
    Batch *batch = &committer->batch;
    if (batch->state != BATCH_OPEN) {
        return batch->state == BATCH_NONE;
    }
    event_del(batch->when_old);
    event_del(batch->when_idle);
    /* The commit stores the engine's time, so it must store what fell due until then. */
    commit_save_changes(committer);
    if (commit_is_replicated(committer) &&
        committer->replication.begin_append(committer->replication.group)) {
        batch->state = BATCH_APPENDING;
        connections_hold(committer->parts.connections);
        pause_writers(committer, true);
        return false;
    }
    store_batch(committer);
    return true;
}

/* Any callback may open a new batch. The rest, and the requests, then wait for that one too. */
static void resume_waiting_work(Committer *committer)
{
    while (committer->waiting.count > 0 && commit_flush(committer)) {
        Closure closure = committer->waiting.items[0];
        ARRAY_REMOVE(committer->waiting, 0);
        closure.callback(closure.context);
    }
    if (!commit_is_appending(committer)) {
        connections_release(committer->parts.connections);
    }
}

void commit_finish_append(Committer *committer, const Error *failure)
{
    pause_writers(committer, false);
    if (failure == NULL) {
        store_batch(committer);
    } else {
        committer->batch.state = BATCH_NONE;
        database_roll_back(store_database(committer->parts.store));
        committer->replication.step_down(committer->replication.group, failure->message);
        commit_reload_engine(committer);
        abandon_batch(committer);
    }
    resume_waiting_work(committer);
}

void commit_then(Committer *committer, CommitCallback *callback, void *context)
{
    if (commit_flush(committer)) {
        callback(context);
        return;
    }
    ARRAY_FOREACH(const Closure, closure, committer->waiting) {
        if (closure->callback == callback && closure->context == context) {
            return;
        }
    }
    ARRAY_PUSH(committer->waiting, ((Closure){callback, context}));
}

void commit_catch_up(Committer *committer)
{
    assert(committer->batch.state == BATCH_NONE);
    run_hooks(committer, HOOK_CHECK_CLOCK);
    Error unused;
    if (confirm_lead(committer, &unused)) {
        engine_advance(committer->engine, clock_now(committer->parts.clock));
    }
    engine_refresh(committer->engine);
}

void commit_save_time(Committer *committer)
{
    commit_catch_up(committer);
    Error unused;
    if (commit_open(committer, &unused)) {
        commit_flush(committer);
    }
}

static void on_commit_due(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    commit_flush(context);
}

/* --- Setting up --- */

Committer *commit_create(CommitSetup setup, Error *error)
{
    int64_t sequence = 0;
    Engine *engine = store_load(setup.store, &sequence, error);
    if (engine == NULL) {
        return NULL;
    }
    Committer *committer = memory_new(1, sizeof(*committer));
    *committer = (Committer){.parts = setup, .engine = engine, .sequence = sequence};
    Batch *batch = &committer->batch;
    struct event_base *loop = connections_loop(setup.connections);
    batch->frames = evbuffer_new();
    batch->when_old = evtimer_new(loop, on_commit_due, committer);
    batch->when_idle = event_new(loop, -1, 0, on_commit_due, committer);
    event_priority_set(batch->when_idle, LOOP_PRIORITY_COMMIT);
    return committer;
}

void commit_free(Committer *committer)
{
    if (committer == NULL) {
        return;
    }
    ARRAY_FREE(committer->batch.replies);
    evbuffer_free(committer->batch.frames);
    event_free(committer->batch.when_old);
    event_free(committer->batch.when_idle);
    for (size_t i = 0; i < HOOK_COUNT; i++) {
        ARRAY_FREE(committer->hooks[i]);
    }
    ARRAY_FREE(committer->waiting);
    arena_free(&committer->arena);
    engine_free(committer->engine);
    free(committer);
}

void commit_add_hook(Committer *committer, CommitHook hook, CommitCallback *callback, void *context)
{
    ARRAY_PUSH(committer->hooks[hook], ((Closure){callback, context}));
}

void commit_set_replication(Committer *committer, Replication replication)
{
    committer->replication = replication;
}

bool commit_is_replicated(const Committer *committer)
{
    return committer->replication.begin_append != NULL;
}

Engine *commit_engine(const Committer *committer)
{
    return committer->engine;
}

Store *commit_store(const Committer *committer)
{
    return committer->parts.store;
}

int64_t commit_sequence(const Committer *committer)
{
    return committer->sequence;
}

int64_t commit_time(const Committer *committer)
{
    return clock_time(committer->parts.clock, engine_now(committer->engine));
}

int64_t commit_latest_time(const Committer *committer)
{
    return clock_latest_time(committer->parts.clock, engine_now(committer->engine));
}
