#include "daemon/http/request.h"

#include <strings.h>

#include "daemon/identity/peer.h"
#include "proto/codec/frame.h"

enum {
    HEAD_SIZE_MAX = 16 << 10
};

static const char *const header_names[HEADER_COUNT] = {
    [HEADER_AUTHORIZATION] = "Authorization",
    [HEADER_CONTENT_ENCODING] = "Content-Encoding",
    [HEADER_CONTENT_TYPE] = "Content-Type",
    [HEADER_COOKIE] = "Cookie",
    [HEADER_EXPECT] = "Expect",
    [HEADER_FETCH_SITE] = "Sec-Fetch-Site",
    [HEADER_HOST] = "Host",
    [HEADER_IDEMPOTENCY_KEY] = "Idempotency-Key",
    [HEADER_ORIGIN] = "Origin",
    [HEADER_PROTOCOL_VERSION] = "Connect-Protocol-Version",
    [HEADER_SESSION_KEY] = "Fairshare-Session-Key",
    [HEADER_TIMEOUT] = "Connect-Timeout-Ms",
    [HEADER_USER] = USER_HEADER,
};

/* Keeps a NUL after them. */
static void add_piece(Pieces *pieces, const char *bytes, size_t size)
{
    ARRAY_RESERVE(*pieces, pieces->count + size + 1);
    memcpy(pieces->items + pieces->count, bytes, size);
    pieces->count += size;
    pieces->items[pieces->count] = '\0';
}

static void end_header(HttpRequest *request)
{
    Pieces *value = &request->value;
    while (value->count > 0 && strchr(" \t", value->items[value->count - 1]) != NULL) {
        value->items[--value->count] = '\0';
    }
    for (size_t i = 0; i < HEADER_COUNT && request->is_in_value; i++) {
        if (strcasecmp(request->name.items, header_names[i]) != 0) {
            continue;
        }
        if (request->headers[i] != NULL) {
            request->repeated_header = header_names[i];
        } else {
            request->headers[i] = memory_copy_text(value->items);
        }
    }
    request->name.count = 0;
    value->count = 0;
    request->is_in_value = false;
}

static int on_target(http_parser *parser, const char *bytes, size_t size)
{
    HttpRequest *request = parser->data;
    add_piece(&request->target, bytes, size);
    return 0;
}

/* The parser gives trailers as it gives headers. They are skipped. */
static int on_name(http_parser *parser, const char *bytes, size_t size)
{
    HttpRequest *request = parser->data;
    if (request->is_in_value) {
        end_header(request);
    }
    if (!request->has_head) {
        add_piece(&request->name, bytes, size);
    }
    return 0;
}

static int on_value(http_parser *parser, const char *bytes, size_t size)
{
    HttpRequest *request = parser->data;
    if (!request->has_head) {
        add_piece(&request->value, bytes, size);
        request->is_in_value = true;
    }
    return 0;
}

/* A proxy may send a whole URL. The result is empty if it has no path. */
static char *path_of(const Pieces *target)
{
    struct http_parser_url url;
    http_parser_url_init(&url);
    if (http_parser_parse_url(target->items, target->count, false, &url) != 0) {
        return memory_copy_text("");
    }
    size_t length = url.field_data[UF_PATH].len;
    return memcpy(memory_new(length + 1, 1), target->items + url.field_data[UF_PATH].off, length);
}

static int on_head(http_parser *parser)
{
    HttpRequest *request = parser->data;
    end_header(request);
    request->has_head = true;
    request->verb = (enum http_method)parser->method;
    request->path = path_of(&request->target);
    request->keeps_alive =
        parser->http_major == 1 && parser->http_minor >= 1 && http_should_keep_alive(parser);
    request->body_size = (parser->flags & F_CONTENTLENGTH) != 0 ? parser->content_length : 0;
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    HttpRequest *request = parser->data;
    int result = evbuffer_add(request->body, bytes, size);
    size_t received = evbuffer_get_length(request->body);
    request->body_size = received > request->body_size ? received : request->body_size;
    return result;
}

static int on_end(http_parser *parser)
{
    HttpRequest *request = parser->data;
    request->is_whole = true;
    http_parser_pause(parser, true);
    return 0;
}

static bool check_progress(const HttpRequest *request, HttpResponse *refusal)
{
    enum http_errno fault = HTTP_PARSER_ERRNO(&request->parser);
    if (fault != HPE_OK && fault != HPE_PAUSED) {
        return response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                               "the request is malformed (%s); send HTTP/1.1",
                               http_errno_description(fault));
    }
    if (request->repeated_header != NULL) {
        return response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                               "the header %s comes twice; give it once", request->repeated_header);
    }
    if (!request->has_head && request->head_size == HEAD_SIZE_MAX) {
        return response_refuse(refusal, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE,
                               ERROR_RESOURCE_EXHAUSTED,
                               "the path and the headers are over the limit of 16 KiB; send fewer");
    }
    return request->body_size <= REQUEST_SIZE_MAX ||
           response_refuse(refusal, HTTP_STATUS_PAYLOAD_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
                           "the body is over the limit of 4 MiB; send smaller batches");
}

bool request_read(HttpRequest *request, struct evbuffer *input, HttpResponse *refusal)
{
    static const http_parser_settings callbacks = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    request->parser.data = request;
    while (!request->is_whole && evbuffer_get_length(input) > 0) {
        size_t room = HEAD_SIZE_MAX - (request->has_head ? 0 : request->head_size);
        size_t size = evbuffer_get_length(input) < room ? evbuffer_get_length(input) : room;
        const char *bytes = (const char *)evbuffer_pullup(input, (ev_ssize_t)size);
        size_t used = http_parser_execute(&request->parser, &callbacks, bytes, size);
        evbuffer_drain(input, used);
        request->head_size += request->has_head ? 0 : used;
        if (!check_progress(request, refusal)) {
            return false;
        }
    }
    return true;
}

void request_init(HttpRequest *request)
{
    *request = (HttpRequest){.verb = HTTP_GET, .body = evbuffer_new()};
    http_parser_init(&request->parser, HTTP_REQUEST);
}

void request_free(HttpRequest *request)
{
    for (size_t i = 0; i < HEADER_COUNT; i++) {
        free(request->headers[i]);
    }
    free(request->path);
    evbuffer_free(request->body);
    ARRAY_FREE(request->target);
    ARRAY_FREE(request->name);
    ARRAY_FREE(request->value);
}
