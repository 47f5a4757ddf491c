#include <fairshare.h>

#include <fairshare/v1/frame.pb-c.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/libfairshare/unpacked.h"
#include "client/libfairshare/waker.h"
#include "proto/codec/frame.h"

enum {
    TIMEOUT_DEFAULT_MS = 30000,
    KEY_SIZE = 48,
};

struct Fairshare {
    const ProtobufCServiceDescriptor *service;
    ClientOptions given;   /* by the program */
    ClientOptions options; /* from all sources; empty until the first request */
    Link link;
    Waker waker;
    uint64_t key_prefix[2]; /* random, so that no two handles make the same key */
    uint64_t last_id;
    Result failure;
    char *staleness; /* of the latest reply */
    char *warning;   /* likewise */
};

Fairshare *fairshare_open_service(const char *address, const ProtobufCServiceDescriptor *service)
{
    Fairshare *client = malloc(sizeof(*client));
    if (client == NULL) {
        return NULL;
    }
    *client = (Fairshare){.service = service, .waker = WAKER_CLOSED};
    link_init(&client->link, &client->options, TIMEOUT_DEFAULT_MS);
    if (!client_options_set(&client->given, FAIRSHARE_ADDRESS, address) ||
        getentropy(client->key_prefix, sizeof(client->key_prefix)) != 0) {
        fairshare_close(client);
        return NULL;
    }
    return client;
}

void fairshare_close(Fairshare *client)
{
    if (client != NULL) {
        waker_close(&client->waker);
        link_free(&client->link);
        client_options_free(&client->given);
        client_options_free(&client->options);
        result_free(&client->failure);
        free(client->staleness);
        free(client->warning);
        free(client);
    }
}

void fairshare_set_timeout(Fairshare *client, int milliseconds)
{
    client->link.timeout_ms = milliseconds;
    waker_update(&client->waker, &client->link);
}

static FairshareStatus fail(Fairshare *client, Result failure)
{
    result_free(&client->failure);
    client->failure = failure;
    return failure.status;
}

static bool has_options(const Fairshare *client)
{
    return client->options.values[FAIRSHARE_ADDRESS] != NULL;
}

FairshareStatus fairshare_set_option(Fairshare *client, FairshareOption option, const char *value)
{
    if ((unsigned)option >= OPTION_COUNT || has_options(client)) {
        return fail(client,
                    result_failure(FAIRSHARE_MISUSE, FAIRSHARE__V1__CODE__CODE_INVALID_ARGUMENT,
                                   "set options before the first request, and only those of "
                                   "FairshareOption"));
    }
    if (!client_options_set(&client->given, option, value)) {
        return fail(client, (Result){.status = FAIRSHARE_FAILED,
                                     .code = FAIRSHARE__V1__CODE__CODE_INTERNAL});
    }
    return FAIRSHARE_OK;
}

/* A key belongs to a caller, so a write that another caller sends again is applied again. */
static bool check_one_caller(const Fairshare *client, Error *error)
{
    return !route_is_mixed(&client->link.route) ||
           client_options_get(&client->options, FAIRSHARE_TOKEN) != NULL ||
           client_options_get(&client->options, FAIRSHARE_TOKEN_FILE) != NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "a socket and a tls:// address would know you as different callers; give only "
                "tls:// addresses, or a token");
}

/* After a failure, the next request tries again. */
static bool ensure_options(Fairshare *client)
{
    Error error;
    if (has_options(client) ||
        (client_options_gather(&client->given, &client->options, &error) &&
         route_parse(client->options.values[FAIRSHARE_ADDRESS], &client->link.route, &error) &&
         check_one_caller(client, &error))) {
        return true;
    }
    client_options_free(&client->options);
    route_free(&client->link.route);
    fail(client, result_of_error(&error));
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
    fail(client,
         result_failure(FAIRSHARE_MISUSE, FAIRSHARE__V1__CODE__CODE_INVALID_ARGUMENT,
                        "%s is not a request; see service.proto", request->descriptor->name));
    return NULL;
}

static Exchange *queue_envelope(Fairshare *client, const Fairshare__V1__Request *envelope,
                                const ProtobufCMethodDescriptor *method)
{
    size_t size = protobuf_c_message_get_packed_size(&envelope->base);
    Result failure = {.status = FAIRSHARE_FAILED, .code = FAIRSHARE__V1__CODE__CODE_INTERNAL};
    Exchange *exchange = NULL;
    if (size > REQUEST_SIZE_MAX) {
        failure = result_failure(
            FAIRSHARE_REFUSED, FAIRSHARE__V1__CODE__CODE_RESOURCE_EXHAUSTED,
            "a request of %zu bytes is over the limit of 4 MiB; send smaller batches", size);
    } else if (envelope->body.data != NULL && link_prepare(&client->link, &failure)) {
        exchange =
            exchanges_add(&client->link.exchanges, envelope->id, &envelope->base, method->output);
    }
    if (exchange == NULL) {
        fail(client, failure);
    }
    return exchange;
}

/* NULL on failure. A handle's keys ascend, which the daemon's index takes fastest. */
static Exchange *queue_request(Fairshare *client, const ProtobufCMessage *request)
{
    free(client->staleness);
    client->staleness = NULL;
    free(client->warning);
    client->warning = NULL;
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
    Exchange *exchange = queue_envelope(client, &envelope, method);
    free(envelope.body.data);
    link_write(&client->link);
    return exchange;
}

static void wait_for_link(Link *link, int64_t deadline_ms)
{
    int64_t wait = deadline_earlier(link_deadline_ms(link), deadline_ms) - deadline_now_ms();
    struct pollfd interest = {.fd = link->channel.socket, .events = POLLIN};
    if (link_waits_to_write(link)) {
        interest.events |= POLLOUT;
    }
    if (wait > 0) {
        poll(&interest, 1, wait < INT_MAX ? (int)wait : INT_MAX);
    }
    link_pump(link);
}

static FairshareStatus hand_over(Fairshare *client, Exchange *exchange, ProtobufCMessage **response)
{
    Result result = exchanges_take(&client->link.exchanges, exchange);
    waker_update(&client->waker, &client->link);
    free(client->staleness);
    client->staleness = result.staleness;
    result.staleness = NULL;
    free(client->warning);
    client->warning = result.warning;
    result.warning = NULL;
    if (result.status != FAIRSHARE_OK) {
        return fail(client, result);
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
    if (strncmp(request->descriptor->short_name, "Watch", strlen("Watch")) == 0) {
        return fail(client,
                    result_failure(FAIRSHARE_MISUSE, FAIRSHARE__V1__CODE__CODE_INVALID_ARGUMENT,
                                   "a watch has many replies; use fairshare_send"));
    }
    Exchange *exchange = queue_request(client, request);
    if (exchange == NULL) {
        return client->failure.status;
    }
    while (!exchange->is_ready) {
        wait_for_link(&client->link, DEADLINE_NEVER);
    }
    return hand_over(client, exchange, response);
}

FairshareStatus fairshare_send(Fairshare *client, const ProtobufCMessage *request, uint64_t *id)
{
    const Exchange *exchange = queue_request(client, request);
    if (id != NULL) {
        *id = exchange != NULL ? exchange->id : 0;
    }
    waker_update(&client->waker, &client->link);
    return exchange != NULL ? FAIRSHARE_OK : client->failure.status;
}

FairshareStatus fairshare_receive(Fairshare *client, int milliseconds, FairshareReply *reply)
{
    const Exchanges *exchanges = &client->link.exchanges;
    *reply = (FairshareReply){0};
    if (exchanges->ready == NULL) {
        int64_t deadline = milliseconds >= 0 ? deadline_now_ms() + milliseconds : DEADLINE_NEVER;
        link_pump(&client->link);
        while (exchanges->ready == NULL && exchanges->open != NULL &&
               deadline_now_ms() < deadline) {
            wait_for_link(&client->link, deadline);
        }
    }
    if (exchanges->ready == NULL) {
        waker_update(&client->waker, &client->link);
        return FAIRSHARE_AGAIN;
    }
    reply->id = exchanges->ready->id;
    reply->more = exchanges->ready->is_open;
    return hand_over(client, exchanges->ready, &reply->response);
}

int fairshare_descriptor(Fairshare *client)
{
    if (client->waker.poller < 0 && !waker_open(&client->waker)) {
        fail(client, result_failure(FAIRSHARE_FAILED, FAIRSHARE__V1__CODE__CODE_RESOURCE_EXHAUSTED,
                                    "no descriptors are left; raise the limit on open files"));
    }
    waker_update(&client->waker, &client->link);
    return client->waker.poller;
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
    return client->failure.code;
}

const char *fairshare_staleness(const Fairshare *client)
{
    return client->staleness;
}

const char *fairshare_warning(const Fairshare *client)
{
    return client->warning;
}

void fairshare_free(ProtobufCMessage *response)
{
    unpacked_free(response);
}
