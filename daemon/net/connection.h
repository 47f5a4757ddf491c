/* The clients' connections on the daemon's loop: frames in, frames out, backpressure, the order in
 * which clients are served, and the limits on their number and idle time.
 *
 * The life of a connection:
 *  1. A listener, a finished TLS handshake or the HTTP gateway calls connections_add.
 *  2. FrameHandler.on_open finds out who is calling, at once or later. It then calls
 *     connection_admit or connection_refuse.
 *  3. Each whole frame goes to FrameHandler.take_frame. Replies go through reply_send.
 *  4. The peer hangs up, a limit is passed, or the daemon calls connections_disconnect.
 *
 * A caller with precedence, such as a resource manager, is served as its requests come. All other
 * callers are guests. They wait in one queue, so that together they delay a caller with precedence
 * by one turn of that queue at most.
 *
 * Other files know a connection only by its id, which is never reused. So a connection may close at
 * any time, and the functions here do nothing for an id that has closed. */
#pragma once

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <fairshare/v1/frame.pb-c.h>

#include "daemon/identity/peer.h"
#include "daemon/metrics/metrics.h"
#include "daemon/net/listener.h"
#include "daemon/net/wait_queue.h"
#include "lib/common/memory.h"

typedef struct Connections Connections;

typedef enum {
    FRAME_TAKEN,
    FRAME_POSTPONED, /* it is offered again after connections_retry_postponed */
    FRAME_UNREADABLE,
} FrameVerdict;

/* The callbacks by which connections reach the rest of the daemon. */
typedef struct {
    /* The new connection stays paused until connection_admit or connection_refuse. */
    void (*on_open)(void *context, const Peer *peer);
    bool (*has_precedence)(void *context, const Caller *caller);
    FrameVerdict (*take_frame)(void *context, const Peer *peer, bool is_first,
                               ProtobufCBinaryData message);
    /* Called before a connection closes. It must send any replies that are being held back, or else
     * call connections_hold until they have been sent. */
    void (*flush)(void *context);
    void *context;
} FrameHandler;

/* The limits on guests' connections. */
typedef struct {
    int64_t total;
    int64_t per_user;
    int64_t idle_time;
} ConnectionLimits;

typedef struct {
    int64_t open[TRANSPORT_COUNT];
    int64_t refused; /* since the start, at a limit or for bad credentials */
} ConnectionCounts;

Connections *connections_create(struct event_base *loop, FrameHandler handler);
void connections_free(Connections *connections);

void connections_set_limits(Connections *connections, ConnectionLimits limits);

/* The notices that go with every reply. Each is borrowed, and NULL when there is nothing to say. */
void connections_set_not_leading(Connections *connections, const Fairshare__V1__NotLeading *notice);
void connections_set_warning(Connections *connections, const char *warning);

struct event_base *connections_loop(const Connections *connections);
ConnectionCounts connections_counts(const Connections *connections);

/* Listens for connections on the Unix socket: see listener_open_unix. */
bool connections_listen(Connections *connections, const char *path, Listener **listener,
                        Error *error);

/* Takes over the descriptor of a Unix socket, and asks the kernel who is at its other end. */
void connections_accept(Connections *connections, int descriptor);

/* These take over the stream or the socket. On TRANSPORT_TLS its handshake must be done. */
void connections_add(Connections *connections, struct bufferevent *stream, Peer peer);
void connections_add_socket(Connections *connections, int descriptor, Peer peer);

/* Lets the connection go on as `caller`, who may be anonymous. If that would pass a limit on
 * guests, it refuses the connection instead, and returns false. */
bool connection_admit(Connections *connections, uint64_t id, const Caller *caller);

/* Sends the reason in a reply with the id 0, and hangs up. */
void connection_refuse(Connections *connections, uint64_t id, const Error *reason);

/* Counts a connection that was refused before it could be added, as in a TLS handshake. */
void connections_count_refusal(Connections *connections);

/* Offers the postponed frames again, the oldest first. */
void connections_retry_postponed(Connections *connections);

/* For a commit that finishes later. Until connections_release, a connection whose frame is
 * postponed waits in one queue, and keeps its turn. So does a connection that is to be closed,
 * because its held replies must leave first. FrameHandler's callbacks may call connections_hold. */
void connections_hold(Connections *connections);

/* Serves the waiting connections in their order, until one of them causes another hold. */
void connections_release(Connections *connections);

/* A paused connection hands over no more frames, so that its replies stay in order. */
void connection_set_paused(Connections *connections, uint64_t id, bool paused);

/* Where to append frames for the connection, or NULL if it has closed. */
struct evbuffer *connection_output(const Connections *connections, uint64_t id);

/* Returns the position of the end of the output so far, for connection_has_read. From then on the
 * connection is a watcher, which counts as idle only while it has unread output. */
uint64_t connection_mark(const Connections *connections, uint64_t id);

/* Whether the peer has read up to the mark. Over TCP, that means that the bytes have reached the
 * peer's host. The answer may be no for a little longer than is true. */
bool connection_has_read(const Connections *connections, uint64_t id, uint64_t mark);

/* From now on the connection gets heartbeats while it waits for the daemon. They let a client tell
 * a slow daemon from a frozen one. */
void connection_ask_for_heartbeats(Connections *connections, uint64_t id);

/* Call both each second. The first closes connections that are idle or anonymous for too long. */
void connections_expire(Connections *connections);
void connections_send_heartbeats(Connections *connections);

/* Takes no more requests from the callers that match, and hangs up once their replies have left.
 * A NULL `matches` means all callers. A method's handler may call this. */
void connections_disconnect(Connections *connections, CallerTest *matches, const void *sought);

/* Disconnects one connection, and sends it no further replies. */
void connection_abandon(Connections *connections, uint64_t id);

/* --- Frames and replies. To hold a reply back, as until a commit, build it with reply_append and
 * later move it to connection_output. --- */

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

/* Whether the buffer begins with a whole frame. `*size` is that of the frame's message, or 0 if not
 * even the header has arrived. frame_pull_up then gives the message, and leaves it in the buffer.
 */
bool frame_has_arrived(struct evbuffer *buffer, size_t *size);
ProtobufCBinaryData frame_pull_up(struct evbuffer *buffer, size_t size);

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
