#include "daemon/http/response.h"

#include <assert.h>
#include <stdarg.h>
#include <time.h>

#include "lib/common/memory.h"

void response_init(HttpResponse *response)
{
    *response = (HttpResponse){.status = MHD_HTTP_OK, .body = evbuffer_new()};
}

void response_free(HttpResponse *response)
{
    evbuffer_free(response->body);
}

void response_clear(HttpResponse *response)
{
    evbuffer_drain(response->body, evbuffer_get_length(response->body));
    *response = (HttpResponse){.status = MHD_HTTP_OK, .body = response->body};
}

void response_add_header(HttpResponse *response, const char *name, const char *value)
{
    assert(response->header_count < EXTRA_HEADERS_MAX);
    response->headers[response->header_count++] = (HttpHeader){name, value};
}

static int append(const char *bytes, size_t size, void *body)
{
    return evbuffer_add(body, bytes, size);
}

void response_add_json(HttpResponse *response, json_t *json)
{
    response->content_type = JSON_TYPE;
    json_dump_callback(json, append, response->body, JSON_COMPACT);
    evbuffer_add(response->body, "\n", 1);
    json_decref(json);
}

bool response_fail(HttpResponse *response, const Error *error)
{
    CodeForms forms = code_forms(error->code);
    response->status = forms.http_status;
    if (error->code == ERROR_UNAUTHENTICATED) {
        response_add_header(response, "WWW-Authenticate", "Bearer realm=\"fairshared\"");
    }
    response_add_json(response, json_pack("{ssss}", "code", forms.word, "message", error->message));
    return false;
}

bool response_refuse(HttpResponse *response, int status, ErrorCode code, const char *format, ...)
{
    char message[2 * ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    Error error;
    error_set(&error, code, "%s", message);
    response_fail(response, &error);
    response->status = status;
    return false;
}

typedef struct {
    HttpHeader items[EXTRA_HEADERS_MAX + 4];
    size_t count;
} HeaderList;

/* All but Date and Content-Length. */
static HeaderList list_headers(const HttpResponse *response, bool is_last)
{
    HeaderList list = {0};
    list.items[list.count++] = (HttpHeader){"Content-Type", response->content_type};
    list.items[list.count++] = (HttpHeader){"Cache-Control", "no-store"};
    list.items[list.count++] = (HttpHeader){"X-Content-Type-Options", "nosniff"};
    for (size_t i = 0; i < response->header_count; i++) {
        list.items[list.count++] = response->headers[i];
    }
    if (is_last) {
        list.items[list.count++] = (HttpHeader){"Connection", "close"};
    }
    return list;
}

void response_copy_headers(const HttpResponse *response, bool is_last, struct MHD_Response *copy)
{
    HeaderList list = list_headers(response, is_last);
    for (size_t i = 0; i < list.count; i++) {
        MHD_add_response_header(copy, list.items[i].name, list.items[i].value);
    }
}

struct evbuffer *response_format(HttpResponse *response, bool has_body)
{
    char date[64];
    evutil_date_rfc1123(date, sizeof(date), gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    struct evbuffer *bytes = memory_require(evbuffer_new());
    evbuffer_add_printf(bytes, "HTTP/1.1 %d %s\r\nDate: %s\r\n", response->status,
                        MHD_get_reason_phrase_for((unsigned)response->status), date);
    HeaderList list = list_headers(response, true);
    for (size_t i = 0; i < list.count; i++) {
        evbuffer_add_printf(bytes, "%s: %s\r\n", list.items[i].name, list.items[i].value);
    }
    evbuffer_add_printf(bytes, "Content-Length: %zu\r\n\r\n", evbuffer_get_length(response->body));
    if (has_body) {
        evbuffer_add_buffer(bytes, response->body);
    }
    return bytes;
}
