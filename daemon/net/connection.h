/* Clients' connections: frames in, frames out, and backpressure.
 *
 * Others know a connection by its id, which is never reused, so it may close at any time. */
#pragma once

#include <event2/buffer.h>
#include <fairshare/v1/frame.pb-c.h>
#include <sys/types.h>

#include "lib/base/error.h"
#include "lib/base/memory.h"

/* Who is at the other end, by the kernel's word. */
typedef struct {
    uint64_t connection_id;
    uid_t uid;
    bool may_write; /* root, or the daemon's own user */
} Peer;

typedef enum {
    FRAME_TAKEN,
    FRAME_POSTPONED, /* offer it again after connections_retry_postponed */
    FRAME_UNREADABLE,
} FrameVerdict;

typedef struct {
    FrameVerdict (*take_frame)(void *context, const Peer *peer, ProtobufCBinaryData message);
    /* Must send at once any replies that it is holding back. */
    void (*flush)(void *context);
    void *context;
} Receiver;

typedef struct {
    struct event_base *loop;
    Receiver receiver;
    struct Connection *by_id; /* the oldest first */
    uint64_t last_id;
    ARRAY(uint64_t) postponed; /* ids, the longest waiting first */
} Connections;

/* Takes over the descriptor. */
void connections_accept(Connections *connections, int descriptor);
void connections_retry_postponed(Connections *connections);
void connections_stop_reading(Connections *connections);
void connections_close(Connections *connections);

/* Where to append frames for the connection, or NULL if it has closed. */
struct evbuffer *connection_output(const Connections *connections, uint64_t id);

/* A paused connection hands over no more frames, so that its replies stay in order. */
void connection_set_paused(Connections *connections, uint64_t id, bool paused);

/* Marks the end of the output so far, to ask later whether the peer has read up to there. The
 * answer may be no for a little longer than is true, but never yes too soon. */
uint64_t connection_mark(const Connections *connections, uint64_t id);
bool connection_has_read(const Connections *connections, uint64_t id, uint64_t mark);
