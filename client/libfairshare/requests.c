#include "client/libfairshare/requests.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "lib/common/memory.h"
#include "proto/codec/frame.h"

enum {
    BLOCK_WORDS_MIN = 64,
    BLOCK_WORDS_MAX = 2 << 20,
};

typedef uint64_t Word; /* messages need no stricter alignment */

/* A response is unpacked into a few large blocks, because a page of the queue has 80,000 parts,
 * which would each need a malloc and a free. */
typedef struct Block {
    struct Block *next;
    Word words[];
} Block;

/* The blocks, the latest first, and the free part of the latest. */
typedef struct {
    Block *blocks;
    Word *free;
    size_t free_count;
    size_t block_words;
} BlockPool;

/* The caller is given only the message. fairshare_free finds `blocks` just before the message. */
typedef struct {
    Block *blocks;
    Word message[];
} Response;

static void *pool_allocate(void *context, size_t size)
{
    BlockPool *pool = context;
    size_t count = size / sizeof(Word) + 1;
    if (count > pool->free_count) {
        size_t capacity = count > pool->block_words ? count : pool->block_words;
        Block *block = malloc(sizeof(*block) + capacity * sizeof(Word));
        if (block == NULL) {
            return NULL;
        }
        block->next = pool->blocks;
        *pool = (BlockPool){block, block->words, capacity, pool->block_words};
    }
    pool->free += count;
    pool->free_count -= count;
    return pool->free - count;
}

static void free_nothing(UNUSED void *context, UNUSED void *memory)
{
}

static void free_blocks(Block *blocks)
{
    while (blocks != NULL) {
        Block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

ProtobufCMessage *request_unpack_response(const Request *request, ProtobufCBinaryData packed)
{
    const ProtobufCMessageDescriptor *type = request->response_type;
    /* A word for each packed byte is enough for most responses. */
    size_t words = packed.len < BLOCK_WORDS_MAX ? packed.len : BLOCK_WORDS_MAX;
    BlockPool pool = {.block_words = words + BLOCK_WORDS_MIN};
    ProtobufCAllocator allocator = {pool_allocate, free_nothing, &pool};
    const ProtobufCMessage *message =
        protobuf_c_message_unpack(type, &allocator, packed.len, packed.data);
    Response *response =
        message != NULL ? pool_allocate(&pool, sizeof(*response) + type->sizeof_message) : NULL;
    if (response == NULL) {
        free_blocks(pool.blocks);
        return NULL;
    }
    response->blocks = pool.blocks;
    return memcpy(response->message, message, type->sizeof_message);
}

void fairshare_free(ProtobufCMessage *response)
{
    if (response != NULL) {
        free_blocks(((Response *)((char *)response - offsetof(Response, message)))->blocks);
    }
}

RequestResult request_result_failure(FairshareStatus status, ErrorCode code, const char *format,
                                     ...)
{
    RequestResult result = {.status = status, .code = code};
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&result.message, format, arguments) < 0) {
        result.message = NULL;
    }
    va_end(arguments);
    return result;
}

RequestResult request_result_of_error(const Error *error)
{
    FairshareStatus status = FAIRSHARE_FAILED;
    if (error->code == ERROR_UNAVAILABLE) {
        status = FAIRSHARE_UNREACHABLE;
    } else if (error->code == ERROR_UNAUTHENTICATED) {
        status = FAIRSHARE_REFUSED;
    }
    return request_result_failure(status, error->code, "%s", error->message);
}

void request_result_free(RequestResult *result)
{
    fairshare_free(result->response);
    free(result->message);
    free(result->staleness);
    free(result->warning);
    *result = (RequestResult){0};
}

Request *request_queue_add(RequestQueue *queue, uint64_t id, const ProtobufCMessage *envelope,
                           const ProtobufCMessageDescriptor *response_type)
{
    size_t size = frame_size(envelope);
    Request *request = malloc(sizeof(*request) + size);
    if (request == NULL) {
        return NULL;
    }
    *request =
        (Request){.id = id, .response_type = response_type, .is_open = true, .frame_size = size};
    frame_pack(envelope, request->frame);
    DL_APPEND(queue->open, request);
    queue->awaited_count++;
    if (queue->unsent == NULL) {
        queue->unsent = request;
    }
    return request;
}

void request_queue_mark_written(RequestQueue *queue, size_t size)
{
    queue->unsent_offset += size;
    while (queue->unsent != NULL && queue->unsent_offset >= queue->unsent->frame_size) {
        queue->unsent_offset -= queue->unsent->frame_size;
        queue->unsent = queue->unsent->next;
    }
}

/* The search is short: replies come in order, so only watches are ahead of the wanted request. */
Request *request_queue_find_sent(const RequestQueue *queue, uint64_t id)
{
    Request *request = queue->open;
    while (request != queue->unsent && request->id != id) {
        request = request->next;
    }
    return request != queue->unsent ? request : NULL;
}

void request_queue_set_result(RequestQueue *queue, Request *request, RequestResult result,
                              bool more)
{
    queue->awaited_count -= !request->has_had_reply;
    request->has_had_reply = true;
    request_result_free(&request->result);
    request->result = result;
    if (request->is_ready) {
        DL_DELETE2(queue->ready, request, ready_prev, ready_next);
    }
    DL_APPEND2(queue->ready, request, ready_prev, ready_next);
    request->is_ready = true;
    if (more) {
        return;
    }
    if (queue->unsent == request) {
        queue->unsent = request->next;
        queue->unsent_offset = 0;
    }
    DL_DELETE(queue->open, request);
    request->is_open = false;
}

void request_queue_fail(RequestQueue *queue, RequestResult failure, bool with_watches)
{
    for (Request *next = queue->open; next != NULL;) {
        Request *request = next;
        next = request->next;
        if (with_watches || !request->has_had_reply) {
            RequestResult copy = {.status = failure.status, .code = failure.code};
            copy.message = failure.message != NULL ? strdup(failure.message) : NULL;
            request_queue_set_result(queue, request, copy, false);
        }
    }
    request_result_free(&failure);
}

RequestResult request_queue_take_result(RequestQueue *queue, Request *request)
{
    RequestResult result = request->result;
    request->result = (RequestResult){0};
    request->is_ready = false;
    DL_DELETE2(queue->ready, request, ready_prev, ready_next);
    if (!request->is_open) {
        free(request);
    }
    return result;
}

void request_queue_free(RequestQueue *queue)
{
    request_queue_fail(queue, (RequestResult){0}, true);
    while (queue->ready != NULL) {
        RequestResult result = request_queue_take_result(queue, queue->ready);
        request_result_free(&result);
    }
}
