#include "client/libfairshare/route.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

/* A path may have commas too, so one counts only before what must be another address. */
static size_t length_of_first(const char *text)
{
    const char *comma = strchr(text, ',');
    for (; comma != NULL; comma = strchr(comma + 1, ',')) {
        const char *next = comma + 1 + strspn(comma + 1, BLANKS);
        if (address_is_url(text) || address_is_url(next) || next[strspn(next, ".")] == '/') {
            break;
        }
    }
    return comma != NULL ? (size_t)(comma - text) : strlen(text);
}

/* NULL after the last. */
static const char *after_first(const char *text)
{
    const char *end = text + length_of_first(text);
    return *end != '\0' ? end + 1 + strspn(end + 1, BLANKS) : NULL;
}

bool route_names_socket(const char *text)
{
    while (text != NULL && address_is_url(text)) {
        text = after_first(text);
    }
    return text != NULL;
}

static bool add_address(Route *route, char *text, size_t length, bool is_listed, Error *error)
{
    while (is_listed && length > 0 && strchr(BLANKS, text[length - 1]) != NULL) {
        length--;
    }
    text[length] = '\0';
    if (route->count == ADDRESSES_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give at most %d addresses", ADDRESSES_MAX);
    }
    if (is_listed && !address_is_url(text) && strchr(text, '/') == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "cannot read the address '%s'; in a list, write each as tls://HOST:PORT or as "
                    "a path with a slash",
                    text);
    }
    return address_parse(text, &route->addresses[route->count++], error);
}

bool route_parse(const char *text, Route *route, Error *error)
{
    *route = (Route){.texts = strdup(text)};
    if (route->texts == NULL) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    bool is_list = after_first(text) != NULL;
    for (const char *at = text; at != NULL; at = after_first(at)) {
        if (!add_address(route, route->texts + (at - text), length_of_first(at), is_list, error)) {
            return false;
        }
    }
    return true;
}

bool route_is_mixed(const Route *route)
{
    for (size_t i = 1; i < route->count; i++) {
        if (route->addresses[i].is_tls != route->addresses[0].is_tls) {
            return true;
        }
    }
    return false;
}

void route_free(Route *route)
{
    free(route->texts);
    *route = (Route){0};
}

void route_begin_round(Route *route)
{
    memset(route->is_tried, 0, sizeof(route->is_tried));
    memset(route->hang_ups, 0, sizeof(route->hang_ups));
    route->has_fallback = false;
    route->expects_leader = false;
    route->is_settled = false;
}

/* A lone address is waited at only while the daemon there may be about to take over. */
bool route_accepts(const Route *route, const Fairshare__V1__Response *response)
{
    const Fairshare__V1__NotLeading *notice = response->not_leading;
    if (notice == NULL) {
        return true;
    }
    if (route->count > 1) {
        return route->is_settled && !notice->leader_expected;
    }
    return !response_is_turned_away(response) || !notice->leader_expected ||
           notice->leader[0] != '\0';
}

/* The leader's if it is known, else the next. Returns whether any is left. */
static bool choose_untried(Route *route, const char *leader_address)
{
    size_t first = route->current;
    bool is_found = false;
    for (size_t step = 1; step < route->count; step++) {
        size_t at = (first + step) % route->count;
        if (!route->is_tried[at] &&
            (!is_found || strcmp(route->addresses[at].text, leader_address) == 0)) {
            route->current = at;
            is_found = true;
        }
    }
    return is_found;
}

void route_note_hang_up(Route *route)
{
    route->hang_ups[route->current]++;
}

/* Each only once, since an address may always hang up. Returns whether any is left. */
static bool choose_hung_up(Route *route)
{
    for (size_t at = 0; at < route->count; at++) {
        if (route->hang_ups[at] == 1) {
            route->hang_ups[at]++;
            route->current = at;
            return true;
        }
    }
    return false;
}

RouteStep route_move_on(Route *route, const Fairshare__V1__NotLeading *notice)
{
    route->is_tried[route->current] = true;
    if (notice != NULL && (!route->has_fallback || notice->sequence >= route->fallback_sequence)) {
        route->has_fallback = true;
        route->fallback = route->current;
        route->fallback_sequence = notice->sequence;
    }
    route->expects_leader = route->expects_leader || (notice != NULL && notice->leader_expected);
    if (choose_untried(route, notice != NULL ? notice->leader_address : "")) {
        return ROUTE_AT_ONCE;
    }
    if (route->has_fallback && !route->expects_leader && !route->is_settled) {
        if (!choose_hung_up(route)) {
            route->is_settled = true;
            route->current = route->fallback;
        }
        return ROUTE_AT_ONCE;
    }
    /* The next round begins with a member that answers, since a silent one costs seconds. */
    RouteStep step = route->has_fallback ? ROUTE_AFTER_PAUSE : ROUTE_IN_VAIN;
    route->current = route->has_fallback ? route->fallback : (route->current + 1) % route->count;
    route_begin_round(route);
    return step;
}
