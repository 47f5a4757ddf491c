#include "daemon/net/handshakes.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <unistd.h>
#include <uthash.h>

#include "daemon/os/clock.h"

enum {
    HANDSHAKES_MAX = 2048,
    HANDSHAKE_TIMEOUT_MS = 10000,
    MAX_DELAY_MS = 10,
};

typedef struct {
    uint64_t id;
    Handshakes *owner;
    SSL *session;
    int descriptor;
    Peer peer;
    int64_t deadline_ms;
    struct event *ready;
    UT_hash_handle hh;
} Handshake;

struct Handshakes {
    Connections *connections;
    struct event_base *loop;
    Handshake *by_id; /* the oldest first */
    uint64_t last_id;
    WaitQueue *queue;
};

static void handshake_free(Handshake *handshake)
{
    HASH_DEL(handshake->owner->by_id, handshake);
    event_free(handshake->ready);
    free(handshake);
}

static void abort_handshake(Handshake *handshake)
{
    int descriptor = handshake->descriptor;
    connections_count_refusal(handshake->owner->connections);
    SSL_free(handshake->session);
    handshake_free(handshake);
    close(descriptor);
}

static void on_ready(UNUSED evutil_socket_t descriptor, short what, void *context)
{
    Handshake *handshake = context;
    if (what & EV_TIMEOUT) {
        abort_handshake(handshake);
    } else {
        wait_queue_push(handshake->owner->queue, handshake->id);
    }
}

static void wait_for_socket(Handshake *handshake, short what)
{
    event_assign(handshake->ready, handshake->owner->loop, handshake->descriptor, what, on_ready,
                 handshake);
    timer_start(handshake->ready, amount_max(handshake->deadline_ms - clock_monotonic_ms(), 0));
}

static void advance_handshake(void *context, uint64_t id)
{
    Handshakes *handshakes = context;
    Handshake *handshake = NULL;
    HASH_FIND(hh, handshakes->by_id, &id, sizeof(id), handshake);
    if (handshake == NULL) {
        return;
    }
    ERR_clear_error();
    int outcome = SSL_get_error(handshake->session, SSL_accept(handshake->session));
    ERR_clear_error();
    if (outcome == SSL_ERROR_NONE) {
        struct bufferevent *stream = bufferevent_openssl_socket_new(
            handshakes->loop, handshake->descriptor, handshake->session, BUFFEREVENT_SSL_OPEN,
            BEV_OPT_CLOSE_ON_FREE);
        connections_add(handshakes->connections, memory_require(stream), handshake->peer);
        handshake_free(handshake);
    } else if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_WANT_WRITE) {
        wait_for_socket(handshake, outcome == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE);
    } else {
        abort_handshake(handshake);
    }
}

void handshakes_begin(Handshakes *handshakes, Tls *tls, int descriptor,
                      const struct sockaddr_storage *address)
{
    if (HASH_COUNT(handshakes->by_id) >= HANDSHAKES_MAX) {
        abort_handshake(handshakes->by_id);
    }
    Handshake *handshake = memory_new(1, sizeof(*handshake));
    *handshake = (Handshake){
        .id = ++handshakes->last_id,
        .owner = handshakes,
        .session = tls_new_session(tls),
        .descriptor = descriptor,
        .peer.transport = TRANSPORT_TLS,
        .deadline_ms = clock_monotonic_ms() + HANDSHAKE_TIMEOUT_MS,
        .ready = evtimer_new(handshakes->loop, on_ready, handshake),
    };
    socket_address_format((const struct sockaddr *)address, handshake->peer.address);
    SSL_set_fd(handshake->session, descriptor);
    HASH_ADD(hh, handshakes->by_id, id, sizeof(handshake->id), handshake);
    wait_for_socket(handshake, EV_READ);
}

void handshakes_drop(Handshakes *handshakes)
{
    for (Handshake *next = handshakes->by_id; next != NULL;) {
        Handshake *handshake = next;
        next = handshake->hh.next;
        abort_handshake(handshake);
    }
}

Handshakes *handshakes_create(Connections *connections)
{
    Handshakes *handshakes = memory_new(1, sizeof(*handshakes));
    handshakes->connections = connections;
    handshakes->loop = connections_loop(connections);
    handshakes->queue =
        wait_queue_create(handshakes->loop, MAX_DELAY_MS, advance_handshake, handshakes);
    return handshakes;
}

void handshakes_free(Handshakes *handshakes)
{
    handshakes_drop(handshakes);
    wait_queue_free(handshakes->queue);
    free(handshakes);
}
