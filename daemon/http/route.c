#include "daemon/http/route.h"

#include <strings.h>

#include "daemon/api/service.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"

#define SERVICE_PATH "/fairshare.v1.Service/"

enum {
    TIMEOUT_DIGITS_MAX = 10,
    PROBE_TIMEOUT_MS = 5000,
    JSON_CONTAINERS_MAX = 100000,
    JSON_VALUES_MAX = 500000,
};

static bool refuse_verb(const HttpRequest *request, const char *allow, HttpResponse *refusal)
{
    refusal->header = allow;
    return response_refuse(refusal, HTTP_STATUS_METHOD_NOT_ALLOWED, ERROR_UNIMPLEMENTED,
                           "%s does not take %s; use %s", request->path,
                           http_method_str(request->verb), allow + strlen("Allow: "));
}

bool route_changes_session(const Route *route)
{
    return route->page != NULL && route->page->visit != WEB_NONE;
}

static bool check_verb(const HttpRequest *request, const Route *route, HttpResponse *refusal)
{
    if (route->file == NULL && (route->page == NULL || route_changes_session(route))) {
        return request->verb == HTTP_POST || refuse_verb(request, "Allow: POST", refusal);
    }
    return request->verb == HTTP_GET || request->verb == HTTP_HEAD ||
           refuse_verb(request, "Allow: GET, HEAD", refusal);
}

static bool find_method(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    route->page = page_find(request->path);
    if (route->page == NULL && strncmp(request->path, SERVICE_PATH, strlen(SERVICE_PATH)) != 0) {
        return response_refuse(refusal, HTTP_STATUS_NOT_FOUND, ERROR_UNIMPLEMENTED,
                               "there is no such path; POST to " SERVICE_PATH
                               "METHOD, or GET /, /metrics, /healthz or /readyz");
    }
    Error error;
    route->method = service_find_method(
        route->page != NULL ? route->page->method : request->path + strlen(SERVICE_PATH), &error);
    return route->method != NULL ||
           response_refuse(refusal, HTTP_STATUS_NOT_FOUND, error.code, "%s", error.message);
}

/* Whatever its parameters, such as a charset. */
static bool is_media_type(const char *header, const char *type)
{
    return header != NULL && strcspn(header, "; \t") == strlen(type) &&
           strncasecmp(header, type, strlen(type)) == 0;
}

static bool read_format(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    const char *type = request->headers[HEADER_CONTENT_TYPE];
    route->is_json = is_media_type(type, JSON_TYPE);
    if (!route->is_json && !is_media_type(type, PROTO_TYPE)) {
        refusal->header = "Accept-Post: " JSON_TYPE ", " PROTO_TYPE;
        return response_refuse(refusal, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, ERROR_UNIMPLEMENTED,
                               "give the Content-Type " JSON_TYPE " or " PROTO_TYPE
                               "; gRPC and streams are not served over HTTP");
    }
    const char *encoding = request->headers[HEADER_CONTENT_ENCODING];
    if (text_is_given(encoding) && strcasecmp(encoding, "identity") != 0) {
        refusal->header = "Accept-Encoding: identity";
        return response_refuse(refusal, HTTP_STATUS_NOT_IMPLEMENTED, ERROR_UNIMPLEMENTED,
                               "the only Content-Encoding is identity; send the body uncompressed");
    }
    const char *version = request->headers[HEADER_PROTOCOL_VERSION];
    return version == NULL || strcmp(version, "1") == 0 ||
           response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "Connect-Protocol-Version must be 1, or left out");
}

static bool read_timeout(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    const char *text = request->headers[HEADER_TIMEOUT];
    if (text == NULL) {
        route->timeout_ms = route->page != NULL && route->page->is_probe ? PROBE_TIMEOUT_MS : 0;
        return true;
    }
    size_t digits = strspn(text, "0123456789");
    route->timeout_ms = strtoll(text, NULL, 10);
    return (text[digits] == '\0' && digits <= TIMEOUT_DIGITS_MAX && route->timeout_ms > 0) ||
           response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "Connect-Timeout-Ms must be a number above 0, of at most 10 digits");
}

/* Taken for absent, it would change who is calling, or make a repeat unsafe. */
static bool check_not_empty(const char *value, const char *name, HttpResponse *refusal)
{
    return value == NULL || *value != '\0' ||
           response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "the header %s is empty; give it a value, or leave it out", name);
}

bool route_find(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    *route = (Route){.file = file_find(request->path)};
    if (route->file != NULL) {
        return check_verb(request, route, refusal);
    }
    return find_method(request, route, refusal) && check_verb(request, route, refusal) &&
           (route->page != NULL || read_format(request, route, refusal)) &&
           read_timeout(request, route, refusal) &&
           check_not_empty(request->headers[HEADER_AUTHORIZATION], "Authorization", refusal) &&
           check_not_empty(request->headers[HEADER_IDEMPOTENCY_KEY], "Idempotency-Key", refusal);
}

/* Parsed, the two bytes "{}" take hundreds. So the parts are counted first. */
static bool check_json_parts(ProtobufCBinaryData body, HttpResponse *refusal)
{
    size_t containers = 0;
    size_t commas = 0;
    bool is_in_text = false;
    for (size_t i = 0; i < body.len; i++) {
        uint8_t byte = body.data[i];
        if (byte == '"') {
            is_in_text = !is_in_text;
        } else if (is_in_text) {
            i += byte == '\\';
        } else {
            containers += byte == '{' || byte == '[';
            commas += byte == ',';
        }
    }
    return (containers <= JSON_CONTAINERS_MAX && commas < JSON_VALUES_MAX) ||
           response_refuse(refusal, HTTP_STATUS_PAYLOAD_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
                           "the body is over the limit of 100,000 objects and lists, or 500,000 "
                           "values; split it, with at most 10,000 events in a request");
}

static bool pack_json(const Route *route, Arena *arena, ProtobufCBinaryData *body,
                      HttpResponse *refusal)
{
    if (!check_json_parts(*body, refusal)) {
        return false;
    }
    json_error_t fault;
    json_t *json = json_loadb((const char *)body->data, body->len,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (json == NULL) {
        const char *cause = json_error_code(&fault) == json_error_null_character
                                ? "text may not contain \\u0000"
                                : fault.text;
        return response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                               "the body cannot be read as JSON (%s); see line %d, column %d",
                               cause, fault.line, fault.column);
    }
    Error problem;
    const ProtobufCMessage *message =
        message_from_json(arena, route->method->input, json, &problem);
    json_decref(json);
    if (message == NULL) {
        return response_refuse(refusal, HTTP_STATUS_BAD_REQUEST, ERROR_INVALID_ARGUMENT, "%s",
                               problem.message);
    }
    *body = arena_pack(arena, message);
    return true;
}

bool route_make_call(const Route *route, const HttpRequest *request, Arena *arena,
                     Fairshare__V1__Request *call, HttpResponse *refusal)
{
    call->method = (char *)route->method->name;
    if (route->page != NULL) {
        return true;
    }
    if (request->headers[HEADER_IDEMPOTENCY_KEY] != NULL) {
        call->key = request->headers[HEADER_IDEMPOTENCY_KEY];
    }
    call->body.len = evbuffer_get_length(request->body);
    call->body.data = evbuffer_pullup(request->body, -1);
    return !route->is_json || call->body.len == 0 || pack_json(route, arena, &call->body, refusal);
}

static void show_message(const Route *route, ProtobufCBinaryData packed, HttpResponse *response)
{
    Arena arena = {0};
    const ProtobufCMessage *message = arena_unpack(&arena, route->method->output, packed);
    if (message == NULL) {
        response_refuse(response, HTTP_STATUS_TOO_MANY_REQUESTS, ERROR_RESOURCE_EXHAUSTED,
                        "the answer is too large for JSON; ask for less, or use " PROTO_TYPE);
    } else if (route->page != NULL) {
        route->page->show(message, response);
    } else {
        response_add_json(response, message_to_json(message));
    }
    arena_free(&arena);
}

void route_answer(const Route *route, const Fairshare__V1__Response *answer, HttpResponse *response)
{
    response->may_be_stale = answer->not_leading != NULL;
    if (answer->error != NULL) {
        Error error;
        error_set(&error, (ErrorCode)answer->error->code, "%s", answer->error->message);
        response_fail(response, &error);
    } else if (answer->more) {
        response_refuse(response, HTTP_STATUS_NOT_IMPLEMENTED, ERROR_UNIMPLEMENTED,
                        "%s answers with a stream, which is not served over HTTP; call it on the "
                        "socket or over tls://",
                        route->method->name);
    } else if (route->is_json || route->page != NULL) {
        show_message(route, answer->body, response);
    } else {
        response->content_type = PROTO_TYPE;
        if (answer->body.len > 0) {
            evbuffer_add(response->body, answer->body.data, answer->body.len);
        }
    }
}
