#include "client/libfairshare/link.h"

#include <errno.h>
#include <fairshare/v1/frame.pb-c.h>
#include <stdlib.h>

#include "client/libfairshare/unpacked.h"
#include "proto/codec/frame.h"

enum {
    READ_SIZE = 1 << 16,
    WRITE_PARTS_MAX = 256,
    RESPONSE_SIZE_MAX = 1 << 30,
    RETRY_DELAY_MIN_MS = 5,
    RETRY_DELAY_MAX_MS = 500,
    SILENCE_MAX_MS = 2500, /* at one of several addresses; heartbeats come each second */
};

#define CODE_UNAVAILABLE FAIRSHARE__V1__CODE__CODE_UNAVAILABLE
#define CODE_INTERNAL FAIRSHARE__V1__CODE__CODE_INTERNAL

void link_init(Link *link, const ClientOptions *options, int timeout_ms)
{
    *link = (Link){.options = options, .timeout_ms = timeout_ms};
    channel_init(&link->channel);
}

static bool is_open(const Link *link)
{
    return link->channel.state == CHANNEL_OPEN;
}

static void note_progress(Link *link)
{
    link->progress_ms = deadline_now_ms();
    link->was_lost_since_progress = false;
    link->finding.code = ERROR_NONE;
}

/* The first loss restarts the timeout. Further ones do not, or a daemon that dies on each request
 * would be waited for without end. */
static void close_channel(Link *link)
{
    if (is_open(link) && !link->was_lost_since_progress) {
        link->progress_ms = deadline_now_ms();
        link->was_lost_since_progress = true;
    }
    channel_close(&link->channel);
    link->input_size = 0;
    link->exchanges.unsent = link->exchanges.open;
    link->exchanges.unsent_offset = 0;
    link->has_stalled_watch = false;
    link->next_attempt_ms = 0;
}

/* The same, with a pause before the next attempt. */
static void disconnect(Link *link)
{
    close_channel(link);
    link->next_attempt_ms = deadline_now_ms() + link->retry_delay_ms;
    int doubled = 2 * link->retry_delay_ms + RETRY_DELAY_MIN_MS;
    link->retry_delay_ms = doubled < RETRY_DELAY_MAX_MS ? doubled : RETRY_DELAY_MAX_MS;
}

/* Takes over `failure`. Watches that are under way outlive it unless `with_watches`. */
static void give_up(Link *link, Result failure, bool with_watches)
{
    for (Exchange *next = link->exchanges.open; next != NULL;) {
        Exchange *exchange = next;
        next = exchange->next;
        if (with_watches || !exchange->has_had_reply) {
            exchanges_settle(&link->exchanges, exchange, result_copy_failure(&failure), false);
        }
    }
    result_free(&failure);
    disconnect(link);
}

static const Error *latest_finding(const Link *link)
{
    return link->finding.code != ERROR_NONE ? &link->finding : &link->fault;
}

/* Call when the channel has failed. Returns whether the requests wait for another. */
static bool survive_fault(Link *link)
{
    link->is_in_doubt = link->is_in_doubt || is_open(link);
    bool is_lasting = link->fault.code != ERROR_UNAVAILABLE;
    if (is_lasting) {
        link->finding = link->fault;
    }
    RouteStep step = route_move_on(&link->route, NULL);
    bool may_pass = link->channel.has_met_daemon &&
                    (link->finding.code == ERROR_NONE || link->finding.code == ERROR_UNAVAILABLE);
    if (step == ROUTE_IN_VAIN && !may_pass) {
        give_up(link, result_of_error(latest_finding(link)), true);
        return false;
    }
    (step == ROUTE_AT_ONCE ? close_channel : disconnect)(link);
    return true;
}

static void move_on(Link *link, const Fairshare__V1__NotLeading *notice)
{
    if (link->finding.code == ERROR_NONE || link->finding.code == ERROR_UNAVAILABLE) {
        error_set(&link->finding, ERROR_UNAVAILABLE, "cannot reach the group's leader: %s",
                  notice->reason);
    }
    (route_move_on(&link->route, notice) == ROUTE_AT_ONCE ? close_channel : disconnect)(link);
}

/* Returns false if the requests have been given up. */
static bool try_to_connect(Link *link)
{
    link->channel.wants_heartbeats = link->route.count > 1;
    bool is_dialled =
        channel_dial(&link->channel, route_address(&link->route), link->options, &link->fault);
    link->heard_ms = deadline_now_ms(); /* only now, since looking up a name may be slow */
    return is_dialled || survive_fault(link);
}

bool link_prepare(Link *link, Result *failure)
{
    if (link->exchanges.awaited_count == 0) {
        note_progress(link);
        route_begin_round(&link->route);
        link->is_in_doubt = false;
    }
    if (link->exchanges.open == NULL) {
        link->heard_ms = deadline_now_ms();
    }
    bool is_due = !link->channel.has_met_daemon || deadline_now_ms() >= link->next_attempt_ms;
    if (link->channel.state == CHANNEL_CLOSED && is_due && !try_to_connect(link)) {
        *failure = result_of_error(latest_finding(link));
        return false;
    }
    return true;
}

static void mark_written(Exchanges *exchanges, size_t size)
{
    exchanges->unsent_offset += size;
    while (exchanges->unsent != NULL && exchanges->unsent_offset >= exchanges->unsent->frame_size) {
        exchanges->unsent_offset -= exchanges->unsent->frame_size;
        exchanges->unsent = exchanges->unsent->next;
    }
}

void link_write(Link *link)
{
    Exchanges *exchanges = &link->exchanges;
    while (is_open(link) && !link->is_full && exchanges->unsent != NULL) {
        struct iovec parts[WRITE_PARTS_MAX];
        size_t count = 0;
        size_t offset = exchanges->unsent_offset;
        for (Exchange *at = exchanges->unsent; at != NULL && count < WRITE_PARTS_MAX;
             at = at->next) {
            parts[count++] = (struct iovec){at->frame + offset, at->frame_size - offset};
            offset = 0;
        }
        size_t written = channel_write(&link->channel, parts, count);
        link->is_full = written == 0;
        mark_written(exchanges, written);
    }
}

static Result unreadable(const Link *link)
{
    const Address *address = route_address(&link->route);
    return result_failure(FAIRSHARE_FAILED, CODE_INTERNAL,
                          "cannot read the answer from %s; check that it is fairshared's %s",
                          address->text, address->is_tls ? "tls:// port" : "socket");
}

/* Clear errno before unpacking: protobuf-c gives NULL for either cause. */
static Result not_unpacked(const Link *link)
{
    return errno == ENOMEM ? result_failure(FAIRSHARE_FAILED, CODE_INTERNAL, "out of memory")
                           : unreadable(link);
}

static Result result_of(const Link *link, const Fairshare__V1__Response *envelope,
                        const Exchange *exchange)
{
    if (response_is_turned_away(envelope) && link->is_in_doubt) {
        return result_failure(
            FAIRSHARE_UNREACHABLE, CODE_UNAVAILABLE,
            "%s; a former leader may have applied it, so check before repeating it",
            envelope->error->message);
    }
    if (envelope->error != NULL) {
        return result_failure(FAIRSHARE_REFUSED, envelope->error->code, "%s",
                              envelope->error->message);
    }
    ProtobufCMessage *response = NULL;
    errno = 0;
    if (exchange != NULL) {
        response = unpacked_create(exchange->response_type, envelope->body);
    }
    return response != NULL ? (Result){.response = response} : not_unpacked(link);
}

static void take_answer(Link *link, const Fairshare__V1__Response *envelope)
{
    Exchange *exchange = exchanges_find_open(&link->exchanges, envelope->id);
    if (exchange != NULL && exchange->has_had_reply && response_is_turned_away(envelope)) {
        link->has_stalled_watch = true;
        return;
    }
    note_progress(link);
    Result result = result_of(link, envelope, exchange);
    if (exchange == NULL) {
        give_up(link, result, true);
        return;
    }
    if (envelope->not_leading == NULL) {
        route_begin_round(&link->route);
    } else if (!response_is_turned_away(envelope)) {
        result.staleness = strdup(envelope->not_leading->reason);
    }
    if (envelope->warning[0] != '\0') {
        result.warning = strdup(envelope->warning);
    }
    exchanges_settle(&link->exchanges, exchange, result, envelope->more);
    link->retry_delay_ms = 0;
}

static void take_response(Link *link, const uint8_t *bytes, size_t size)
{
    errno = 0;
    Fairshare__V1__Response *envelope = fairshare__v1__response__unpack(NULL, size, bytes);
    if (envelope == NULL) {
        give_up(link, not_unpacked(link), true);
        return;
    }
    bool is_heartbeat = envelope->id == 0 && envelope->more;
    if (!route_accepts(&link->route, envelope)) {
        move_on(link, envelope->not_leading);
    } else if (!is_heartbeat) {
        take_answer(link, envelope);
    }
    fairshare__v1__response__free_unpacked(envelope, NULL);
    if (link->has_stalled_watch && link->exchanges.awaited_count == 0) {
        route_begin_round(&link->route);
        disconnect(link);
    }
}

static void take_responses(Link *link)
{
    size_t used = 0;
    while (is_open(link) && link->input_size - used >= FRAME_HEADER_SIZE) {
        size_t size = frame_message_size(link->input + used);
        if (size > RESPONSE_SIZE_MAX) {
            give_up(link, unreadable(link), true);
        } else if (link->input_size - used - FRAME_HEADER_SIZE >= size) {
            take_response(link, link->input + used + FRAME_HEADER_SIZE, size);
            used += FRAME_HEADER_SIZE + size;
        } else {
            break;
        }
    }
    if (is_open(link) && used > 0) {
        link->input_size -= used;
        memmove(link->input, link->input + used, link->input_size);
    }
}

static bool make_room_to_read(Link *link)
{
    if (link->input_capacity - link->input_size >= READ_SIZE) {
        return true;
    }
    size_t capacity = 2 * link->input_size + READ_SIZE;
    uint8_t *input = realloc(link->input, capacity);
    if (input == NULL) {
        give_up(link, (Result){.status = FAIRSHARE_FAILED, .code = CODE_INTERNAL}, true);
        return false;
    }
    link->input = input;
    link->input_capacity = capacity;
    return true;
}

static void read_all(Link *link)
{
    while (is_open(link) && make_room_to_read(link)) {
        size_t room = link->input_capacity - link->input_size;
        ssize_t size =
            channel_read(&link->channel, link->input + link->input_size, room, &link->fault);
        if (size < 0) {
            route_note_hang_up(&link->route);
            survive_fault(link);
        }
        if (size <= 0) {
            return;
        }
        link->heard_ms = deadline_now_ms();
        link->input_size += (size_t)size;
        take_responses(link);
        if (link->input_size > 0) {
            note_progress(link);
        }
    }
}

static int64_t timeout_deadline_ms(const Link *link)
{
    bool is_waiting = link->exchanges.awaited_count > 0 && link->timeout_ms >= 0;
    return is_waiting ? link->progress_ms + link->timeout_ms : DEADLINE_NEVER;
}

static int64_t silence_deadline_ms(const Link *link)
{
    bool has_choice = link->route.count > 1 && link->channel.state != CHANNEL_CLOSED;
    return has_choice && link->exchanges.open != NULL ? link->heard_ms + SILENCE_MAX_MS
                                                      : DEADLINE_NEVER;
}

/* One that took the connection is there, and may only be busy. */
static void leave_silent_daemon(Link *link)
{
    link->channel.has_met_daemon =
        link->channel.has_met_daemon || link->channel.state != CHANNEL_CONNECTING;
    address_fail_to_reach(route_address(&link->route), ETIMEDOUT, &link->fault);
    survive_fault(link);
}

static bool wants_to_connect(const Link *link)
{
    return link->channel.state == CHANNEL_CLOSED && link->exchanges.open != NULL;
}

static Result timed_out(Link *link)
{
    const Address *address = route_address(&link->route);
    if (link->finding.code != ERROR_NONE) {
        return result_of_error(&link->finding);
    }
    if (link->channel.state == CHANNEL_OPEN || link->channel.state == CHANNEL_SHAKING_HANDS) {
        return result_failure(FAIRSHARE_TIMEOUT, CODE_UNAVAILABLE,
                              "fairshared at %s did not answer within %g s; check its log",
                              address->text, link->timeout_ms / 1000.0);
    }
    if (link->channel.state == CHANNEL_CONNECTING || link->fault.code != ERROR_UNAVAILABLE) {
        address_fail_to_reach(address, ETIMEDOUT, &link->fault);
    }
    return result_of_error(&link->fault);
}

void link_pump(Link *link)
{
    if (wants_to_connect(link) && deadline_now_ms() >= link->next_attempt_ms) {
        try_to_connect(link);
    }
    Channel before = link->channel;
    if (!channel_advance(&link->channel, &link->fault)) {
        survive_fault(link);
    } else if (link->channel.state != before.state ||
               link->channel.socket_count != before.socket_count) {
        link->heard_ms = deadline_now_ms();
    }
    link->is_full = false;
    link_write(link);
    read_all(link);
    if (deadline_now_ms() >= timeout_deadline_ms(link)) {
        give_up(link, timed_out(link), false);
    } else if (deadline_now_ms() >= silence_deadline_ms(link)) {
        leave_silent_daemon(link);
    }
}

bool link_waits_to_write(const Link *link)
{
    return channel_waits_to_write(&link->channel, link->exchanges.unsent != NULL);
}

int64_t link_deadline_ms(const Link *link)
{
    int64_t next_step_ms =
        wants_to_connect(link) ? link->next_attempt_ms : link->channel.deadline_ms;
    return deadline_earlier(deadline_earlier(timeout_deadline_ms(link), silence_deadline_ms(link)),
                            next_step_ms);
}

void link_free(Link *link)
{
    channel_close(&link->channel);
    exchanges_free(&link->exchanges);
    route_free(&link->route);
    free(link->input);
}
