#include "tests/fuzz/support/frames.h"

#include "proto/codec/frame.h"

Frames frames_read(Arena *arena, const ProtobufCMessageDescriptor *envelope, const uint8_t *bytes,
                   size_t size)
{
    Frames frames = {0};
    while (size - frames.size >= FRAME_HEADER_SIZE) {
        const uint8_t *header = bytes + frames.size;
        ProtobufCBinaryData packed = {frame_message_size(header),
                                      (uint8_t *)header + FRAME_HEADER_SIZE};
        bool is_whole = packed.len <= size - frames.size - FRAME_HEADER_SIZE;
        void *message = is_whole ? arena_unpack(arena, envelope, packed) : NULL;
        if (message == NULL) {
            break;
        }
        ARRAY_PUSH(frames.envelopes, message);
        frames.size += FRAME_HEADER_SIZE + packed.len;
    }
    return frames;
}

size_t frames_write(const Frames *frames, uint8_t *bytes, size_t size_max)
{
    size_t size = 0;
    for (size_t i = 0; i < frames->envelopes.count; i++) {
        const ProtobufCMessage *envelope = frames->envelopes.items[i];
        if (size + frame_size(envelope) <= size_max) {
            frame_pack(envelope, bytes + size);
            size += frame_size(envelope);
        }
    }
    return size;
}
