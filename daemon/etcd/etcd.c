#include "daemon/etcd/etcd.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "daemon/etcd/http_link.h"
#include "daemon/os/clock.h"
#include "lib/common/memory.h"
#include "lib/common/text.h"
#include "proto/codec/message.h"

enum {
    ATTEMPT_MIN_MS = 1000,
    PAUSE_MS = 50, /* once every member has failed */
    PASSWORD_SIZE = 1024,
    EXCERPT_LENGTH = 200,
};

struct Etcd {
    const GroupSettings *settings;
    size_t current;
    HttpLink *link;         /* to the current endpoint, or NULL */
    char *token;            /* from the current endpoint, or NULL */
    size_t without_gateway; /* how many endpoints in a row have had no gateway */
};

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
    HttpLink *link = http_link_open(settings, &settings->endpoints[0], error);
    bool has_link = link != NULL;
    http_link_close(link);
    return has_link &&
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
        http_link_close(etcd->link);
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

/* Builds with version 1 of the gateway have another name for the code of a stream's error. */
static json_int_t code_of(const json_t *fault)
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
    json_int_t code = code_of(fault);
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

static json_t *post(Etcd *etcd, HttpPost request, Error *error)
{
    const GroupSettings *settings = etcd->settings;
    if (etcd->link == NULL) {
        etcd->link = http_link_open(settings, &settings->endpoints[etcd->current], error);
    }
    if (etcd->link == NULL) {
        error->code = ERROR_UNAVAILABLE;
        return NULL;
    }
    struct evbuffer *body = evbuffer_new();
    request.token = etcd->token;
    int status = http_link_post(etcd->link, &request, body, error);
    json_t *response = status != 0 ? read_response(status, body, error) : NULL;
    evbuffer_free(body);
    return response;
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
    json_t *response =
        post(etcd, (HttpPost){"/v3/auth/authenticate", NULL, body, timeout_ms}, error);
    if (response != NULL) {
        const char *token = json_string_value(json_object_get(response, "token"));
        etcd->token = memory_copy_text(token != NULL ? token : "");
    }
    json_decref(response);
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
static json_t *attempt(Etcd *etcd, HttpPost request, Error *error)
{
    bool has_user = etcd->settings->user != NULL;
    if (!has_user || etcd->token != NULL) {
        json_t *response = post(etcd, request, error);
        if (response != NULL || !has_user || should_try_next_member(error)) {
            return response;
        }
    }
    return authenticate(etcd, request.timeout_ms, error) ? post(etcd, request, error) : NULL;
}

/* Forgets the token too, since that may be the cause. etcd answers some bad tokens with an
 * indefinite error. After a restore from a backup, it never answers a request with an older token.
 */
static void use_next_member(Etcd *etcd)
{
    forget_token(etcd);
    http_link_close(etcd->link);
    etcd->link = NULL;
    etcd->current = (etcd->current + 1) % etcd->settings->endpoint_count;
}

json_t *etcd_call(Etcd *etcd, const char *path, json_t *request, int64_t retry_ms, Error *error)
{
    const GroupSettings *settings = etcd->settings;
    char *body = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    int64_t timeout_ms = amount_max(ATTEMPT_MIN_MS, settings->lease_time * 1000 / 5);
    int64_t deadline_ms = clock_monotonic_ms() + retry_ms;
    json_t *response = NULL;
    for (size_t attempts = 1;; attempts++) {
        response = attempt(etcd, (HttpPost){path, NULL, body, timeout_ms}, error);
        bool lacks_gateway = response == NULL && error->code == ERROR_UNIMPLEMENTED;
        etcd->without_gateway = lacks_gateway ? etcd->without_gateway + 1 : 0;
        if (response != NULL) {
            break;
        }
        const EtcdEndpoint *endpoint = &settings->endpoints[etcd->current];
        error_add_context(error, "etcd at %s port %d", endpoint->host, endpoint->port);
        if (!should_try_next_member(error)) {
            break;
        }
        use_next_member(etcd);
        bool none_has_gateway = etcd->without_gateway >= settings->endpoint_count;
        error->code = none_has_gateway ? ERROR_FAILED_PRECONDITION : ERROR_UNAVAILABLE;
        if (none_has_gateway || clock_monotonic_ms() >= deadline_ms) {
            break;
        }
        poll(NULL, 0, attempts % settings->endpoint_count == 0 ? PAUSE_MS : 0);
    }
    free(body);
    return response;
}

bool etcd_call_and_discard(Etcd *etcd, const char *path, json_t *request, int64_t retry_ms,
                           Error *error)
{
    json_t *response = etcd_call(etcd, path, request, retry_ms, error);
    bool is_done = response != NULL;
    json_decref(response);
    return is_done;
}

/* Goes by the message, since the code has other causes too. etcd and gRPC word it differently. */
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
