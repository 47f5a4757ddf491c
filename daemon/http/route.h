/* The Connect protocol's unary form: which call an HTTP request stands for, and the HTTP response
 * for the daemon's answer. It does no I/O. */
#pragma once

#include <fairshare/v1/frame.pb-c.h>

#include "daemon/http/files.h"
#include "daemon/http/pages.h"
#include "daemon/http/request.h"
#include "proto/codec/arena.h"

typedef struct {
    const EmbeddedFile *file; /* or NULL; a file needs no call, and has no method */
    const ProtobufCMethodDescriptor *method;
    const Page *page; /* or NULL */
    bool is_json;
    int64_t timeout_ms; /* 0 for none */
} Route;

/* By the request's head alone. */
bool route_find(const HttpRequest *request, Route *route, HttpResponse *refusal);

/* Whether it is to sign in or out. */
bool route_changes_session(const Route *route);

/* Fills in the method, key and body of `call`, which borrows from the whole request and the arena.
 */
bool route_make_call(const Route *route, const HttpRequest *request, Arena *arena,
                     Fairshare__V1__Request *call, HttpResponse *refusal);

void route_answer(const Route *route, const Fairshare__V1__Response *answer,
                  HttpResponse *response);
