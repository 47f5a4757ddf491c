/* Takes connections from a listening socket, one for each turn of the loop, so that a crowd at the
 * door does not hold up those inside. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

/* Takes over the descriptor. `address` is the peer's, and empty on a Unix socket. */
typedef void Greeter(void *context, int descriptor, const char *address);

/* Closed when zeroed. */
typedef struct {
    struct event *readable;
    struct event *retry;
    Greeter *greet;
    void *context;
    bool is_failing;
} Acceptor;

/* Takes over the descriptor, which must be listening and must not block. */
void acceptor_open(Acceptor *acceptor, struct event_base *loop, int descriptor, Greeter *greet,
                   void *context);

/* Does nothing to a closed acceptor. */
void acceptor_close(Acceptor *acceptor);
