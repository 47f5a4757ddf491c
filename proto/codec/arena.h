/* Memory for messages, released all at once. Ends the process when memory runs out. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* Empty when zeroed. */
typedef struct {
    struct ArenaBlock *blocks; /* the latest first */
    size_t allocated;
    bool is_over_limit; /* by the latest arena_unpack */
} Arena;

enum {
    ARENA_UNPACKED_MIB_MAX = 64
};

/* Passes on what a library has allocated, or says that memory has run out and exits with 1. */
void *codec_require(void *memory) __attribute__((returns_nonnull));

/* Zeroed memory for `count` items. */
void *arena_new(Arena *arena, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* The size that was asked for when `memory` was allocated. */
size_t arena_size_of(const void *memory);

char *arena_copy_text(Arena *arena, const char *text) __attribute__((returns_nonnull));

/* Moves an array of pointers from malloc into the arena. It may be NULL when `count` is 0. */
void *arena_take_pointers(Arena *arena, void *pointers, size_t count);

/* A message with every field at its default. */
void *arena_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor)
    __attribute__((returns_nonnull));

/* ARENA_MESSAGE(arena, queued_job) is a new fairshare.v1.QueuedJob. */
#define ARENA_MESSAGE(arena, name) arena_message(arena, &fairshare__v1__##name##__descriptor)

/* NULL if the bytes are no such message, or would take over ARENA_UNPACKED_MIB_MAX, which sets
 * arena->is_over_limit: a small input can unpack to eighty times its size. */
void *arena_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   ProtobufCBinaryData packed);

ProtobufCBinaryData arena_pack(Arena *arena, const ProtobufCMessage *message);

/* Releases everything. arena_reset keeps one block for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
