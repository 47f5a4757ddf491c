#include "client/libfairshare/unpacked.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_WORDS_MIN = 64,
    BLOCK_WORDS_MAX = 2 << 20,
};

typedef uint64_t Word; /* messages need no stricter alignment */

typedef struct Block {
    struct Block *next;
    Word words[];
} Block;

/* The blocks, the latest first, and what is left of that one. */
typedef struct {
    Block *blocks;
    Word *free;
    size_t free_count;
    size_t block_words;
} Pool;

/* The caller is given only the message. */
typedef struct {
    Block *blocks;
    Word message[];
} Response;

static void *allocate(void *context, size_t size)
{
    Pool *pool = context;
    size_t count = size / sizeof(Word) + 1;
    if (count > pool->free_count) {
        size_t capacity = count > pool->block_words ? count : pool->block_words;
        Block *block = malloc(sizeof(*block) + capacity * sizeof(Word));
        if (block == NULL) {
            return NULL;
        }
        block->next = pool->blocks;
        *pool = (Pool){block, block->words, capacity, pool->block_words};
    }
    pool->free += count;
    pool->free_count -= count;
    return pool->free - count;
}

static void keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static void free_blocks(Block *blocks)
{
    while (blocks != NULL) {
        Block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

ProtobufCMessage *unpacked_create(const ProtobufCMessageDescriptor *type,
                                  ProtobufCBinaryData packed)
{
    /* A word for each packed byte is enough for most. */
    size_t words = packed.len < BLOCK_WORDS_MAX ? packed.len : BLOCK_WORDS_MAX;
    Pool pool = {.block_words = words + BLOCK_WORDS_MIN};
    ProtobufCAllocator allocator = {allocate, keep, &pool};
    const ProtobufCMessage *message =
        protobuf_c_message_unpack(type, &allocator, packed.len, packed.data);
    Response *response =
        message != NULL ? allocate(&pool, sizeof(*response) + type->sizeof_message) : NULL;
    if (response == NULL) {
        free_blocks(pool.blocks);
        return NULL;
    }
    response->blocks = pool.blocks;
    return memcpy(response->message, message, type->sizeof_message);
}

void unpacked_free(ProtobufCMessage *response)
{
    if (response != NULL) {
        free_blocks(((Response *)((char *)response - offsetof(Response, message)))->blocks);
    }
}
