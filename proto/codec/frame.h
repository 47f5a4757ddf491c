/* The framing of messages on a socket: a 4-byte big-endian length, then one packed message.
 *
 * Everything here is inline, because libfairshare uses it and does not link the codec. */
#pragma once

#include <arpa/inet.h>
#include <protobuf-c/protobuf-c.h>
#include <string.h>

/* The payload that a MUNGE credential must carry. */
#define MUNGE_PAYLOAD "fairshared"

enum {
    FRAME_HEADER_SIZE = 4,
    REQUEST_SIZE_MAX = 4 << 20,
    UNPRIVILEGED_REQUEST_SIZE_MAX = 64 << 10, /* for all but administrators and resource managers */
};

static inline size_t frame_message_size(const void *header)
{
    uint32_t size = 0;
    memcpy(&size, header, FRAME_HEADER_SIZE);
    return ntohl(size);
}

static inline size_t frame_size(const ProtobufCMessage *message)
{
    return FRAME_HEADER_SIZE + protobuf_c_message_get_packed_size(message);
}

/* `frame` must hold frame_size(message) bytes. */
static inline void frame_pack(const ProtobufCMessage *message, uint8_t *frame)
{
    uint32_t size = htonl((uint32_t)protobuf_c_message_pack(message, frame + FRAME_HEADER_SIZE));
    memcpy(frame, &size, FRAME_HEADER_SIZE);
}
