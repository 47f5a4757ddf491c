#include "daemon/net/connection.h"

#include <inttypes.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <uthash.h>

#include "daemon/net/tls.h"
#include "daemon/os/clock.h"
#include "proto/codec/frame.h"

enum {
    OUTPUT_SIZE_MAX = 1 << 20, /* beyond this, requests wait until the peer has read */
    TIME_SLICE_MS = 5,         /* for one caller with precedence, before the others are polled */
    GUEST_MAX_DELAY_MS = 10,
    ANONYMOUS_MAX = 2048,
    ANONYMOUS_LIFETIME_MS = 10000,
};

typedef struct {
    Peer peer;
    Connections *owner;
    struct bufferevent *stream;
    uint64_t bytes_queued; /* since it opened */
    int64_t opened_ms;
    int64_t active_ms; /* when the peer last sent a request or read some output */
    bool has_sent_frame;
    bool is_guest;    /* it counts against the limits on guests */
    bool is_watching; /* it has been sent a plan that it watches: see connection_mark */
    bool wants_heartbeats;
    bool is_paused;    /* until it is admitted, or by connection_set_paused */
    bool is_postponed; /* its next frame waits for connections_retry_postponed */
    bool is_queued;    /* it waits for a turn in a WaitQueue */
    bool is_held;      /* it waits in `held` until a commit has finished */
    bool keeps_head;   /* if it is held again before a frame is taken, it goes first in `held` */
    bool must_close;   /* it begins closing when it is next served */
    bool is_abandoned; /* it is sent no further replies */
    bool is_closing;   /* it takes no more frames, and closes once its output has left */
    bool is_reading;
    bool is_serving;       /* serve() is running for it */
    Error *closing_reason; /* owned; still to be sent */
    UT_hash_handle hh;
} Connection;

struct Connections {
    struct event_base *loop;
    FrameHandler handler;
    ConnectionLimits limits;
    const Fairshare__V1__NotLeading *not_leading;
    const char *warning;
    ConnectionCounts counts;
    Connection *by_id; /* the oldest first */
    uint64_t last_id;
    ARRAY(uint64_t) postponed; /* ids, the longest waiting first */
    bool is_holding;
    ARRAY(uint64_t) held; /* ids that wait for connections_release, in order */
    WaitQueue *guests;
    WaitQueue *preempted; /* callers with precedence that have used up their time slice */
};

/* Returns NULL if the connection has closed. */
static Connection *connection_find(const Connections *connections, uint64_t id)
{
    Connection *connection = NULL;
    HASH_FIND(hh, connections->by_id, &id, sizeof(id), connection);
    return connection;
}

static size_t output_size(const Connection *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection->stream));
}

static void count_output(UNUSED struct evbuffer *output, const struct evbuffer_cb_info *change,
                         void *context)
{
    Connection *connection = context;
    connection->bytes_queued += change->n_added;
    if (change->n_deleted > 0 || change->orig_size == 0) {
        connection->active_ms = clock_monotonic_ms();
    }
}

static void connection_close(Connection *connection)
{
    HASH_DEL(connection->owner->by_id, connection);
    connection->owner->counts.open[connection->peer.transport]--;
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), count_output, connection);
    bufferevent_free(connection->stream);
    free(connection->closing_reason);
    free(connection);
}

size_t frame_append(struct evbuffer *buffer, const ProtobufCMessage *message)
{
    size_t size = frame_size(message);
    struct evbuffer_iovec space;
    if (evbuffer_reserve_space(buffer, (ev_ssize_t)size, &space, 1) != 1) {
        memory_exhausted();
    }
    frame_pack(message, space.iov_base);
    space.iov_len = size;
    evbuffer_commit_space(buffer, &space, 1);
    return size;
}

size_t reply_append(const Connections *connections, struct evbuffer *buffer, uint64_t request_id,
                    const Reply *reply)
{
    Fairshare__V1__Error error = FAIRSHARE__V1__ERROR__INIT;
    Fairshare__V1__Response response = FAIRSHARE__V1__RESPONSE__INIT;
    response.id = request_id;
    if (connections != NULL) {
        response.not_leading = (Fairshare__V1__NotLeading *)connections->not_leading;
        response.warning = (char *)connections->warning;
    }
    if (reply->error != NULL) {
        error.code = (Fairshare__V1__Code)reply->error->code;
        error.message = (char *)reply->error->message;
        response.error = &error;
    } else {
        response.body = reply->body;
        response.more = reply->more;
    }
    return frame_append(buffer, &response.base);
}

void reply_send(const Connections *connections, ReplyAddress address, const Reply *reply)
{
    address.counts->by_code[reply_code(reply)] += !reply->more;
    struct evbuffer *output = connection_output(connections, address.connection_id);
    if (output != NULL) {
        reply_append(connections, output, address.request_id, reply);
    }
}

bool frame_has_arrived(struct evbuffer *buffer, size_t *size)
{
    uint8_t header[FRAME_HEADER_SIZE] = {0};
    bool has_header = evbuffer_copyout(buffer, header, sizeof(header)) == sizeof(header);
    *size = has_header ? frame_message_size(header) : 0;
    return evbuffer_get_length(buffer) >= FRAME_HEADER_SIZE + *size;
}

ProtobufCBinaryData frame_pull_up(struct evbuffer *buffer, size_t size)
{
    uint8_t *frame = evbuffer_pullup(buffer, (ev_ssize_t)(FRAME_HEADER_SIZE + size));
    return (ProtobufCBinaryData){size, frame + FRAME_HEADER_SIZE};
}

static void join_held(Connection *connection)
{
    Connections *owner = connection->owner;
    if (!connection->is_held) {
        connection->is_held = true;
        size_t position = connection->keeps_head ? 0 : owner->held.count;
        ARRAY_INSERT(owner->held, position, connection->peer.connection_id);
    }
}

/* Follow this with serve or serve_soon, which sends the reason unless that is NULL. */
static void begin_closing(Connection *connection, const Error *reason)
{
    const FrameHandler *handler = &connection->owner->handler;
    handler->flush(handler->context);
    if (reason != NULL && connection->closing_reason == NULL) {
        connection->closing_reason = memory_new(1, sizeof(*reason));
        *connection->closing_reason = *reason;
    }
    connection->is_closing = true;
}

/* Returns whether the connection can be closed now. Its held replies go before its reason. */
static bool finish_output(Connection *connection)
{
    if (connection->owner->is_holding) {
        join_held(connection);
        return false;
    }
    if (connection->closing_reason != NULL && !connection->is_abandoned) {
        reply_append(connection->owner, bufferevent_get_output(connection->stream), 0,
                     &(Reply){.error = connection->closing_reason});
    }
    free(connection->closing_reason);
    connection->closing_reason = NULL;
    return output_size(connection) == 0;
}

static bool caller_has_precedence(const Connections *connections, const Caller *caller)
{
    return connections->handler.has_precedence(connections->handler.context, caller);
}

static bool wants_frames(const Connection *connection)
{
    return !connection->is_paused && !connection->is_postponed && !connection->is_queued &&
           !connection->is_held && !connection->must_close && !connection->is_closing &&
           output_size(connection) < OUTPUT_SIZE_MAX;
}

/* A frame that is too large is refused from its header alone. */
static bool check_frame_size(size_t size, bool has_precedence, Error *error)
{
    if (size > REQUEST_SIZE_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "a frame of %zu bytes is over the limit of 4 MiB; send smaller batches", size);
    }
    return has_precedence || size <= UNPRIVILEGED_REQUEST_SIZE_MAX ||
           FAIL(error, ERROR_PERMISSION_DENIED,
                "a request of %zu bytes is over 64 KiB, and so for an administrator or a resource "
                "manager; ask for that role",
                size);
}

static void offer_frame(Connection *connection, size_t size)
{
    struct evbuffer *input = bufferevent_get_input(connection->stream);
    const FrameHandler *handler = &connection->owner->handler;
    if (connection->peer.asked_us == 0) {
        connection->peer.asked_us = clock_monotonic_us();
    }
    FrameVerdict verdict =
        handler->take_frame(handler->context, &connection->peer, !connection->has_sent_frame,
                            frame_pull_up(input, size));

    connection->active_ms = clock_monotonic_ms();
    if (verdict == FRAME_TAKEN) {
        evbuffer_drain(input, FRAME_HEADER_SIZE + size);
        connection->peer.asked_us = 0;
        connection->has_sent_frame = true;
        connection->keeps_head = false;
    } else if (verdict == FRAME_POSTPONED && connection->owner->is_holding) {
        join_held(connection);
    } else if (verdict == FRAME_POSTPONED) {
        connection->is_postponed = true;
        ARRAY_PUSH(connection->owner->postponed, connection->peer.connection_id);
    } else {
        Error error;
        error_set(&error, ERROR_INVALID_ARGUMENT,
                  "the frame is not a fairshare.v1.Request with an id; see frame.proto");
        begin_closing(connection, &error);
    }
}

/* Takes one request from a guest in each turn, and requests from a caller with precedence until its
 * time slice ends. Precedence is asked for each frame, since the first may change who is calling.
 */
static void offer_frames(Connection *connection, bool has_turn)
{
    Connections *owner = connection->owner;
    int64_t end_ms = clock_monotonic_ms() + TIME_SLICE_MS;
    bool has_time = true;
    while (wants_frames(connection)) {
        bool has_precedence = caller_has_precedence(owner, &connection->peer.caller);
        size_t size = 0;
        bool has_frame = frame_has_arrived(bufferevent_get_input(connection->stream), &size);
        Error error;
        if (!check_frame_size(size, has_precedence, &error)) {
            begin_closing(connection, &error);
            return;
        }
        if (!has_frame) {
            return;
        }
        if (has_precedence ? !has_time : !has_turn) {
            connection->is_queued = true;
            wait_queue_push(has_precedence ? owner->preempted : owner->guests,
                            connection->peer.connection_id);
            return;
        }
        offer_frame(connection, size);
        has_turn = false;
        has_time = connection->active_ms < end_ms;
    }
}

static void serve(Connection *connection, bool has_turn)
{
    connection->is_serving = true;
    offer_frames(connection, has_turn);
    if (connection->must_close && !connection->is_closing) {
        begin_closing(connection, NULL);
    }
    connection->is_serving = false;
    connection->keeps_head = false;
    if (connection->is_closing && finish_output(connection)) {
        connection_close(connection);
    } else if (connection->is_reading != wants_frames(connection)) {
        connection->is_reading = !connection->is_reading;
        (connection->is_reading ? bufferevent_enable : bufferevent_disable)(connection->stream,
                                                                            EV_READ);
    }
}

/* Runs whenever there is new input, the output has drained, or a wait is over. */
static void on_progress(UNUSED struct bufferevent *stream, void *context)
{
    serve(context, false);
}

static void take_turn(void *context, uint64_t id)
{
    Connections *connections = context;
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connection->is_queued = false;
        serve(connection, true);
    }
}

static void serve_soon(const Connection *connection)
{
    if (!connection->is_serving) {
        bufferevent_trigger(connection->stream, EV_READ,
                            BEV_TRIG_IGNORE_WATERMARKS | BEV_TRIG_DEFER_CALLBACKS);
    }
}

static bool is_anonymous(const Connection *connection)
{
    return connection->peer.caller.auth == AUTH_NONE;
}

/* Closes the oldest and not the newest, so that silent connections cannot keep others out. */
static void limit_anonymous_connections(Connections *connections)
{
    if (HASH_COUNT(connections->by_id) < ANONYMOUS_MAX) {
        return;
    }
    Connection *oldest = NULL;
    int count = 0;
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        if (is_anonymous(at) && count++ == 0) {
            oldest = at;
        }
    }
    if (count >= ANONYMOUS_MAX) {
        connections->counts.refused++;
        connection_close(oldest);
    }
}

/* A peer that has only finished sending still gets its replies, except over TLS, where libevent
 * stops writing then. */
static void on_stream_event(UNUSED struct bufferevent *stream, short what, void *context)
{
    Connection *connection = context;
    if (what == (BEV_EVENT_EOF | BEV_EVENT_READING) &&
        connection->peer.transport != TRANSPORT_TLS) {
        begin_closing(connection, NULL);
        serve(connection, false);
    } else {
        connection_close(connection);
    }
}

void connections_add(Connections *connections, struct bufferevent *stream, Peer peer)
{
    limit_anonymous_connections(connections);
    Connection *connection = memory_new(1, sizeof(*connection));
    peer.connection_id = ++connections->last_id;
    *connection = (Connection){peer, connections, stream, .opened_ms = clock_monotonic_ms()};
    connection->active_ms = connection->opened_ms;
    bufferevent_setcb(stream, on_progress, on_progress, on_stream_event, connection);
    evbuffer_add_cb(bufferevent_get_output(stream), count_output, connection);
    HASH_ADD(hh, connections->by_id, peer.connection_id, sizeof(uint64_t), connection);
    connections->counts.open[peer.transport]++;
    connection->is_paused = true;
    connection->is_serving = true;
    Error error;
    if (peer.transport != TRANSPORT_TLS ||
        tls_read_caller(stream, &connection->peer.caller, &error)) {
        connections->handler.on_open(connections->handler.context, &connection->peer);
    } else {
        connection_refuse(connections, peer.connection_id, &error);
    }
    serve(connection, false);
}

void connections_add_socket(Connections *connections, int descriptor, Peer peer)
{
    struct bufferevent *stream =
        bufferevent_socket_new(connections->loop, descriptor, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_set_max_single_write(stream, OUTPUT_SIZE_MAX);
    connections_add(connections, stream, peer);
}

void connections_accept(Connections *connections, int descriptor)
{
    struct ucred credentials;
    socklen_t size = sizeof(credentials);
    if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
        close(descriptor);
        return;
    }
    connections_add_socket(connections, descriptor,
                           (Peer){.transport = TRANSPORT_SOCKET, .uid = credentials.uid});
}

static void on_accept(void *connections, int descriptor,
                      UNUSED const struct sockaddr_storage *address)
{
    connections_accept(connections, descriptor);
}

bool connections_listen(Connections *connections, const char *path, Listener **listener,
                        Error *error)
{
    *listener = listener_open_unix(connections->loop, path, on_accept, connections, error);
    return *listener != NULL;
}

/* Closing connections count too, since they stay open for as long as their output is unread. */
static bool check_guest_limits(const Connections *connections, const char *name, Error *error)
{
    int64_t total = 0;
    int64_t own = 0;
    for (const Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        total += at->is_guest;
        own += at->is_guest && strcmp(at->peer.caller.name, name) == 0;
    }
    if (own >= connections->limits.per_user) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "a user may have %" PRId64 " connections at a time; close some",
                    connections->limits.per_user);
    }
    return total < connections->limits.total ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "the daemon has its limit of %" PRId64
                " connections; try again, or have connections.total raised",
                connections->limits.total);
}

bool connection_admit(Connections *connections, uint64_t id, const Caller *caller)
{
    Connection *connection = connection_find(connections, id);
    if (connection == NULL) {
        return false;
    }
    connection->is_guest = false;
    bool is_guest = caller->auth != AUTH_NONE && !caller_has_precedence(connections, caller);
    Error error;
    if (is_guest && !check_guest_limits(connections, caller->name, &error)) {
        connection_refuse(connections, id, &error);
        return false;
    }
    connection->peer.caller = *caller;
    connection->is_guest = is_guest;
    connection_set_paused(connections, id, false);
    return true;
}

void connection_refuse(Connections *connections, uint64_t id, const Error *reason)
{
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connections->counts.refused++;
        begin_closing(connection, reason);
        serve_soon(connection);
    }
}

void connections_count_refusal(Connections *connections)
{
    connections->counts.refused++;
}

/* Calls serve, and not serve_soon, which would let a connection with any other event go first. */
void connections_retry_postponed(Connections *connections)
{
    for (size_t left = connections->postponed.count; left > 0; left--) {
        Connection *connection = connection_find(connections, connections->postponed.items[0]);
        ARRAY_REMOVE(connections->postponed, 0);
        if (connection != NULL) {
            connection->is_postponed = false;
            serve(connection, false);
        }
    }
}

void connections_hold(Connections *connections)
{
    connections->is_holding = true;
}

/* A read first commits the writes that were taken before it, which begins a new hold. The reader
 * then stays at the head of the queue. Otherwise a stream of writes would keep it out for ever.
 *
 * Any number of guests may have gathered during the hold. Together they get one turn, which begins
 * with the first of them, and the rest go back to the guests' queue. */
void connections_release(Connections *connections)
{
    connections->is_holding = false;
    int64_t turn_end_ms = INT64_MAX;
    while (!connections->is_holding && connections->held.count > 0) {
        Connection *connection = connection_find(connections, connections->held.items[0]);
        ARRAY_REMOVE(connections->held, 0);
        if (connection == NULL) {
            continue;
        }
        int64_t now_ms = clock_monotonic_ms();
        if (!caller_has_precedence(connections, &connection->peer.caller)) {
            turn_end_ms = amount_min(turn_end_ms, now_ms + WAIT_QUEUE_TURN_MS);
        }
        connection->is_held = false;
        connection->keeps_head = true;
        serve(connection, now_ms < turn_end_ms);
    }
}

struct evbuffer *connection_output(const Connections *connections, uint64_t id)
{
    const Connection *connection = connection_find(connections, id);
    bool is_open = connection != NULL && !connection->is_abandoned;
    return is_open ? bufferevent_get_output(connection->stream) : NULL;
}

void connection_set_paused(Connections *connections, uint64_t id, bool paused)
{
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connection->is_paused = paused;
        serve_soon(connection);
    }
}

uint64_t connection_mark(const Connections *connections, uint64_t id)
{
    Connection *connection = connection_find(connections, id);
    if (connection == NULL) {
        return 0;
    }
    connection->is_watching = true;
    return connection->bytes_queued;
}

bool connection_has_read(const Connections *connections, uint64_t id, uint64_t mark)
{
    const Connection *connection = connection_find(connections, id);
    if (connection == NULL) {
        return false;
    }
    /* The kernel counts its own overhead too, so this may overstate what is unread. */
    int in_socket = 0;
    ioctl(bufferevent_getfd(connection->stream), SIOCOUTQ, &in_socket);
    return output_size(connection) + (size_t)in_socket <= connection->bytes_queued - mark;
}

void connection_ask_for_heartbeats(Connections *connections, uint64_t id)
{
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connection->wants_heartbeats = true;
    }
}

static bool waits_for_daemon(const Connection *connection)
{
    return connection->is_paused || connection->is_postponed || connection->is_queued ||
           connection->is_held || connection->is_watching;
}

/* A heartbeat counts as activity. So a guest that has sent only part of a request gets none: it
 * could otherwise stay connected for ever. */
static bool needs_heartbeat(const Connection *connection)
{
    bool is_sending = evbuffer_get_length(bufferevent_get_input(connection->stream)) > 0;
    return waits_for_daemon(connection) || (is_sending && !connection->is_guest);
}

void connections_send_heartbeats(Connections *connections)
{
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        if (at->wants_heartbeats && !at->is_closing && needs_heartbeat(at) &&
            output_size(at) == 0) {
            reply_append(NULL, bufferevent_get_output(at->stream), 0, &(Reply){.more = true});
        }
    }
}

static bool has_expired(const Connection *connection, int64_t now_ms)
{
    const Connections *connections = connection->owner;
    if (is_anonymous(connection)) {
        return now_ms - connection->opened_ms >= ANONYMOUS_LIFETIME_MS;
    }
    if (waits_for_daemon(connection) && output_size(connection) == 0) {
        return false;
    }
    return (now_ms - connection->active_ms) / 1000 >= connections->limits.idle_time &&
           (connection->is_closing ||
            !caller_has_precedence(connections, &connection->peer.caller));
}

void connections_expire(Connections *connections)
{
    int64_t now_ms = clock_monotonic_ms();
    for (Connection *next = connections->by_id; next != NULL;) {
        Connection *connection = next;
        next = connection->hh.next;
        if (has_expired(connection, now_ms)) {
            connection_close(connection);
        }
    }
}

void connections_disconnect(Connections *connections, CallerTest *matches, const void *sought)
{
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        if (!at->must_close && (matches == NULL || matches(&at->peer.caller, sought))) {
            at->must_close = true;
            serve_soon(at);
        }
    }
}

void connection_abandon(Connections *connections, uint64_t id)
{
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connection->is_abandoned = true;
        connection->must_close = true;
        serve_soon(connection);
    }
}

Connections *connections_create(struct event_base *loop, FrameHandler handler)
{
    Connections *connections = memory_new(1, sizeof(*connections));
    *connections = (Connections){
        .loop = loop,
        .handler = handler,
        .guests = wait_queue_create(loop, GUEST_MAX_DELAY_MS, take_turn, connections),
        .preempted = wait_queue_create(loop, 0, take_turn, connections),
    };
    return connections;
}

void connections_free(Connections *connections)
{
    for (Connection *next = connections->by_id; next != NULL;) {
        Connection *connection = next;
        next = connection->hh.next;
        connection_close(connection);
    }
    ARRAY_FREE(connections->postponed);
    ARRAY_FREE(connections->held);
    wait_queue_free(connections->guests);
    wait_queue_free(connections->preempted);
    free(connections);
}

void connections_set_limits(Connections *connections, ConnectionLimits limits)
{
    connections->limits = limits;
}

void connections_set_not_leading(Connections *connections, const Fairshare__V1__NotLeading *notice)
{
    connections->not_leading = notice;
}

void connections_set_warning(Connections *connections, const char *warning)
{
    connections->warning = warning;
}

struct event_base *connections_loop(const Connections *connections)
{
    return connections->loop;
}

ConnectionCounts connections_counts(const Connections *connections)
{
    return connections->counts;
}
