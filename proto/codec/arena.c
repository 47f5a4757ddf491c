#include "proto/codec/arena.h"

#include "lib/common/memory.h"

enum {
#ifdef FAIRSHARED_LIBFUZZER
    BLOCK_WORDS = 0, /* a block for each allocation, so that ASan knows where it ends */
#else
    BLOCK_WORDS = 8192,
#endif
    UNPACKED_SIZE_MAX = ARENA_UNPACKED_MIB_MAX << 20,
};

/* Messages need only 8-byte alignment. Each allocation follows a word that holds its size. */
typedef uint64_t Word;

typedef struct ArenaBlock {
    struct ArenaBlock *next;
    size_t used;
    size_t capacity;
    Word words[];
} Block;

static void add_block(Arena *arena, size_t least_words)
{
    size_t capacity = least_words > BLOCK_WORDS ? least_words : BLOCK_WORDS;
    Block *block = memory_allocate(sizeof(Block) + capacity * sizeof(Word));
    *block = (Block){.next = arena->blocks, .capacity = capacity};
    arena->blocks = block;
}

void *arena_new(Arena *arena, size_t count, size_t item_size)
{
    size_t size = count * item_size;
    size_t words = 1 + (size + sizeof(Word) - 1) / sizeof(Word);
    if (arena->blocks == NULL || arena->blocks->capacity - arena->blocks->used < words) {
        add_block(arena, words);
    }
    Word *start = &arena->blocks->words[arena->blocks->used];
    arena->blocks->used += words;
    arena->allocated += words * sizeof(Word);
    start[0] = size;
    return memset(start + 1, 0, size);
}

size_t arena_size_of(const void *memory)
{
    return ((const Word *)memory)[-1];
}

char *arena_copy_text(Arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(arena_new(arena, size, 1), text, size);
}

void *arena_take_pointers(Arena *arena, void *pointers, size_t count)
{
    void *copy = arena_new(arena, count, sizeof(void *));
    if (count > 0) {
        memcpy(copy, pointers, count * sizeof(void *));
    }
    free(pointers);
    return copy;
}

void *arena_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_new(arena, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

typedef struct {
    Arena *arena;
    size_t allocated_max;
} Unpacking;

static void *allocate_within_limit(void *context, size_t size)
{
    const Unpacking *unpacking = context;
    if (size > UNPACKED_SIZE_MAX || unpacking->arena->allocated + size > unpacking->allocated_max) {
        unpacking->arena->is_over_limit = true;
        return NULL;
    }
    return arena_new(unpacking->arena, size, 1);
}

static void free_nothing(UNUSED void *context, UNUSED void *memory)
{
}

void *arena_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   ProtobufCBinaryData packed)
{
    arena->is_over_limit = false;
    Unpacking unpacking = {arena, arena->allocated + UNPACKED_SIZE_MAX};
    ProtobufCAllocator allocator = {allocate_within_limit, free_nothing, &unpacking};
    return protobuf_c_message_unpack(descriptor, &allocator, packed.len, packed.data);
}

ProtobufCBinaryData arena_pack(Arena *arena, const ProtobufCMessage *message)
{
    uint8_t *data = arena_new(arena, protobuf_c_message_get_packed_size(message), 1);
    return (ProtobufCBinaryData){.len = protobuf_c_message_pack(message, data), .data = data};
}

void arena_reset(Arena *arena)
{
    Block *block = arena->blocks;
    while (block != NULL && (block->next != NULL || block->capacity > BLOCK_WORDS)) {
        arena->blocks = block->next;
        free(block);
        block = arena->blocks;
    }
    if (block != NULL) {
        block->used = 0;
    }
    arena->allocated = 0;
}

void arena_free(Arena *arena)
{
    arena_reset(arena);
    free(arena->blocks);
    arena->blocks = NULL;
}

char **arena_split_at_commas(Arena *arena, const char *list, size_t *count)
{
    ARRAY(char *) items = {0};
    for (char *rest = arena_copy_text(arena, list); rest != NULL && *rest != '\0';) {
        ARRAY_PUSH(items, strsep(&rest, ","));
    }
    *count = items.count;
    return arena_take_pointers(arena, items.items, items.count);
}
