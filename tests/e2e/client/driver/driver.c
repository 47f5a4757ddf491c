/* Lets a test drive one handle of the shared libfairshare.
 *
 *     library-driver [SOCKET]
 *
 * Each line of input is a JSON array, and is answered by a line with a JSON object:
 *
 *     ["call", METHOD, REQUEST]   ["send", METHOD, REQUEST]   ["receive", MILLISECONDS]
 *     ["timeout", MILLISECONDS]   ["poll", MILLISECONDS]      ["call_non_request"]
 *     ["option", NUMBER, VALUE] */
#include <fairshare.h>
#include <openssl/err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/codec/json.h"

/* Takes over the response. */
static json_t *describe(const Fairshare *client, FairshareStatus status, ProtobufCMessage *response)
{
    json_t *answer = json_pack("{si so*}", "status", (int)status, "response",
                               response != NULL ? message_to_json(response) : NULL);
    if (status != FAIRSHARE_OK && status != FAIRSHARE_AGAIN) {
        json_object_set_new(answer, "code", json_integer(fairshare_error_code(client)));
        json_object_set_new(answer, "message", json_string(fairshare_error_message(client)));
    }
    if (fairshare_staleness(client) != NULL) {
        json_object_set_new(answer, "staleness", json_string(fairshare_staleness(client)));
    }
    fairshare_free(response);
    return answer;
}

static const ProtobufCMessage *request_of(Arena *arena, json_t *order)
{
    const ProtobufCMethodDescriptor *method = protobuf_c_service_descriptor_get_method_by_name(
        &fairshare__v1__service__descriptor, json_string_value(json_array_get(order, 1)));
    Error problem;
    const ProtobufCMessage *request =
        message_from_json(arena, method->input, json_array_get(order, 2), &problem);
    if (request == NULL) {
        fprintf(stderr, "library-driver: %s\n", problem.message);
        abort();
    }
    return request;
}

static json_t *call(Fairshare *client, const ProtobufCMessage *request)
{
    ProtobufCMessage *response = NULL;
    FairshareStatus status = fairshare_call(client, request, &response);
    return describe(client, status, response);
}

static json_t *send_request(Fairshare *client, const ProtobufCMessage *request)
{
    uint64_t id = 0;
    json_t *answer = describe(client, fairshare_send(client, request, &id), NULL);
    json_object_set_new(answer, "id", json_integer((json_int_t)id));
    return answer;
}

static json_t *receive(Fairshare *client, int milliseconds)
{
    FairshareReply reply;
    FairshareStatus status = fairshare_receive(client, milliseconds, &reply);
    json_t *answer = describe(client, status, reply.response);
    json_object_set_new(answer, "id", json_integer((json_int_t)reply.id));
    json_object_set_new(answer, "more", json_boolean(reply.more));
    return answer;
}

static json_t *poll_descriptor(Fairshare *client, int milliseconds)
{
    struct pollfd interest = {.fd = fairshare_descriptor(client), .events = POLLIN};
    bool is_readable = poll(&interest, 1, milliseconds) == 1;
    return json_pack("{si sb}", "descriptor", interest.fd, "readable", is_readable);
}

static json_t *obey(Fairshare *client, Arena *arena, json_t *order)
{
    const char *verb = json_string_value(json_array_get(order, 0));
    int milliseconds = (int)json_integer_value(json_array_get(order, 1));
    if (strcmp(verb, "call") == 0) {
        return call(client, request_of(arena, order));
    }
    if (strcmp(verb, "call_non_request") == 0) {
        return call(client, ARENA_MESSAGE(arena, resources));
    }
    if (strcmp(verb, "send") == 0) {
        return send_request(client, request_of(arena, order));
    }
    if (strcmp(verb, "receive") == 0) {
        return receive(client, milliseconds);
    }
    if (strcmp(verb, "poll") == 0) {
        return poll_descriptor(client, milliseconds);
    }
    if (strcmp(verb, "option") == 0) {
        FairshareOption option = (FairshareOption)json_integer_value(json_array_get(order, 1));
        const char *value = json_string_value(json_array_get(order, 2));
        return describe(client, fairshare_set_option(client, option, value), NULL);
    }
    if (strcmp(verb, "timeout") != 0) {
        abort();
    }
    fairshare_set_timeout(client, milliseconds);
    return json_object();
}

int main(int argc, char **argv)
{
    /* The library must not rely on its host ignoring it. */
    signal(SIGPIPE, SIG_DFL);
    Fairshare *client = fairshare_open(argc > 1 ? argv[1] : NULL);
    json_t *order = NULL;
    while ((order = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)) != NULL) {
        Arena arena = {0};
        json_t *answer = obey(client, &arena, order);
        if (ERR_peek_error() != 0) {
            ERR_print_errors_fp(stderr);
            abort();
        }
        json_dumpf(answer, stdout, 0);
        putchar('\n');
        fflush(stdout);
        json_decref(answer);
        json_decref(order);
        arena_free(&arena);
    }
    fairshare_close(client);
    return EXIT_SUCCESS;
}
