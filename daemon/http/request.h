/* One HTTP/1.x request, read from bytes as they come. */
#pragma once

#include <http_parser.h>

#include "daemon/http/response.h"
#include "lib/common/memory.h"

/* Other headers are skipped. */
typedef enum {
    HEADER_AUTHORIZATION,
    HEADER_CONTENT_ENCODING,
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
    HEADER_USER,
    HEADER_COUNT,
} Header;

typedef ARRAY(char) Pieces;

typedef struct {
    bool has_head; /* from then on the next five are set */
    enum http_method verb;
    char *path;                  /* without the query */
    char *headers[HEADER_COUNT]; /* NULL if absent */
    bool keeps_alive;
    uint64_t body_size; /* as announced, or else so far */
    struct evbuffer *body;
    bool is_whole;

    http_parser parser;
    size_t head_size;
    Pieces target, name, value;
    bool is_in_value;
    const char *repeated_header;
} HttpRequest;

void request_init(HttpRequest *request);
void request_free(HttpRequest *request);

/* Takes what there is of this request from `input`, and leaves what follows it. Fails, with a
 * refusal, if it is malformed or past a limit; the connection is then of no more use. */
bool request_read(HttpRequest *request, struct evbuffer *input, HttpResponse *refusal);
