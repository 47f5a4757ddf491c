#include "daemon/net/connection_private.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "daemon/net/reply.h"
#include "daemon/net/tls.h"
#include "daemon/os/clock.h"
#include "proto/codec/frame.h"

enum {
    OUTPUT_SIZE_MAX = 1 << 20, /* beyond this, requests wait until the peer has read */
    SERVICE_MS = 5, /* for one connection with precedence, before the others get a look */
    GUEST_PATIENCE_MS = 10,
};

Connection *connection_find(const Connections *connections, uint64_t id)
{
    Connection *connection = NULL;
    HASH_FIND(hh, connections->by_id, &id, sizeof(id), connection);
    return connection;
}

size_t connection_output_size(const Connection *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection->stream));
}

static void count_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                         void *context)
{
    (void)output;
    Connection *connection = context;
    connection->bytes_queued += change->n_added;
    if (change->n_deleted > 0 || change->orig_size == 0) {
        connection->active_ms = clock_monotonic_ms();
    }
}

void connection_close(Connection *connection)
{
    HASH_DEL(connection->owner->by_id, connection);
    connection->owner->open_counts[connection->peer.transport]--;
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), count_output, connection);
    bufferevent_free(connection->stream);
    free(connection);
}

void connection_begin_closing(Connection *connection, const Error *reason)
{
    const Receiver *receiver = &connection->owner->receiver;
    receiver->flush(receiver->context);
    if (reason != NULL && !connection->is_abandoned) {
        reply_append(connection->owner, bufferevent_get_output(connection->stream), 0,
                     &(Reply){.error = reason});
    }
    connection->is_closing = true;
}

static bool wants_frames(const Connection *connection)
{
    return !connection->is_paused && !connection->is_postponed && !connection->is_in_line &&
           !connection->is_dismissed && !connection->is_closing &&
           connection_output_size(connection) < OUTPUT_SIZE_MAX;
}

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

/* Whether a whole frame waits. One that is too large is refused by its header alone. */
static bool has_frame(Connection *connection, bool has_precedence, size_t *size)
{
    struct evbuffer *input = bufferevent_get_input(connection->stream);
    uint8_t header[FRAME_HEADER_SIZE];
    if (evbuffer_copyout(input, header, sizeof(header)) != sizeof(header)) {
        return false;
    }
    *size = frame_message_size(header);
    Error error;
    if (!check_frame_size(*size, has_precedence, &error)) {
        connection_begin_closing(connection, &error);
        return false;
    }
    return evbuffer_get_length(input) >= FRAME_HEADER_SIZE + *size;
}

static void offer_frame(Connection *connection, size_t size)
{
    struct evbuffer *input = bufferevent_get_input(connection->stream);
    uint8_t *frame = evbuffer_pullup(input, (ev_ssize_t)(FRAME_HEADER_SIZE + size));
    const Receiver *receiver = &connection->owner->receiver;
    ProtobufCBinaryData message = {.len = size, .data = frame + FRAME_HEADER_SIZE};
    if (connection->peer.asked_us == 0) {
        connection->peer.asked_us = clock_monotonic_us();
    }
    FrameVerdict verdict = receiver->take_frame(receiver->context, &connection->peer,
                                                !connection->has_sent_frame, message);
    connection->has_sent_frame = true;
    connection->active_ms = clock_monotonic_ms();
    if (verdict == FRAME_TAKEN) {
        evbuffer_drain(input, FRAME_HEADER_SIZE + size);
        connection->peer.asked_us = 0;
    } else if (verdict == FRAME_POSTPONED) {
        connection->is_postponed = true;
        ARRAY_PUSH(connection->owner->postponed, connection->peer.connection_id);
    } else {
        Error error;
        error_set(&error, ERROR_INVALID_ARGUMENT,
                  "the frame is not a fairshare.v1.Request with an id; see frame.proto");
        connection_begin_closing(connection, &error);
    }
}

/* A guest has one request taken in each turn. The first frame may change who the caller is. */
static void offer_frames(Connection *connection, bool has_turn)
{
    Connections *owner = connection->owner;
    const Receiver *receiver = &owner->receiver;
    int64_t end_ms = clock_monotonic_ms() + SERVICE_MS;
    bool has_time = true;
    while (wants_frames(connection)) {
        bool has_precedence = receiver->has_precedence(receiver->context, &connection->peer.caller);
        size_t size = 0;
        if (!has_frame(connection, has_precedence, &size)) {
            return;
        }
        if (has_precedence ? !has_time : !has_turn) {
            connection->is_in_line = true;
            line_join(has_precedence ? &owner->overtime : &owner->guests,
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
    if (connection->is_dismissed && !connection->is_closing) {
        connection_begin_closing(connection, NULL);
    }
    connection->is_serving = false;
    if (connection->is_closing && connection_output_size(connection) == 0) {
        connection_close(connection);
    } else if (connection->is_reading != wants_frames(connection)) {
        connection->is_reading = !connection->is_reading;
        (connection->is_reading ? bufferevent_enable : bufferevent_disable)(connection->stream,
                                                                            EV_READ);
    }
}

/* Runs whenever there is new input, the output has drained, or a wait is over. */
static void on_progress(struct bufferevent *stream, void *context)
{
    (void)stream;
    serve(context, false);
}

static void take_turn(void *context, uint64_t id)
{
    Connections *connections = context;
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connection->is_in_line = false;
        serve(connection, true);
    }
}

void connection_serve_soon(const Connection *connection)
{
    if (!connection->is_serving) {
        bufferevent_trigger(connection->stream, EV_READ,
                            BEV_TRIG_IGNORE_WATERMARKS | BEV_TRIG_DEFER_CALLBACKS);
    }
}

static void greet(Connection *connection)
{
    const Receiver *receiver = &connection->owner->receiver;
    connection->is_paused = true;
    connection->is_serving = true;
    Error error;
    if (connection->peer.transport != TRANSPORT_TLS ||
        tls_read_caller(connection->stream, &connection->peer.caller, &error)) {
        receiver->greet(receiver->context, &connection->peer);
    } else {
        connection_refuse(connection->owner, connection->peer.connection_id, &error);
    }
    serve(connection, false);
}

/* A peer that has only finished sending still gets its replies, except over TLS, where libevent
 * stops writing then. */
static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    (void)stream;
    Connection *connection = context;
    if (what == (BEV_EVENT_EOF | BEV_EVENT_READING) &&
        connection->peer.transport != TRANSPORT_TLS) {
        connection_begin_closing(connection, NULL);
        serve(connection, false);
    } else {
        connection_close(connection);
    }
}

void connections_add(Connections *connections, struct bufferevent *stream, Peer peer)
{
    connections_make_room(connections);
    Connection *connection = memory_new(1, sizeof(*connection));
    peer.connection_id = ++connections->last_id;
    *connection = (Connection){peer, connections, stream, .opened_ms = clock_monotonic_ms()};
    connection->active_ms = connection->opened_ms;
    bufferevent_setcb(stream, on_progress, on_progress, on_stream_event, connection);
    evbuffer_add_cb(bufferevent_get_output(stream), count_output, connection);
    HASH_ADD(hh, connections->by_id, peer.connection_id, sizeof(uint64_t), connection);
    connections->open_counts[peer.transport]++;
    if (peer.transport != TRANSPORT_TLS) {
        bufferevent_set_max_single_write(stream, OUTPUT_SIZE_MAX);
    }
    greet(connection);
}

void connections_accept(Connections *connections, int descriptor)
{
    struct ucred credentials;
    socklen_t size = sizeof(credentials);
    if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
        close(descriptor);
        return;
    }
    connections_add(connections,
                    bufferevent_socket_new(connections->loop, descriptor, BEV_OPT_CLOSE_ON_FREE),
                    (Peer){.transport = TRANSPORT_SOCKET, .uid = credentials.uid});
}

/* At once and not by way of the loop, where any other event of a connection would jump the line. */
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

void connections_stop_reading(Connections *connections)
{
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        at->is_closing = true;
        connection_serve_soon(at);
    }
}

void connections_init(Connections *connections, struct event_base *loop, Receiver receiver)
{
    *connections = (Connections){.loop = loop, .receiver = receiver};
    line_init(&connections->guests, loop, GUEST_PATIENCE_MS, take_turn, connections);
    line_init(&connections->overtime, loop, 0, take_turn, connections);
}

void connections_free(Connections *connections)
{
    for (Connection *next = connections->by_id; next != NULL;) {
        Connection *connection = next;
        next = connection->hh.next;
        connection_close(connection);
    }
    ARRAY_FREE(connections->postponed);
    line_free(&connections->guests);
    line_free(&connections->overtime);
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
        connection_serve_soon(connection);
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
    /* The kernel counts its own overhead too, so this errs toward unread. */
    int in_socket = 0;
    ioctl(bufferevent_getfd(connection->stream), SIOCOUTQ, &in_socket);
    return connection_output_size(connection) + (size_t)in_socket <=
           connection->bytes_queued - mark;
}
