#include "daemon/http/upstream.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "daemon/net/reply.h"
#include "proto/codec/frame.h"

/* More than there are HTTP connections. It is reached only if the loop is stuck, and clients have
 * given up and tried again. */
enum {
    HANDOVERS_MAX = 2048
};

/* The loop's end of a socket pair, on its way there. */
typedef struct {
    int descriptor;
    HttpClient client;
} Handover;

typedef ARRAY(Handover) Handovers;

struct Upstream {
    Connections *connections;
    const Tls *tls;
    struct event_base *gateway_loop;
    int wakeup; /* an eventfd, which tells the daemon's loop of a handover */
    struct event *woken;

    pthread_mutex_t mutex; /* guards what follows */
    Handovers handovers;
    bool is_shut_down;
};

struct UpstreamConnection {
    struct bufferevent *stream;
    ReplyHandler *on_reply;
    void *context;
};

static void take_handovers(Upstream *upstream, bool shuts_down)
{
    pthread_mutex_lock(&upstream->mutex);
    Handovers handovers = upstream->handovers;
    upstream->handovers = (Handovers){0};
    upstream->is_shut_down = upstream->is_shut_down || shuts_down;
    pthread_mutex_unlock(&upstream->mutex);

    struct event_base *loop = connections_loop(upstream->connections);
    for (size_t i = 0; i < handovers.count; i++) {
        const Handover *handover = &handovers.items[i];
        if (shuts_down || client_is_distrusted(&handover->client, upstream->tls)) {
            close(handover->descriptor);
            continue;
        }
        struct bufferevent *stream =
            bufferevent_socket_new(loop, handover->descriptor, BEV_OPT_CLOSE_ON_FREE);
        connections_add(upstream->connections, stream, handover->client.peer);
    }
    ARRAY_FREE(handovers);
}

static void on_wakeup(evutil_socket_t wakeup, short what, void *upstream)
{
    (void)what;
    eventfd_read(wakeup, &(eventfd_t){0});
    take_handovers(upstream, false);
}

Upstream *upstream_create(Connections *connections, const Tls *tls, struct event_base *gateway_loop)
{
    int wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wakeup < 0) {
        return NULL;
    }
    Upstream *upstream = memory_new(1, sizeof(*upstream));
    *upstream =
        (Upstream){connections, tls, gateway_loop, wakeup, .mutex = PTHREAD_MUTEX_INITIALIZER};
    upstream->woken =
        event_new(connections_loop(connections), wakeup, EV_READ | EV_PERSIST, on_wakeup, upstream);
    event_add(upstream->woken, NULL);
    return upstream;
}

void upstream_shut_down(Upstream *upstream)
{
    take_handovers(upstream, true);
}

void upstream_free(Upstream *upstream)
{
    event_free(upstream->woken);
    close(upstream->wakeup);
    free(upstream);
}

/* Takes over the descriptor if it succeeds. */
static bool hand_over(Upstream *upstream, int descriptor, const HttpClient *client)
{
    pthread_mutex_lock(&upstream->mutex);
    bool is_taken = !upstream->is_shut_down && upstream->handovers.count < HANDOVERS_MAX;
    if (is_taken) {
        ARRAY_PUSH(upstream->handovers, ((Handover){descriptor, *client}));
    }
    pthread_mutex_unlock(&upstream->mutex);
    eventfd_write(upstream->wakeup, 1);
    return is_taken;
}

static void report_hang_up(const UpstreamConnection *connection)
{
    Fairshare__V1__Error error = FAIRSHARE__V1__ERROR__INIT;
    error.code = FAIRSHARE__V1__CODE__CODE_UNAVAILABLE;
    error.message = "the daemon hung up before it answered, as it may when it stops, reloads or "
                    "loses the lead; try again, with the same Idempotency-Key for a change";
    Fairshare__V1__Response reply = FAIRSHARE__V1__RESPONSE__INIT;
    reply.error = &error;
    connection->on_reply(connection->context, &reply);
}

static void on_readable(struct bufferevent *stream, void *context)
{
    const UpstreamConnection *connection = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    uint8_t header[FRAME_HEADER_SIZE];
    if (evbuffer_copyout(input, header, sizeof(header)) != sizeof(header)) {
        return;
    }
    size_t size = FRAME_HEADER_SIZE + frame_message_size(header);
    if (evbuffer_get_length(input) < size) {
        return;
    }
    const uint8_t *frame = evbuffer_pullup(input, (ev_ssize_t)size);
    Fairshare__V1__Response *reply =
        fairshare__v1__response__unpack(NULL, size - FRAME_HEADER_SIZE, frame + FRAME_HEADER_SIZE);
    evbuffer_drain(input, size);
    if (reply == NULL) {
        report_hang_up(connection);
        return;
    }
    connection->on_reply(connection->context, reply);
    fairshare__v1__response__free_unpacked(reply, NULL);
}

/* A failed write is ignored, since the daemon's reason for hanging up can still be read. */
static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    (void)stream;
    if ((what & BEV_EVENT_READING) != 0) {
        report_hang_up(context);
    }
}

UpstreamConnection *upstream_connect(Upstream *upstream, const HttpClient *client,
                                     const char *authorization, ReplyHandler *on_reply,
                                     void *context, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, ERROR_UNAVAILABLE, "the daemon cannot take a request (%s); try again",
                  strerror(errno));
        return NULL;
    }
    if (!hand_over(upstream, ends[1], client)) {
        close(ends[0]);
        close(ends[1]);
        error_set(error, ERROR_UNAVAILABLE, "the daemon is stopping or far behind; try again");
        return NULL;
    }
    struct bufferevent *stream =
        bufferevent_socket_new(upstream->gateway_loop, ends[0], BEV_OPT_CLOSE_ON_FREE);
    UpstreamConnection *connection = memory_new(1, sizeof(*connection));
    *connection = (UpstreamConnection){stream, on_reply, context};
    bufferevent_setcb(stream, on_readable, NULL, on_stream_event, connection);
    bufferevent_enable(stream, EV_READ);
    if (authorization != NULL) {
        Fairshare__V1__Request first = FAIRSHARE__V1__REQUEST__INIT;
        first.authorization = (char *)authorization;
        frame_append(bufferevent_get_output(stream), &first.base);
    }
    return connection;
}

void upstream_send(const UpstreamConnection *connection, Fairshare__V1__Request *call)
{
    call->id = 1;
    frame_append(bufferevent_get_output(connection->stream), &call->base);
}

void upstream_disconnect(UpstreamConnection *connection)
{
    if (connection != NULL) {
        bufferevent_free(connection->stream);
        free(connection);
    }
}
