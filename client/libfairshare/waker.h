/* One descriptor that is readable whenever a link has work, whichever socket it has then. */
#pragma once

#include "client/libfairshare/link.h"

typedef struct {
    int poller; /* an epoll instance, or -1 until it is opened */
    int timer;
    int socket; /* our own duplicate of the link's, or -1 */
    uint64_t socket_count;
} Waker;

#define WAKER_CLOSED ((Waker){.poller = -1, .timer = -1, .socket = -1})

bool waker_open(Waker *waker);

/* Call after anything has been done with the link. Does nothing to a closed waker. */
void waker_update(Waker *waker, const Link *link);

void waker_close(Waker *waker);
