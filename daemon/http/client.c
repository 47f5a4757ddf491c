#include "daemon/http/client.h"

#include <event2/bufferevent_ssl.h>
#include <utlist.h>

#include "daemon/net/tls.h"
#include "daemon/os/clock.h"

enum {
    CLIENTS_MAX = 1024,
    REQUEST_SECONDS = 10,
    PATIENCE_SECONDS = 120, /* for a large body, for a response to be read, and between requests */
    PARTING_SECONDS = 2,
};

static void end_loop_if_done(const Clients *clients)
{
    if (clients->is_stopping && clients->all == NULL) {
        event_base_loopbreak(clients->loop);
    }
}

static void close_client(Clients *clients, Client *client)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the client is in the list
    DL_DELETE(clients->all, client);
    clients->open_count--;
    relay_close(&client->relay);
    request_free(&client->request);
    response_free(&client->response);
    event_free(client->deadline);
    bufferevent_free(client->stream);
    free(client);
    end_loop_if_done(clients);
}

void client_drop(Client *client)
{
    client->owner->dropped_count++;
    close_client(client->owner, client);
}

void client_enter(Client *client, Phase phase, int64_t timeout_ms)
{
    client->phase = phase;
    DL_DELETE(client->owner->all, client);
    DL_APPEND(client->owner->all, client);
    event_del(client->deadline);
    if (timeout_ms > 0) {
        struct timeval timeout = clock_interval(timeout_ms);
        event_add(client->deadline, &timeout);
    }
    bool reads = phase == PHASE_IDLE || phase == PHASE_READING || phase == PHASE_PARTING;
    (reads ? bufferevent_enable : bufferevent_disable)(client->stream, EV_READ);
}

static void wait_for_peer(Client *client, Phase phase, int64_t seconds)
{
    client_enter(client, phase, amount_min(seconds, client->owner->idle_time) * 1000);
}

void client_read_on(Client *client)
{
    wait_for_peer(client, PHASE_READING, PATIENCE_SECONDS);
}

static bool has_ended(Client *client)
{
    Clients *clients = client->owner;
    return clients->is_stopping || intake_is_stale(&clients->intake, &client->identity);
}

void client_respond(Client *client)
{
    HttpRequest *request = &client->request;
    client->is_last =
        client->is_last || !request->is_whole || !request->keeps_alive || has_ended(client);
    response_write(&client->response, request->verb != HTTP_HEAD, client->is_last,
                   bufferevent_get_output(client->stream));
    client->share.body_size = 0;
    relay_close(&client->relay);
    request_free(request);
    request_init(request);
    client->is_routed = client->is_vetted = client->is_invited = false;
    wait_for_peer(client, PHASE_WRITING, PATIENCE_SECONDS);
}

void client_refuse(Client *client)
{
    client->owner->refused_count++;
    client_respond(client);
}

static void on_readable(struct bufferevent *stream, void *context)
{
    Client *client = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    if (client->phase == PHASE_PARTING) {
        evbuffer_drain(input, evbuffer_get_length(input));
    } else if (client->phase == PHASE_IDLE && evbuffer_get_length(input) > 0) {
        wait_for_peer(client, PHASE_READING, REQUEST_SECONDS);
    }
    if (client->phase == PHASE_READING) {
        exchange_advance(client);
    }
}

static void on_written(struct bufferevent *stream, void *context)
{
    Client *client = context;
    if (client->phase != PHASE_WRITING || evbuffer_get_length(bufferevent_get_output(stream)) > 0) {
        return;
    }
    client->share = (Share){0};
    if (client->is_last || has_ended(client)) {
        SSL *session = bufferevent_openssl_get_ssl(stream);
        if (session != NULL) {
            SSL_shutdown(session);
        }
        shutdown(bufferevent_getfd(stream), SHUT_WR);
        wait_for_peer(client, PHASE_PARTING, PARTING_SECONDS);
    } else {
        wait_for_peer(client, PHASE_IDLE, PATIENCE_SECONDS);
        on_readable(stream, client);
    }
}

static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    Client *client = context;
    Error error;
    if (what != BEV_EVENT_CONNECTED) {
        close_client(client->owner, client);
    } else if (!tls_read_caller(stream, &client->identity.peer.caller, &error)) {
        response_fail(&client->response, &error);
        client_refuse(client);
    }
}

static void on_deadline(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Client *client = context;
    const HttpRequest *request = &client->request;
    if (client->phase == PHASE_NAMING) {
        exchange_respond(client);
    } else if (client->phase == PHASE_VETTING || client->phase == PHASE_CALLING) {
        response_refuse(&client->response, HTTP_STATUS_GATEWAY_TIMEOUT, ERROR_DEADLINE_EXCEEDED,
                        "the daemon did not answer in time, and may yet make a change; try again, "
                        "with the same Idempotency-Key");
        client_respond(client);
    } else if (client->phase == PHASE_READING && (request->has_head || request->head_size > 0)) {
        response_refuse(&client->response, HTTP_STATUS_REQUEST_TIMEOUT, ERROR_DEADLINE_EXCEEDED,
                        "the request did not arrive in time; send it without pausing");
        client_refuse(client);
    } else {
        close_client(client->owner, client);
    }
}

/* The one goes that has kept the daemon waiting longest, so that silence keeps nobody out. */
static bool make_room_for_client(Clients *clients)
{
    if (clients->open_count < CLIENTS_MAX) {
        return true;
    }
    for (Client *at = clients->all; at != NULL; at = at->next) {
        if (at->relay.stream == NULL) {
            client_drop(at);
            return true;
        }
    }
    clients->dropped_count++;
    return false;
}

void clients_add(Clients *clients, struct bufferevent *stream, Arrival identity)
{
    if (!make_room_for_client(clients)) {
        bufferevent_free(stream);
        return;
    }
    Client *client = memory_new(1, sizeof(*client));
    *client = (Client){.owner = clients, .stream = stream, .identity = identity};
    client->deadline = evtimer_new(clients->loop, on_deadline, client);
    client->relay = (Relay){.take_answer = exchange_take_answer, .context = client};
    request_init(&client->request);
    response_init(&client->response);
    DL_APPEND(clients->all, client);
    clients->open_count++;
    bufferevent_setcb(stream, on_readable, on_written, on_stream_event, client);
    wait_for_peer(client, PHASE_READING, REQUEST_SECONDS);
}

void clients_review(Clients *clients)
{
    for (Client *next = clients->all; next != NULL;) {
        Client *client = next;
        next = client->next;
        bool is_owed_nothing =
            client->phase == PHASE_IDLE || (clients->is_stopping && client->phase == PHASE_READING);
        if (is_owed_nothing && has_ended(client)) {
            close_client(clients, client);
        }
    }
    end_loop_if_done(clients);
}

void clients_free(Clients *clients)
{
    for (Client *next = clients->all; next != NULL;) {
        Client *client = next;
        next = client->next;
        close_client(clients, client);
    }
}
