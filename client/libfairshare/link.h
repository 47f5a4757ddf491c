/* A handle's connection: connects, reconnects, writes requests, reads replies, and gives up.
 * Nothing here waits. */
#pragma once

#include "client/libfairshare/exchange.h"

#define DEADLINE_NEVER INT64_MAX

typedef struct {
    char *socket_path;
    int timeout_ms;
    Exchanges exchanges;

    int socket;   /* or -1 */
    bool is_full; /* the socket took no more, so writing waits for the next pump */
    uint64_t connect_count;
    int64_t next_attempt_ms;
    int retry_delay_ms;
    int64_t progress_ms; /* when the wait began, or something last came */
    bool was_lost_since_progress;
    int last_errno;

    uint8_t *input;
    size_t input_size;
    size_t input_capacity;
} Link;

int64_t link_now_ms(void);

/* Makes sure that a request may be queued. Fails only if the daemon has never been reached. */
bool link_prepare(Link *link, Result *failure);

/* Writes what the socket takes. */
void link_write(Link *link);

/* Does all that is due: connecting, writing, reading and timing out. */
void link_pump(Link *link);

/* When link_pump has work even if the socket stays quiet, or DEADLINE_NEVER. */
int64_t link_deadline_ms(const Link *link);

void link_free(Link *link);
