#include "client/libfairshare/transport.h"

#include <errno.h>
#include <fairshare/v1/frame.pb-c.h>
#include <stdlib.h>
#include <string.h>

#include "proto/codec/frame.h"

enum {
    TIMEOUT_DEFAULT_MS = 30000,
    READ_SIZE = 1 << 16,
    WRITE_PARTS_MAX = 256,
    RESPONSE_SIZE_MAX = 1 << 30,
    RETRY_DELAY_MIN_MS = 5,
    RETRY_DELAY_MAX_MS = 500,
    SILENCE_MAX_MS = 2500, /* before leaving a member of a group; heartbeats come each second */
};

/* ---- The search for a group's leader ---- */

/* A round of the search tries each address in turn, and ends at the first daemon that is not a
 * standby. If a round finds only standbys that expect no leader, the search falls back to one of
 * them, which answers reads and refuses writes. But first it retries each address that closed the
 * connection, because a daemon closes its connections when it becomes leader. */
typedef struct {
    const AddressList *list;
    size_t current;

    /* The fields below are reset for each round. */
    bool is_tried[ADDRESSES_MAX];
    int hang_ups[ADDRESSES_MAX];
    bool has_fallback;
    size_t fallback; /* of the standbys that have answered, the one with the most writes */
    int64_t fallback_sequence;
    bool expects_leader; /* some standby has said that a leader is there, or will be soon */
    bool uses_fallback;
} LeaderSearch;

typedef enum {
    SEARCH_AT_ONCE,      /* try the new current address now */
    SEARCH_AFTER_PAUSE,  /* a new round has begun, because a leader is expected */
    SEARCH_FOUND_NOBODY, /* a new round has begun, because no daemon has answered */
} SearchStep;

static void search_begin_round(LeaderSearch *search)
{
    *search = (LeaderSearch){.list = search->list, .current = search->current};
}

/* Whether the request was refused only because the daemon is not the leader. */
static bool is_refused_by_standby(const Fairshare__V1__Response *response)
{
    return response->not_leading != NULL && response->error != NULL &&
           response->error->code == FAIRSHARE__V1__CODE__CODE_UNAVAILABLE;
}

/* Whether to accept the response, or to try again. With a single address, a refused request is
 * tried again only if that daemon may be about to become leader. */
static bool search_accepts(const LeaderSearch *search, const Fairshare__V1__Response *response)
{
    const Fairshare__V1__NotLeading *notice = response->not_leading;
    if (notice == NULL) {
        return true;
    }
    if (search->list->count > 1) {
        return search->uses_fallback && !notice->leader_expected;
    }
    return !is_refused_by_standby(response) || !notice->leader_expected ||
           notice->leader[0] != '\0';
}

/* Chooses the leader's address if it is known and untried, or else the next untried one. Returns
 * false if all have been tried. */
static bool choose_untried(LeaderSearch *search, const char *leader_address)
{
    size_t first = search->current;
    bool is_found = false;
    for (size_t step = 1; step < search->list->count; step++) {
        size_t at = (first + step) % search->list->count;
        if (!search->is_tried[at] &&
            (!is_found || strcmp(search->list->addresses[at].text, leader_address) == 0)) {
            search->current = at;
            is_found = true;
        }
    }
    return is_found;
}

/* Chooses an address that has hung up. Each is chosen only once, since it may always hang up.
 * Returns false if none is left. */
static bool choose_hung_up(LeaderSearch *search)
{
    for (size_t at = 0; at < search->list->count; at++) {
        if (search->hang_ups[at] == 1) {
            search->hang_ups[at]++;
            search->current = at;
            return true;
        }
    }
    return false;
}

/* `notice` is what the daemon at the current address said, or NULL if it said nothing. */
static SearchStep search_next_address(LeaderSearch *search, const Fairshare__V1__NotLeading *notice)
{
    search->is_tried[search->current] = true;
    if (notice != NULL &&
        (!search->has_fallback || notice->sequence >= search->fallback_sequence)) {
        search->has_fallback = true;
        search->fallback = search->current;
        search->fallback_sequence = notice->sequence;
    }
    search->expects_leader = search->expects_leader || (notice != NULL && notice->leader_expected);
    if (choose_untried(search, notice != NULL ? notice->leader_address : "")) {
        return SEARCH_AT_ONCE;
    }
    if (search->has_fallback && !search->expects_leader && !search->uses_fallback) {
        if (!choose_hung_up(search)) {
            search->uses_fallback = true;
            search->current = search->fallback;
        }
        return SEARCH_AT_ONCE;
    }
    /* The next round begins with a member that answers, since a silent one wastes seconds. */
    SearchStep step = search->has_fallback ? SEARCH_AFTER_PAUSE : SEARCH_FOUND_NOBODY;
    search->current =
        search->has_fallback ? search->fallback : (search->current + 1) % search->list->count;
    search_begin_round(search);
    return step;
}

/* ---- Connecting and reconnecting ---- */

struct Transport {
    RequestQueue *queue;
    ClientConnection connection;
    LeaderSearch search;
    bool is_write_blocked; /* the send buffer is full, so writing waits for transport_advance */
    int64_t next_attempt_ms;
    int retry_delay_ms;

    int timeout_ms;
    int64_t progress_ms; /* the timeout counts from the start of the wait, or the last reply */
    bool was_lost_since_progress;
    int64_t last_activity_ms; /* when this connection began or last received any bytes */

    Error last_failure;  /* why the connection was last closed */
    Error best_failure;  /* the most useful one to report since the last progress, or ERROR_NONE */
    bool may_be_applied; /* an awaited request went out on a connection that was then lost */
    bool has_stalled_watch; /* a standby has refused a watch, which needs a new connection */

    uint8_t *input;
    size_t input_size;
    size_t input_capacity;
};

Transport *transport_create(RequestQueue *queue, const ClientOptions *options,
                            const AddressList *addresses)
{
    Transport *transport = malloc(sizeof(*transport));
    if (transport == NULL) {
        return NULL;
    }
    *transport = (Transport){
        .queue = queue,
        .connection = NEW_CONNECTION(options),
        .search = {.list = addresses},
        .timeout_ms = TIMEOUT_DEFAULT_MS,
    };
    return transport;
}

void transport_free(Transport *transport)
{
    if (transport != NULL) {
        client_connection_close(&transport->connection);
        free(transport->input);
        free(transport);
    }
}

void transport_set_timeout(Transport *transport, int milliseconds)
{
    transport->timeout_ms = milliseconds;
}

static const Address *current_address(const Transport *transport)
{
    return &transport->search.list->addresses[transport->search.current];
}

static bool is_open(const Transport *transport)
{
    return transport->connection.state == CONNECTION_OPEN;
}

static void restart_timeout(Transport *transport)
{
    transport->progress_ms = clock_monotonic_ms();
    transport->was_lost_since_progress = false;
    transport->best_failure.code = ERROR_NONE;
}

/* The next attempt to connect is due at once. Only the first lost connection restarts the timeout.
 * Otherwise the client would wait forever for a daemon that crashes on each request. */
static void close_connection(Transport *transport)
{
    if (is_open(transport) && !transport->was_lost_since_progress) {
        transport->progress_ms = clock_monotonic_ms();
        transport->was_lost_since_progress = true;
    }
    client_connection_close(&transport->connection);
    transport->input_size = 0;
    transport->queue->unsent = transport->queue->open;
    transport->queue->unsent_offset = 0;
    transport->has_stalled_watch = false;
    transport->next_attempt_ms = 0;
}

static void close_and_back_off(Transport *transport)
{
    close_connection(transport);
    transport->next_attempt_ms = clock_monotonic_ms() + transport->retry_delay_ms;
    int doubled = 2 * transport->retry_delay_ms + RETRY_DELAY_MIN_MS;
    transport->retry_delay_ms = doubled < RETRY_DELAY_MAX_MS ? doubled : RETRY_DELAY_MAX_MS;
}

static void fail_requests_and_close(Transport *transport, RequestResult failure, bool with_watches)
{
    request_queue_fail(transport->queue, failure, with_watches);
    close_and_back_off(transport);
}

static void close_before_next_attempt(Transport *transport, SearchStep step)
{
    if (step == SEARCH_AT_ONCE) {
        close_connection(transport);
    } else {
        close_and_back_off(transport);
    }
}

static bool has_permanent_failure(const Transport *transport)
{
    return transport->best_failure.code != ERROR_NONE &&
           transport->best_failure.code != ERROR_UNAVAILABLE;
}

static const Error *failure_to_report(const Transport *transport)
{
    return transport->best_failure.code != ERROR_NONE ? &transport->best_failure
                                                      : &transport->last_failure;
}

/* Returns true if the requests now wait for another connection, and false if they have failed. */
static bool handle_connection_failure(Transport *transport)
{
    transport->may_be_applied = transport->may_be_applied || is_open(transport);
    bool is_permanent = transport->last_failure.code != ERROR_UNAVAILABLE;
    if (is_permanent) {
        transport->best_failure = transport->last_failure;
    }
    SearchStep step = search_next_address(&transport->search, NULL);
    bool is_temporary =
        transport->connection.has_reached_daemon && !has_permanent_failure(transport);
    if (step == SEARCH_FOUND_NOBODY && !is_temporary) {
        fail_requests_and_close(transport, request_result_of_error(failure_to_report(transport)),
                                true);
        return false;
    }
    close_before_next_attempt(transport, step);
    return true;
}

static void leave_standby(Transport *transport, const Fairshare__V1__NotLeading *notice)
{
    if (!has_permanent_failure(transport)) {
        error_set(&transport->best_failure, ERROR_UNAVAILABLE,
                  "cannot reach the group's leader: %s", notice->reason);
    }
    close_before_next_attempt(transport, search_next_address(&transport->search, notice));
}

/* Returns false if the requests have failed. */
static bool try_to_connect(Transport *transport)
{
    bool wants_heartbeats = transport->search.list->count > 1;
    bool is_started = client_connection_start(&transport->connection, current_address(transport),
                                              wants_heartbeats, &transport->last_failure);
    /* The clock is read only after the start, since looking up a name may be slow. */
    transport->last_activity_ms = clock_monotonic_ms();
    return is_started || handle_connection_failure(transport);
}

bool transport_prepare(Transport *transport, RequestResult *failure)
{
    if (transport->queue->awaited_count == 0) {
        restart_timeout(transport);
        search_begin_round(&transport->search);
        transport->may_be_applied = false;
    }
    if (transport->queue->open == NULL) {
        transport->last_activity_ms = clock_monotonic_ms();
    }
    bool is_due = !transport->connection.has_reached_daemon ||
                  clock_monotonic_ms() >= transport->next_attempt_ms;
    if (transport->connection.state == CONNECTION_CLOSED && is_due && !try_to_connect(transport)) {
        *failure = request_result_of_error(failure_to_report(transport));
        return false;
    }
    return true;
}

/* ---- Writing requests and reading replies ---- */

void transport_write(Transport *transport)
{
    RequestQueue *queue = transport->queue;
    while (is_open(transport) && !transport->is_write_blocked && queue->unsent != NULL) {
        struct iovec parts[WRITE_PARTS_MAX];
        size_t count = 0;
        size_t offset = queue->unsent_offset;
        for (Request *at = queue->unsent; at != NULL && count < WRITE_PARTS_MAX; at = at->next) {
            parts[count++] = (struct iovec){at->frame + offset, at->frame_size - offset};
            offset = 0;
        }
        size_t written = client_connection_write(&transport->connection, parts, count);
        transport->is_write_blocked = written == 0;
        request_queue_mark_written(queue, written);
    }
}

static RequestResult unreadable_failure(const Transport *transport)
{
    const Address *address = current_address(transport);
    return request_result_failure(
        FAIRSHARE_FAILED, ERROR_INTERNAL,
        "cannot read the answer from %s; check that it is fairshared's %s", address->text,
        address->is_tls ? "tls:// port" : "socket");
}

/* protobuf-c returns NULL both for bad bytes and for lack of memory. Clear errno before unpacking,
 * so that ENOMEM tells the two apart. */
static RequestResult unpack_failure(const Transport *transport)
{
    return errno == ENOMEM ? RESULT_OUT_OF_MEMORY : unreadable_failure(transport);
}

/* `request` is NULL if the reply matches no request, which makes the result a failure. */
static RequestResult result_of(const Transport *transport, const Fairshare__V1__Response *envelope,
                               const Request *request)
{
    if (is_refused_by_standby(envelope) && transport->may_be_applied) {
        return request_result_failure(
            FAIRSHARE_UNREACHABLE, ERROR_UNAVAILABLE,
            "%s; a former leader may have applied it, so check before repeating it",
            envelope->error->message);
    }
    if (envelope->error != NULL) {
        return request_result_failure(FAIRSHARE_REFUSED, (ErrorCode)envelope->error->code, "%s",
                                      envelope->error->message);
    }
    ProtobufCMessage *response = NULL;
    errno = 0;
    if (request != NULL) {
        response = request_unpack_response(request, envelope->body);
    }
    return response != NULL ? (RequestResult){.response = response} : unpack_failure(transport);
}

static void deliver_result(Transport *transport, const Fairshare__V1__Response *envelope)
{
    Request *request = request_queue_find_sent(transport->queue, envelope->id);
    if (request != NULL && request->has_had_reply && is_refused_by_standby(envelope)) {
        transport->has_stalled_watch = true;
        return;
    }
    restart_timeout(transport);
    RequestResult result = result_of(transport, envelope, request);
    if (request == NULL) {
        fail_requests_and_close(transport, result, true);
        return;
    }
    if (envelope->not_leading == NULL) {
        search_begin_round(&transport->search);
    } else if (!is_refused_by_standby(envelope)) {
        result.staleness = strdup(envelope->not_leading->reason);
    }
    if (envelope->warning[0] != '\0') {
        result.warning = strdup(envelope->warning);
    }
    request_queue_set_result(transport->queue, request, result, envelope->more);
    transport->retry_delay_ms = 0;
}

static void handle_response(Transport *transport, const uint8_t *bytes, size_t size)
{
    errno = 0;
    Fairshare__V1__Response *envelope = fairshare__v1__response__unpack(NULL, size, bytes);
    if (envelope == NULL) {
        fail_requests_and_close(transport, unpack_failure(transport), true);
        return;
    }
    bool is_heartbeat = envelope->id == 0 && envelope->more;
    if (!search_accepts(&transport->search, envelope)) {
        leave_standby(transport, envelope->not_leading);
    } else if (!is_heartbeat) {
        deliver_result(transport, envelope);
    }
    fairshare__v1__response__free_unpacked(envelope, NULL);
    if (transport->has_stalled_watch && transport->queue->awaited_count == 0) {
        search_begin_round(&transport->search);
        close_and_back_off(transport);
    }
}

static void handle_responses(Transport *transport)
{
    size_t used = 0;
    while (is_open(transport) && transport->input_size - used >= FRAME_HEADER_SIZE) {
        size_t size = frame_message_size(transport->input + used);
        if (size > RESPONSE_SIZE_MAX) {
            fail_requests_and_close(transport, unreadable_failure(transport), true);
        } else if (transport->input_size - used - FRAME_HEADER_SIZE >= size) {
            handle_response(transport, transport->input + used + FRAME_HEADER_SIZE, size);
            used += FRAME_HEADER_SIZE + size;
        } else {
            break;
        }
    }
    if (is_open(transport) && used > 0) {
        transport->input_size -= used;
        memmove(transport->input, transport->input + used, transport->input_size);
    }
}

static bool grow_input(Transport *transport)
{
    if (transport->input_capacity - transport->input_size >= READ_SIZE) {
        return true;
    }
    size_t capacity = 2 * transport->input_size + READ_SIZE;
    uint8_t *input = realloc(transport->input, capacity);
    if (input == NULL) {
        fail_requests_and_close(transport, RESULT_OUT_OF_MEMORY, true);
        return false;
    }
    transport->input = input;
    transport->input_capacity = capacity;
    return true;
}

static void read_all(Transport *transport)
{
    while (is_open(transport) && grow_input(transport)) {
        size_t free_size = transport->input_capacity - transport->input_size;
        ssize_t size =
            client_connection_read(&transport->connection, transport->input + transport->input_size,
                                   free_size, &transport->last_failure);
        if (size < 0) {
            transport->search.hang_ups[transport->search.current]++;
            handle_connection_failure(transport);
        }
        if (size <= 0) {
            return;
        }
        transport->last_activity_ms = clock_monotonic_ms();
        transport->input_size += (size_t)size;
        handle_responses(transport);
        if (transport->input_size > 0) {
            restart_timeout(transport);
        }
    }
}

/* ---- Deadlines ---- */

static int64_t timeout_deadline_ms(const Transport *transport)
{
    bool is_waiting = transport->queue->awaited_count > 0 && transport->timeout_ms >= 0;
    return is_waiting ? transport->progress_ms + transport->timeout_ms : DEADLINE_NEVER;
}

static int64_t silence_deadline_ms(const Transport *transport)
{
    bool has_other_address =
        transport->search.list->count > 1 && transport->connection.state != CONNECTION_CLOSED;
    return has_other_address && transport->queue->open != NULL
               ? transport->last_activity_ms + SILENCE_MAX_MS
               : DEADLINE_NEVER;
}

/* A daemon that has accepted the connection is there, and may only be busy. */
static void leave_silent_daemon(Transport *transport)
{
    if (transport->connection.state != CONNECTION_CONNECTING) {
        transport->connection.has_reached_daemon = true;
    }
    address_fail_to_reach(current_address(transport), ETIMEDOUT, &transport->last_failure);
    handle_connection_failure(transport);
}

static bool wants_to_connect(const Transport *transport)
{
    return transport->connection.state == CONNECTION_CLOSED && transport->queue->open != NULL;
}

static RequestResult timeout_failure(Transport *transport)
{
    const Address *address = current_address(transport);
    if (transport->best_failure.code != ERROR_NONE) {
        return request_result_of_error(&transport->best_failure);
    }
    ConnectionState state = transport->connection.state;
    if (state == CONNECTION_OPEN || state == CONNECTION_TLS_HANDSHAKE) {
        return request_result_failure(FAIRSHARE_TIMEOUT, ERROR_UNAVAILABLE,
                                      "fairshared at %s did not answer within %g s; check its log",
                                      address->text, transport->timeout_ms / 1000.0);
    }
    if (state == CONNECTION_CONNECTING || transport->last_failure.code != ERROR_UNAVAILABLE) {
        address_fail_to_reach(address, ETIMEDOUT, &transport->last_failure);
    }
    return request_result_of_error(&transport->last_failure);
}

void transport_advance(Transport *transport)
{
    if (wants_to_connect(transport) && clock_monotonic_ms() >= transport->next_attempt_ms) {
        try_to_connect(transport);
    }
    ConnectionState state = transport->connection.state;
    uint64_t socket_generation = transport->connection.socket_generation;
    if (!client_connection_advance(&transport->connection, &transport->last_failure)) {
        handle_connection_failure(transport);
    } else if (transport->connection.state != state ||
               transport->connection.socket_generation != socket_generation) {
        transport->last_activity_ms = clock_monotonic_ms();
    }
    transport->is_write_blocked = false;
    transport_write(transport);
    read_all(transport);
    if (clock_monotonic_ms() >= timeout_deadline_ms(transport)) {
        fail_requests_and_close(transport, timeout_failure(transport), false);
    } else if (clock_monotonic_ms() >= silence_deadline_ms(transport)) {
        leave_silent_daemon(transport);
    }
}

PollInterest transport_interest(const Transport *transport)
{
    PollInterest interest = client_connection_interest(&transport->connection);
    interest.waits_to_write |= is_open(transport) && transport->queue->unsent != NULL;
    if (wants_to_connect(transport)) {
        interest.deadline_ms = transport->next_attempt_ms;
    }
    interest.deadline_ms = amount_min(interest.deadline_ms, timeout_deadline_ms(transport));
    interest.deadline_ms = amount_min(interest.deadline_ms, silence_deadline_ms(transport));
    return interest;
}
