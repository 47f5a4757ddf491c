#include "daemon/net/line.h"

#include "daemon/os/clock.h"

enum {
    TURN_MS = 2
};

/* A timer, because an event that is made active would run before the sockets are looked at. */
static void schedule_turn(Line *line)
{
    struct timeval at_once = {0};
    struct timeval patience = clock_interval(line->patience_ms);
    event_base_update_cache_time(event_get_base(line->when_idle));
    event_add(line->when_idle, &at_once);
    event_add(line->when_overdue, &patience);
}

static void on_turn(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Line *line = context;
    int64_t end_ms = clock_monotonic_ms() + TURN_MS;
    do {
        uint64_t id = line->waiting.items[0];
        ARRAY_REMOVE(line->waiting, 0);
        line->take_turn(line->context, id);
    } while (line->waiting.count > 0 && clock_monotonic_ms() < end_ms);
    event_del(line->when_idle);
    event_del(line->when_overdue);
    if (line->waiting.count > 0) {
        schedule_turn(line);
    }
}

void line_init(Line *line, struct event_base *loop, int64_t patience_ms, TurnTaker *take_turn,
               void *context)
{
    *line = (Line){
        .patience_ms = patience_ms,
        .when_idle = evtimer_new(loop, on_turn, line),
        .when_overdue = evtimer_new(loop, on_turn, line),
        .take_turn = take_turn,
        .context = context,
    };
    event_priority_set(line->when_idle, LOOP_PRIORITY_TURN);
}

void line_free(Line *line)
{
    ARRAY_FREE(line->waiting);
    event_free(line->when_idle);
    event_free(line->when_overdue);
}

void line_join(Line *line, uint64_t connection_id)
{
    ARRAY_PUSH(line->waiting, connection_id);
    if (line->waiting.count == 1) {
        schedule_turn(line);
    }
}
