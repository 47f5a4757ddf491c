#include "daemon/http/pages.h"

#include <fairshare/v1/daemon.pb-c.h>
#include <http_parser.h>

#include "lib/common/memory.h"
#include "proto/codec/json.h"

#define TEXT_TYPE "text/plain; charset=utf-8"

static void show_health(const void *message, HttpResponse *response)
{
    (void)message;
    response->content_type = TEXT_TYPE;
    evbuffer_add_printf(response->body, "ok\n");
}

static void show_readiness(const void *message, HttpResponse *response)
{
    const Fairshare__V1__GetHealthResponse *health = message;
    response->status = health->ready ? HTTP_STATUS_OK : HTTP_STATUS_SERVICE_UNAVAILABLE;
    response->content_type = TEXT_TYPE;
    evbuffer_add_printf(response->body, "%s\n", health->ready ? "ready" : "not ready");
}

static void show_metrics(const void *message, HttpResponse *response)
{
    const Fairshare__V1__GetMetricsResponse *metrics = message;
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    for (size_t i = 0; i < metrics->n_lines; i++) {
        evbuffer_add_printf(response->body, "%s\n", metrics->lines[i]);
    }
}

static void show_caller(const void *message, HttpResponse *response)
{
    response_add_json(response, message_to_json(message));
}

static void show_nothing(const void *message, HttpResponse *response)
{
    (void)message;
    response_add_json(response, json_object());
}

const Page *page_find(const char *path)
{
    static const Page pages[] = {
        {"/healthz", "GetHealth", .is_probe = true, show_health},
        {"/readyz", "GetHealth", .is_probe = true, show_readiness},
        {"/metrics", "GetMetrics", .is_probe = false, show_metrics},
        {"/sign-in", "GetCaller", .show = show_caller, .visit = WEB_SIGN_IN},
        {"/sign-out", "GetHealth", .show = show_nothing, .visit = WEB_SIGN_OUT},
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        if (strcmp(path, pages[i].path) == 0) {
            return &pages[i];
        }
    }
    return NULL;
}
