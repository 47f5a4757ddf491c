/* Connections that wait for a turn on the loop, first come first served.
 *
 * A turn begins when the loop has nothing else to do, or when the line's patience runs out. It ends
 * after 2 ms, and the loop then looks at every socket again. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

#include "lib/common/memory.h"

/* libevent gives other events the middle priority, so these two run only when it is idle. */
enum {
    LOOP_PRIORITY_COMMIT = 3,
    LOOP_PRIORITY_TURN = 4,
    LOOP_PRIORITY_COUNT = 5,
};

typedef void TurnTaker(void *context, uint64_t connection_id);

typedef struct {
    ARRAY(uint64_t) waiting;
    int64_t patience_ms;
    struct event *when_idle;
    struct event *when_overdue;
    TurnTaker *take_turn;
    void *context;
} Line;

void line_init(Line *line, struct event_base *loop, int64_t patience_ms, TurnTaker *take_turn,
               void *context);
void line_free(Line *line);

void line_join(Line *line, uint64_t connection_id);
