/* Between the bytes on a connection and its envelopes. */
#pragma once

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef struct {
    ARRAY(void *) envelopes; /* they live in the arena */
    size_t size;             /* of the bytes that they came from */
} Frames;

/* Stops at the first frame that is cut short or cannot be read. The caller frees the array. */
Frames frames_read(Arena *arena, const ProtobufCMessageDescriptor *envelope, const uint8_t *bytes,
                   size_t size);

/* Writes as many as fit, and returns their size. */
size_t frames_write(const Frames *frames, uint8_t *bytes, size_t size_max);
