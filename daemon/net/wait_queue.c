#include "daemon/net/wait_queue.h"

#include "daemon/os/clock.h"
#include "lib/common/memory.h"

struct WaitQueue {
    ARRAY(uint64_t) waiting;
    int64_t max_delay_ms;
    struct event *when_idle;
    struct event *when_overdue;
    TurnHandler *take_turn;
    void *context;
};

/* `when_idle` is a timer, because an activated event would run before the sockets are polled. */
static void schedule_turn(WaitQueue *queue)
{
    event_base_update_cache_time(event_get_base(queue->when_idle));
    timer_start(queue->when_idle, 0);
    timer_start(queue->when_overdue, queue->max_delay_ms);
}

static void on_turn(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    WaitQueue *queue = context;
    int64_t end_ms = clock_monotonic_ms() + WAIT_QUEUE_TURN_MS;
    do {
        uint64_t id = queue->waiting.items[0];
        ARRAY_REMOVE(queue->waiting, 0);
        queue->take_turn(queue->context, id);
    } while (queue->waiting.count > 0 && clock_monotonic_ms() < end_ms);
    event_del(queue->when_idle);
    event_del(queue->when_overdue);
    if (queue->waiting.count > 0) {
        schedule_turn(queue);
    }
}

WaitQueue *wait_queue_create(struct event_base *loop, int64_t max_delay_ms, TurnHandler *take_turn,
                             void *context)
{
    WaitQueue *queue = memory_new(1, sizeof(*queue));
    *queue = (WaitQueue){
        .max_delay_ms = max_delay_ms,
        .when_idle = evtimer_new(loop, on_turn, queue),
        .when_overdue = evtimer_new(loop, on_turn, queue),
        .take_turn = take_turn,
        .context = context,
    };
    event_priority_set(queue->when_idle, LOOP_PRIORITY_TURN);
    return queue;
}

void wait_queue_free(WaitQueue *queue)
{
    ARRAY_FREE(queue->waiting);
    event_free(queue->when_idle);
    event_free(queue->when_overdue);
    free(queue);
}

void wait_queue_push(WaitQueue *queue, uint64_t connection_id)
{
    ARRAY_PUSH(queue->waiting, connection_id);
    if (queue->waiting.count == 1) {
        schedule_turn(queue);
    }
}
