/* A first-in, first-out queue of connections that wait for a turn on the loop. It keeps work that
 * anybody can cause, such as a guest's request, from delaying a resource manager.
 *
 * The queue is served when the loop has nothing else to do, or else after its maximum delay. It is
 * served for 2 ms at a time, and the loop then polls every socket again. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

/* libevent gives other events the middle priority, so COMMIT and TURN run only when the loop is
 * idle. */
enum {
    LOOP_PRIORITY_COMMIT = 3,
    LOOP_PRIORITY_TURN = 4,
    LOOP_PRIORITY_COUNT = 5,
};

enum {
    WAIT_QUEUE_TURN_MS = 2
};

typedef struct WaitQueue WaitQueue;

/* Called once for each wait_queue_push, even if that connection has closed meanwhile. */
typedef void TurnHandler(void *context, uint64_t connection_id);

WaitQueue *wait_queue_create(struct event_base *loop, int64_t max_delay_ms, TurnHandler *take_turn,
                             void *context);
void wait_queue_free(WaitQueue *queue);

void wait_queue_push(WaitQueue *queue, uint64_t connection_id);
