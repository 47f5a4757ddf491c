/* Maps each HTTP request to a file or an API call, and builds the response. Nothing here does I/O.
 *
 * A path names a method of the API, in the unary form of the Connect protocol; or a file of the
 * status page; or a fixed path such as /metrics. A fixed path shows the reply of a method, so that
 * method's access check applies.
 *
 * route_find comes first. For a file, route_render_file then gives the response. For the others,
 * route_make_call makes a call, and route_render_reply turns its reply into the response. */
#pragma once

#include <fairshare/v1/frame.pb-c.h>

#include "daemon/http/request.h"
#include "lib/common/file.h"
#include "proto/codec/arena.h"

typedef struct {
    const EmbeddedFile *file; /* if this is not NULL, the rest are unset */
    const ProtobufCMethodDescriptor *method;
    /* For a fixed path, whose method is called with an empty request. Otherwise NULL. */
    void (*render)(const void *reply, HttpResponse *response);
    bool is_probe;                 /* a health check, which is anonymous and has a short timeout */
    WebRequestKind session_change; /* WEB_SIGN_IN, WEB_SIGN_OUT or WEB_NONE */
    bool is_json;
    int64_t timeout_ms; /* 0 for none */
} Route;

/* Needs only the request's head. */
bool route_find(const HttpRequest *request, Route *route, HttpResponse *refusal);

/* The files hold no data, and so are served to anybody. */
void route_render_file(const Route *route, HttpResponse *response);

/* Sets the method, key and body of `call`, which borrow from the request and the arena. The request
 * must be complete. */
bool route_make_call(const Route *route, const HttpRequest *request, Arena *arena,
                     Fairshare__V1__Request *call, HttpResponse *refusal);

void route_render_reply(const Route *route, const Fairshare__V1__Response *reply,
                        HttpResponse *response);
