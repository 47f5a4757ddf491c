#include "tests/benchmark/site/calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/codec/json.h"

enum {
    JSON_SIZE = 512,
    TELL_WINDOW = 1024,
};

static bool check_status(Caller *caller, FairshareStatus status)
{
    caller->has_timed_out = status == FAIRSHARE_TIMEOUT;
    return status == FAIRSHARE_OK ||
           FAIL(caller->error, ERROR_INTERNAL, "%s", fairshare_error_message(caller->client));
}

static bool check_events(Caller *caller, const ProtobufCMessage *response)
{
    if (response->descriptor != &fairshare__v1__report_events_response__descriptor) {
        return true;
    }
    const Fairshare__V1__ReportEventsResponse *batch = (const void *)response;
    for (size_t i = 0; i < batch->n_results; i++) {
        const Fairshare__V1__EventResult *result = batch->results[i];
        if (!result->changed) {
            return FAIL(caller->error, ERROR_INTERNAL, "an event changed nothing: %s",
                        result->error != NULL ? result->error->message : "it was a repeat");
        }
    }
    return true;
}

void *call(Caller *caller, const void *request)
{
    ProtobufCMessage *response = NULL;
    if (check_status(caller, fairshare_call(caller->client, request, &response)) &&
        check_events(caller, response)) {
        return response;
    }
    fairshare_free(response);
    return NULL;
}

void response_free(void *response)
{
    fairshare_free(response);
}

static bool await_until(Caller *caller, size_t unanswered)
{
    bool is_going = true;
    for (; is_going && caller->unanswered > unanswered; caller->unanswered--) {
        FairshareReply reply = {0};
        is_going =
            check_status(caller, fairshare_receive(caller->client, FAIRSHARE_FOREVER, &reply)) &&
            check_events(caller, reply.response);
        fairshare_free(reply.response);
    }
    return is_going;
}

bool call_ahead(Caller *caller, const void *request, size_t window)
{
    if (!await_until(caller, window - 1)) {
        return false;
    }
    caller->unanswered++;
    return check_status(caller, fairshare_send(caller->client, request, NULL));
}

bool await_replies(Caller *caller)
{
    return await_until(caller, 0);
}

bool poll_reply(Caller *caller, int milliseconds)
{
    FairshareReply reply = {0};
    FairshareStatus status = fairshare_receive(caller->client, milliseconds, &reply);
    fairshare_free(reply.response);
    if (status == FAIRSHARE_OK && caller->unanswered > 0) {
        caller->unanswered--;
    }
    return status == FAIRSHARE_AGAIN || check_status(caller, status);
}

void caller_close(Caller *caller)
{
    fairshare_close(caller->client);
    *caller = (Caller){.error = caller->error};
}

__attribute__((format(printf, 4, 0))) static void *
make_request(Caller *caller, Arena *arena, const ProtobufCMessageDescriptor *type,
             const char *format, va_list arguments)
{
    char text[JSON_SIZE];
    vsnprintf(text, sizeof(text), format, arguments);
    for (char *quote = strchr(text, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    json_t *json = json_loads(text, 0, NULL);
    Error unused;
    void *request = json != NULL ? message_from_json(arena, type, json, &unused) : NULL;
    json_decref(json);
    if (request == NULL) {
        error_set(caller->error, ERROR_INTERNAL, "%s is no %s", text, type->short_name);
    }
    return request;
}

void *ask(Caller *caller, const ProtobufCMessageDescriptor *type, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const void *request = make_request(caller, &arena, type, format, arguments);
    va_end(arguments);
    void *response = request != NULL ? call(caller, request) : NULL;
    arena_free(&arena);
    return response;
}

bool tell(Caller *caller, bool is_ahead, const ProtobufCMessageDescriptor *type, const char *format,
          ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const void *request = make_request(caller, &arena, type, format, arguments);
    va_end(arguments);
    bool is_done = request != NULL && call_ahead(caller, request, TELL_WINDOW) &&
                   (is_ahead || await_replies(caller));
    arena_free(&arena);
    return is_done;
}
