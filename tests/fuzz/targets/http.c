/* HTTP requests, from their bytes on a socket to the calls that the gateway makes of them. */
#include <event2/event.h>
#include <unistd.h>

#include "daemon/http/server.h"
#include "daemon/http/web_credentials.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

/* The error is in the protocol's form, and says why. */
static void require_error(const char *body)
{
    json_t *json = json_loads(body, JSON_DISABLE_EOF_CHECK, NULL);
    const char *code = NULL;
    const char *message = NULL;
    REQUIRE(json_unpack(json, "{ssss!}", "code", &code, "message", &message) == 0);
    REQUIRE_OF(message, strcmp(code, "ok") != 0 && strcmp(code, "unknown") != 0);
    require_message(message);
    json_decref(json);
}

/* Calls get no response here, so every response in JSON is a refusal. One to HEAD has no body. */
static void check_responses(int descriptor)
{
    char bytes[8192] = "";
    ssize_t size = read(descriptor, bytes, sizeof(bytes) - 1);
    const char *type = size > 0 ? strstr(bytes, "Content-Type: " JSON_TYPE) : NULL;
    if (type == NULL) {
        return;
    }
    REQUIRE_OF(bytes, strstr(bytes, "HTTP/1.1 200") == NULL);
    const char *body = strstr(type, "\r\n\r\n") + strlen("\r\n\r\n");
    if (body[0] != '\0' && body[0] != 'H') {
        require_error(body);
    }
}

static bool translate(const HttpRequest *request, HttpResponse *refusal)
{
    Arena arena = {0};
    Route route;
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    WebCredentials credentials = {0};
    Secret cookie;
    Error error;
    bool is_call = route_find(request, &route, refusal);
    if (is_call && route.file == NULL) {
        is_call = route_make_call(&route, request, &arena, &call, refusal) &&
                  (web_credentials_read(&route, request, &credentials, &cookie, &error) ||
                   response_fail(refusal, &error));
    }
    if (is_call && credentials.kind == WEB_PROXY) {
        REQUIRE(strcmp(credentials.user, request->headers[HEADER_USER]) == 0);
    }
    if (is_call && credentials.kind == WEB_SIGN_IN) {
        HttpRequest over_tls = *request;
        over_tls.client = &(HttpClient){.is_over_tls = true};
        SetCookie header = web_credentials_set_cookie(&over_tls, &cookie);
        REQUIRE_OF(header.text, strcmp(strrchr(header.text, ';'), "; Secure") == 0);
        REQUIRE_OF(header.text, strpbrk(header.text, "\r\n") == NULL);
    }
    if (is_call && route.is_json) {
        REQUIRE_OF(call.method, arena_unpack(&arena, route.method->input, call.body) != NULL);
    }
    arena_free(&arena);
    return is_call;
}

/* What became of the first request on the connection. */
typedef struct {
    HttpConnection *connection;
    const HttpRequest *request;
    HttpResponse *response;
    bool is_call;
    bool has_ended;
} Outcome;

static void *on_begin(void *context, HttpConnection *connection, const HttpRequest *request,
                      HttpResponse *response)
{
    Outcome *outcome = context;
    outcome->connection = connection;
    outcome->request = request;
    outcome->response = response;
    return outcome;
}

/* A call stays paused, so that no further request is read. */
static void on_progress(void *state)
{
    Outcome *outcome = state;
    HttpConnection *connection = outcome->connection;
    if (!outcome->request->is_complete) {
        return;
    }
    if (translate(outcome->request, outcome->response)) {
        outcome->is_call = !outcome->has_ended;
        http_pause(connection, 0);
    } else {
        http_refuse(connection);
    }
}

static void on_end(void *state)
{
    ((Outcome *)state)->has_ended = true;
}

/* Returns whether the bytes begin with a call, when they arrive in pieces of that size. */
static bool read_in_pieces(const Input *input, size_t piece_size)
{
    struct event_base *loop = event_base_new();
    Outcome outcome = {0};
    HttpHandler handler = {on_begin, on_progress, .on_end = on_end, .context = &outcome};
    HttpServer *server = http_server_create(loop, NULL, handler, INT32_MAX);
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    http_server_add(server, ends[1], &(struct sockaddr_storage){.ss_family = AF_INET}, false);
    for (size_t at = 0; at < input->size && !outcome.is_call && !outcome.has_ended;
         at += piece_size) {
        size_t left = input->size - at;
        send(ends[0], input->bytes + at, left < piece_size ? left : piece_size, MSG_NOSIGNAL);
        event_base_loop(loop, EVLOOP_NONBLOCK);
    }
    check_responses(ends[0]);
    http_server_free(server);
    event_base_free(loop);
    close(ends[0]);
    return outcome.is_call;
}

static void test(const Input *input)
{
    REQUIRE(read_in_pieces(input, INPUT_SIZE_MAX) == read_in_pieces(input, 7));
}

const Target http_target = {.name = "http", .test = test, .short_runs = 2000};
