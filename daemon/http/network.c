#include "daemon/http/network.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "daemon/net/handshakes.h"
#include "lib/common/units.h"

/* A peer whose host is gone is detected within two minutes. */
enum {
    KEEPALIVE_IDLE_SECONDS = 60,
    KEEPALIVE_INTERVAL_SECONDS = 10,
    KEEPALIVE_PROBES = 6,
};

typedef struct {
    Url url;
    Listener *listener; /* NULL if the gateway has the port */
} Port;

struct Network {
    Connections *connections;
    Tls *tls;
    Handshakes *handshakes;
    Gateway *gateway;
    Port ports[ENDPOINTS_MAX];
    size_t port_count;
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

static void on_tls_accept(void *context, int descriptor, const struct sockaddr_storage *address)
{
    const Network *network = context;
    handshakes_begin(network->handshakes, network->tls, descriptor, address);
}

Network *network_create(Connections *connections)
{
    Network *network = memory_new(1, sizeof(*network));
    network->connections = connections;
    network->tls = tls_create();
    network->handshakes = handshakes_create(connections);
    return network;
}

bool network_open(Network *network, const HostSettings *host, Error *error)
{
    for (size_t i = 0; i < host->endpoints.count; i++) {
        const Endpoint *endpoint = &host->endpoints.items[i];
        Port *port = &network->ports[i];
        if (endpoint->scheme != SCHEME_TLS && network->gateway == NULL) {
            network->gateway =
                gateway_create(network->connections, network->tls, host->idle_time, error);
            if (network->gateway == NULL) {
                return false;
            }
        }
        int descriptor = listen_on(endpoint, &port->url, error);
        if (descriptor < 0) {
            return false;
        }
        if (endpoint->scheme == SCHEME_TLS) {
            port->listener = listener_create(connections_loop(network->connections), descriptor,
                                             on_tls_accept, network);
        } else {
            gateway_listen(network->gateway, descriptor, endpoint->scheme);
        }
        network->port_count++;
    }
    return network->gateway == NULL || gateway_start(network->gateway, error);
}

void network_close(Network *network)
{
    for (size_t i = 0; i < network->port_count; i++) {
        listener_close(&network->ports[i].listener);
    }
    network->port_count = 0;
    handshakes_drop(network->handshakes);
    gateway_close(network->gateway);
}

void network_free(Network *network)
{
    gateway_free(network->gateway);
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

Gateway *network_gateway(const Network *network)
{
    return network->gateway;
}

size_t network_port_count(const Network *network)
{
    return network->port_count;
}

const Url *network_url(const Network *network, size_t port)
{
    return &network->ports[port].url;
}
