/* The functions of fairshare.h. A handle adds each request to its queue (requests.h), and the
 * transport (transport.h) sends the request and sets its result. The handle then gives the result
 * to the program. This is the only file that waits for the daemon. */
#include <fairshare.h>

#include <fairshare/v1/frame.pb-c.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/libfairshare/transport.h"
#include "lib/common/text.h"
#include "proto/codec/frame.h"

enum {
    KEY_SIZE = 48,
    FALLBACK_POLL_MS = 50, /* how often to wake the program if its socket cannot be watched */
};

#define MISUSE(...) request_result_failure(FAIRSHARE_MISUSE, ERROR_INVALID_ARGUMENT, __VA_ARGS__)

/* What fairshare_descriptor returns: an epoll instance that is readable whenever the handle has
 * work. It holds a timer, and whichever socket the transport has at the moment. */
typedef struct {
    int epoll; /* -1 until the program asks for it */
    int timer;
    int socket; /* a duplicate of the transport's, or -1 */
    uint64_t socket_generation;
} EventSource;

#define EVENT_SOURCE_CLOSED ((EventSource){.epoll = -1, .timer = -1, .socket = -1})

struct Fairshare {
    const ProtobufCServiceDescriptor *service;
    ClientOptions given;   /* by the program */
    ClientOptions options; /* from all sources; empty until the first request */
    AddressList addresses; /* parsed from the options */
    RequestQueue queue;
    Transport *transport;
    EventSource events;
    uint64_t key_prefix[2]; /* random, so that no two handles make the same key */
    uint64_t last_id;
    RequestResult failure; /* the latest that a call returned */
    RequestResult latest;  /* the staleness and warning of the latest reply */
};

/* Closing a socket removes it from an epoll instance only if no forked child has it open too. So
 * the instance is given a duplicate, which can still be removed after the transport closes the
 * original. */
static void unwatch_socket(EventSource *events)
{
    if (events->socket >= 0) {
        epoll_ctl(events->epoll, EPOLL_CTL_DEL, events->socket, NULL);
        close(events->socket);
        events->socket = -1;
    }
}

static void event_source_close(EventSource *events)
{
    unwatch_socket(events);
    if (events->timer >= 0) {
        close(events->timer);
    }
    if (events->epoll >= 0) {
        close(events->epoll);
    }
    *events = EVENT_SOURCE_CLOSED;
}

static bool event_source_open(EventSource *events)
{
    events->epoll = epoll_create1(EPOLL_CLOEXEC);
    events->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    struct epoll_event interest = {.events = EPOLLIN};
    if (epoll_ctl(events->epoll, EPOLL_CTL_ADD, events->timer, &interest) != 0) {
        event_source_close(events);
        return false;
    }
    return true;
}

static bool watch_socket(EventSource *events, PollInterest interest)
{
    if (interest.socket < 0 || interest.socket_generation != events->socket_generation) {
        unwatch_socket(events);
    }
    if (interest.socket < 0) {
        return true;
    }
    int operation = EPOLL_CTL_MOD;
    if (events->socket < 0) {
        events->socket = fcntl(interest.socket, F_DUPFD_CLOEXEC, 0);
        events->socket_generation = interest.socket_generation;
        operation = EPOLL_CTL_ADD;
    }
    struct epoll_event event = {.events = EPOLLIN};
    event.events |= interest.waits_to_write ? EPOLLOUT : 0;
    return epoll_ctl(events->epoll, operation, events->socket, &event) == 0;
}

/* Call it after anything has been done with the transport or the queue. */
static void update_event_source(Fairshare *client)
{
    EventSource *events = &client->events;
    if (events->epoll < 0) {
        return;
    }
    PollInterest interest = transport_interest(client->transport);
    int64_t deadline = interest.deadline_ms;
    if (!watch_socket(events, interest)) {
        deadline = clock_monotonic_ms() + FALLBACK_POLL_MS;
    }
    if (client->queue.ready != NULL) {
        deadline = 0;
    }
    struct itimerspec when = {0};
    if (deadline != DEADLINE_NEVER) {
        /* A time of exactly 0 would stop the timer. */
        when.it_value = (struct timespec){deadline / 1000, deadline % 1000 * 1000000 + 1};
    }
    timerfd_settime(events->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

Fairshare *fairshare_open_service(const char *address, const ProtobufCServiceDescriptor *service)
{
    Fairshare *client = malloc(sizeof(*client));
    if (client == NULL) {
        return NULL;
    }
    *client = (Fairshare){.service = service, .events = EVENT_SOURCE_CLOSED};
    client->transport = transport_create(&client->queue, &client->options, &client->addresses);
    if (client->transport == NULL ||
        !client_options_set(&client->given, FAIRSHARE_ADDRESS, address) ||
        getentropy(client->key_prefix, sizeof(client->key_prefix)) != 0) {
        fairshare_close(client);
        return NULL;
    }
    return client;
}

void fairshare_close(Fairshare *client)
{
    if (client != NULL) {
        event_source_close(&client->events);
        transport_free(client->transport);
        request_queue_free(&client->queue);
        address_list_free(&client->addresses);
        client_options_free(&client->given);
        client_options_free(&client->options);
        request_result_free(&client->failure);
        request_result_free(&client->latest);
        free(client);
    }
}

void fairshare_set_timeout(Fairshare *client, int milliseconds)
{
    transport_set_timeout(client->transport, milliseconds);
    update_event_source(client);
}

static FairshareStatus record_failure(Fairshare *client, RequestResult failure)
{
    request_result_free(&client->failure);
    client->failure = failure;
    return failure.status;
}

static bool are_options_gathered(const Fairshare *client)
{
    return client->options.values[FAIRSHARE_ADDRESS] != NULL;
}

FairshareStatus fairshare_set_option(Fairshare *client, FairshareOption option, const char *value)
{
    if ((unsigned)option >= OPTION_COUNT || are_options_gathered(client)) {
        return record_failure(
            client,
            MISUSE("set options before the first request, and only those of FairshareOption"));
    }
    if (!client_options_set(&client->given, option, value)) {
        return record_failure(client, RESULT_OUT_OF_MEMORY);
    }
    return FAIRSHARE_OK;
}

/* The daemon detects a repeated request by its key and its caller. If a write were sent again under
 * another caller's name, it would be applied twice. */
static bool check_single_identity(const Fairshare *client, Error *error)
{
    return !address_list_is_mixed(&client->addresses) ||
           client_options_have_token(&client->options) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "a socket and a tls:// address would know you as different callers; give only "
                "tls:// addresses, or a token");
}

/* Gathers the options at the first request. After a failure, the next request tries again. */
static bool ensure_options(Fairshare *client)
{
    Error error;
    if (are_options_gathered(client) ||
        (client_options_gather(&client->given, &client->options, &error) &&
         address_list_parse(client->options.values[FAIRSHARE_ADDRESS], &client->addresses,
                            &error) &&
         check_single_identity(client, &error))) {
        return true;
    }
    client_options_free(&client->options);
    address_list_free(&client->addresses);
    record_failure(client, request_result_of_error(&error));
    return false;
}

static const ProtobufCMethodDescriptor *method_for(Fairshare *client,
                                                   const ProtobufCMessage *request)
{
    for (unsigned i = 0; i < client->service->n_methods; i++) {
        if (client->service->methods[i].input == request->descriptor) {
            return &client->service->methods[i];
        }
    }
    record_failure(client,
                   MISUSE("%s is not a request; see service.proto", request->descriptor->name));
    return NULL;
}

static Request *queue_envelope(Fairshare *client, const Fairshare__V1__Request *envelope,
                               const ProtobufCMethodDescriptor *method)
{
    size_t size = protobuf_c_message_get_packed_size(&envelope->base);
    RequestResult failure = RESULT_OUT_OF_MEMORY;
    Request *queued = NULL;
    if (size > REQUEST_SIZE_MAX) {
        failure = request_result_failure(
            FAIRSHARE_REFUSED, ERROR_RESOURCE_EXHAUSTED,
            "a request of %zu bytes is over the limit of 4 MiB; send smaller batches", size);
    } else if (envelope->body.data != NULL && transport_prepare(client->transport, &failure)) {
        queued = request_queue_add(&client->queue, envelope->id, &envelope->base, method->output);
    }
    if (queued == NULL) {
        record_failure(client, failure);
    }
    return queued;
}

/* Returns NULL on failure. A handle's request keys increase, because the daemon's index of keys is
 * fastest that way. */
static Request *queue_request(Fairshare *client, const ProtobufCMessage *request)
{
    request_result_free(&client->latest);
    const ProtobufCMethodDescriptor *method = method_for(client, request);
    if (method == NULL || !ensure_options(client)) {
        return NULL;
    }
    char key[KEY_SIZE];
    Fairshare__V1__Request envelope = FAIRSHARE__V1__REQUEST__INIT;
    envelope.id = ++client->last_id;
    envelope.method = (char *)method->name;
    envelope.key = key;
    snprintf(key, sizeof(key), "%016" PRIx64 "%08" PRIx32 "-%08" PRIx64, client->key_prefix[0],
             (uint32_t)client->key_prefix[1], envelope.id);
    envelope.body.data = malloc(protobuf_c_message_get_packed_size(request) + 1);
    if (envelope.body.data != NULL) {
        envelope.body.len = protobuf_c_message_pack(request, envelope.body.data);
    }
    Request *queued = queue_envelope(client, &envelope, method);
    free(envelope.body.data);
    transport_write(client->transport);
    return queued;
}

static void wait_and_advance(Transport *transport, int64_t deadline_ms)
{
    PollInterest interest = transport_interest(transport);
    int64_t wait = amount_min(interest.deadline_ms, deadline_ms) - clock_monotonic_ms();
    struct pollfd socket = {.fd = interest.socket, .events = POLLIN};
    if (interest.waits_to_write) {
        socket.events |= POLLOUT;
    }
    if (wait > 0) {
        poll(&socket, 1, wait < INT_MAX ? (int)wait : INT_MAX);
    }
    transport_advance(transport);
}

static FairshareStatus take_result(Fairshare *client, Request *queued, ProtobufCMessage **response)
{
    RequestResult result = request_queue_take_result(&client->queue, queued);
    update_event_source(client);
    request_result_free(&client->latest);
    client->latest = (RequestResult){.staleness = result.staleness, .warning = result.warning};
    result.staleness = NULL;
    result.warning = NULL;
    if (result.status != FAIRSHARE_OK) {
        return record_failure(client, result);
    }
    if (response != NULL) {
        *response = result.response;
    } else {
        fairshare_free(result.response);
    }
    return FAIRSHARE_OK;
}

FairshareStatus fairshare_call(Fairshare *client, const ProtobufCMessage *request,
                               ProtobufCMessage **response)
{
    if (response != NULL) {
        *response = NULL;
    }
    if (text_starts_with(request->descriptor->short_name, "Watch")) {
        return record_failure(client, MISUSE("a watch has many replies; use fairshare_send"));
    }
    Request *queued = queue_request(client, request);
    if (queued == NULL) {
        return client->failure.status;
    }
    while (!queued->is_ready) {
        wait_and_advance(client->transport, DEADLINE_NEVER);
    }
    return take_result(client, queued, response);
}

FairshareStatus fairshare_send(Fairshare *client, const ProtobufCMessage *request, uint64_t *id)
{
    const Request *queued = queue_request(client, request);
    if (id != NULL) {
        *id = queued != NULL ? queued->id : 0;
    }
    update_event_source(client);
    return queued != NULL ? FAIRSHARE_OK : client->failure.status;
}

FairshareStatus fairshare_receive(Fairshare *client, int milliseconds, FairshareReply *reply)
{
    const RequestQueue *queue = &client->queue;
    *reply = (FairshareReply){0};
    if (queue->ready == NULL) {
        int64_t deadline = milliseconds >= 0 ? clock_monotonic_ms() + milliseconds : DEADLINE_NEVER;
        transport_advance(client->transport);
        while (queue->ready == NULL && queue->open != NULL && clock_monotonic_ms() < deadline) {
            wait_and_advance(client->transport, deadline);
        }
    }
    if (queue->ready == NULL) {
        update_event_source(client);
        return FAIRSHARE_AGAIN;
    }
    reply->id = queue->ready->id;
    reply->more = queue->ready->is_open;
    return take_result(client, queue->ready, &reply->response);
}

int fairshare_descriptor(Fairshare *client)
{
    if (client->events.epoll < 0 && !event_source_open(&client->events)) {
        record_failure(client, request_result_failure(
                                   FAIRSHARE_FAILED, ERROR_RESOURCE_EXHAUSTED,
                                   "no descriptors are left; raise the limit on open files"));
    }
    update_event_source(client);
    return client->events.epoll;
}

const char *fairshare_error_message(const Fairshare *client)
{
    if (client->failure.message != NULL) {
        return client->failure.message;
    }
    return client->failure.status == FAIRSHARE_OK ? "no error" : "out of memory";
}

Fairshare__V1__Code fairshare_error_code(const Fairshare *client)
{
    return (Fairshare__V1__Code)client->failure.code;
}

const char *fairshare_staleness(const Fairshare *client)
{
    return client->latest.staleness;
}

const char *fairshare_warning(const Fairshare *client)
{
    return client->latest.warning;
}
