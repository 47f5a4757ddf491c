/* Calls through libfairshare, in which a refusal or a job event that changes nothing is a failure.
 */
#pragma once

#include <fairshare.h>

#include "lib/common/error.h"

enum {
    CALL_PATIENCE_MS = 300000
};

typedef struct {
    Fairshare *client;
    Error *error;
    size_t unanswered;
    bool has_timed_out; /* in the latest call */
} Caller;

/* The response, for response_free; or NULL. */
void *call(Caller *caller, const void *request);
void response_free(void *response);

/* Pipelines a request, after waiting until fewer than `window` are unanswered. */
bool call_ahead(Caller *caller, const void *request, size_t window);
bool await_replies(Caller *caller);

/* Takes a reply or a watch's message, if one comes within that time. */
bool poll_reply(Caller *caller, int milliseconds);

void caller_close(Caller *caller);

/* For what is not in a hurry, a request is written in JSON with single quotes, as for printf:
 * ASK(caller, get_statement, "{'project': 'p%d'}", 1). ASK gives the response, TELL only whether
 * there was one, and TELL_AHEAD pipelines it. */
#define ASK(caller, name, ...) ask(caller, REQUEST_TYPE(name), __VA_ARGS__)
#define TELL(caller, name, ...) tell(caller, false, REQUEST_TYPE(name), __VA_ARGS__)
#define TELL_AHEAD(caller, name, ...) tell(caller, true, REQUEST_TYPE(name), __VA_ARGS__)
#define REQUEST_TYPE(name) (&fairshare__v1__##name##_request__descriptor)

void *ask(Caller *caller, const ProtobufCMessageDescriptor *type, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool tell(Caller *caller, bool is_ahead, const ProtobufCMessageDescriptor *type, const char *format,
          ...) __attribute__((format(printf, 4, 5)));
