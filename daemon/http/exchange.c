#include "daemon/http/exchange.h"

#include <fairshare/v1/access.pb-c.h>

#include "daemon/http/web_credentials.h"
#include "proto/codec/frame.h"

/* What the call that is with the daemon is for. */
typedef enum {
    CALL_CHECKS_SENDER, /* GetCaller, before a large body */
    CALL_IS_REQUESTED,
    CALL_FINDS_HOLDER, /* GetCaller, after a large reply */
} CallPurpose;

typedef struct {
    Upstream *upstream;
    HttpConnection *connection;
    HttpRequest *request;
    HttpResponse *response;
    bool is_routed;
    Route route;
    Secret cookie; /* of the request's session, or of the session that it begins */
    SetCookie set_cookie;
    UpstreamConnection *link; /* carries every call, since a MUNGE credential is good only once */
    CallPurpose purpose;
    bool may_send_large_body;
    char caller_name[NAME_LENGTH_MAX + 1]; /* empty until GetCaller has answered */
} Exchange;

static ReplyHandler on_reply;

static bool connect_upstream(Exchange *exchange)
{
    const Route *route = &exchange->route;
    HttpClient client = *exchange->request->client;
    const char *authorization = exchange->request->headers[HEADER_AUTHORIZATION];
    if (route->session_change != WEB_NONE || route->is_probe) {
        client.peer.caller = (Caller){0};
        authorization = NULL;
    }
    Error error;
    if (web_credentials_read(route, exchange->request, &client.peer.web, &exchange->cookie,
                             &error)) {
        exchange->link = upstream_connect(exchange->upstream, &client, authorization, on_reply,
                                          exchange, &error);
    }
    return exchange->link != NULL || response_fail(exchange->response, &error);
}

static bool send_call(Exchange *exchange, Fairshare__V1__Request *call, CallPurpose purpose)
{
    if (exchange->link == NULL && !connect_upstream(exchange)) {
        return false;
    }
    upstream_send(exchange->link, call);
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

static void on_reply(void *context, const Fairshare__V1__Response *reply)
{
    Exchange *exchange = context;
    if (exchange->purpose == CALL_FINDS_HOLDER) {
        read_caller(exchange, reply->body);
        respond(exchange);
    } else if (exchange->purpose == CALL_CHECKS_SENDER && reply->error == NULL) {
        take_sender(exchange, reply);
    } else {
        take_requested_reply(exchange, reply);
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

static void *on_begin(void *upstream, HttpConnection *connection)
{
    Exchange *exchange = memory_new(1, sizeof(*exchange));
    *exchange = (Exchange){upstream, connection, http_request(connection),
                           .response = http_response(connection)};
    return exchange;
}

static void on_end(void *state)
{
    Exchange *exchange = state;
    upstream_disconnect(exchange->link);
    free(exchange);
}

HttpHandler exchange_handler(Upstream *upstream)
{
    return (HttpHandler){on_begin, on_progress, on_timeout, on_end, .context = upstream};
}
