/* Clients' connections: frames in, frames out, backpressure, and whose turn it is.
 *
 * A connection with precedence is served as its requests come. The others are guests, and wait in a
 * line, so that together they hold it up by one request at most.
 *
 * Others know a connection by its id, which is never reused, so it may close at any time. */
#pragma once

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <fairshare/v1/frame.pb-c.h>

#include "daemon/identity/peer.h"
#include "daemon/net/line.h"

typedef enum {
    FRAME_TAKEN,
    FRAME_POSTPONED, /* offer it again after connections_retry_postponed */
    FRAME_UNREADABLE,
} FrameVerdict;

typedef struct {
    /* A connection is ready. It is paused until connection_admit or connection_refuse. */
    void (*greet)(void *context, const Peer *peer);
    bool (*has_precedence)(void *context, const Caller *caller);
    FrameVerdict (*take_frame)(void *context, const Peer *peer, bool is_first,
                               ProtobufCBinaryData message);
    /* Must send at once any replies that it is holding back. */
    void (*flush)(void *context);
    void *context;
} Receiver;

/* For guests. */
typedef struct {
    int64_t total;
    int64_t per_user;
    int64_t idle_time;
} ConnectionLimits;

typedef struct {
    struct event_base *loop;
    Receiver receiver;
    ConnectionLimits limits;
    const Fairshare__V1__NotLeading *not_leading; /* goes with each response, unless it is NULL */
    const char *warning;      /* likewise, but not with those that a batch holds */
    struct Connection *by_id; /* the oldest first */
    uint64_t last_id;
    ARRAY(uint64_t) postponed; /* ids, the longest waiting first */
    Line guests;
    Line overtime; /* those with precedence that have used up their time */

    int64_t open_counts[TRANSPORT_COUNT];
    int64_t refused_count; /* ever, for a limit or for want of proof */
} Connections;

void connections_init(Connections *connections, struct event_base *loop, Receiver receiver);
void connections_free(Connections *connections);

/* Takes over the descriptor of a Unix socket, and asks the kernel who is at its other end. */
void connections_accept(Connections *connections, int descriptor);

/* Takes over the stream. On TRANSPORT_TLS its handshake must be done. */
void connections_add(Connections *connections, struct bufferevent *stream, Peer peer);

void connections_retry_postponed(Connections *connections);
void connections_stop_reading(Connections *connections);

/* Lets the connection go on as `caller`, who may be nobody, unless that is past a limit: then
 * it is refused. Returns whether it goes on. */
bool connection_admit(Connections *connections, uint64_t id, const Caller *caller);

/* Sends the reason, with the id 0, and hangs up. */
void connection_refuse(Connections *connections, uint64_t id, const Error *reason);

/* Takes no more requests from the callers that match, and soon hangs up on them. A handler may
 * call this. */
void connections_dismiss(Connections *connections, CallerTest *matches, const void *sought);

/* The same for one connection, which is sent nothing more meanwhile. */
void connection_abandon(Connections *connections, uint64_t id);

/* Call each second. Closes those that have been idle, or nameless, for too long. */
void connections_expire(Connections *connections);

/* From now on it gets a heartbeat from connections_send_heartbeats while it waits for the daemon.
 */
void connection_ask_for_heartbeats(Connections *connections, uint64_t id);

/* Call each second. */
void connections_send_heartbeats(Connections *connections);

/* Where to append frames for the connection, or NULL if it has closed. */
struct evbuffer *connection_output(const Connections *connections, uint64_t id);

/* A paused connection hands over no more frames, so that its replies stay in order. */
void connection_set_paused(Connections *connections, uint64_t id, bool paused);

/* Marks the end of the output so far, to ask later whether the peer has read up to there. Over TCP
 * that means that it has reached the peer's host. The answer may be no for a little longer than is
 * true. From then on the connection counts as idle only while it has unread output. */
uint64_t connection_mark(const Connections *connections, uint64_t id);
bool connection_has_read(const Connections *connections, uint64_t id, uint64_t mark);
