#include "daemon/etcd/etcd.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <poll.h>

#include "daemon/net/tls.h"
#include "daemon/os/clock.h"
#include "lib/common/memory.h"
#include "lib/common/text.h"
#include "proto/codec/message.h"

enum {
    ATTEMPT_MIN_MS = 1000,
    PAUSE_MS = 50, /* the pause after every member has failed */
    PASSWORD_SIZE = 1024,
    EXCERPT_LENGTH = 200,
    RESPONSE_SIZE_MAX = 64 << 20,
};

struct Etcd {
    const GroupSettings *settings;
    size_t current;
    size_t endpoints_without_gateway; /* how many endpoints in a row have had no gateway */
    json_t *response;                 /* the latest, or NULL */
    Arena arena;

    /* For the current endpoint. Each may be NULL. */
    struct event_base *loop; /* the connection's own, so that any thread may use the client */
    struct evhttp_connection *connection;
    SSL *session; /* owned by `connection` */
    char *token;
};

typedef struct {
    const char *path;
    const char *body;
    int64_t timeout_ms;
    struct evbuffer *response;
    int status; /* 0 without a response */
    bool is_done;
    bool has_timed_out;
} Post;

/* ---- The connection to one member ---- */

static bool load_certificates(SSL_CTX *context, const GroupSettings *settings, Error *error)
{
    if (settings->ca_path == NULL) {
        SSL_CTX_set_default_verify_paths(context);
    } else if (SSL_CTX_load_verify_file(context, settings->ca_path) != 1) {
        return tls_refuse_file("etcd.ca", settings->ca_path, "certificates in PEM form", error);
    }
    return settings->certificate_path == NULL ||
           tls_load_pair(context, "etcd", settings->certificate_path, settings->key_path, error);
}

static SSL *new_tls_session(const GroupSettings *settings, const char *host, Error *error)
{
    SSL_CTX *context = tls_context_begin(TLS_client_method(), error);
    if (context == NULL || !load_certificates(context, settings, error)) {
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

/* Reads the certificate files. The connection connects when it is first used. */
static bool open_connection(Etcd *etcd, Error *error)
{
    const EtcdEndpoint *endpoint = &etcd->settings->endpoints[etcd->current];
    SSL *session = endpoint->is_tls ? new_tls_session(etcd->settings, endpoint->host, error) : NULL;
    if (endpoint->is_tls && session == NULL) {
        return false;
    }
    etcd->loop = event_base_new();
    if (etcd->loop == NULL) {
        SSL_free(session);
        return FAIL(error, ERROR_UNAVAILABLE, "no descriptors are left");
    }
    etcd->session = session;
    struct bufferevent *stream =
        session == NULL
            ? NULL
            : bufferevent_openssl_socket_new(etcd->loop, -1, session, BUFFEREVENT_SSL_CONNECTING,
                                             BEV_OPT_CLOSE_ON_FREE);
    etcd->connection = evhttp_connection_base_bufferevent_new(
        etcd->loop, NULL, stream, endpoint->host, (uint16_t)endpoint->port);
    evhttp_connection_set_max_body_size(etcd->connection, RESPONSE_SIZE_MAX);
    return true;
}

static void close_connection(Etcd *etcd)
{
    if (etcd->connection != NULL) {
        evhttp_connection_free(etcd->connection);
        event_base_free(etcd->loop);
        ERR_clear_error();
        etcd->connection = NULL;
    }
}

static void on_timeout(UNUSED evutil_socket_t descriptor, UNUSED short what, void *post)
{
    ((Post *)post)->has_timed_out = true;
}

static void on_response(struct evhttp_request *request, void *context)
{
    Post *post = context;
    post->is_done = true;
    if (request != NULL) {
        post->status = evhttp_request_get_response_code(request);
        evbuffer_add_buffer(post->response, evhttp_request_get_input_buffer(request));
    }
}

static bool send_request(const Etcd *etcd, Post *post)
{
    struct evhttp_request *request = evhttp_request_new(on_response, post);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    const char *host = etcd->settings->endpoints[etcd->current].host;
    char authority[sizeof(etcd->settings->endpoints->host) + 2];
    snprintf(authority, sizeof(authority), strchr(host, ':') != NULL ? "[%s]" : "%s", host);
    evhttp_add_header(headers, "Host", authority);
    evhttp_add_header(headers, "Content-Type", "application/json");
    if (etcd->token != NULL) {
        evhttp_add_header(headers, "Authorization", etcd->token);
    }
    evbuffer_add(evhttp_request_get_output_buffer(request), post->body, strlen(post->body));
    if (evhttp_make_request(etcd->connection, request, EVHTTP_REQ_POST, post->path) != 0) {
        return false;
    }
    int socket = bufferevent_getfd(evhttp_connection_get_bufferevent(etcd->connection));
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return true;
}

static void explain_failure(const Etcd *etcd, const Post *post, Error *error)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(etcd->connection);
    long verification = etcd->session != NULL ? SSL_get_verify_result(etcd->session) : X509_V_OK;
    const char *alert = etcd->session != NULL
                            ? ERR_reason_error_string(bufferevent_get_openssl_error(stream))
                            : NULL;
    if (post->has_timed_out) {
        error_set(error, ERROR_UNAVAILABLE, "no answer within %g s",
                  (double)post->timeout_ms / 1000);
    } else if (verification != X509_V_OK) {
        error_set(error, ERROR_UNAVAILABLE, "its certificate is refused (%s); check etcd.ca",
                  X509_verify_cert_error_string(verification));
    } else if (alert != NULL) {
        error_set(error, ERROR_UNAVAILABLE, "TLS failed (%s); check etcd.certificate", alert);
    } else {
        error_set(error, ERROR_UNAVAILABLE, "the connection was refused or lost");
    }
}

/* Waits for the response. A failure closes the connection, which would otherwise continue the
 * request. */
static bool run_post(Etcd *etcd, Post *post, Error *error)
{
    struct event *timer = evtimer_new(etcd->loop, on_timeout, post);
    timer_start(timer, post->timeout_ms);
    if (send_request(etcd, post)) {
        while (!post->is_done && !post->has_timed_out) {
            event_base_loop(etcd->loop, EVLOOP_ONCE);
        }
    }
    event_free(timer);
    if (post->status == 0) {
        explain_failure(etcd, post, error);
        close_connection(etcd);
    }
    return post->status != 0;
}

/* ---- Calls to the cluster ---- */

static bool read_password(const char *path, char password[PASSWORD_SIZE], Error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "etcd.password_file: cannot read %s: %s", path,
                    strerror(errno));
    }
    if (fgets(password, PASSWORD_SIZE, file) == NULL) {
        password[0] = '\0';
    }
    fclose(file);
    password[strcspn(password, "\r\n")] = '\0';
    const char *start = text_after_byte_order_mark(password);
    memmove(password, start, strlen(start) + 1);
    return (password[0] != '\0' && text_fault(password, strlen(password)) == NULL) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "etcd.password_file: the first line of %s must be the password, in UTF-8", path);
}

bool etcd_check_files(const GroupSettings *settings, Error *error)
{
    char password[PASSWORD_SIZE];
    Etcd etcd = {.settings = settings};
    bool is_open = open_connection(&etcd, error);
    close_connection(&etcd);
    return is_open &&
           (settings->user == NULL || read_password(settings->password_path, password, error));
}

Etcd *etcd_open(const GroupSettings *settings)
{
    Etcd *etcd = memory_new(1, sizeof(*etcd));
    etcd->settings = settings;
    return etcd;
}

void etcd_close(Etcd *etcd)
{
    if (etcd != NULL) {
        close_connection(etcd);
        json_decref(etcd->response);
        arena_free(&etcd->arena);
        free(etcd->token);
        free(etcd);
    }
}

/* The codes are gRPC's. After any other code, the request may still take effect. */
static bool is_definite_refusal(json_int_t code)
{
    return code == ERROR_INVALID_ARGUMENT || code == ERROR_NOT_FOUND ||
           code == ERROR_PERMISSION_DENIED || code == ERROR_RESOURCE_EXHAUSTED ||
           code == ERROR_FAILED_PRECONDITION || code == ERROR_UNAUTHENTICATED;
}

/* etcd's own messages name the cause, but not what to do about it. */
static const char *remedy_for(const char *message)
{
    if (strstr(message, "database space exceeded") != NULL) {
        return "; run etcdctl compaction, defrag and alarm disarm, and give etcd "
               "--auto-compaction-retention=1m";
    }
    if (strstr(message, "user name is empty") != NULL) {
        return "; set etcd.user and etcd.password_file";
    }
    if (strstr(message, "authentication is not enabled") != NULL) {
        return "; run etcdctl auth enable, or remove etcd.user and etcd.password_file";
    }
    return "";
}

/* With version 1 of etcd's gateway, a stream's error has "grpc_code" instead of "code". */
static json_int_t error_code_of(const json_t *fault)
{
    const json_t *code = json_object_get(fault, "code");
    return json_integer_value(code != NULL ? code : json_object_get(fault, "grpc_code"));
}

/* A stream's answer, as to a lease's renewal, is wrapped in "result" or "error".
 * ERROR_UNIMPLEMENTED means that the endpoint has no gateway. */
static json_t *read_response(int status, struct evbuffer *body, Error *error)
{
    size_t size = evbuffer_get_length(body);
    const char *text = size > 0 ? (const char *)evbuffer_pullup(body, -1) : "";
    json_t *json = json_loadb(text, size, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *fault = json_object_get(json, "error");
    if (status == 200 && json_is_object(json) && fault == NULL) {
        return json;
    }
    fault = json_is_object(fault) ? fault : json;
    const char *message = json_string_value(json_object_get(fault, "message"));
    json_int_t code = error_code_of(fault);
    if (message != NULL) {
        error_set(error, is_definite_refusal(code) ? (ErrorCode)code : ERROR_UNAVAILABLE, "%s%s",
                  message, remedy_for(message));
    } else if (status == 404) {
        error_set(error, ERROR_UNIMPLEMENTED,
                  "it has no JSON gateway there; put enable-grpc-gateway: true in etcd's config "
                  "file, and check that this is its port for clients");
    } else {
        error_set(error, ERROR_UNAVAILABLE, "it answers with status %d: %.*s", status,
                  (int)strnlen(text, size < EXCERPT_LENGTH ? size : EXCERPT_LENGTH), text);
    }
    json_decref(json);
    return NULL;
}

/* Replaces `etcd->response`. */
static bool post_json(Etcd *etcd, Post request, Error *error)
{
    json_decref(etcd->response);
    etcd->response = NULL;
    arena_reset(&etcd->arena);
    if (etcd->connection == NULL && !open_connection(etcd, error)) {
        error->code = ERROR_UNAVAILABLE;
        return false;
    }
    request.response = evbuffer_new();
    if (run_post(etcd, &request, error)) {
        etcd->response = read_response(request.status, request.response, error);
    }
    evbuffer_free(request.response);
    return etcd->response != NULL;
}

static void forget_token(Etcd *etcd)
{
    free(etcd->token);
    etcd->token = NULL;
}

static bool authenticate(Etcd *etcd, int64_t timeout_ms, Error *error)
{
    forget_token(etcd);
    char password[PASSWORD_SIZE];
    if (!read_password(etcd->settings->password_path, password, error)) {
        return false;
    }
    json_t *request = json_pack("{ssss}", "name", etcd->settings->user, "password", password);
    char *body = json_dumps(request, JSON_COMPACT);
    if (post_json(etcd, (Post){"/v3/auth/authenticate", body, .timeout_ms = timeout_ms}, error)) {
        const char *token = json_string_value(json_object_get(etcd->response, "token"));
        etcd->token = memory_copy_text(token != NULL ? token : "");
    }
    json_decref(request);
    free(body);
    return etcd->token != NULL;
}

static bool should_try_next_member(const Error *error)
{
    return error->code == ERROR_UNAVAILABLE || error->code == ERROR_UNIMPLEMENTED;
}

/* etcd has several ways to say that a token is too old, so after any refusal this gets a new
 * token and tries once more. */
static bool call_current_member(Etcd *etcd, Post request, Error *error)
{
    bool has_user = etcd->settings->user != NULL;
    if (!has_user || etcd->token != NULL) {
        bool is_answered = post_json(etcd, request, error);
        if (is_answered || !has_user || should_try_next_member(error)) {
            return is_answered;
        }
    }
    return authenticate(etcd, request.timeout_ms, error) && post_json(etcd, request, error);
}

/* Also forgets the token, which may have caused the failure. etcd answers some bad tokens with a
 * temporary error, and after a restore it never answers a request with an older token. */
static void use_next_member(Etcd *etcd)
{
    forget_token(etcd);
    close_connection(etcd);
    etcd->current = (etcd->current + 1) % etcd->settings->endpoint_count;
}

const json_t *etcd_call(Etcd *etcd, const char *path, json_t *request, int64_t retry_ms,
                        Error *error)
{
    const GroupSettings *settings = etcd->settings;
    char *body = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    int64_t timeout_ms = amount_max(ATTEMPT_MIN_MS, settings->lease_time * 1000 / 5);
    int64_t deadline_ms = clock_monotonic_ms() + retry_ms;
    for (size_t attempts = 1;; attempts++) {
        bool is_answered =
            call_current_member(etcd, (Post){path, body, .timeout_ms = timeout_ms}, error);
        bool lacks_gateway = !is_answered && error->code == ERROR_UNIMPLEMENTED;
        etcd->endpoints_without_gateway = lacks_gateway ? etcd->endpoints_without_gateway + 1 : 0;
        if (is_answered) {
            free(body);
            return etcd->response;
        }
        const EtcdEndpoint *endpoint = &settings->endpoints[etcd->current];
        error_add_context(error, "etcd at %s port %d", endpoint->host, endpoint->port);
        if (!should_try_next_member(error)) {
            break;
        }
        use_next_member(etcd);
        bool none_has_gateway = etcd->endpoints_without_gateway >= settings->endpoint_count;
        error->code = none_has_gateway ? ERROR_FAILED_PRECONDITION : ERROR_UNAVAILABLE;
        if (none_has_gateway || clock_monotonic_ms() >= deadline_ms) {
            break;
        }
        poll(NULL, 0, attempts % settings->endpoint_count == 0 ? PAUSE_MS : 0);
    }
    free(body);
    return NULL;
}

Arena *etcd_arena(Etcd *etcd)
{
    return &etcd->arena;
}

/* Checks the message, since other errors share the code. etcd and gRPC use different words. */
bool etcd_is_too_large_error(const Error *error)
{
    return error->code != ERROR_UNAVAILABLE &&
           (strstr(error->message, "too large") || strstr(error->message, "larger than max"));
}

json_t *etcd_number(int64_t number)
{
    return json_sprintf("%" PRId64, number);
}

int64_t etcd_number_at(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text != NULL ? strtoll(text, NULL, 10) : 0;
}
