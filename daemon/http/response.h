/* An HTTP response, as a route builds it and the server sends it. The body of a refusal is the
 * Connect protocol's JSON for an error. */
#pragma once

#include <event2/buffer.h>
#include <jansson.h>
#include <microhttpd.h>

#include "daemon/api/service.h"

#define JSON_TYPE "application/json"
#define PROTO_TYPE "application/proto"

enum {
    HEADERS_MAX = 10
};

typedef struct {
    const char *name;
    const char *value;
} HttpHeader;

typedef struct {
    int status;
    const char *content_type;
    HttpHeader headers[HEADERS_MAX];
    size_t header_count;
    struct evbuffer *body;
} HttpResponse;

/* Empties the response, and sets its status to 200. */
void response_clear(HttpResponse *response);

/* Borrows both texts until the response is cleared. */
void response_add_header(HttpResponse *response, const char *name, const char *value);

/* Takes over `json`, and appends it to the body. */
void response_add_json(HttpResponse *response, json_t *json);

/* A refusal with the status that the Connect protocol gives the error's code. Returns false. */
bool response_fail(HttpResponse *response, const Error *error);

/* A refusal for which HTTP has a more exact status. Returns false. */
bool response_refuse(HttpResponse *response, int status, ErrorCode code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Adds all common headers except Date and Content-Length. `is_last` adds "Connection: close". */
void response_add_common_headers(HttpResponse *response, bool is_last);

/* The bytes of the last response on a connection, for when libmicrohttpd cannot send it. It moves
 * the body out of `response`. The caller frees the result. */
struct evbuffer *response_format(HttpResponse *response, bool has_body);
