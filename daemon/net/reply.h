/* The answer to a request, and how it becomes a frame. */
#pragma once

#include "daemon/metrics/counters.h"
#include "daemon/net/connection.h"

typedef struct {
    const Error *error;       /* NULL unless the request was refused */
    ProtobufCBinaryData body; /* the packed response message */
    bool more;
} Reply;

/* Whom a reply goes to. */
typedef struct {
    uint64_t connection_id;
    uint64_t request_id;
    ReplyCounts *counts; /* of its method */
} Address;

/* Appends a message to a buffer as a frame. Returns the number of bytes. */
size_t frame_append(struct evbuffer *buffer, const ProtobufCMessage *message);

/* `connections` has the notices that go with it, or is NULL for none. */
size_t reply_append(const Connections *connections, struct evbuffer *buffer, uint64_t request_id,
                    const Reply *reply);

static inline ErrorCode reply_code(const Reply *reply)
{
    return reply->error != NULL ? reply->error->code : ERROR_NONE;
}

/* Counts the reply, unless more follow. Sends nothing if the connection has closed. */
void reply_send(const Connections *connections, Address address, const Reply *reply);
