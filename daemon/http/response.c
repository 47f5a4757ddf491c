#include "daemon/http/response.h"

#include <assert.h>
#include <time.h>

#include "lib/common/memory.h"

void response_clear(HttpResponse *response)
{
    evbuffer_drain(response->body, evbuffer_get_length(response->body));
    *response = (HttpResponse){.status = MHD_HTTP_OK, .body = response->body};
}

void response_add_header(HttpResponse *response, const char *name, const char *value)
{
    assert(response->header_count < HEADERS_MAX);
    response->headers[response->header_count++] = (HttpHeader){name, value};
}

static int append_to_body(const char *bytes, size_t size, void *body)
{
    return evbuffer_add(body, bytes, size);
}

void response_add_json(HttpResponse *response, json_t *json)
{
    response->content_type = JSON_TYPE;
    json_dump_callback(json, append_to_body, response->body, JSON_COMPACT);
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
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&error, code, format, arguments);
    va_end(arguments);
    response_fail(response, &error);
    response->status = status;
    return false;
}

void response_add_common_headers(HttpResponse *response, bool is_last)
{
    response_add_header(response, "Content-Type", response->content_type);
    response_add_header(response, "Cache-Control", "no-store");
    response_add_header(response, "X-Content-Type-Options", "nosniff");
    if (is_last) {
        response_add_header(response, "Connection", "close");
    }
}

struct evbuffer *response_format(HttpResponse *response, bool has_body)
{
    char date[64];
    evutil_date_rfc1123(date, sizeof(date), gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    struct evbuffer *bytes = memory_require(evbuffer_new());
    evbuffer_add_printf(bytes, "HTTP/1.1 %d %s\r\nDate: %s\r\n", response->status,
                        MHD_get_reason_phrase_for((unsigned)response->status), date);
    response_add_common_headers(response, true);
    for (size_t i = 0; i < response->header_count; i++) {
        evbuffer_add_printf(bytes, "%s: %s\r\n", response->headers[i].name,
                            response->headers[i].value);
    }
    evbuffer_add_printf(bytes, "Content-Length: %zu\r\n\r\n", evbuffer_get_length(response->body));
    if (has_body) {
        evbuffer_add_buffer(bytes, response->body);
    }
    return bytes;
}
