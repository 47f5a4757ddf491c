/* The limits on connections: how many there may be, and for how long. */
#include <inttypes.h>

#include "daemon/net/connection_private.h"
#include "daemon/os/clock.h"

enum {
    NAMELESS_MAX = 2048,
    NAMELESS_LIFETIME_MS = 10000,
};

static bool is_nameless(const Connection *connection)
{
    return connection->peer.caller.auth == AUTH_NONE;
}

static bool has_precedence(const Connections *connections, const Caller *caller)
{
    return connections->receiver.has_precedence(connections->receiver.context, caller);
}

/* The oldest goes and not the newest, so that those who say nothing cannot keep others out. */
void connections_make_room(Connections *connections)
{
    if (HASH_COUNT(connections->by_id) < NAMELESS_MAX) {
        return;
    }
    Connection *oldest = NULL;
    int count = 0;
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        if (is_nameless(at) && count++ == 0) {
            oldest = at;
        }
    }
    if (count >= NAMELESS_MAX) {
        connections->refused_count++;
        connection_close(oldest);
    }
}

/* Closing ones count too: they stay for as long as their output is not read. */
static bool check_room_for_guest(const Connections *connections, const char *name, Error *error)
{
    int64_t total = 0;
    int64_t own = 0;
    for (const Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        total += at->is_guest;
        own += at->is_guest && strcmp(at->peer.caller.name, name) == 0;
    }
    if (own >= connections->limits.per_user) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "a user may have %" PRId64 " connections at a time; close some",
                    connections->limits.per_user);
    }
    return total < connections->limits.total ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "the daemon has its limit of %" PRId64
                " connections; try again, or have connections.total raised",
                connections->limits.total);
}

bool connection_admit(Connections *connections, uint64_t id, const Caller *caller)
{
    Connection *connection = connection_find(connections, id);
    if (connection == NULL) {
        return false;
    }
    connection->is_guest = false;
    bool is_guest = caller->auth != AUTH_NONE && !has_precedence(connections, caller);
    Error error;
    if (is_guest && !check_room_for_guest(connections, caller->name, &error)) {
        connection_refuse(connections, id, &error);
        return false;
    }
    connection->peer.caller = *caller;
    connection->is_guest = is_guest;
    connection_set_paused(connections, id, false);
    return true;
}

void connection_refuse(Connections *connections, uint64_t id, const Error *reason)
{
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connections->refused_count++;
        connection_begin_closing(connection, reason);
        connection_serve_soon(connection);
    }
}

void connections_dismiss(Connections *connections, CallerTest *matches, const void *sought)
{
    for (Connection *at = connections->by_id; at != NULL; at = at->hh.next) {
        if (!at->is_dismissed && matches(&at->peer.caller, sought)) {
            at->is_dismissed = true;
            connection_serve_soon(at);
        }
    }
}

void connection_abandon(Connections *connections, uint64_t id)
{
    Connection *connection = connection_find(connections, id);
    if (connection != NULL) {
        connection->is_abandoned = true;
        connection->is_dismissed = true;
        connection_serve_soon(connection);
    }
}

static bool has_expired(const Connection *connection, int64_t now_ms)
{
    const Connections *connections = connection->owner;
    if (is_nameless(connection)) {
        return now_ms - connection->opened_ms >= NAMELESS_LIFETIME_MS;
    }
    if (connection_waits_for_daemon(connection) && connection_output_size(connection) == 0) {
        return false;
    }
    return (now_ms - connection->active_ms) / 1000 >= connections->limits.idle_time &&
           (connection->is_closing || !has_precedence(connections, &connection->peer.caller));
}

void connections_expire(Connections *connections)
{
    int64_t now_ms = clock_monotonic_ms();
    for (Connection *next = connections->by_id; next != NULL;) {
        Connection *connection = next;
        next = connection->hh.next;
        if (has_expired(connection, now_ms)) {
            connection_close(connection);
        }
    }
}
