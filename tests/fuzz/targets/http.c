/* HTTP requests, from their bytes to the calls that the gateway makes of them. */
#include "daemon/http/visit.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

/* It is an error in the protocol's form, and says why. */
static void require_refusal(const HttpResponse *response)
{
    REQUIRE(response->status >= 400 && strcmp(response->content_type, JSON_TYPE) == 0);
    size_t size = evbuffer_get_length(response->body);
    json_t *json = json_loadb((const char *)evbuffer_pullup(response->body, -1), size, 0, NULL);
    const char *code = NULL;
    const char *message = NULL;
    REQUIRE(json_unpack(json, "{ssss!}", "code", &code, "message", &message) == 0);
    REQUIRE_OF(message, strcmp(code, "ok") != 0 && strcmp(code, "unknown") != 0);
    require_message(message);
    json_decref(json);
}

static bool translate(const HttpRequest *request, HttpResponse *refusal)
{
    Arena arena = {0};
    Route route;
    Fairshare__V1__Request call = FAIRSHARE__V1__REQUEST__INIT;
    WebCredentials visit = {0};
    Secret cookie;
    bool is_call =
        route_find(request, &route, refusal) &&
        (route.file != NULL || (route_make_call(&route, request, &arena, &call, refusal) &&
                                visit_read(&route, request, &visit, &cookie, refusal)));
    if (is_call && visit.kind == WEB_PROXY) {
        REQUIRE(strcmp(visit.user, request->headers[HEADER_USER]) == 0);
    }
    if (is_call && visit.kind == WEB_SIGN_IN) {
        visit_set_cookie(request, true, &cookie, refusal);
        REQUIRE_OF(refusal->cookie, strcmp(strrchr(refusal->cookie, ';'), "; Secure") == 0);
        REQUIRE_OF(refusal->cookie, strpbrk(refusal->cookie, "\r\n") == NULL);
    }
    if (is_call && route.is_json) {
        REQUIRE_OF(call.method, arena_unpack(&arena, route.method->input, call.body) != NULL);
    }
    arena_free(&arena);
    return is_call;
}

/* Returns whether the bytes begin with a call, when they arrive in pieces of that size. */
static bool read_in_pieces(const Input *input, size_t piece_size)
{
    HttpRequest request;
    HttpResponse refusal;
    request_init(&request);
    response_init(&refusal);
    struct evbuffer *bytes = evbuffer_new();
    bool is_sound = true;
    for (size_t at = 0; is_sound && !request.is_whole && at < input->size; at += piece_size) {
        size_t left = input->size - at;
        evbuffer_add(bytes, input->bytes + at, left < piece_size ? left : piece_size);
        is_sound = request_read(&request, bytes, &refusal);
    }
    is_sound = is_sound && (!request.is_whole || translate(&request, &refusal));
    if (!is_sound) {
        require_refusal(&refusal);
    }
    bool is_call = is_sound && request.is_whole;
    evbuffer_free(bytes);
    response_free(&refusal);
    request_free(&request);
    return is_call;
}

static void test(const Input *input)
{
    REQUIRE(read_in_pieces(input, INPUT_SIZE_MAX) == read_in_pieces(input, 7));
}

const Target http_target = {.name = "http", .test = test, .short_runs = 2000};
