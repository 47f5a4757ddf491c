#include "daemon/http/gateway.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "daemon/http/exchange.h"
#include "daemon/os/worker.h"

struct Gateway {
    WorkItem work; /* the thread's only one, which runs `loop` */
    Worker *worker;
    Connections *connections;
    struct event_base *loop;
    Upstream *upstream;
    HttpServer *server;
    Listener *listeners[ENDPOINTS_MAX];
    size_t listener_count;
    int wakeup; /* an eventfd, which tells the thread of a reload or of gateway_close */
    struct event *woken;
    atomic_bool is_closed;
};

static void accept_http(void *server, int descriptor, const struct sockaddr_storage *address)
{
    http_server_add(server, descriptor, address, false);
}

static void accept_https(void *server, int descriptor, const struct sockaddr_storage *address)
{
    http_server_add(server, descriptor, address, true);
}

static void close_listeners(Gateway *gateway)
{
    for (size_t i = 0; i < gateway->listener_count; i++) {
        listener_close(&gateway->listeners[i]);
    }
}

static void on_wakeup(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    Gateway *gateway = context;
    eventfd_read(wakeup, &(eventfd_t){0});
    if (gateway->is_closed) {
        close_listeners(gateway);
        event_base_loopexit(gateway->loop, &(struct timeval){.tv_sec = 1});
        http_server_stop(gateway->server);
    } else {
        http_server_review(gateway->server);
    }
}

static void run_loop(WorkItem *work)
{
    event_base_dispatch(((Gateway *)work)->loop);
}

/* The work item is part of the gateway, and is freed with it. */
static void finish_loop(WorkItem *work, bool is_wanted)
{
    (void)work;
    (void)is_wanted;
}

static bool create_parts(Gateway *gateway, Tls *tls, int64_t idle_time)
{
    gateway->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    gateway->loop = gateway->wakeup >= 0 ? event_base_new() : NULL;
    if (gateway->loop == NULL) {
        return false;
    }
    gateway->woken =
        event_new(gateway->loop, gateway->wakeup, EV_READ | EV_PERSIST, on_wakeup, gateway);
    event_add(gateway->woken, NULL);
    gateway->upstream = upstream_create(gateway->connections, tls, gateway->loop);
    if (gateway->upstream == NULL) {
        return false;
    }
    gateway->server =
        http_server_create(gateway->loop, tls, exchange_handler(gateway->upstream), idle_time);
    return gateway->server != NULL;
}

Gateway *gateway_create(Connections *connections, Tls *tls, int64_t idle_time, Error *error)
{
    Gateway *gateway = memory_new(1, sizeof(*gateway));
    gateway->work = (WorkItem){.perform = run_loop, .finish = finish_loop};
    gateway->connections = connections;
    if (!create_parts(gateway, tls, idle_time)) {
        error_set(error, ERROR_UNAVAILABLE, "cannot serve HTTP: %s", strerror(errno));
        gateway_free(gateway);
        return NULL;
    }
    return gateway;
}

void gateway_listen(Gateway *gateway, int descriptor, Scheme scheme)
{
    gateway->listeners[gateway->listener_count++] =
        listener_create(gateway->loop, descriptor,
                        scheme == SCHEME_HTTPS ? accept_https : accept_http, gateway->server);
}

bool gateway_start(Gateway *gateway, Error *error)
{
    gateway->worker = worker_start(connections_loop(gateway->connections), error);
    if (gateway->worker != NULL) {
        worker_add(gateway->worker, &gateway->work);
    }
    return gateway->worker != NULL;
}

void gateway_reload(Gateway *gateway, int64_t idle_time)
{
    if (gateway != NULL) {
        http_server_set_idle_time(gateway->server, idle_time);
        eventfd_write(gateway->wakeup, 1);
    }
}

void gateway_close(Gateway *gateway)
{
    if (gateway != NULL) {
        gateway->is_closed = true;
        eventfd_write(gateway->wakeup, 1);
        upstream_shut_down(gateway->upstream);
    }
}

void gateway_free(Gateway *gateway)
{
    if (gateway == NULL) {
        return;
    }
    worker_stop(gateway->worker);
    close_listeners(gateway);
    if (gateway->server != NULL) {
        http_server_free(gateway->server);
    }
    if (gateway->upstream != NULL) {
        upstream_free(gateway->upstream);
    }
    if (gateway->loop != NULL) {
        event_free(gateway->woken);
        event_base_free(gateway->loop);
    }
    evutil_closesocket(gateway->wakeup);
    free(gateway);
}

HttpCounts gateway_counts(const Gateway *gateway)
{
    return gateway != NULL ? http_server_counts(gateway->server) : (HttpCounts){0};
}
