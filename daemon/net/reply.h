/* Replies, and how they become frames. Most callers need only reply_send. To hold a reply back, as
 * until a commit, build it with reply_append and later move it to connection_output. */
#pragma once

#include "daemon/metrics/metrics.h"
#include "daemon/net/connection.h"

typedef struct {
    const Error *error;       /* NULL unless the request was refused */
    ProtobufCBinaryData body; /* the packed response message */
    bool more;                /* further replies to the same request will follow */
} Reply;

/* Where a reply goes. */
typedef struct {
    uint64_t connection_id;
    uint64_t request_id;
    ReplyCounts *counts; /* of its method */
} ReplyAddress;

/* Appends a message to a buffer as a frame. Returns the number of bytes. */
size_t frame_append(struct evbuffer *buffer, const ProtobufCMessage *message);

/* Appends the reply as a frame, with the notices of `connections` unless that is NULL. */
size_t reply_append(const Connections *connections, struct evbuffer *buffer, uint64_t request_id,
                    const Reply *reply);

static inline ErrorCode reply_code(const Reply *reply)
{
    return reply->error != NULL ? reply->error->code : ERROR_NONE;
}

/* Sends the reply, unless the connection has closed. The metrics count a call's last reply. */
void reply_send(const Connections *connections, ReplyAddress address, const Reply *reply);
