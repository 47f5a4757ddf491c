#include "daemon/http/network.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>

#include "daemon/http/exchange.h"
#include "daemon/net/handshakes.h"
#include "lib/common/units.h"

/* A peer whose host is gone is detected within two minutes. */
enum {
    KEEPALIVE_IDLE_SECONDS = 60,
    KEEPALIVE_INTERVAL_SECONDS = 10,
    KEEPALIVE_PROBES = 6,
};

typedef struct {
    Network *network;
    Scheme scheme;
    Url url;
    Listener *listener; /* on the loop that serves the port, and closed by that loop's thread */
} Port;

struct Network {
    WorkItem work; /* runs the gateway's loop */
    Tls *tls;
    Handshakes *handshakes;
    Port ports[ENDPOINTS_MAX];
    size_t port_count;

    /* The gateway has a loop, and the rest is not NULL, only if a port is for HTTP. */
    Gateway gateway;
    struct event *wakeup; /* an eventfd: tells the thread of a reload or of network_close */
    HttpServer *server;
};

static Url url_of(const Endpoint *endpoint, const char *port)
{
    Url url;
    bool is_ipv6 = strchr(endpoint->host, ':') != NULL;
    snprintf(url.text, sizeof(url.text), "%.5s://%s%s%s:%.5s", scheme_name(endpoint->scheme),
             is_ipv6 ? "[" : "", endpoint->host, is_ipv6 ? "]" : "", port);
    return url;
}

static void set_option(int descriptor, int level, int name, int value)
{
    setsockopt(descriptor, level, name, &value, sizeof(value));
}

/* Accepted sockets inherit the options. */
static bool bind_and_listen(int descriptor, const struct addrinfo *address)
{
    set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    if (address->ai_family == AF_INET6) {
        set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    }
    return bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
           listen(descriptor, SOMAXCONN) == 0;
}

/* Returns the descriptor, or -1. */
static int listen_on(const Endpoint *endpoint, Url *url, Error *error)
{
    ShortText port = units_format("%d", endpoint->port);
    struct addrinfo wanted = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *address = NULL;
    int descriptor = -1;
    if (getaddrinfo(endpoint->host, port.text, &wanted, &address) == 0) {
        descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    }
    if (descriptor >= 0 && bind_and_listen(descriptor, address)) {
        getsockname(descriptor, address->ai_addr, &address->ai_addrlen);
        getnameinfo(address->ai_addr, address->ai_addrlen, NULL, 0, port.text, sizeof(port.text),
                    NI_NUMERICSERV);
        *url = url_of(endpoint, port.text);
    } else {
        error_set(error, ERROR_UNAVAILABLE, "cannot listen on %s: %s; check network.listen",
                  url_of(endpoint, port.text).text, strerror(errno));
        evutil_closesocket(descriptor);
        descriptor = -1;
    }
    freeaddrinfo(address);
    return descriptor;
}

static void on_accept(void *context, int descriptor, const struct sockaddr_storage *address)
{
    const Port *port = context;
    const Network *network = port->network;
    if (port->scheme == SCHEME_TLS) {
        handshakes_begin(network->handshakes, network->tls, descriptor, address);
    } else {
        http_server_add(network->server, descriptor, address, port->scheme == SCHEME_HTTPS);
    }
}

/* Closes either the gateway's ports or the daemon loop's. */
static void close_ports(Network *network, bool are_for_http)
{
    for (size_t i = 0; i < ENDPOINTS_MAX; i++) {
        if ((network->ports[i].scheme != SCHEME_TLS) == are_for_http) {
            listener_close(&network->ports[i].listener);
        }
    }
}

static void on_gateway_wakeup(evutil_socket_t wakeup, UNUSED short what, void *context)
{
    Network *network = context;
    eventfd_read(wakeup, &(eventfd_t){0});
    if (network->gateway.is_closed) {
        close_ports(network, true);
        event_base_loopexit(network->gateway.loop, &(struct timeval){.tv_sec = 1});
        http_server_stop(network->server);
    } else {
        http_server_close_distrusted(network->server);
    }
}

static void run_gateway(WorkItem *work)
{
    event_base_dispatch(((Network *)work)->gateway.loop);
}

/* On failure errno has the cause. */
static bool create_gateway(Network *network, int64_t idle_time)
{
    int wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct event_base *loop = wakeup >= 0 ? event_base_new() : NULL;
    if (loop == NULL) {
        evutil_closesocket(wakeup);
        return false;
    }
    network->gateway.loop = loop;
    network->wakeup = event_new(loop, wakeup, EV_READ | EV_PERSIST, on_gateway_wakeup, network);
    event_add(network->wakeup, NULL);
    network->server =
        http_server_create(loop, network->tls, exchange_handler(&network->gateway), idle_time);
    return network->server != NULL;
}

Network *network_create(Connections *connections)
{
    Network *network = memory_new(1, sizeof(*network));
    network->work.perform = run_gateway;
    network->tls = tls_create();
    network->gateway = (Gateway){connections, .tls = network->tls};
    network->handshakes = handshakes_create(connections);
    return network;
}

bool network_open(Network *network, const HostSettings *host, Error *error)
{
    struct event_base *loop = connections_loop(network->gateway.connections);
    for (size_t i = 0; i < host->endpoints.count; i++) {
        const Endpoint *endpoint = &host->endpoints.items[i];
        bool is_for_http = endpoint->scheme != SCHEME_TLS;
        if (is_for_http && network->server == NULL && !create_gateway(network, host->idle_time)) {
            return FAIL(error, ERROR_UNAVAILABLE, "cannot serve HTTP: %s", strerror(errno));
        }
        Port *port = &network->ports[i];
        *port = (Port){network, .scheme = endpoint->scheme};
        int descriptor = listen_on(endpoint, &port->url, error);
        if (descriptor < 0) {
            return false;
        }
        port->listener = listener_create(is_for_http ? network->gateway.loop : loop, descriptor,
                                         on_accept, port);
        network->port_count++;
    }
    if (network->server != NULL) {
        network->gateway.worker = worker_start(loop, error);
        if (network->gateway.worker == NULL) {
            return false;
        }
        worker_add(network->gateway.worker, &network->work);
    }
    return true;
}

void network_reload(Network *network, int64_t idle_time)
{
    if (network->server != NULL) {
        http_server_set_idle_time(network->server, idle_time);
        eventfd_write(event_get_fd(network->wakeup), 1);
    }
}

void network_close(Network *network)
{
    close_ports(network, false);
    network->port_count = 0;
    handshakes_drop(network->handshakes);
    if (network->server != NULL) {
        network->gateway.is_closed = true;
        eventfd_write(event_get_fd(network->wakeup), 1);
    }
}

void network_free(Network *network)
{
    worker_stop(network->gateway.worker);
    close_ports(network, true);
    if (network->server != NULL) {
        http_server_free(network->server);
    }
    if (network->gateway.loop != NULL) {
        socket_event_free(network->wakeup);
        event_base_free(network->gateway.loop);
    }
    handshakes_free(network->handshakes);
    tls_free(network->tls);
    free(network);
}

void network_drop_handshakes(Network *network)
{
    handshakes_drop(network->handshakes);
}

Tls *network_tls(const Network *network)
{
    return network->tls;
}

HttpCounts network_http_counts(const Network *network)
{
    return network->server != NULL ? http_server_counts(network->server) : (HttpCounts){0};
}

size_t network_port_count(const Network *network)
{
    return network->port_count;
}

const Url *network_url(const Network *network, size_t port)
{
    return &network->ports[port].url;
}
