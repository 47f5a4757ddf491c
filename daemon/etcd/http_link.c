#include "daemon/etcd/http_link.h"

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "daemon/net/tls.h"
#include "daemon/os/clock.h"

enum {
    RESPONSE_SIZE_MAX = 64 << 20
};

struct HttpLink {
    const EtcdEndpoint *endpoint;
    struct event_base *loop;
    struct event *timer;
    struct evhttp_connection *connection;
    SSL *session; /* the connection's; NULL for plain HTTP */

    /* For the request in progress. */
    struct evbuffer *response;
    int status;
    bool is_done;
    bool has_timed_out;
};

static bool load_files(SSL_CTX *context, const GroupSettings *settings, Error *error)
{
    if (settings->ca_path == NULL) {
        SSL_CTX_set_default_verify_paths(context);
    } else if (SSL_CTX_load_verify_file(context, settings->ca_path) != 1) {
        return tls_refuse_file("etcd.ca", settings->ca_path, "certificates in PEM form", error);
    }
    return settings->certificate_path == NULL ||
           tls_load_pair(context, "etcd", settings->certificate_path, settings->key_path, error);
}

static SSL *new_session(const GroupSettings *settings, const char *host, Error *error)
{
    SSL_CTX *context = tls_context_begin(TLS_client_method(), error);
    if (context == NULL || !load_files(context, settings, error)) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL *session = SSL_new(context);
    SSL_CTX_free(context);
    /* SSL_set1_host accepts an IP address too, but the server name indication must not be one. */
    ASN1_OCTET_STRING *number = a2i_IPADDRESS(host);
    bool is_set = session != NULL && SSL_set1_host(session, host) == 1 &&
                  (number != NULL || SSL_set_tlsext_host_name(session, host) == 1);
    ASN1_OCTET_STRING_free(number);
    if (!is_set) {
        SSL_free(session);
        error_set(error, ERROR_INTERNAL, "OpenSSL cannot begin a session with %s", host);
        return NULL;
    }
    return session;
}

static void on_timeout(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    HttpLink *link = context;
    link->has_timed_out = true;
}

HttpLink *http_link_open(const GroupSettings *settings, const EtcdEndpoint *endpoint, Error *error)
{
    SSL *session = endpoint->is_tls ? new_session(settings, endpoint->host, error) : NULL;
    if (endpoint->is_tls && session == NULL) {
        return NULL;
    }
    struct event_base *loop = event_base_new();
    if (loop == NULL) {
        SSL_free(session);
        error_set(error, ERROR_UNAVAILABLE, "no descriptors are left");
        return NULL;
    }
    HttpLink *link = memory_new(1, sizeof(*link));
    *link = (HttpLink){endpoint, loop, evtimer_new(loop, on_timeout, link), .session = session};
    struct bufferevent *stream =
        session == NULL ? NULL
                        : bufferevent_openssl_socket_new(
                              loop, -1, session, BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE);
    link->connection = evhttp_connection_base_bufferevent_new(loop, NULL, stream, endpoint->host,
                                                              (uint16_t)endpoint->port);
    evhttp_connection_set_max_body_size(link->connection, RESPONSE_SIZE_MAX);
    return link;
}

void http_link_close(HttpLink *link)
{
    if (link != NULL) {
        evhttp_connection_free(link->connection);
        event_free(link->timer);
        event_base_free(link->loop);
        ERR_clear_error();
        free(link);
    }
}

static void on_response(struct evhttp_request *request, void *context)
{
    HttpLink *link = context;
    link->is_done = true;
    if (request != NULL) {
        link->status = evhttp_request_get_response_code(request);
        evbuffer_add_buffer(link->response, evhttp_request_get_input_buffer(request));
    }
}

static bool send_request(HttpLink *link, const HttpPost *post)
{
    struct evhttp_request *request = evhttp_request_new(on_response, link);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    const char *host = link->endpoint->host;
    char authority[sizeof(link->endpoint->host) + 2];
    snprintf(authority, sizeof(authority), strchr(host, ':') != NULL ? "[%s]" : "%s", host);
    evhttp_add_header(headers, "Host", authority);
    evhttp_add_header(headers, "Content-Type", "application/json");
    if (post->token != NULL) {
        evhttp_add_header(headers, "Authorization", post->token);
    }
    evbuffer_add(evhttp_request_get_output_buffer(request), post->body, strlen(post->body));
    if (evhttp_make_request(link->connection, request, EVHTTP_REQ_POST, post->path) != 0) {
        return false;
    }
    int socket = bufferevent_getfd(evhttp_connection_get_bufferevent(link->connection));
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return true;
}

static void explain_failure(const HttpLink *link, int64_t timeout_ms, Error *error)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(link->connection);
    long verification = link->session != NULL ? SSL_get_verify_result(link->session) : X509_V_OK;
    const char *alert = link->session != NULL
                            ? ERR_reason_error_string(bufferevent_get_openssl_error(stream))
                            : NULL;
    if (link->has_timed_out) {
        error_set(error, ERROR_UNAVAILABLE, "no answer within %g s", (double)timeout_ms / 1000);
    } else if (verification != X509_V_OK) {
        error_set(error, ERROR_UNAVAILABLE, "its certificate is refused (%s); check etcd.ca",
                  X509_verify_cert_error_string(verification));
    } else if (alert != NULL) {
        error_set(error, ERROR_UNAVAILABLE, "TLS failed (%s); check etcd.certificate", alert);
    } else {
        error_set(error, ERROR_UNAVAILABLE, "the connection was refused or lost");
    }
}

int http_link_post(HttpLink *link, const HttpPost *post, struct evbuffer *response, Error *error)
{
    link->response = response;
    link->status = 0;
    link->is_done = false;
    struct timeval timeout = clock_interval(post->timeout_ms);
    event_add(link->timer, &timeout);
    if (send_request(link, post)) {
        while (!link->is_done && !link->has_timed_out) {
            event_base_loop(link->loop, EVLOOP_ONCE);
        }
    }
    event_del(link->timer);
    if (link->status == 0) {
        explain_failure(link, post->timeout_ms, error);
    }
    link->has_timed_out = false;
    return link->status;
}
