/* A handle's addresses, and its search among them for the leader of a group.
 *
 * It goes round them, and stays with a daemon that does not say that it is not leading. If a round
 * finds only members that expect no leader, it settles for one of those, which answers reads and
 * refuses writes. Before that it goes back to each that hung up, as one does when it takes the
 * lead. With one address it is settled from the start. */
#pragma once

#include <fairshare/v1/frame.pb-c.h>

#include "client/libfairshare/address.h"

enum {
    ADDRESSES_MAX = 8
};

/* Empty when zeroed. */
typedef struct {
    char *texts; /* owned; the addresses borrow from it */
    Address addresses[ADDRESSES_MAX];
    size_t count;
    size_t current;

    /* Of this round. */
    bool is_tried[ADDRESSES_MAX];
    int hang_ups[ADDRESSES_MAX];
    bool has_fallback;
    size_t fallback; /* of the members that have answered, the one with the most writes */
    int64_t fallback_sequence;
    bool expects_leader;
    bool is_settled;
} Route;

/* Takes addresses that are separated by commas. Call route_free even if this fails. */
bool route_parse(const char *text, Route *route, Error *error);
void route_free(Route *route);

/* Whether it has both sockets and network addresses. */
bool route_is_mixed(const Route *route);

/* Whether any of those addresses is the path of a socket. */
bool route_names_socket(const char *text);

static inline const Address *route_address(const Route *route)
{
    return &route->addresses[route->current];
}

void route_begin_round(Route *route);

/* Whether the request was refused only because the daemon does not lead. */
static inline bool response_is_turned_away(const Fairshare__V1__Response *response)
{
    return response->not_leading != NULL && response->error != NULL &&
           response->error->code == FAIRSHARE__V1__CODE__CODE_UNAVAILABLE;
}

/* Whether the response is the answer, or a reason to move on. */
bool route_accepts(const Route *route, const Fairshare__V1__Response *response);

typedef enum {
    ROUTE_AT_ONCE,
    ROUTE_AFTER_PAUSE, /* a new round, since a leader is expected */
    ROUTE_IN_VAIN,     /* a new round, since nobody has answered */
} RouteStep;

/* Call before route_move_on if the daemon at the current address has closed the connection. */
void route_note_hang_up(Route *route);

/* Leaves the current address. `notice` is what the daemon there said, or NULL if it said nothing.
 */
RouteStep route_move_on(Route *route, const Fairshare__V1__NotLeading *notice);
