#include "daemon/http/request.h"

#include <strings.h>

#include "lib/common/text.h"
#include "proto/codec/frame.h"

#define TOKEN_CHARACTERS                                                                           \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-!#$%&'*+.^_`|~" DIGITS

enum {
    HEAD_SIZE_MAX = 16 << 10,
    LINE_END_SIZE = 2,
};

static const char *const header_names[HEADER_COUNT] = {
    [HEADER_AUTHORIZATION] = "Authorization",
    [HEADER_CONTENT_ENCODING] = "Content-Encoding",
    [HEADER_CONTENT_LENGTH] = "Content-Length",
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
    [HEADER_TRANSFER_ENCODING] = "Transfer-Encoding",
    [HEADER_USER] = USER_HEADER,
};

typedef struct {
    HttpRequest *request;
    bool has_bad_character;
    Header repeated;       /* or HEADER_COUNT */
    const char *next_line; /* where the next line should begin in libmicrohttpd's buffer */
    bool has_gap;          /* some line did not begin at `next_line` */
} HeadReader;

void request_clear(HttpRequest *request)
{
    for (size_t i = 0; i < HEADER_COUNT; i++) {
        free(request->headers[i]);
    }
    free(request->path);
    evbuffer_drain(request->body, evbuffer_get_length(request->body));
    *request = (HttpRequest){request->client, .body = request->body};
}

bool request_has_verb(const HttpRequest *request, const char *verb)
{
    return request->verb != NULL && strcmp(request->verb, verb) == 0;
}

void request_set_target(HttpRequest *request, const char *target)
{
    request->target_length = strlen(target);
    /* A proxy may send a whole URL. */
    const char *host = target[0] != '/' ? strstr(target, "://") : NULL;
    if (host != NULL) {
        host += strlen("://");
        target = host + strcspn(host, "/?#");
    }
    request->path = memory_require(strndup(target, strcspn(target, "?#")));
}

/* Before version 1.0, libmicrohttpd ends a line at a NUL, takes a line that begins with a NUL for
 * the end of the headers or trailers, and joins a folded line to the name of the header above. */
static bool has_lenient_parser(void)
{
    return MHD_get_version()[0] == '0';
}

static bool is_http_token(const char *text)
{
    return text[0] != '\0' && text_has_only(text, TOKEN_CHARACTERS);
}

static bool has_control_character(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if ((byte < ' ' && byte != '\t') || byte == 0x7f) {
            return true;
        }
    }
    return false;
}

static enum MHD_Result read_header(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                                   UNUSED size_t name_length, const char *value, size_t length)
{
    HeadReader *reader = context;
    reader->has_gap |= name != reader->next_line;
    reader->next_line = value + length + LINE_END_SIZE;
    reader->has_bad_character |= !is_http_token(name) || has_control_character(value, length);
    /* The lenient parser does not trim "chunked ", and this file must agree with it. */
    bool may_trim = strcasecmp(name, header_names[HEADER_TRANSFER_ENCODING]) != 0;
    while (may_trim && length > 0 && (value[length - 1] == ' ' || value[length - 1] == '\t')) {
        length--;
    }
    for (Header header = 0; header < HEADER_COUNT; header++) {
        if (strcasecmp(name, header_names[header]) != 0) {
            continue;
        }
        if (reader->request->headers[header] != NULL) {
            reader->repeated = header;
        } else {
            reader->request->headers[header] = memory_require(strndup(value, length));
        }
    }
    return MHD_YES;
}

/* The lenient parser splits the head in place. If the parsed strings and their line ends fill the
 * head exactly, the parser has dropped or moved nothing. */
static bool is_parsed_in_full(const HeadReader *reader, RequestLine line, size_t head_size)
{
    return !reader->has_gap && line.url == line.verb + strlen(line.verb) + 1 &&
           line.version == line.url + reader->request->target_length + 1 &&
           reader->next_line + LINE_END_SIZE == line.verb + head_size;
}

/* What makes the body's length uncertain, or NULL. */
static const char *find_framing_fault(const HeadReader *reader, bool is_version_1_0)
{
    const char *length = reader->request->headers[HEADER_CONTENT_LENGTH];
    const char *encoding = reader->request->headers[HEADER_TRANSFER_ENCODING];
    if (reader->repeated == HEADER_CONTENT_LENGTH || (length != NULL && encoding != NULL)) {
        return "the body's length is given twice";
    }
    if (encoding != NULL && (strcasecmp(encoding, "chunked") != 0 || is_version_1_0)) {
        return "the only Transfer-Encoding is chunked, in HTTP/1.1";
    }
    if (length != NULL && (length[0] == '\0' || !text_has_only(length, DIGITS))) {
        return "Content-Length is not a number";
    }
    return NULL;
}

static const char *find_head_fault(const HeadReader *reader, RequestLine line, size_t head_size)
{
    const char *path = reader->request->path;
    if (reader->has_bad_character || !is_http_token(line.verb) ||
        has_control_character(path, strlen(path))) {
        return "it has a character that is not allowed there";
    }
    if (has_lenient_parser() && !is_parsed_in_full(reader, line, head_size)) {
        return "a line is folded, has a NUL, or does not end with CR LF";
    }
    return find_framing_fault(reader, strcmp(line.version, MHD_HTTP_VERSION_1_0) == 0);
}

static bool check_head(const HeadReader *reader, RequestLine line, size_t size,
                       HttpResponse *refusal)
{
    if (size > HEAD_SIZE_MAX) {
        return response_refuse(refusal, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
                               ERROR_RESOURCE_EXHAUSTED,
                               "the path and the headers are over the limit of 16 KiB; send fewer");
    }
    const char *fault = find_head_fault(reader, line, size);
    if (fault != NULL) {
        return response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                               "the request is malformed (%s); send HTTP/1.1", fault);
    }
    return reader->repeated == HEADER_COUNT ||
           response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "the header %s comes twice; give it once",
                           header_names[reader->repeated]);
}

static bool check_body_size(const HttpRequest *request, HttpResponse *refusal)
{
    return request->body_size <= REQUEST_SIZE_MAX ||
           response_refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
                           "the body is over the limit of 4 MiB; send smaller batches");
}

/* The lenient parser also accepts a bare LF as a line end in a chunked body, where this file cannot
 * check the lines. So what looks like the next request might be a part of that body. */
static bool may_hide_a_request(const HttpRequest *request)
{
    return request->headers[HEADER_TRANSFER_ENCODING] != NULL && has_lenient_parser();
}

bool request_read_head(HttpRequest *request, struct MHD_Connection *source, RequestLine line,
                       HttpResponse *refusal)
{
    request->verb = line.verb;
    HeadReader reader = {request, .repeated = HEADER_COUNT,
                         .next_line = line.version + strlen(line.version) + LINE_END_SIZE};
    MHD_get_connection_values_n(source, MHD_HEADER_KIND, read_header, &reader);
    size_t size =
        MHD_get_connection_info(source, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    if (!check_head(&reader, line, size, refusal)) {
        return false;
    }
    request->may_keep_alive =
        strcmp(line.version, MHD_HTTP_VERSION_1_0) != 0 && !may_hide_a_request(request);
    const char *length = request->headers[HEADER_CONTENT_LENGTH];
    request->body_size = length != NULL ? strtoull(length, NULL, 10) : 0;
    return check_body_size(request, refusal);
}

bool request_add_body(HttpRequest *request, const char *bytes, size_t size, HttpResponse *refusal)
{
    if (evbuffer_add(request->body, bytes, size) != 0) {
        memory_exhausted();
    }
    size_t received = evbuffer_get_length(request->body);
    request->body_size = received > request->body_size ? received : request->body_size;
    return check_body_size(request, refusal);
}
