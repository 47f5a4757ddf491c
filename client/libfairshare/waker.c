#include "client/libfairshare/waker.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    FALLBACK_POLL_MS = 50
};

bool waker_open(Waker *waker)
{
    waker->poller = epoll_create1(EPOLL_CLOEXEC);
    waker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    struct epoll_event interest = {.events = EPOLLIN};
    if (epoll_ctl(waker->poller, EPOLL_CTL_ADD, waker->timer, &interest) != 0) {
        waker_close(waker);
        return false;
    }
    return true;
}

/* Closing a socket takes it out of the poller only if no forked child has it too. With a duplicate
 * there is still a descriptor to take it out by. */
static void forget_socket(Waker *waker)
{
    if (waker->socket >= 0) {
        epoll_ctl(waker->poller, EPOLL_CTL_DEL, waker->socket, NULL);
        close(waker->socket);
        waker->socket = -1;
    }
}

static bool follow_socket(Waker *waker, const Link *link)
{
    if (link->channel.socket < 0 || link->channel.socket_count != waker->socket_count) {
        forget_socket(waker);
    }
    if (link->channel.socket < 0) {
        return true;
    }
    int operation = EPOLL_CTL_MOD;
    if (waker->socket < 0) {
        waker->socket = fcntl(link->channel.socket, F_DUPFD_CLOEXEC, 0);
        waker->socket_count = link->channel.socket_count;
        operation = EPOLL_CTL_ADD;
    }
    struct epoll_event interest = {.events = EPOLLIN};
    interest.events |= link_waits_to_write(link) ? EPOLLOUT : 0;
    return epoll_ctl(waker->poller, operation, waker->socket, &interest) == 0;
}

void waker_update(Waker *waker, const Link *link)
{
    if (waker->poller < 0) {
        return;
    }
    int64_t deadline = link_deadline_ms(link);
    if (!follow_socket(waker, link)) {
        deadline = deadline_now_ms() + FALLBACK_POLL_MS;
    }
    if (link->exchanges.ready != NULL) {
        deadline = 0;
    }
    struct itimerspec when = {0};
    if (deadline != DEADLINE_NEVER) {
        /* A time of exactly 0 would stop the timer. */
        when.it_value = (struct timespec){deadline / 1000, deadline % 1000 * 1000000 + 1};
    }
    timerfd_settime(waker->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

void waker_close(Waker *waker)
{
    forget_socket(waker);
    if (waker->timer >= 0) {
        close(waker->timer);
    }
    if (waker->poller >= 0) {
        close(waker->poller);
    }
    *waker = WAKER_CLOSED;
}
