/* An HTTP request, filled in from what libmicrohttpd has parsed: first request_set_target, then
 * request_read_head, then request_add_body for each part of the body.
 *
 * These functions enforce the limits on size. They also refuse a request if a proxy and the daemon
 * could disagree about where it ends. Otherwise a part of it could be read as another user's
 * request (request smuggling). After a refusal the connection must be closed. */
#pragma once

#include "daemon/http/response.h"
#include "daemon/identity/peer.h"
#include "daemon/net/tls.h"

/* The headers that the daemon reads. Each may come only once. */
typedef enum {
    HEADER_AUTHORIZATION,
    HEADER_CONTENT_ENCODING,
    HEADER_CONTENT_LENGTH,
    HEADER_CONTENT_TYPE,
    HEADER_COOKIE,
    HEADER_EXPECT,
    HEADER_FETCH_SITE,
    HEADER_HOST,
    HEADER_IDEMPOTENCY_KEY,
    HEADER_ORIGIN,
    HEADER_PROTOCOL_VERSION,
    HEADER_SESSION_KEY,
    HEADER_TIMEOUT,
    HEADER_TRANSFER_ENCODING,
    HEADER_USER,
    HEADER_COUNT,
} Header;

/* What the connection tells about the client. */
typedef struct {
    Peer peer; /* its caller is the name in the client's certificate, or else anonymous */
    bool is_over_tls;
    int trust_epoch; /* the trust epoch when the certificate was verified: see net/tls.h */
} HttpClient;

/* Whether the client's certificate was verified before an authority was removed. */
static inline bool client_is_distrusted(const HttpClient *client, const Tls *tls)
{
    return client->peer.caller.auth == AUTH_CERTIFICATE &&
           client->trust_epoch != tls_trust_epoch(tls);
}

typedef struct {
    const HttpClient *client;
    char *path; /* without the query, and not decoded */
    size_t target_length;
    const char *verb;            /* borrowed; NULL until the head has been read */
    char *headers[HEADER_COUNT]; /* NULL if absent */
    bool may_keep_alive;
    uint64_t body_size; /* as announced, or else as much as has arrived */
    struct evbuffer *body;
    bool is_complete;
} HttpRequest;

/* The first line of a request, as libmicrohttpd passes it. */
typedef struct {
    const char *verb;
    const char *url;
    const char *version;
} RequestLine;

/* Prepares for the next request. Keeps only `client` and the emptied body buffer. */
void request_clear(HttpRequest *request);

/* `target` is the second word of the request line, as it was sent. */
void request_set_target(HttpRequest *request, const char *target);

bool request_read_head(HttpRequest *request, struct MHD_Connection *source, RequestLine line,
                       HttpResponse *refusal);
bool request_add_body(HttpRequest *request, const char *bytes, size_t size, HttpResponse *refusal);

/* False until the head has been read. */
bool request_has_verb(const HttpRequest *request, const char *verb);
