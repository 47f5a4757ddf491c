/* The requests of a handle and their results. Nothing here does I/O.
 *
 * The handle adds a request, which is then open. The transport writes its frame, and sets its
 * result, which makes it ready. The handle then takes the result. A request closes with its last
 * result; a watch stays open over many results. */
#pragma once

#include <fairshare.h>

#include "lib/common/error.h"

/* The result of a request, or the latest reply of a watch. It owns all that it points to. */
typedef struct {
    FairshareStatus status;
    ErrorCode code;
    char *message; /* NULL if there is none, or no memory for it */
    ProtobufCMessage *response;
    char *staleness; /* why the response may be stale, or NULL */
    char *warning;   /* from the daemon, or NULL */
} RequestResult;

/* Allocates nothing: fairshare_error_message supplies the text. */
#define RESULT_OUT_OF_MEMORY ((RequestResult){.status = FAIRSHARE_FAILED, .code = ERROR_INTERNAL})

RequestResult request_result_failure(FairshareStatus status, ErrorCode code, const char *format,
                                     ...) __attribute__((format(printf, 3, 4)));

/* For a failure that the client has found by itself. */
RequestResult request_result_of_error(const Error *error);

void request_result_free(RequestResult *result);

typedef struct Request {
    uint64_t id;
    const ProtobufCMessageDescriptor *response_type;
    bool is_open;       /* it is in the open list */
    bool has_had_reply; /* an open request that has had a reply is a watch */
    bool is_ready;      /* it is in the ready list, and has a result */
    RequestResult result;
    struct Request *prev, *next;
    struct Request *ready_prev, *ready_next;
    size_t frame_size;
    uint8_t frame[];
} Request;

/* Unpacks a response to the request, to be freed with fairshare_free. Returns NULL if the bytes are
 * malformed, or when out of memory. */
ProtobufCMessage *request_unpack_response(const Request *request, ProtobufCBinaryData packed);

/* Empty when zeroed. */
typedef struct {
    Request *open;        /* in the order of adding; all are sent again after a reconnect */
    size_t awaited_count; /* the open requests that have had no reply yet */
    Request *unsent;      /* the first open request that has not been written in full */
    size_t unsent_offset; /* how much of its frame has been written */
    Request *ready;       /* in the order of their results */
} RequestQueue;

/* Packs the envelope into a frame. Returns NULL when out of memory. */
Request *request_queue_add(RequestQueue *queue, uint64_t id, const ProtobufCMessage *envelope,
                           const ProtobufCMessageDescriptor *response_type);

/* Notes that `size` more bytes have been written, from `unsent` on. */
void request_queue_mark_written(RequestQueue *queue, size_t size);

/* The open request with that id, or NULL unless it has been written in full. */
Request *request_queue_find_sent(const RequestQueue *queue, uint64_t id);

/* Takes over the result, which replaces any that has not been taken. Closes the request unless
 * `more`. */
void request_queue_set_result(RequestQueue *queue, Request *request, RequestResult result,
                              bool more);

/* Closes the open requests with that failure, and frees the failure. Watches that have begun stay
 * open unless `with_watches`. */
void request_queue_fail(RequestQueue *queue, RequestResult failure, bool with_watches);

/* Hands over the result of a ready request, and frees the request if it is closed. */
RequestResult request_queue_take_result(RequestQueue *queue, Request *request);

void request_queue_free(RequestQueue *queue);
