/* Memory for protobuf messages, which is released all at once.
 *
 * Unpack a request into an arena, build the reply there, and then reset or free the arena. As in
 * lib/common/memory.h, the process ends when memory runs out. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* Empty when zeroed. */
typedef struct {
    struct ArenaBlock *blocks; /* the latest first */
    size_t allocated;
    bool is_over_limit; /* whether the latest arena_unpack failed because of its size */
} Arena;

enum {
    ARENA_UNPACKED_MIB_MAX = 64
};

/* The memory is zeroed. */
void *arena_new(Arena *arena, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* The size that was asked for when `memory` was allocated. */
size_t arena_size_of(const void *memory);

char *arena_copy_text(Arena *arena, const char *text) __attribute__((returns_nonnull));

/* Copies a malloc'ed array of pointers into the arena, and frees it. An empty array may be NULL. */
void *arena_take_pointers(Arena *arena, void *pointers, size_t count);

/* The items of a list that has commas between them. Empty text has none. */
char **arena_split_at_commas(Arena *arena, const char *list, size_t *count);

/* A message with every field at its default. */
void *arena_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor)
    __attribute__((returns_nonnull));

/* ARENA_MESSAGE(arena, queued_job) is a new fairshare.v1.QueuedJob. */
#define ARENA_MESSAGE(arena, name) arena_message(arena, &fairshare__v1__##name##__descriptor)

/* NULL if the bytes are not such a message, or if it would take over ARENA_UNPACKED_MIB_MAX. The
 * limit is needed because an input can unpack to eighty times its size. */
void *arena_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   ProtobufCBinaryData packed);

ProtobufCBinaryData arena_pack(Arena *arena, const ProtobufCMessage *message);

/* Releases everything. arena_reset keeps one block for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
