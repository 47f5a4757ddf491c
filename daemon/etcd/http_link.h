/* One connection to an etcd member's HTTP gateway. Calls block. Each link runs its own event loop,
 * so any thread may use it, but only one at a time. */
#pragma once

#include <event2/buffer.h>

#include "lib/config/host_settings.h"

typedef struct HttpLink HttpLink;

/* Reads the certificates anew, and connects when first used. `settings` and `endpoint` are
 * borrowed. */
HttpLink *http_link_open(const GroupSettings *settings, const EtcdEndpoint *endpoint, Error *error);

/* Takes NULL. */
void http_link_close(HttpLink *link);

typedef struct {
    const char *path;
    const char *token; /* or NULL */
    const char *body;
    int64_t timeout_ms;
} HttpPost;

/* Returns the HTTP status, with the body in `response`. On failure it returns 0, and the link must
 * then be closed. */
int http_link_post(HttpLink *link, const HttpPost *post, struct evbuffer *response, Error *error);
