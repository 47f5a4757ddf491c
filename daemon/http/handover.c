#include "daemon/http/handover.h"

#include <sys/eventfd.h>
#include <unistd.h>

/* More than there are clients, so it is reached only by those who gave up on a stuck loop. */
enum {
    ARRIVALS_MAX = 2048
};

bool handover_is_stale(Handover *handover, const Arrival *arrival)
{
    return arrival->peer.caller.proof == PROOF_CERTIFICATE &&
           arrival->distrust_count != atomic_load(&handover->distrust_count);
}

static void take_arrivals(Handover *handover, bool is_closing)
{
    pthread_mutex_lock(&handover->mutex);
    Arrivals arrivals = handover->arrivals;
    handover->arrivals = (Arrivals){0};
    handover->is_closed = handover->is_closed || is_closing;
    pthread_mutex_unlock(&handover->mutex);

    Connections *connections = handover->connections;
    for (size_t i = 0; i < arrivals.count; i++) {
        const Arrival *arrival = &arrivals.items[i];
        if (is_closing || handover_is_stale(handover, arrival)) {
            close(arrival->descriptor);
            continue;
        }
        struct bufferevent *stream =
            bufferevent_socket_new(connections->loop, arrival->descriptor, BEV_OPT_CLOSE_ON_FREE);
        connections_add(connections, stream, arrival->peer);
    }
    ARRAY_FREE(arrivals);
}

static void on_bell(evutil_socket_t bell, short what, void *context)
{
    (void)what;
    eventfd_read(bell, &(eventfd_t){0});
    take_arrivals(context, false);
}

void handover_init(Handover *handover, Connections *connections, int bell)
{
    *handover = (Handover){.connections = connections, .mutex = PTHREAD_MUTEX_INITIALIZER};
    handover->rung = event_new(connections->loop, bell, EV_READ | EV_PERSIST, on_bell, handover);
    handover->bell = bell;
    event_add(handover->rung, NULL);
}

void handover_close(Handover *handover)
{
    take_arrivals(handover, true);
}

void handover_free(Handover *handover)
{
    event_free(handover->rung);
    close(handover->bell);
}

bool handover_add(Handover *handover, const Arrival *arrival)
{
    pthread_mutex_lock(&handover->mutex);
    bool has_room = !handover->is_closed && handover->arrivals.count < ARRIVALS_MAX;
    if (has_room) {
        ARRAY_PUSH(handover->arrivals, *arrival);
    }
    pthread_mutex_unlock(&handover->mutex);
    eventfd_write(handover->bell, 1);
    return has_room;
}
