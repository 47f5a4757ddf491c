#include "daemon/http/routes.h"

#include <fairshare/v1/daemon.pb-c.h>
#include <strings.h>

#include "daemon/api/service.h"
#include "daemon/page/page_files.h"
#include "lib/common/text.h"
#include "lib/web/charts.h"
#include "proto/codec/json.h"

#define TEXT_TYPE "text/plain; charset=utf-8"
#define SERVICE_PATH "/fairshare.v1.Service/"

enum {
    TIMEOUT_DIGITS_MAX = 10,
    PROBE_TIMEOUT_MS = 5000,
    JSON_CONTAINERS_MAX = 100000,
    JSON_VALUES_MAX = 500000,
};

static const EmbeddedFile *find_file(const EmbeddedFile *files, const char *path)
{
    const char *wanted = strcmp(path, "/") == 0 ? "/index.html" : path;
    while (files->name != NULL && (wanted[0] != '/' || strcmp(files->name, wanted + 1) != 0)) {
        files++;
    }
    return files->name != NULL ? files : NULL;
}

static const char *content_type_of(const char *name)
{
    static const struct {
        const char *ending;
        const char *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(strrchr(name, '.'), types[i].ending) == 0) {
            return types[i].type;
        }
    }
    return "application/octet-stream";
}

void route_render_file(const Route *route, HttpResponse *response)
{
    response->content_type = content_type_of(route->file->name);
    response_add_header(response, "Content-Security-Policy",
                        "default-src 'none'; script-src 'self'; style-src 'self'; "
                        "connect-src 'self'; img-src 'self' data:; base-uri 'none'; "
                        "form-action 'none'; frame-ancestors 'none'");
    response_add_header(response, "Cross-Origin-Opener-Policy", "same-origin");
    response_add_header(response, "Referrer-Policy", "no-referrer");
    evbuffer_add_reference(response->body, route->file->text, strlen(route->file->text), NULL,
                           NULL);
}

static void render_health(UNUSED const void *message, HttpResponse *response)
{
    response->content_type = TEXT_TYPE;
    evbuffer_add_printf(response->body, "ok\n");
}

static void render_readiness(const void *message, HttpResponse *response)
{
    const Fairshare__V1__GetHealthResponse *health = message;
    response->status = health->ready ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
    response->content_type = TEXT_TYPE;
    evbuffer_add_printf(response->body, "%s\n", health->ready ? "ready" : "not ready");
}

static void render_metrics(const void *message, HttpResponse *response)
{
    const Fairshare__V1__GetMetricsResponse *metrics = message;
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    for (size_t i = 0; i < metrics->n_lines; i++) {
        evbuffer_add_printf(response->body, "%s\n", metrics->lines[i]);
    }
}

static void render_caller(const void *message, HttpResponse *response)
{
    response_add_json(response, message_to_json(message));
}

static void render_empty_object(UNUSED const void *message, HttpResponse *response)
{
    response_add_json(response, json_object());
}

static const struct {
    const char *path;
    const char *method;
    Route route;
} fixed_paths[] = {
    {"/healthz", "GetHealth", {.render = render_health, .is_probe = true}},
    {"/readyz", "GetHealth", {.render = render_readiness, .is_probe = true}},
    {"/metrics", "GetMetrics", {.render = render_metrics}},
    {"/sign-in", "GetCaller", {.render = render_caller, .session_change = WEB_SIGN_IN}},
    {"/sign-out", "GetHealth", {.render = render_empty_object, .session_change = WEB_SIGN_OUT}},
};

static bool refuse_verb(const HttpRequest *request, const char *allowed, HttpResponse *refusal)
{
    response_add_header(refusal, "Allow", allowed);
    return response_refuse(refusal, MHD_HTTP_METHOD_NOT_ALLOWED, ERROR_UNIMPLEMENTED,
                           "%s does not take %s; use %s", request->path, request->verb, allowed);
}

static bool check_verb(const HttpRequest *request, const Route *route, HttpResponse *refusal)
{
    if (route->file == NULL && (route->render == NULL || route->session_change != WEB_NONE)) {
        return request_has_verb(request, "POST") || refuse_verb(request, "POST", refusal);
    }
    return request_has_verb(request, "GET") || request_has_verb(request, "HEAD") ||
           refuse_verb(request, "GET, HEAD", refusal);
}

static bool find_method(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    bool is_call = text_starts_with(request->path, SERVICE_PATH);
    const char *name = is_call ? request->path + strlen(SERVICE_PATH) : NULL;
    for (size_t i = 0; name == NULL && i < COUNT_OF(fixed_paths); i++) {
        if (strcmp(request->path, fixed_paths[i].path) == 0) {
            name = fixed_paths[i].method;
            *route = fixed_paths[i].route;
        }
    }
    if (name == NULL) {
        return response_refuse(refusal, MHD_HTTP_NOT_FOUND, ERROR_UNIMPLEMENTED,
                               "there is no such path; POST to " SERVICE_PATH
                               "METHOD, or GET /, /metrics, /healthz or /readyz");
    }
    Error error;
    route->method = service_find_method(name, &error);
    return route->method != NULL ||
           response_refuse(refusal, MHD_HTTP_NOT_FOUND, error.code, "%s", error.message);
}

/* Ignores parameters, such as a charset. */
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
        response_add_header(refusal, "Accept-Post", JSON_TYPE ", " PROTO_TYPE);
        return response_refuse(refusal, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, ERROR_UNIMPLEMENTED,
                               "give the Content-Type " JSON_TYPE " or " PROTO_TYPE
                               "; gRPC and streams are not served over HTTP");
    }
    const char *encoding = request->headers[HEADER_CONTENT_ENCODING];
    if (text_is_given(encoding) && strcasecmp(encoding, "identity") != 0) {
        response_add_header(refusal, "Accept-Encoding", "identity");
        return response_refuse(refusal, MHD_HTTP_NOT_IMPLEMENTED, ERROR_UNIMPLEMENTED,
                               "the only Content-Encoding is identity; send the body uncompressed");
    }
    const char *version = request->headers[HEADER_PROTOCOL_VERSION];
    return version == NULL || strcmp(version, "1") == 0 ||
           response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "Connect-Protocol-Version must be 1, or left out");
}

static bool read_timeout(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    const char *text = request->headers[HEADER_TIMEOUT];
    if (text == NULL) {
        route->timeout_ms = route->is_probe ? PROBE_TIMEOUT_MS : 0;
        return true;
    }
    route->timeout_ms = strtoll(text, NULL, 10);
    return (text_has_only(text, DIGITS) && strlen(text) <= TIMEOUT_DIGITS_MAX &&
            route->timeout_ms > 0) ||
           response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "Connect-Timeout-Ms must be a number above 0, of at most 10 digits");
}

/* If an empty header counted as absent, it would change who is calling, or make a repeat unsafe. */
static bool check_not_empty(const char *value, const char *name, HttpResponse *refusal)
{
    return value == NULL || *value != '\0' ||
           response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                           "the header %s is empty; give it a value, or leave it out", name);
}

bool route_find(const HttpRequest *request, Route *route, HttpResponse *refusal)
{
    const EmbeddedFile *file = find_file(page_files, request->path);
    *route = (Route){.file = file != NULL ? file : find_file(chart_files, request->path)};
    if (route->file != NULL) {
        return check_verb(request, route, refusal);
    }
    return find_method(request, route, refusal) && check_verb(request, route, refusal) &&
           (route->render != NULL || read_format(request, route, refusal)) &&
           read_timeout(request, route, refusal) &&
           check_not_empty(request->headers[HEADER_AUTHORIZATION], "Authorization", refusal) &&
           check_not_empty(request->headers[HEADER_IDEMPOTENCY_KEY], "Idempotency-Key", refusal);
}

/* The two bytes "{}" take hundreds of bytes once they are parsed. So count the values first. */
static bool check_json_value_count(ProtobufCBinaryData body, HttpResponse *refusal)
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
           response_refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE, ERROR_RESOURCE_EXHAUSTED,
                           "the body is over the limit of 100,000 objects and lists, or 500,000 "
                           "values; split it, with at most 10,000 events in a request");
}

static bool pack_json(const Route *route, Arena *arena, ProtobufCBinaryData *body,
                      HttpResponse *refusal)
{
    if (!check_json_value_count(*body, refusal)) {
        return false;
    }
    json_error_t fault;
    json_t *json = json_loadb((const char *)body->data, body->len,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (json == NULL) {
        const char *cause = json_error_code(&fault) == json_error_null_character
                                ? "text may not contain \\u0000"
                                : fault.text;
        return response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT,
                               "the body cannot be read as JSON (%s); see line %d, column %d",
                               cause, fault.line, fault.column);
    }
    Error problem;
    const ProtobufCMessage *message =
        message_from_json(arena, route->method->input, json, &problem);
    json_decref(json);
    if (message == NULL) {
        return response_refuse(refusal, MHD_HTTP_BAD_REQUEST, ERROR_INVALID_ARGUMENT, "%s",
                               problem.message);
    }
    *body = arena_pack(arena, message);
    return true;
}

bool route_make_call(const Route *route, const HttpRequest *request, Arena *arena,
                     Fairshare__V1__Request *call, HttpResponse *refusal)
{
    call->method = (char *)route->method->name;
    if (route->render != NULL) {
        return true;
    }
    if (request->headers[HEADER_IDEMPOTENCY_KEY] != NULL) {
        call->key = request->headers[HEADER_IDEMPOTENCY_KEY];
    }
    call->body.len = evbuffer_get_length(request->body);
    call->body.data = evbuffer_pullup(request->body, -1);
    return !route->is_json || call->body.len == 0 || pack_json(route, arena, &call->body, refusal);
}

static void render_message(const Route *route, ProtobufCBinaryData packed, HttpResponse *response)
{
    Arena arena = {0};
    const ProtobufCMessage *message = arena_unpack(&arena, route->method->output, packed);
    if (message == NULL) {
        response_refuse(response, MHD_HTTP_TOO_MANY_REQUESTS, ERROR_RESOURCE_EXHAUSTED,
                        "the answer is too large for JSON; ask for less, or use " PROTO_TYPE);
    } else if (route->render != NULL) {
        route->render(message, response);
    } else {
        response_add_json(response, message_to_json(message));
    }
    arena_free(&arena);
}

void route_render_reply(const Route *route, const Fairshare__V1__Response *reply,
                        HttpResponse *response)
{
    if (reply->not_leading != NULL) {
        response_add_header(response, "Fairshare-Stale", "true");
    }
    if (reply->error != NULL) {
        Error error;
        error_set(&error, (ErrorCode)reply->error->code, "%s", reply->error->message);
        response_fail(response, &error);
    } else if (reply->more) {
        response_refuse(response, MHD_HTTP_NOT_IMPLEMENTED, ERROR_UNIMPLEMENTED,
                        "%s answers with a stream, which is not served over HTTP; call it on the "
                        "socket or over tls://",
                        route->method->name);
    } else if (route->is_json || route->render != NULL) {
        render_message(route, reply->body, response);
    } else {
        response->content_type = PROTO_TYPE;
        if (reply->body.len > 0) {
            evbuffer_add(response->body, reply->body.data, reply->body.len);
        }
    }
}
