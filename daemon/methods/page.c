#include <limits.h>
#include <unistd.h>

#include "daemon/methods/handlers.h"

/* The first that is for HTTP, or NULL. */
static const Url *find_port(const StatusPage *page, const Endpoint **endpoint)
{
    for (size_t i = 0; i < network_port_count(page->network); i++) {
        *endpoint = &page->host->endpoints.items[i];
        if ((*endpoint)->scheme != SCHEME_TLS) {
            return network_url(page->network, i);
        }
    }
    return NULL;
}

/* A browser cannot go to "every interface", so the host's name stands for that. */
static const char *url_of_port(Arena *arena, const Url *port, const Endpoint *endpoint)
{
    if (strcmp(endpoint->host, "0.0.0.0") != 0 && strcmp(endpoint->host, "::") != 0) {
        return port->text;
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host));
    char url[sizeof(host) + sizeof(port->text)];
    snprintf(url, sizeof(url), "https://%s%s", host, strrchr(port->text, ':'));
    return arena_copy_text(arena, url);
}

static char *make_link(Arena *arena, const char *url, const Secret *code)
{
    size_t size = strlen(url) + strlen("/#code=") + sizeof(code->text);
    char *link = arena_new(arena, size, 1);
    snprintf(link, size, "%s%s#code=%s", url, url[strlen(url) - 1] == '/' ? "" : "/", code->text);
    return link;
}

bool handle_get_page_link(Call *call, StatusPage *page)
{
    Fairshare__V1__GetPageLinkResponse *response = call->response;
    const Endpoint *endpoint = NULL;
    const Url *port = find_port(page, &endpoint);
    if (port == NULL) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "the daemon serves no status page; have an address such as "
                    "http://127.0.0.1:7080 or https://0.0.0.0:7443 added to network.listen, and "
                    "the daemon restarted");
    }
    Secret code;
    if (!sign_in_add_link(page->authenticator, call, &code, &response->expiry_time)) {
        return false;
    }
    const char *url = page->host->page_url;
    url = url != NULL ? url : url_of_port(call->arena, port, endpoint);
    response->link = make_link(call->arena, url, &code);
    return true;
}
