#include "daemon/http/exchange.h"

#include <errno.h>
#include <fairshare/v1/access.pb-c.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "daemon/http/web_credentials.h"
#include "daemon/net/reply.h"
#include "proto/codec/frame.h"

/* ---- Handing sockets to the loop ---- */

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
    struct event *wakeup; /* on an eventfd, which tells the daemon's loop of a handover */

    pthread_mutex_t mutex; /* guards what follows */
    Handovers handovers;
    bool is_shut_down;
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
    *upstream = (Upstream){connections, tls, gateway_loop, .mutex = PTHREAD_MUTEX_INITIALIZER};
    upstream->wakeup =
        event_new(connections_loop(connections), wakeup, EV_READ | EV_PERSIST, on_wakeup, upstream);
    event_add(upstream->wakeup, NULL);
    return upstream;
}

void upstream_shut_down(Upstream *upstream)
{
    take_handovers(upstream, true);
}

void upstream_free(Upstream *upstream)
{
    socket_event_free(upstream->wakeup);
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
    eventfd_write(event_get_fd(upstream->wakeup), 1);
    return is_taken;
}

/* ---- One request ---- */

/* What the call that is with the daemon is for. */
typedef enum {
    CALL_CHECKS_SENDER, /* GetCaller, before a large body */
    CALL_IS_REQUESTED,
    CALL_FINDS_HOLDER, /* GetCaller, after a large reply */
} CallPurpose;

typedef struct {
    Upstream *upstream;
    HttpConnection *connection;
    const HttpRequest *request;
    HttpResponse *response;
    bool is_routed;
    Route route;
    Secret cookie; /* of the request's session, or of the session that it begins */
    SetCookie set_cookie;
    struct bufferevent *stream; /* carries every call, since a MUNGE credential is good only once */
    CallPurpose purpose;
    bool may_send_large_body;
    char caller_name[NAME_LENGTH_MAX + 1]; /* empty until GetCaller has answered */
} Exchange;

static void on_readable(struct bufferevent *stream, void *context);
static void on_stream_event(struct bufferevent *stream, short what, void *context);

static bool open_stream(Exchange *exchange, const HttpClient *client, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        return FAIL(error, ERROR_UNAVAILABLE, "the daemon cannot take a request (%s); try again",
                    strerror(errno));
    }
    if (!hand_over(exchange->upstream, ends[1], client)) {
        close(ends[0]);
        close(ends[1]);
        return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping or far behind; try again");
    }
    exchange->stream =
        bufferevent_socket_new(exchange->upstream->gateway_loop, ends[0], BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(exchange->stream, on_readable, NULL, on_stream_event, exchange);
    bufferevent_enable(exchange->stream, EV_READ);
    return true;
}

static bool connect_upstream(Exchange *exchange)
{
    const Route *route = &exchange->route;
    HttpClient client = *exchange->request->client;
    Fairshare__V1__Request first = FAIRSHARE__V1__REQUEST__INIT;
    first.authorization = exchange->request->headers[HEADER_AUTHORIZATION];
    if (route->session_change != WEB_NONE || route->is_probe) {
        client.peer.caller = (Caller){0};
        first.authorization = NULL;
    }
    Error error;
    if (!web_credentials_read(route, exchange->request, &client.peer.web, &exchange->cookie,
                              &error) ||
        !open_stream(exchange, &client, &error)) {
        return response_fail(exchange->response, &error);
    }
    if (first.authorization != NULL) {
        frame_append(bufferevent_get_output(exchange->stream), &first.base);
    }
    return true;
}

static bool send_call(Exchange *exchange, Fairshare__V1__Request *call, CallPurpose purpose)
{
    if (exchange->stream == NULL && !connect_upstream(exchange)) {
        return false;
    }
    call->id = 1;
    frame_append(bufferevent_get_output(exchange->stream), &call->base);
    exchange->purpose = purpose;
    /* The search for the holder runs within the deadline of the requested call. */
    if (purpose != CALL_FINDS_HOLDER) {
        http_pause(exchange->connection, exchange->route.timeout_ms);
    }
    return true;
}

static bool ask_who_calls(Exchange *exchange, CallPurpose purpose)
{
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    call.method = "GetCaller";
    return send_call(exchange, &call, purpose);
}

/* Notes the caller's name from a reply of GetCaller, and whether it may send a large body. */
static void read_caller(Exchange *exchange, ProtobufCBinaryData packed_caller)
{
    Arena arena = {0};
    const Fairshare__V1__GetCallerResponse *caller =
        arena_unpack(&arena, &fairshare__v1__get_caller_response__descriptor, packed_caller);
    snprintf(exchange->caller_name, sizeof(exchange->caller_name), "%s",
             caller != NULL ? caller->name : "");
    bool has_own_roles =
        caller != NULL && !caller_is_web_user(&(Caller){.auth = (AuthMethod)caller->proof});
    for (size_t i = 0; has_own_roles && i < caller->n_grants; i++) {
        Role role = (Role)caller->grants[i]->role;
        exchange->may_send_large_body |=
            role == ROLE_ADMINISTRATOR || role == ROLE_RESOURCE_MANAGER;
    }
    arena_free(&arena);
}

/* The loop would refuse a guest's large request too, but only after it was held and parsed here. */
static bool check_sender(Exchange *exchange)
{
    if (exchange->route.file != NULL || exchange->route.session_change != WEB_NONE) {
        return response_refuse(
            exchange->response, MHD_HTTP_CONTENT_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
            "the body is over the limit of 64 KiB for %s; send less", exchange->request->path);
    }
    return ask_who_calls(exchange, CALL_CHECKS_SENDER);
}

static bool send_requested_call(Exchange *exchange)
{
    Arena arena = {0};
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    const HttpRequest *request = exchange->request;
    bool is_sent = route_make_call(&exchange->route, request, &arena, &call, exchange->response) &&
                   send_call(exchange, &call, CALL_IS_REQUESTED);
    evbuffer_drain(request->body, evbuffer_get_length(request->body));
    arena_free(&arena);
    return is_sent;
}

/* Goes as far as the request so far allows. Fails with a refusal in the response. */
static bool advance(Exchange *exchange)
{
    const HttpRequest *request = exchange->request;
    bool is_large = request->body_size > UNPRIVILEGED_REQUEST_SIZE_MAX;
    /* An earlier refusal would close the connection, so a small body is read first. */
    if (!request->is_whole && !is_large && request->headers[HEADER_EXPECT] == NULL) {
        return true;
    }
    if (!exchange->is_routed && !route_find(request, &exchange->route, exchange->response)) {
        return false;
    }
    exchange->is_routed = true;
    if (is_large && !exchange->may_send_large_body) {
        return check_sender(exchange);
    }
    if (is_large && !http_reserve_for_body(exchange->connection, exchange->caller_name)) {
        return false;
    }
    if (request->is_whole && exchange->route.file != NULL) {
        route_show_file(&exchange->route, exchange->response);
        http_respond(exchange->connection);
        return true;
    }
    return !request->is_whole || send_requested_call(exchange);
}

static void on_progress(void *state)
{
    Exchange *exchange = state;
    if (!advance(exchange)) {
        http_refuse(exchange->connection);
    }
}

static bool has_large_response(const Exchange *exchange)
{
    return evbuffer_get_length(exchange->response->body) > UNPRIVILEGED_REQUEST_SIZE_MAX;
}

/* If a large response does not fit in the memory budget, a refusal goes in its place. */
static void respond(const Exchange *exchange)
{
    if (has_large_response(exchange)) {
        http_reserve_for_response(exchange->connection, exchange->caller_name);
    }
    http_respond(exchange->connection);
}

static void take_requested_reply(Exchange *exchange, const Fairshare__V1__Response *reply)
{
    route_show_reply(&exchange->route, reply, exchange->response);
    WebRequestKind change = exchange->route.session_change;
    if (change != WEB_NONE && reply->error == NULL) {
        exchange->set_cookie = web_credentials_set_cookie(
            exchange->request, change == WEB_SIGN_IN ? &exchange->cookie : NULL);
        response_add_header(exchange->response, "Set-Cookie", exchange->set_cookie.text);
    }
    /* Until the holder is known, the limits on the daemon's connections bound the memory. */
    if (has_large_response(exchange) && !exchange->may_send_large_body) {
        ask_who_calls(exchange, CALL_FINDS_HOLDER);
    } else {
        respond(exchange);
    }
}

static void take_sender(Exchange *exchange, const Fairshare__V1__Response *reply)
{
    read_caller(exchange, reply->body);
    if (exchange->may_send_large_body) {
        http_resume(exchange->connection);
        on_progress(exchange);
    } else {
        response_refuse(exchange->response, MHD_HTTP_FORBIDDEN, ERROR_PERMISSION_DENIED,
                        "a body over 64 KiB is for an administrator or a resource manager; ask for "
                        "that role");
        http_refuse(exchange->connection);
    }
}

/* This may end the request, and so free the exchange. */
static void take_reply(Exchange *exchange, const Fairshare__V1__Response *reply)
{
    if (exchange->purpose == CALL_FINDS_HOLDER) {
        read_caller(exchange, reply->body);
        respond(exchange);
    } else if (exchange->purpose == CALL_CHECKS_SENDER && reply->error == NULL) {
        take_sender(exchange, reply);
    } else {
        take_requested_reply(exchange, reply);
    }
}

static void report_hang_up(Exchange *exchange)
{
    Fairshare__V1__Error error = FAIRSHARE__V1__ERROR__INIT;
    error.code = FAIRSHARE__V1__CODE__CODE_UNAVAILABLE;
    error.message = "the daemon hung up before it answered, as it may when it stops, reloads or "
                    "loses the lead; try again, with the same Idempotency-Key for a change";
    Fairshare__V1__Response reply = FAIRSHARE__V1__RESPONSE__INIT;
    reply.error = &error;
    take_reply(exchange, &reply);
}

static void on_readable(struct bufferevent *stream, void *context)
{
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
        report_hang_up(context);
        return;
    }
    take_reply(context, reply);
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

static void on_timeout(void *state)
{
    const Exchange *exchange = state;
    if (exchange->purpose != CALL_FINDS_HOLDER) {
        response_refuse(exchange->response, MHD_HTTP_GATEWAY_TIMEOUT, ERROR_DEADLINE_EXCEEDED,
                        "the daemon did not answer in time, and may yet make a change; try again, "
                        "with the same Idempotency-Key");
    }
    respond(exchange);
}

static void *on_begin(void *upstream, HttpConnection *connection, const HttpRequest *request,
                      HttpResponse *response)
{
    Exchange *exchange = memory_new(1, sizeof(*exchange));
    *exchange = (Exchange){upstream, connection, request, .response = response};
    return exchange;
}

static void on_end(void *state)
{
    Exchange *exchange = state;
    if (exchange->stream != NULL) {
        bufferevent_free(exchange->stream);
    }
    free(exchange);
}

HttpHandler exchange_handler(Upstream *upstream)
{
    return (HttpHandler){on_begin, on_progress, on_timeout, on_end, .context = upstream};
}
