#include "daemon/http/intake.h"

#include <sys/eventfd.h>
#include <unistd.h>

/* More than there are clients, so it is reached only by those who gave up on a stuck loop. */
enum {
    ARRIVALS_MAX = 2048
};

bool intake_is_stale(Intake *intake, const Arrival *arrival)
{
    return arrival->peer.caller.auth == AUTH_CERTIFICATE &&
           arrival->distrust_count != atomic_load(&intake->distrust_count);
}

static void take_arrivals(Intake *intake, bool is_closing)
{
    pthread_mutex_lock(&intake->mutex);
    Arrivals arrivals = intake->arrivals;
    intake->arrivals = (Arrivals){0};
    intake->is_closed = intake->is_closed || is_closing;
    pthread_mutex_unlock(&intake->mutex);

    Connections *connections = intake->connections;
    for (size_t i = 0; i < arrivals.count; i++) {
        const Arrival *arrival = &arrivals.items[i];
        if (is_closing || intake_is_stale(intake, arrival)) {
            close(arrival->descriptor);
            continue;
        }
        struct bufferevent *stream = bufferevent_socket_new(
            connections_loop(connections), arrival->descriptor, BEV_OPT_CLOSE_ON_FREE);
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

void intake_init(Intake *intake, Connections *connections, int bell)
{
    *intake = (Intake){.connections = connections, .mutex = PTHREAD_MUTEX_INITIALIZER};
    intake->rung =
        event_new(connections_loop(connections), bell, EV_READ | EV_PERSIST, on_bell, intake);
    intake->bell = bell;
    event_add(intake->rung, NULL);
}

void intake_close(Intake *intake)
{
    take_arrivals(intake, true);
}

void intake_free(Intake *intake)
{
    event_free(intake->rung);
    close(intake->bell);
}

bool intake_add(Intake *intake, const Arrival *arrival)
{
    pthread_mutex_lock(&intake->mutex);
    bool has_room = !intake->is_closed && intake->arrivals.count < ARRIVALS_MAX;
    if (has_room) {
        ARRAY_PUSH(intake->arrivals, *arrival);
    }
    pthread_mutex_unlock(&intake->mutex);
    eventfd_write(intake->bell, 1);
    return has_room;
}
