#include "daemon/http/exchange.h"

#include <errno.h>
#include <fairshare/v1/access.pb-c.h>
#include <unistd.h>

#include "daemon/http/web_credentials.h"
#include "proto/codec/frame.h"

/* ---- Handing sockets to the loop ---- */

/* Larger than the limit on HTTP connections. It is reached only if the daemon's loop is stuck while
 * clients time out and reconnect. */
enum {
    HANDOVERS_MAX = 2048
};

/* One end of a socket pair, which the daemon's loop has not accepted yet. */
typedef struct {
    WorkItem work;
    Gateway *gateway;
    int descriptor;
    HttpClient client;
} Handover;

static void accept_handover(WorkItem *work, bool is_wanted)
{
    Handover *handover = (Handover *)work;
    Gateway *gateway = handover->gateway;
    if (is_wanted && !gateway->is_closed &&
        !client_is_distrusted(&handover->client, gateway->tls)) {
        connections_add_socket(gateway->connections, handover->descriptor, handover->client.peer);
    } else {
        close(handover->descriptor);
    }
    gateway->handover_count--;
    free(handover);
}

/* ---- One request ---- */

/* The purpose of the call that the daemon has not answered yet. */
typedef enum {
    CALL_BEFORE_LARGE_BODY, /* GetCaller, to check the caller's role */
    CALL_REQUESTED,
    CALL_AFTER_LARGE_REPLY, /* GetCaller, to learn whose memory budget to use */
} CallPurpose;

typedef struct {
    Gateway *gateway;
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
    Gateway *gateway = exchange->gateway;
    if (gateway->is_closed || gateway->handover_count >= HANDOVERS_MAX) {
        return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping or far behind; try again");
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        return FAIL(error, ERROR_UNAVAILABLE, "the daemon cannot take a request (%s); try again",
                    strerror(errno));
    }
    Handover *handover = memory_new(1, sizeof(*handover));
    *handover = (Handover){{.finish = accept_handover}, gateway, ends[1], *client};
    gateway->handover_count++;
    worker_hand_back(gateway->worker, &handover->work);
    exchange->stream = bufferevent_socket_new(gateway->loop, ends[0], BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(exchange->stream, on_readable, NULL, on_stream_event, exchange);
    bufferevent_enable(exchange->stream, EV_READ);
    return true;
}

static bool connect_to_daemon(Exchange *exchange)
{
    const Route *route = &exchange->route;
    HttpClient client = *exchange->request->client;
    Fairshare__V1__Request credentials_frame = FAIRSHARE__V1__REQUEST__INIT;
    credentials_frame.authorization = exchange->request->headers[HEADER_AUTHORIZATION];
    if (route->session_change != WEB_NONE || route->is_probe) {
        client.peer.caller = (Caller){0};
        credentials_frame.authorization = NULL;
    }
    Error error;
    if (!web_credentials_read(route, exchange->request, &client.peer.web, &exchange->cookie,
                              &error) ||
        !open_stream(exchange, &client, &error)) {
        return response_fail(exchange->response, &error);
    }
    if (credentials_frame.authorization != NULL) {
        frame_append(bufferevent_get_output(exchange->stream), &credentials_frame.base);
    }
    return true;
}

static bool send_call(Exchange *exchange, Fairshare__V1__Request *call, CallPurpose purpose)
{
    if (exchange->stream == NULL && !connect_to_daemon(exchange)) {
        return false;
    }
    call->id = 1;
    frame_append(bufferevent_get_output(exchange->stream), &call->base);
    exchange->purpose = purpose;
    /* The GetCaller after a large reply shares the deadline of the requested call. */
    if (purpose != CALL_AFTER_LARGE_REPLY) {
        http_pause(exchange->connection, exchange->route.timeout_ms);
    }
    return true;
}

static bool send_get_caller(Exchange *exchange, CallPurpose purpose)
{
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    call.method = "GetCaller";
    return send_call(exchange, &call, purpose);
}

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

/* The daemon's loop checks the role too, but only after the body has used memory and time here. */
static bool authorize_large_body(Exchange *exchange)
{
    if (exchange->route.file != NULL || exchange->route.session_change != WEB_NONE) {
        return response_refuse(
            exchange->response, MHD_HTTP_CONTENT_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
            "the body is over the limit of 64 KiB for %s; send less", exchange->request->path);
    }
    return send_get_caller(exchange, CALL_BEFORE_LARGE_BODY);
}

static bool send_requested_call(Exchange *exchange)
{
    Arena arena = {0};
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    const HttpRequest *request = exchange->request;
    bool is_sent = route_make_call(&exchange->route, request, &arena, &call, exchange->response) &&
                   send_call(exchange, &call, CALL_REQUESTED);
    evbuffer_drain(request->body, evbuffer_get_length(request->body));
    arena_free(&arena);
    return is_sent;
}

/* Handles as much of the request as has arrived. On failure, the response holds a refusal. */
static bool advance_request(Exchange *exchange)
{
    const HttpRequest *request = exchange->request;
    bool is_large = request->body_size > UNPRIVILEGED_REQUEST_SIZE_MAX;
    /* Read a small body first: a refusal before the body's end would close the connection. */
    if (!request->is_complete && !is_large && request->headers[HEADER_EXPECT] == NULL) {
        return true;
    }
    if (!exchange->is_routed && !route_find(request, &exchange->route, exchange->response)) {
        return false;
    }
    exchange->is_routed = true;
    if (is_large && !exchange->may_send_large_body) {
        return authorize_large_body(exchange);
    }
    if (is_large && !http_reserve_for_body(exchange->connection, exchange->caller_name)) {
        return false;
    }
    if (request->is_complete && exchange->route.file != NULL) {
        route_render_file(&exchange->route, exchange->response);
        http_respond(exchange->connection);
        return true;
    }
    return !request->is_complete || send_requested_call(exchange);
}

static void on_progress(void *state)
{
    Exchange *exchange = state;
    if (!advance_request(exchange)) {
        http_refuse(exchange->connection);
    }
}

static bool has_large_response(const Exchange *exchange)
{
    return evbuffer_get_length(exchange->response->body) > UNPRIVILEGED_REQUEST_SIZE_MAX;
}

/* If a large response does not fit in the memory budget, a refusal goes in its place. */
static void reserve_and_respond(const Exchange *exchange)
{
    if (has_large_response(exchange)) {
        http_reserve_for_response(exchange->connection, exchange->caller_name);
    }
    http_respond(exchange->connection);
}

static void handle_requested_reply(Exchange *exchange, const Fairshare__V1__Response *reply)
{
    route_render_reply(&exchange->route, reply, exchange->response);
    WebRequestKind change = exchange->route.session_change;
    if (change != WEB_NONE && reply->error == NULL) {
        exchange->set_cookie = web_credentials_set_cookie(
            exchange->request, change == WEB_SIGN_IN ? &exchange->cookie : NULL);
        response_add_header(exchange->response, "Set-Cookie", exchange->set_cookie.text);
    }
    /* Until the caller's name is known, the limits on the daemon's connections bound the memory. */
    if (has_large_response(exchange) && !exchange->may_send_large_body) {
        send_get_caller(exchange, CALL_AFTER_LARGE_REPLY);
    } else {
        reserve_and_respond(exchange);
    }
}

static void handle_large_body_caller(Exchange *exchange, const Fairshare__V1__Response *reply)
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
static void handle_reply(Exchange *exchange, const Fairshare__V1__Response *reply)
{
    if (exchange->purpose == CALL_AFTER_LARGE_REPLY) {
        read_caller(exchange, reply->body);
        reserve_and_respond(exchange);
    } else if (exchange->purpose == CALL_BEFORE_LARGE_BODY && reply->error == NULL) {
        handle_large_body_caller(exchange, reply);
    } else {
        handle_requested_reply(exchange, reply);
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
    handle_reply(exchange, &reply);
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct evbuffer *input = bufferevent_get_input(stream);
    size_t size = 0;
    if (!frame_has_arrived(input, &size)) {
        return;
    }
    Fairshare__V1__Response *reply =
        fairshare__v1__response__unpack(NULL, size, frame_pull_up(input, size).data);
    evbuffer_drain(input, FRAME_HEADER_SIZE + size);
    if (reply == NULL) {
        report_hang_up(context);
        return;
    }
    handle_reply(context, reply);
    fairshare__v1__response__free_unpacked(reply, NULL);
}

/* A failed write is ignored, since the daemon's reason for hanging up can still be read. */
static void on_stream_event(UNUSED struct bufferevent *stream, short what, void *context)
{
    if ((what & BEV_EVENT_READING) != 0) {
        report_hang_up(context);
    }
}

static void on_timeout(void *state)
{
    const Exchange *exchange = state;
    if (exchange->purpose != CALL_AFTER_LARGE_REPLY) {
        response_refuse(exchange->response, MHD_HTTP_GATEWAY_TIMEOUT, ERROR_DEADLINE_EXCEEDED,
                        "the daemon did not answer in time, and may yet make a change; try again, "
                        "with the same Idempotency-Key");
    }
    reserve_and_respond(exchange);
}

static void *on_begin(void *gateway, HttpConnection *connection, const HttpRequest *request,
                      HttpResponse *response)
{
    Exchange *exchange = memory_new(1, sizeof(*exchange));
    *exchange = (Exchange){gateway, connection, request, .response = response};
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

HttpHandler exchange_handler(Gateway *gateway)
{
    return (HttpHandler){on_begin, on_progress, on_timeout, on_end, .context = gateway};
}
