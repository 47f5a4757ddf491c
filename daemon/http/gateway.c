#include "daemon/http/gateway.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "daemon/http/client.h"
#include "daemon/net/listener.h"
#include "daemon/os/worker.h"

typedef struct {
    Gateway *gateway;
    Listener *listener;
    Scheme scheme;
} Door;

struct Gateway {
    WorkItem work; /* the thread's only one: to run the loop of `clients` */
    Worker *worker;
    Tls *tls;
    Clients clients;
    Door doors[ENDPOINTS_MAX];
    size_t door_count;
    int bell; /* rung after a reload, and to stop */
    struct event *rung;
    atomic_bool is_closed;
};

static void greet(void *context, int descriptor, const struct sockaddr_storage *address)
{
    const Door *door = context;
    Clients *clients = &door->gateway->clients;
    /* Before the handshake takes the authorities, so that a drop in between makes it stale. */
    Arrival identity = {.peer.transport = TRANSPORT_HTTP,
                        .distrust_count = clients->intake.distrust_count};
    socket_address_format((const struct sockaddr *)address, identity.peer.address);
    struct bufferevent *stream =
        door->scheme == SCHEME_HTTPS
            ? tls_accept(door->gateway->tls, clients->loop, descriptor)
            : bufferevent_socket_new(clients->loop, descriptor, BEV_OPT_CLOSE_ON_FREE);
    clients_add(clients, stream, identity);
}

static void close_doors(Gateway *gateway)
{
    for (size_t i = 0; i < gateway->door_count; i++) {
        listener_close(&gateway->doors[i].listener);
    }
}

static void on_bell(evutil_socket_t bell, short what, void *context)
{
    (void)what;
    Gateway *gateway = context;
    eventfd_read(bell, &(eventfd_t){0});
    if (gateway->is_closed && !gateway->clients.is_stopping) {
        gateway->clients.is_stopping = true;
        close_doors(gateway);
        event_base_loopexit(gateway->clients.loop, &(struct timeval){.tv_sec = 1});
    }
    clients_review(&gateway->clients);
}

static void run(WorkItem *work)
{
    const Gateway *gateway = (Gateway *)work;
    event_base_dispatch(gateway->clients.loop);
}

static void leave(WorkItem *work, bool is_wanted)
{
    (void)is_wanted;
    clients_free(&((Gateway *)work)->clients);
}

Gateway *gateway_create(Connections *connections, Tls *tls, int64_t idle_time, Error *error)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int loop_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct event_base *loop = bell >= 0 && loop_bell >= 0 ? event_base_new() : NULL;
    if (loop == NULL) {
        error_set(error, ERROR_UNAVAILABLE, "cannot serve HTTP: %s", strerror(errno));
        evutil_closesocket(bell);
        evutil_closesocket(loop_bell);
        return NULL;
    }
    Gateway *gateway = memory_new(1, sizeof(*gateway));
    gateway->work = (WorkItem){.perform = run, .finish = leave};
    gateway->tls = tls;
    gateway->clients.loop = loop;
    gateway->clients.idle_time = idle_time;
    intake_init(&gateway->clients.intake, connections, loop_bell);
    gateway->bell = bell;
    gateway->rung = event_new(loop, bell, EV_READ | EV_PERSIST, on_bell, gateway);
    event_add(gateway->rung, NULL);
    return gateway;
}

void gateway_listen(Gateway *gateway, int descriptor, Scheme scheme)
{
    Door *door = &gateway->doors[gateway->door_count++];
    *door = (Door){.gateway = gateway, .scheme = scheme};
    door->listener = listener_create(gateway->clients.loop, descriptor, greet, door);
}

bool gateway_start(Gateway *gateway, Error *error)
{
    gateway->worker = worker_start(connections_loop(gateway->clients.intake.connections), error);
    if (gateway->worker != NULL) {
        worker_add(gateway->worker, &gateway->work);
    }
    return gateway->worker != NULL;
}

void gateway_reload(Gateway *gateway, int64_t idle_time, bool drops_authority)
{
    if (gateway != NULL) {
        gateway->clients.idle_time = idle_time;
        gateway->clients.intake.distrust_count += drops_authority;
        eventfd_write(gateway->bell, 1);
    }
}

void gateway_close(Gateway *gateway)
{
    if (gateway != NULL) {
        gateway->is_closed = true;
        eventfd_write(gateway->bell, 1);
        intake_close(&gateway->clients.intake);
    }
}

void gateway_free(Gateway *gateway)
{
    if (gateway == NULL) {
        return;
    }
    worker_stop(gateway->worker);
    close_doors(gateway);
    intake_free(&gateway->clients.intake);
    event_free(gateway->rung);
    close(gateway->bell);
    event_base_free(gateway->clients.loop);
    free(gateway);
}

GatewayCounts gateway_counts(Gateway *gateway)
{
    if (gateway == NULL) {
        return (GatewayCounts){0};
    }
    const Clients *clients = &gateway->clients;
    return (GatewayCounts){clients->open_count, clients->dropped_count, clients->refused_count};
}
