/* Packed messages that follow one another read as one, so each command is packed as it comes, as a
 * batch of its own. */
#include "daemon/standby/recorder.h"

#include "lib/common/memory.h"
#include "proto/codec/frame.h"

typedef struct {
    ProtobufCBuffer base;
    struct evbuffer *packed;
} Sink;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    if (evbuffer_add(((Sink *)buffer)->packed, bytes, size) != 0) {
        memory_exhausted();
    }
}

static void add_part(const Recorder *recorder, const Fairshared__Batch *part)
{
    Sink sink = {{append}, recorder->packed};
    protobuf_c_message_pack_to_buffer(&part->base, &sink.base);
}

void recorder_init(Recorder *recorder)
{
    *recorder = (Recorder){.packed = evbuffer_new()};
}

void recorder_free(Recorder *recorder)
{
    evbuffer_free(recorder->packed);
    arena_free(&recorder->arena);
}

static bool is_same_origin(const Peer *one, const Peer *other)
{
    return strcmp(one->caller.name, other->caller.name) == 0 &&
           one->caller.auth == other->caller.auth &&
           one->caller.is_owner == other->caller.is_owner &&
           strcmp(one->address, other->address) == 0;
}

void recorder_add(Recorder *recorder, Fairshared__Command command, const Peer *peer)
{
    Fairshared__Origin origin = FAIRSHARED__ORIGIN__INIT;
    if (evbuffer_get_length(recorder->packed) == 0 || !is_same_origin(peer, &recorder->origin)) {
        recorder->origin = *peer;
        origin.name = recorder->origin.caller.name;
        origin.proof = (int32_t)peer->caller.auth;
        origin.is_owner = peer->caller.is_owner;
        origin.address = recorder->origin.address;
        command.origin = &origin;
    }
    Fairshared__Batch part = FAIRSHARED__BATCH__INIT;
    part.n_commands = 1;
    part.commands = &(Fairshared__Command *){&command};
    add_part(recorder, &part);
}

ProtobufCBinaryData recorder_seal(Recorder *recorder, const Fairshared__Batch *batch)
{
    add_part(recorder, batch);
    ProtobufCBinaryData packed = {evbuffer_get_length(recorder->packed),
                                  evbuffer_pullup(recorder->packed, -1)};
    const ProtobufCMessage *deflated = &record_deflate(&recorder->arena, packed)->base;
    size_t size = frame_size(deflated);
    ProtobufCBinaryData frame = {size, arena_new(&recorder->arena, size, 1)};
    frame_pack(deflated, frame.data);
    return frame;
}

void recorder_clear(Recorder *recorder)
{
    arena_reset(&recorder->arena);
    evbuffer_drain(recorder->packed, evbuffer_get_length(recorder->packed));
}
