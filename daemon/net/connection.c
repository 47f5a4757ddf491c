#include "daemon/net/connection.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <uthash.h>

#include "daemon/net/reply.h"
#include "proto/codec/frame.h"

enum {
    OUTPUT_SIZE_MAX = 1 << 20, /* beyond this, requests wait until the peer has read */
    CONNECTIONS_PER_READER_MAX = 64,
};

typedef struct Connection {
    Peer peer;
    Connections *owner;
    struct bufferevent *stream;
    uint64_t bytes_queued; /* ever */
    bool is_paused;
    bool is_postponed;
    bool is_closing; /* takes no more frames, and closes once its output has left */
    bool is_reading;
    bool is_serving;
    UT_hash_handle hh;
} Connection;

static Connection *find(const Connections *connections, uint64_t id)
{
    Connection *connection = NULL;
    HASH_FIND(hh, connections->by_id, &id, sizeof(id), connection);
    return connection;
}

static size_t output_size(const Connection *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection->stream));
}

static void count_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                         void *context)
{
    (void)output;
    Connection *connection = context;
    connection->bytes_queued += change->n_added;
}

static void free_connection(Connection *connection)
{
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), count_output, connection);
    bufferevent_free(connection->stream);
    free(connection);
}

static void close_connection(Connection *connection)
{
    HASH_DEL(connection->owner->by_id, connection);
    free_connection(connection);
}

static void begin_closing(Connection *connection, const Error *reason)
{
    const Receiver *receiver = &connection->owner->receiver;
    receiver->flush(receiver->context);
    if (reason != NULL) {
        reply_append(bufferevent_get_output(connection->stream), 0, &(Reply){.error = reason});
    }
    connection->is_closing = true;
}

static bool wants_frames(const Connection *connection)
{
    return !connection->is_paused && !connection->is_postponed && !connection->is_closing &&
           output_size(connection) < OUTPUT_SIZE_MAX;
}

/* Returns whether there was a whole frame. */
static bool offer_frame(Connection *connection)
{
    struct evbuffer *input = bufferevent_get_input(connection->stream);
    uint8_t header[FRAME_HEADER_SIZE];
    if (evbuffer_copyout(input, header, sizeof(header)) != sizeof(header)) {
        return false;
    }
    size_t size = frame_message_size(header);
    Error error;
    if (size > REQUEST_SIZE_MAX) {
        error_set(&error, ERROR_RESOURCE_EXHAUSTED,
                  "a frame of %zu bytes is over the limit of 4 MiB; send smaller batches", size);
        begin_closing(connection, &error);
        return false;
    }
    uint8_t *frame = evbuffer_pullup(input, (ev_ssize_t)(FRAME_HEADER_SIZE + size));
    if (frame == NULL) {
        return false;
    }
    const Receiver *receiver = &connection->owner->receiver;
    ProtobufCBinaryData message = {.len = size, .data = frame + FRAME_HEADER_SIZE};
    FrameVerdict verdict = receiver->take_frame(receiver->context, &connection->peer, message);
    if (verdict == FRAME_TAKEN) {
        evbuffer_drain(input, FRAME_HEADER_SIZE + size);
    } else if (verdict == FRAME_POSTPONED) {
        connection->is_postponed = true;
        ARRAY_PUSH(connection->owner->postponed, connection->peer.connection_id);
    } else {
        error_set(&error, ERROR_INVALID_ARGUMENT,
                  "the frame is not a fairshare.v1.Request with an id; see frame.proto");
        begin_closing(connection, &error);
    }
    return true;
}

/* Runs whenever there is new input, the output has drained, or a wait is over. */
static void serve(struct bufferevent *stream, void *context)
{
    Connection *connection = context;
    connection->is_serving = true;
    while (wants_frames(connection) && offer_frame(connection)) {
    }
    connection->is_serving = false;
    if (connection->is_closing && output_size(connection) == 0) {
        close_connection(connection);
    } else if (connection->is_reading != wants_frames(connection)) {
        connection->is_reading = !connection->is_reading;
        (connection->is_reading ? bufferevent_enable : bufferevent_disable)(stream, EV_READ);
    }
}

static void serve_soon(const Connection *connection)
{
    if (!connection->is_serving) {
        bufferevent_trigger(connection->stream, EV_READ,
                            BEV_TRIG_IGNORE_WATERMARKS | BEV_TRIG_DEFER_CALLBACKS);
    }
}

/* A peer that has only finished sending still gets its replies. */
static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    Connection *connection = context;
    if (what == (BEV_EVENT_EOF | BEV_EVENT_READING)) {
        begin_closing(connection, NULL);
        serve(stream, connection);
    } else {
        close_connection(connection);
    }
}

/* Closing ones count too: they stay for as long as their output is not read. */
static bool check_room_for(const Connections *connections, const Peer *peer, Error *error)
{
    int count = 0;
    for (const Connection *at = connections->by_id; !peer->may_write && at; at = at->hh.next) {
        count += at->peer.uid == peer->uid;
    }
    return count <= CONNECTIONS_PER_READER_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "a user may have %d connections at a time; close some", CONNECTIONS_PER_READER_MAX);
}

void connections_accept(Connections *connections, int descriptor)
{
    struct ucred credentials;
    socklen_t size = sizeof(credentials);
    if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
        close(descriptor);
        return;
    }
    Connection *connection = memory_new(1, sizeof(*connection));
    connection->peer = (Peer){
        .connection_id = ++connections->last_id,
        .uid = credentials.uid,
        .may_write = credentials.uid == 0 || credentials.uid == geteuid(),
    };
    connection->owner = connections;
    connection->stream =
        bufferevent_socket_new(connections->loop, descriptor, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(connection->stream, serve, serve, on_stream_event, connection);
    bufferevent_set_max_single_write(connection->stream, OUTPUT_SIZE_MAX);
    evbuffer_add_cb(bufferevent_get_output(connection->stream), count_output, connection);
    HASH_ADD(hh, connections->by_id, peer.connection_id, sizeof(uint64_t), connection);

    Error error;
    if (!check_room_for(connections, &connection->peer, &error)) {
        begin_closing(connection, &error);
    }
    serve(connection->stream, connection);
}

/* At once and not by way of the loop, where any other event of a connection would jump the line. */
void connections_retry_postponed(Connections *connections)
{
    for (size_t left = connections->postponed.count; left > 0; left--) {
        Connection *connection = find(connections, connections->postponed.items[0]);
        ARRAY_REMOVE(connections->postponed, 0);
        if (connection != NULL) {
            connection->is_postponed = false;
            serve(connection->stream, connection);
        }
    }
}

void connections_stop_reading(Connections *connections)
{
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        at->is_closing = true;
        serve_soon(at);
    }
}

void connections_close(Connections *connections)
{
    Connection *connection = connections->by_id;
    HASH_CLEAR(hh, connections->by_id);
    while (connection != NULL) {
        Connection *next = connection->hh.next;
        free_connection(connection);
        connection = next;
    }
    ARRAY_FREE(connections->postponed);
}

struct evbuffer *connection_output(const Connections *connections, uint64_t id)
{
    const Connection *connection = find(connections, id);
    return connection != NULL ? bufferevent_get_output(connection->stream) : NULL;
}

void connection_set_paused(Connections *connections, uint64_t id, bool paused)
{
    Connection *connection = find(connections, id);
    if (connection != NULL) {
        connection->is_paused = paused;
        serve_soon(connection);
    }
}

uint64_t connection_mark(const Connections *connections, uint64_t id)
{
    const Connection *connection = find(connections, id);
    return connection != NULL ? connection->bytes_queued : 0;
}

bool connection_has_read(const Connections *connections, uint64_t id, uint64_t mark)
{
    const Connection *connection = find(connections, id);
    if (connection == NULL) {
        return false;
    }
    /* The kernel counts its own overhead too, so this errs toward unread. */
    int in_socket = 0;
    ioctl(bufferevent_getfd(connection->stream), SIOCOUTQ, &in_socket);
    return output_size(connection) + (size_t)in_socket <= connection->bytes_queued - mark;
}
