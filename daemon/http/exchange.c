/* One request, from its bytes to its response. */
#include <event2/bufferevent_ssl.h>
#include <fairshare/v1/access.pb-c.h>
#include <strings.h>

#include "daemon/http/room.h"
#include "proto/codec/frame.h"

static bool open_relay(Client *client)
{
    if (client->relay.stream != NULL) {
        return true;
    }
    Arrival arrival = client->identity;
    const char *authorization = client->request.headers[HEADER_AUTHORIZATION];
    const Route *route = &client->route;
    if (!visit_read(route, &client->request, &arrival.peer.web, &client->cookie,
                    &client->response)) {
        return false;
    }
    if (route_changes_session(route) || (route->page != NULL && route->page->is_probe)) {
        arrival.peer.caller = (Caller){0};
        authorization = NULL;
    }
    Clients *clients = client->owner;
    Error error;
    return relay_open(&client->relay, clients->loop, &clients->intake, arrival, authorization,
                      &error) ||
           response_fail(&client->response, &error);
}

static bool send_call(Client *client, Fairshare__V1__Request *call, Phase phase)
{
    if (!open_relay(client)) {
        return false;
    }
    relay_send(&client->relay, call);
    client_enter(client, phase, client->route.timeout_ms);
    return true;
}

/* The daemon would refuse a guest's large request too, but only once it was held and parsed here.
 * The same relay then carries the call, since a MUNGE credential is good only once. */
static bool begin_vetting(Client *client)
{
    if (client->route.file != NULL || route_changes_session(&client->route)) {
        return response_refuse(
            &client->response, HTTP_STATUS_PAYLOAD_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
            "the body is over the limit of 64 KiB for %s; send less", client->request.path);
    }
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    call.method = "GetCaller";
    return send_call(client, &call, PHASE_VETTING);
}

/* Notes the caller's name in the client's share. Returns whether it may send a large body. */
static bool read_caller(Client *client, ProtobufCBinaryData packed_caller)
{
    Arena arena = {0};
    const Fairshare__V1__GetCallerResponse *caller =
        arena_unpack(&arena, &fairshare__v1__get_caller_response__descriptor, packed_caller);
    snprintf(client->share.holder, sizeof(client->share.holder), "%s",
             caller != NULL ? caller->name : "");
    bool has_say =
        caller != NULL && !caller_is_web_user(&(Caller){.auth = (AuthMethod)caller->proof});
    bool may = false;
    for (size_t i = 0; has_say && i < caller->n_grants; i++) {
        Role role = (Role)caller->grants[i]->role;
        may = may || role == ROLE_ADMINISTRATOR || role == ROLE_RESOURCE_MANAGER;
    }
    arena_free(&arena);
    return may;
}

static bool begin_call(Client *client)
{
    Arena arena = {0};
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    HttpRequest *request = &client->request;
    bool is_sent = route_make_call(&client->route, request, &arena, &call, &client->response) &&
                   send_call(client, &call, PHASE_CALLING);
    evbuffer_drain(request->body, evbuffer_get_length(request->body));
    arena_free(&arena);
    return is_sent;
}

static void invite_body(Client *client)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    const char *expectation = client->request.headers[HEADER_EXPECT];
    if (!client->is_invited && expectation != NULL &&
        strcasecmp(expectation, "100-continue") == 0) {
        bufferevent_write(client->stream, go_on, strlen(go_on));
    }
    client->is_invited = true;
}

static bool try_to_advance(Client *client)
{
    HttpRequest *request = &client->request;
    if (!request_read(request, bufferevent_get_input(client->stream), &client->response)) {
        client->is_last = true;
        return false;
    }
    if (!request->has_head) {
        return true;
    }
    if (!client->is_routed && !route_find(request, &client->route, &client->response)) {
        return false;
    }
    client->is_routed = true;
    if (request->body_size > UNPRIVILEGED_REQUEST_SIZE_MAX && !client->is_vetted) {
        return begin_vetting(client);
    }
    if (client->is_vetted && !room_take_for_body(client)) {
        return false;
    }
    if (request->is_whole && client->route.file != NULL) {
        file_show(client->route.file, &client->response);
        client_respond(client);
        return true;
    }
    if (request->is_whole) {
        return begin_call(client);
    }
    invite_body(client);
    return true;
}

void exchange_advance(Client *client)
{
    if (!try_to_advance(client)) {
        client_refuse(client);
    }
}

static bool has_large_response(const Client *client)
{
    return evbuffer_get_length(client->response.body) > UNPRIVILEGED_REQUEST_SIZE_MAX;
}

void exchange_respond(Client *client)
{
    if (has_large_response(client)) {
        room_take_for_response(client);
    }
    client_respond(client);
}

/* Only the daemon knows whose a token is. Meanwhile the call's deadline runs on, and the limits on
 * the daemon's connections bound what is held. */
static void begin_naming(Client *client)
{
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    call.method = "GetCaller";
    relay_send(&client->relay, &call);
    client->phase = PHASE_NAMING;
}

static void end_call(Client *client, const Fairshare__V1__Response *answer)
{
    route_answer(&client->route, answer, &client->response);
    if (route_changes_session(&client->route) && answer->error == NULL) {
        bool is_over_tls = bufferevent_openssl_get_ssl(client->stream) != NULL;
        bool signs_in = client->route.page->visit == WEB_SIGN_IN;
        visit_set_cookie(&client->request, is_over_tls, signs_in ? &client->cookie : NULL,
                         &client->response);
    }
    if (has_large_response(client) && !client->is_vetted) {
        begin_naming(client);
    } else {
        exchange_respond(client);
    }
}

static void end_vetting(Client *client, ProtobufCBinaryData packed_caller)
{
    if (read_caller(client, packed_caller)) {
        client->is_vetted = true;
        client_read_on(client);
        exchange_advance(client);
    } else {
        response_refuse(&client->response, HTTP_STATUS_FORBIDDEN, ERROR_PERMISSION_DENIED,
                        "a body over 64 KiB is for an administrator or a resource manager; ask for "
                        "that role");
        client_refuse(client);
    }
}

void exchange_take_answer(void *context, const Fairshare__V1__Response *answer)
{
    Client *client = context;
    if (client->phase == PHASE_NAMING) {
        read_caller(client, answer->body);
        exchange_respond(client);
    } else if (client->phase == PHASE_VETTING && answer->error == NULL) {
        end_vetting(client, answer->body);
    } else {
        end_call(client, answer);
    }
}
