/* An HTTP response. A refusal has the Connect protocol's JSON for its body. */
#pragma once

#include <event2/buffer.h>
#include <jansson.h>

#include "daemon/api/codes.h"

#define JSON_TYPE "application/json"
#define PROTO_TYPE "application/proto"

typedef struct {
    int status;
    const char *content_type;
    const char *header; /* more of them, without the last line ending; or NULL */
    char cookie[160];   /* the value of Set-Cookie, or empty */
    bool may_be_stale;
    struct evbuffer *body;
} HttpResponse;

void response_init(HttpResponse *response);
void response_free(HttpResponse *response);

/* Takes over `json`, and appends it to the body. */
void response_add_json(HttpResponse *response, json_t *json);

/* With the status that the protocol gives the code. Returns false. */
bool response_fail(HttpResponse *response, const Error *error);

/* For what HTTP has a status of its own for. Returns false. */
bool response_refuse(HttpResponse *response, int status, ErrorCode code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Moves the response to `output`, and leaves it empty for the next. */
void response_write(HttpResponse *response, bool has_body, bool is_last, struct evbuffer *output);
