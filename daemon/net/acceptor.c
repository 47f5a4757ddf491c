#include "daemon/net/acceptor.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "daemon/os/clock.h"
#include "daemon/os/log.h"

enum {
    RETRY_DELAY_MS = 100
};

/* Out of descriptors, accept would fail again at once and spin. */
static void pause_accepting(Acceptor *acceptor)
{
    if (!acceptor->is_failing) {
        log_message(LOG_WARNING, "new connections must wait: %s", strerror(errno));
    }
    acceptor->is_failing = true;
    event_del(acceptor->readable);
    struct timeval delay = clock_interval(RETRY_DELAY_MS);
    event_add(acceptor->retry, &delay);
}

static void on_retry(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    const Acceptor *acceptor = context;
    event_add(acceptor->readable, NULL);
}

static void on_readable(evutil_socket_t listening, short what, void *context)
{
    (void)what;
    Acceptor *acceptor = context;
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof(peer);
    int descriptor =
        accept4(listening, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0) {
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            pause_accepting(acceptor);
        }
        return;
    }
    acceptor->is_failing = false;
    char address[NI_MAXHOST] = "";
    if (peer.ss_family != AF_UNIX) {
        getnameinfo((struct sockaddr *)&peer, size, address, sizeof(address), NULL, 0,
                    NI_NUMERICHOST);
    }
    acceptor->greet(acceptor->context, descriptor, address);
}

void acceptor_open(Acceptor *acceptor, struct event_base *loop, int descriptor, Greeter *greet,
                   void *context)
{
    *acceptor = (Acceptor){
        .readable = event_new(loop, descriptor, EV_READ | EV_PERSIST, on_readable, acceptor),
        .retry = evtimer_new(loop, on_retry, acceptor),
        .greet = greet,
        .context = context,
    };
    event_add(acceptor->readable, NULL);
}

void acceptor_close(Acceptor *acceptor)
{
    if (acceptor->readable == NULL) {
        return;
    }
    int descriptor = event_get_fd(acceptor->readable);
    event_free(acceptor->readable);
    event_free(acceptor->retry);
    close(descriptor);
    *acceptor = (Acceptor){0};
}
