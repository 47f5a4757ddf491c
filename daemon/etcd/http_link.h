/* One connection to an etcd member's HTTP gateway. Calls wait, on an event loop of the link's own,
 * so any one thread may use it. */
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

/* Returns the status, with the body in `response`; or 0, after which the link must be closed. */
int http_link_post(HttpLink *link, const HttpPost *post, struct evbuffer *response, Error *error);
