#include "daemon/standby/apply.h"

#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/site_settings.h"
#include "daemon/standby/records.h"
#include "daemon/store/store.h"
#include "proto/codec/frame.h"

static Peer peer_of(const Fairshared__Origin *origin)
{
    Peer peer = {.caller = {.auth = (AuthMethod)origin->proof, .is_owner = origin->is_owner}};
    snprintf(peer.caller.name, sizeof(peer.caller.name), "%s", origin->name);
    snprintf(peer.address, sizeof(peer.address), "%s", origin->address);
    return peer;
}

/* A command that the leader refused is refused here too, which is no failure. */
static bool replay_command(Daemon *daemon, const Fairshared__Command *command, const Peer *peer)
{
    Error error;
    Call call = call_begin(daemon, peer, &error);
    const Method *method = &site_settings_method;
    const ProtobufCMessageDescriptor *type = &fairshare__v1__settings_change__descriptor;
    if (strcmp(command->method, clock_step_method.name) == 0) {
        method = &clock_step_method;
        type = &fairshare__v1__clock_step__descriptor;
    } else if (strcmp(command->method, method->name) != 0) {
        method = method_find(command->method, &error);
        if (method == NULL || method_only_reads(method)) {
            return false;
        }
        type = method_descriptor(method)->input;
        call.response = arena_message(call.arena, method_descriptor(method)->output);
    }
    call.request = arena_unpack(call.arena, type, command->body);
    if (call.request == NULL) {
        return false;
    }
    Write write = {.key = command->key, .body = command->body};
    command_execute(&call, method, &write, command->time);
    return true;
}

static ApplyOutcome replay_batch(Daemon *daemon, const Fairshared__Batch *batch, const char *rules)
{
    Store *store = daemon->store;
    if (batch == NULL || batch->checksum_before != store_journal_mark(store)->checksum) {
        return APPLY_OTHER_PAST;
    }
    if (strcmp(batch->rules, rules) != 0) {
        return APPLY_OTHER_RULES;
    }
    Peer peer = {0};
    bool is_understood = true;
    for (size_t i = 0; is_understood && i < batch->n_commands; i++) {
        const Fairshared__Command *command = batch->commands[i];
        peer = command->origin != NULL ? peer_of(command->origin) : peer;
        is_understood = replay_command(daemon, command, &peer);
        arena_reset(&daemon->arena);
    }
    engine_advance(daemon->engine, batch->time);
    journal_end_batch(daemon);
    return is_understood && store_journal_mark(store)->checksum == batch->checksum ? APPLY_DONE
                                                                                   : APPLY_DIFFERS;
}

/* NULL if the bytes are none. */
static const Fairshared__Batch *read_batch(Arena *arena, ProtobufCBinaryData packed)
{
    ProtobufCBinaryData bytes =
        record_inflate(arena, arena_unpack(arena, &fairshared__deflated__descriptor, packed));
    return bytes.data != NULL ? arena_unpack(arena, &fairshared__batch__descriptor, bytes) : NULL;
}

static int64_t first_time_of(const Fairshared__Batch *batch)
{
    return batch->n_commands > 0 ? batch->commands[0]->time : batch->time;
}

/* A former leader's engine may have gone on past the time at which its successor began. */
static void begin(Daemon *daemon, const Fairshared__Batch *first)
{
    if (first != NULL && first_time_of(first) < engine_now(daemon->engine)) {
        daemon_reload_engine(daemon);
    }
    engine_apply_rates(daemon->engine);
    store_begin(daemon->store);
}

static ApplyOutcome conclude(Daemon *daemon, ApplyOutcome outcome, bool has_begun_batch)
{
    Store *store = daemon->store;
    if (outcome != APPLY_DONE && !store_database(store)->failed) {
        store_roll_back(store);
        if (has_begun_batch) {
            daemon_reload_engine(daemon);
        }
        return outcome;
    }
    journal_mark_save(store_database(store), store_journal_mark(store));
    return batch_store(daemon) ? APPLY_DONE : APPLY_NOT_STORED;
}

ApplyOutcome journal_apply(Daemon *daemon, struct evbuffer *batches, const char *rules)
{
    size_t left = evbuffer_get_length(batches);
    uint8_t *frame = evbuffer_pullup(batches, -1);
    ApplyOutcome outcome = APPLY_DONE;
    size_t count = 0;
    while (outcome == APPLY_DONE && left >= FRAME_HEADER_SIZE &&
           left - FRAME_HEADER_SIZE >= frame_message_size(frame)) {
        ProtobufCBinaryData packed = {frame_message_size(frame), frame + FRAME_HEADER_SIZE};
        Arena arena = {0};
        const Fairshared__Batch *batch = read_batch(&arena, packed);
        if (count++ == 0) {
            begin(daemon, batch);
        }
        outcome = replay_batch(daemon, batch, rules);
        arena_free(&arena);
        size_t size = FRAME_HEADER_SIZE + packed.len;
        store_journal_mark(daemon->store)->position += outcome == APPLY_DONE ? (int64_t)size : 0;
        frame += size;
        left -= size;
    }
    evbuffer_drain(batches, evbuffer_get_length(batches));
    return conclude(daemon, outcome, count > 1 || outcome == APPLY_DIFFERS);
}

/* Rates otherwise take hold when time next passes, and an engine that is loaded again in between
 * would not write quite the same rows as one that ran on. */
void journal_end_batch(Daemon *daemon)
{
    engine_apply_rates(daemon->engine);
    store_save(daemon->store, daemon->engine, daemon->self.name);
    store_update_checksum(daemon->store);
}
