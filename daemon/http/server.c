#include "daemon/http/server.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>
#include <utlist.h>

#include "daemon/net/listener.h"
#include "daemon/os/clock.h"
#include "lib/common/memory.h"

enum {
    CONNECTIONS_MAX = 1024,
    REQUEST_SECONDS = 10,
    LONG_WAIT_SECONDS = 120, /* for a large body, for a response to be read, and between requests */
    LINGER_SECONDS = 2,
    /* The size of libmicrohttpd's buffer for a connection's head, input and output. A buffer over
     * 32 KiB costs an mmap for each connection. But a head of 16 KiB must fit, with a copy of its
     * cookies. */
    BUFFER_SIZE = 64 << 10,
    BUDGET_SIZE = 128 << 20,
};

typedef enum {
    STATE_IDLE, /* until the first line of a request has arrived */
    STATE_READING,
    STATE_PAUSED,
    STATE_WRITING,
    STATE_LINGERING, /* discards input, since closing with unread input can lose the response */
    STATE_CLOSED,    /* not counted as open; freed once libmicrohttpd has closed it */
} State;

/* libmicrohttpd's position in a request. It accepts a response only at the head or the end. */
typedef enum {
    POSITION_START,
    POSITION_HEAD,
    POSITION_BODY,
    POSITION_END,
} Position;

struct HttpConnection {
    HttpServer *server;
    struct Instance *instance;
    struct MHD_Connection *library; /* NULL once libmicrohttpd has closed its descriptor */
    int descriptor;                 /* owned by libmicrohttpd */
    HttpsSession *https;            /* or NULL */
    HttpClient client;
    State state;
    struct event *deadline;
    struct event *linger; /* on a copy of the descriptor, or NULL */
    bool is_suspended;
    bool is_reused; /* it has had a request before */

    Position position;
    HttpRequest request;
    void *handler_state; /* NULL outside on_begin ... on_end */
    bool has_paused;
    HttpResponse response;
    struct MHD_Response *to_queue; /* waits for libmicrohttpd's next call */
    HttpConnection *prev, *next;

    /* Its part of the memory budget. It has none while `prev_reserving` is NULL. */
    char holder[NAME_LENGTH_MAX + 1];
    size_t reserved_size;
    HttpConnection *prev_reserving, *next_reserving;
};

/* An instance of libmicrohttpd serves either HTTP or HTTPS. */
typedef struct Instance {
    HttpServer *server;
    struct MHD_Daemon *daemon;
    struct event *readable; /* its epoll descriptor */
    struct event *run_timer;
} Instance;

struct HttpServer {
    struct event_base *loop;
    Tls *tls;
    HttpHandler handler;
    Instance plain, secure;
    HttpConnection *connections; /* ordered by last change of state, oldest first */
    HttpConnection *reserving;   /* those with a part of the memory budget, oldest first */
    struct event *hang_up_timer;
    bool is_stopping;

    atomic_llong idle_time;
    atomic_llong open_count;
    atomic_llong dropped_count;
    atomic_llong refused_count;
};

/* --- The states of a connection, and its response --- */

static void run_soon(const Instance *instance)
{
    timer_start(instance->run_timer, 0);
}

/* The state lasts for at most `timeout_ms`, or without limit if that is 0. */
static void enter_state(HttpConnection *connection, State state, int64_t timeout_ms)
{
    connection->state = state;
    DL_DELETE(connection->server->connections, connection);
    DL_APPEND(connection->server->connections, connection);
    event_del(connection->deadline);
    if (timeout_ms > 0) {
        timer_start(connection->deadline, timeout_ms);
    }
    if (connection->is_suspended && state != STATE_PAUSED) {
        connection->is_suspended = false;
        MHD_resume_connection(connection->library);
        run_soon(connection->instance);
    }
}

static void wait_for_client(HttpConnection *connection, State state, int64_t seconds)
{
    enter_state(connection, state, amount_min(seconds, connection->server->idle_time) * 1000);
}

static void end_handling(HttpConnection *connection)
{
    if (connection->handler_state != NULL) {
        connection->server->handler.on_end(connection->handler_state);
    }
    connection->handler_state = NULL;
    connection->has_paused = false;
    request_clear(&connection->request);
}

static void release_memory(HttpConnection *connection)
{
    if (connection->prev_reserving != NULL) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the connection is in the list
        DL_DELETE2(connection->server->reserving, connection, prev_reserving, next_reserving);
        connection->prev_reserving = NULL;
        connection->reserved_size = 0;
    }
}

static void end_request(HttpConnection *connection)
{
    end_handling(connection);
    response_clear(&connection->response);
    release_memory(connection);
    if (connection->to_queue != NULL) {
        MHD_destroy_response(connection->to_queue);
    }
    connection->to_queue = NULL;
    connection->position = POSITION_START;
}

/* libmicrohttpd has no call that closes a connection, but closes one whose socket is shut down. */
static void hang_up(HttpConnection *connection)
{
    if (connection->state != STATE_CLOSED) {
        end_request(connection);
        enter_state(connection, STATE_CLOSED, 0);
        connection->server->open_count--;
    }
    if (connection->library != NULL) {
        shutdown(connection->descriptor, SHUT_RDWR);
    } else {
        event_active(connection->deadline, EV_TIMEOUT, 0);
    }
}

/* Begins to close the connection, but gives the client time to read the response. */
static void linger(HttpConnection *connection)
{
    shutdown(connection->descriptor, SHUT_WR);
    end_request(connection);
    wait_for_client(connection, STATE_LINGERING, LINGER_SECONDS);
}

static void drop_at_limit(HttpConnection *connection)
{
    connection->server->dropped_count++;
    hang_up(connection);
}

static void end_loop_if_done(const HttpServer *server)
{
    if (server->is_stopping && server->connections == NULL) {
        event_base_loopbreak(server->loop);
    }
}

static void free_connection(HttpServer *server, HttpConnection *connection)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the connection is in the list
    DL_DELETE(server->connections, connection);
    if (connection->linger != NULL) {
        socket_event_free(connection->linger);
    }
    if (connection->https != NULL) {
        https_session_free(connection->https);
    }
    evbuffer_free(connection->request.body);
    evbuffer_free(connection->response.body);
    event_free(connection->deadline);
    free(connection);
    end_loop_if_done(server);
}

static bool may_take_requests(const HttpConnection *connection)
{
    const HttpServer *server = connection->server;
    return !server->is_stopping && !client_is_distrusted(&connection->client, server->tls);
}

static ssize_t read_response_body(void *context, UNUSED uint64_t offset, char *bytes, size_t size)
{
    HttpConnection *connection = context;
    struct evbuffer *body = connection->response.body;
    int count = evbuffer_remove(body, bytes, size);
    connection->reserved_size = evbuffer_get_length(body);
    return count > 0 ? count : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* A small body is copied, and is sent in one write with the head. A large one is read in blocks, so
 * that its memory is freed as the client reads. */
static struct MHD_Response *convert_response(HttpConnection *connection)
{
    struct evbuffer *body = connection->response.body;
    size_t size = evbuffer_get_length(body);
    struct MHD_Response *copy = memory_require(
        size <= BUFFER_SIZE ? MHD_create_response_from_buffer(size, evbuffer_pullup(body, -1),
                                                              MHD_RESPMEM_MUST_COPY)
                            : MHD_create_response_from_callback(
                                  size, BUFFER_SIZE, read_response_body, connection, NULL));
    evbuffer_drain(body, size <= BUFFER_SIZE ? size : 0);
    const HttpRequest *request = &connection->request;
    bool keeps_alive =
        request->is_complete && request->may_keep_alive && may_take_requests(connection);
    HttpResponse *response = &connection->response;
    response_add_common_headers(response, !keeps_alive);
    for (size_t i = 0; i < response->header_count; i++) {
        MHD_add_response_header(copy, response->headers[i].name, response->headers[i].value);
    }
    return copy;
}

static gnutls_session_t gnutls_of(struct MHD_Connection *library)
{
    return MHD_get_connection_info(library, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

/* libmicrohttpd cannot respond in the middle of a head or a body, so this writes to the socket
 * itself. It is only for refusals, which are small enough for one write. */
static void respond_and_close_directly(HttpConnection *connection)
{
    bool has_body = !request_has_verb(&connection->request, MHD_HTTP_METHOD_HEAD);
    struct evbuffer *bytes = response_format(&connection->response, has_body);
    if (connection->https != NULL) {
        gnutls_record_send(gnutls_of(connection->library), evbuffer_pullup(bytes, -1),
                           evbuffer_get_length(bytes));
    } else {
        evbuffer_write(bytes, connection->descriptor);
    }
    evbuffer_free(bytes);
    linger(connection);
}

void http_respond(HttpConnection *connection)
{
    if (connection->position != POSITION_HEAD && connection->position != POSITION_END) {
        respond_and_close_directly(connection);
        return;
    }
    if (evbuffer_get_length(connection->response.body) <= BUFFER_SIZE) {
        release_memory(connection);
    }
    connection->to_queue = convert_response(connection);
    end_handling(connection);
    wait_for_client(connection, STATE_WRITING, LONG_WAIT_SECONDS);
}

void http_refuse(HttpConnection *connection)
{
    connection->server->refused_count++;
    http_respond(connection);
}

void http_pause(HttpConnection *connection, int64_t timeout_ms)
{
    connection->has_paused = true;
    enter_state(connection, STATE_PAUSED, timeout_ms);
}

void http_resume(HttpConnection *connection)
{
    wait_for_client(connection, STATE_READING, LONG_WAIT_SECONDS);
}

/* --- The memory budget: see http_reserve_for_body --- */

typedef struct {
    const char *holder;
    size_t size;
} HolderUsage;

static size_t total_reserved(const HttpServer *server)
{
    size_t total = 0;
    for (const HttpConnection *at = server->reserving; at != NULL; at = at->next_reserving) {
        total += at->reserved_size;
    }
    return total;
}

static int compare_holders(const void *left, const void *right)
{
    return strcmp(((const HolderUsage *)left)->holder, ((const HolderUsage *)right)->holder);
}

/* In a tie, the requester counts as the largest, so it cannot evict a holder of the same size. */
static const char *find_largest_holder(const HttpServer *server, const char *requester)
{
    ARRAY(HolderUsage) usages = {0};
    for (const HttpConnection *at = server->reserving; at != NULL; at = at->next_reserving) {
        ARRAY_PUSH(usages, ((HolderUsage){at->holder, at->reserved_size}));
    }
    ARRAY_SORT(usages, compare_holders);
    HolderUsage largest = {requester, 0};
    ARRAY_FOREACH(HolderUsage, sum, usages) {
        if (sum > usages.items && compare_holders(sum, sum - 1) == 0) {
            sum->size += sum[-1].size;
        }
        if (sum->size > largest.size ||
            (sum->size == largest.size && strcmp(sum->holder, requester) == 0)) {
            largest = *sum;
        }
    }
    ARRAY_FREE(usages);
    return largest.holder;
}

static bool refuse_body(HttpConnection *connection)
{
    return response_refuse(&connection->response, MHD_HTTP_TOO_MANY_REQUESTS,
                           ERROR_RESOURCE_EXHAUSTED,
                           "the 128 MiB for large bodies and unread replies are in use, so the "
                           "request was not carried out; try again, with fewer at a time");
}

/* Ends the largest holder's oldest request that waits for its client. False if there is none. */
static bool evict_for(const HttpConnection *requester)
{
    const char *holder = find_largest_holder(requester->server, requester->holder);
    for (HttpConnection *at = requester->server->reserving; at != NULL; at = at->next_reserving) {
        if (at == requester || at->reserved_size == 0 || strcmp(at->holder, holder) != 0) {
            continue;
        }
        if (at->state == STATE_READING) {
            refuse_body(at);
            http_refuse(at);
            return true;
        }
        if (at->state == STATE_WRITING) {
            drop_at_limit(at);
            return true;
        }
    }
    return false;
}

/* Makes the connection's reservation, or changes its size. On failure it has none. */
static bool reserve_memory(HttpConnection *connection, const char *holder, size_t size)
{
    if (connection->prev_reserving == NULL) {
        snprintf(connection->holder, sizeof(connection->holder), "%s", holder);
        DL_APPEND2(connection->server->reserving, connection, prev_reserving, next_reserving);
    }
    bool has_grown = size > connection->reserved_size;
    connection->reserved_size = size;
    while (has_grown && total_reserved(connection->server) > BUDGET_SIZE) {
        if (size > BUDGET_SIZE || !evict_for(connection)) {
            release_memory(connection);
            return false;
        }
    }
    return true;
}

bool http_reserve_for_body(HttpConnection *connection, const char *holder)
{
    return reserve_memory(connection, holder, connection->request.body_size) ||
           refuse_body(connection);
}

bool http_reserve_for_response(HttpConnection *connection, const char *holder)
{
    struct evbuffer *body = connection->response.body;
    release_memory(connection);
    if (reserve_memory(connection, holder, evbuffer_get_length(body))) {
        return true;
    }
    evbuffer_drain(body, evbuffer_get_length(body));
    return response_refuse(&connection->response, MHD_HTTP_TOO_MANY_REQUESTS,
                           ERROR_RESOURCE_EXHAUSTED,
                           "the request was carried out, but its reply does not fit in the 128 MiB "
                           "for large bodies and unread replies; ask for less, or try again, with "
                           "the same Idempotency-Key for a change");
}

/* --- The callbacks of libmicrohttpd and of the loop --- */

/* libmicrohttpd's own timeout begins again with each byte, so it would not stop a slow client. */
static void on_deadline(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    HttpConnection *connection = context;
    if (connection->state == STATE_CLOSED) {
        free_connection(connection->server, connection);
    } else if (connection->state == STATE_PAUSED) {
        connection->server->handler.on_timeout(connection->handler_state);
    } else if (connection->state == STATE_READING) {
        response_refuse(&connection->response, MHD_HTTP_REQUEST_TIMEOUT, ERROR_DEADLINE_EXCEEDED,
                        "the request did not arrive in time; send it without pausing");
        http_refuse(connection);
    } else {
        hang_up(connection);
    }
}

static HttpConnection *connection_of(struct MHD_Connection *library)
{
    return MHD_get_connection_info(library, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void *on_request_line(UNUSED void *data, const char *target, struct MHD_Connection *library)
{
    HttpConnection *connection = connection_of(library);
    if (connection->state != STATE_IDLE) {
        return connection;
    }
    request_set_target(&connection->request, target != NULL ? target : "");
    if (connection->is_reused) {
        wait_for_client(connection, STATE_READING, REQUEST_SECONDS);
    } else {
        connection->state = STATE_READING; /* keeps the deadline set at accept */
    }
    return connection;
}

static bool begin_handling(HttpConnection *connection, RequestLine line)
{
    connection->position = POSITION_HEAD;
    Error error;
    if (connection->https != NULL &&
        !https_session_read_caller(connection->https, &connection->client.peer.caller, &error)) {
        return response_fail(&connection->response, &error);
    }
    if (!request_read_head(&connection->request, connection->library, line,
                           &connection->response)) {
        return false;
    }
    const HttpHandler *handler = &connection->server->handler;
    connection->handler_state = handler->on_begin(handler->context, connection,
                                                  &connection->request, &connection->response);
    return true;
}

static void handle_input(HttpConnection *connection, RequestLine line, const char *bytes,
                         size_t size)
{
    bool is_valid = true;
    if (connection->position == POSITION_START) {
        is_valid = begin_handling(connection, line);
    } else if (size > 0) {
        is_valid = request_add_body(&connection->request, bytes, size, &connection->response);
    } else if (connection->position == POSITION_BODY) {
        connection->position = POSITION_END;
        connection->request.is_complete = true;
    }
    if (!is_valid) {
        http_refuse(connection);
    } else if (connection->state == STATE_READING) {
        connection->server->handler.on_progress(connection->handler_state);
    }
    if (connection->state == STATE_READING && connection->position == POSITION_HEAD) {
        connection->position = POSITION_BODY;
    }
}

/* libmicrohttpd calls this for the head, for each part of the body, and at the end. After a pause
 * at the head or the end, it repeats that call. MHD_NO closes the connection. */
static enum MHD_Result on_request(UNUSED void *data, struct MHD_Connection *library,
                                  const char *url, const char *verb, const char *version,
                                  const char *bytes, size_t *size, void **context)
{
    HttpConnection *connection = *context;
    bool was_in_body = connection->position == POSITION_BODY;
    if (connection->state == STATE_READING || connection->state == STATE_PAUSED) {
        handle_input(connection, (RequestLine){verb, url, version}, bytes, *size);
        *size = 0;
    }
    /* Do not suspend in the first call at the request's end. On resuming, libmicrohttpd would read
     * again, and drop a client that has shut down its sending side. Suspend in the repeated call,
     * which follows at once. */
    bool has_just_ended = was_in_body && connection->position == POSITION_END;
    if (connection->state == STATE_PAUSED && !connection->is_suspended && !has_just_ended) {
        connection->is_suspended = true;
        MHD_suspend_connection(library);
    }
    if (connection->to_queue == NULL) {
        return connection->state == STATE_READING || connection->state == STATE_PAUSED ? MHD_YES
                                                                                       : MHD_NO;
    }
    enum MHD_Result result =
        MHD_queue_response(library, (unsigned)connection->response.status, connection->to_queue);
    MHD_destroy_response(connection->to_queue);
    connection->to_queue = NULL;
    return result;
}

static void on_request_done(UNUSED void *data, struct MHD_Connection *library,
                            UNUSED void **context, enum MHD_RequestTerminationCode reason)
{
    HttpConnection *connection = connection_of(library);
    end_request(connection);
    connection->is_reused = true;
    bool is_sent =
        connection->state == STATE_WRITING && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    if (is_sent && may_take_requests(connection)) {
        wait_for_client(connection, STATE_IDLE, LONG_WAIT_SECONDS);
    } else if (connection->state != STATE_CLOSED) {
        wait_for_client(connection, STATE_LINGERING, LINGER_SECONDS);
    }
}

static void discard_input(evutil_socket_t descriptor, UNUSED short what, void *connection)
{
    char bytes[16 << 10];
    ssize_t count = read(descriptor, bytes, sizeof(bytes));
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        hang_up(connection);
    }
}

static bool has_input_ended(const HttpConnection *connection)
{
    return recv(connection->descriptor, &(char){0}, 1, MSG_PEEK) == 0;
}

/* libmicrohttpd is about to close its descriptor. If more input may come, the connection lingers on
 * a duplicate. */
static void on_library_close(HttpConnection *connection)
{
    connection->library = NULL;
    bool must_linger = connection->state != STATE_CLOSED && !has_input_ended(connection);
    int copy = must_linger ? fcntl(connection->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0) {
        hang_up(connection);
        return;
    }
    linger(connection);
    connection->linger =
        event_new(connection->server->loop, copy, EV_READ | EV_PERSIST, discard_input, connection);
    event_add(connection->linger, NULL);
}

/* Drops the connection that has kept the daemon waiting longest, so that silent clients cannot keep
 * others out. If all the others have a request in progress, the new connection is dropped. */
static void drop_longest_waiting(const HttpServer *server)
{
    for (HttpConnection *at = server->connections; at != NULL; at = at->next) {
        if (at->state != STATE_CLOSED && !at->has_paused) {
            drop_at_limit(at);
            return;
        }
    }
}

static HttpConnection *open_connection(Instance *instance, struct MHD_Connection *library)
{
    HttpServer *server = instance->server;
    HttpConnection *connection = memory_new(1, sizeof(*connection));
    *connection = (HttpConnection){
        .server = server,
        .instance = instance,
        .library = library,
        .descriptor =
            MHD_get_connection_info(library, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .client = {.peer.transport = TRANSPORT_HTTP, .is_over_tls = instance == &server->secure},
        .deadline = evtimer_new(server->loop, on_deadline, connection),
        .request = {&connection->client, .body = memory_require(evbuffer_new())},
        .response = {MHD_HTTP_OK, .body = memory_require(evbuffer_new())},
    };
    socket_address_format(
        MHD_get_connection_info(library, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        connection->client.peer.address);
    if (connection->client.is_over_tls) {
        connection->https =
            https_session_begin(server->tls, gnutls_of(library), &connection->client.trust_epoch);
    }
    DL_APPEND(server->connections, connection);
    server->open_count++;
    wait_for_client(connection, STATE_IDLE, REQUEST_SECONDS);
    if (server->open_count > CONNECTIONS_MAX) {
        drop_longest_waiting(server);
    }
    return connection;
}

static void on_connection(void *instance, struct MHD_Connection *library, void **context,
                          enum MHD_ConnectionNotificationCode what)
{
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = open_connection(instance, library);
    } else {
        on_library_close(*context);
    }
}

/* libmicrohttpd misses the end of a client's input if it arrives together with the last bytes.
 * Shutting that direction down makes epoll report it again. Runs each second. */
static void detect_hang_ups(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    const HttpServer *server = context;
    for (const HttpConnection *at = server->connections; at != NULL; at = at->next) {
        bool is_reading = at->state == STATE_IDLE || at->state == STATE_READING;
        if (is_reading && has_input_ended(at)) {
            shutdown(at->descriptor, SHUT_RD);
        }
    }
}

static void run_instance(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    const Instance *instance = context;
    MHD_run(instance->daemon);
    /* libmicrohttpd's timeouts are off, so it returns one only when it has more work now. */
    if (MHD_get_timeout(instance->daemon, &(MHD_UNSIGNED_LONG_LONG){0}) == MHD_YES) {
        run_soon(instance);
    }
}

/* libmicrohttpd does not start TLS without a source of certificates. This callback is never called,
 * since https_session_begin gives each session its own. */
static int give_no_certificate(void)
{
    return -1;
}

static bool start_instance(Instance *instance, HttpServer *server, bool is_https)
{
    const struct MHD_OptionItem options[] = {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): C has no direct cast from a function
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)(intptr_t)give_no_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, HTTPS_PRIORITIES},
        /* The rest are for plain HTTP too. The limit leaves space for dropped connections. */
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)2 * CONNECTIONS_MAX, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, BUFFER_SIZE, NULL},
        {MHD_OPTION_STRICT_FOR_CLIENT, 1, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, instance},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_done, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME;
    instance->server = server;
    instance->daemon =
        MHD_start_daemon(is_https ? flags | MHD_USE_TLS : flags, 0, NULL, NULL, on_request, NULL,
                         MHD_OPTION_ARRAY, is_https ? options : options + 2, MHD_OPTION_END);
    if (instance->daemon == NULL) {
        return false;
    }
    int epoll = MHD_get_daemon_info(instance->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    instance->readable =
        event_new(server->loop, epoll, EV_READ | EV_PERSIST, run_instance, instance);
    instance->run_timer = evtimer_new(server->loop, run_instance, instance);
    event_add(instance->readable, NULL);
    return true;
}

static void stop_instance(Instance *instance)
{
    if (instance->daemon != NULL) {
        event_free(instance->readable);
        event_free(instance->run_timer);
        MHD_stop_daemon(instance->daemon);
    }
}

HttpServer *http_server_create(struct event_base *loop, Tls *tls, HttpHandler handler,
                               int64_t idle_time)
{
    HttpServer *server = memory_new(1, sizeof(*server));
    *server = (HttpServer){loop, tls, handler, .idle_time = idle_time};
    server->hang_up_timer = event_new(loop, -1, EV_PERSIST, detect_hang_ups, server);
    timer_start(server->hang_up_timer, 1000);
    if (!start_instance(&server->plain, server, false) ||
        !start_instance(&server->secure, server, true)) {
        http_server_free(server);
        return NULL;
    }
    return server;
}

void http_server_free(HttpServer *server)
{
    /* hang_up moves a connection to the list's end, where this loop meets it again as closed. */
    HttpConnection *at = NULL;
    HttpConnection *next = NULL;
    DL_FOREACH_SAFE(server->connections, at, next) {
        if (at->state != STATE_CLOSED) {
            hang_up(at);
        }
    }
    stop_instance(&server->plain);
    stop_instance(&server->secure);
    while (server->connections != NULL) {
        free_connection(server, server->connections);
    }
    event_free(server->hang_up_timer);
    free(server);
}

void http_server_add(HttpServer *server, int descriptor, const struct sockaddr_storage *address,
                     bool is_https)
{
    const Instance *instance = is_https ? &server->secure : &server->plain;
    MHD_add_connection(instance->daemon, descriptor, (const struct sockaddr *)address,
                       sizeof(*address));
    run_soon(instance);
}

void http_server_close_distrusted(HttpServer *server)
{
    HttpConnection *at = NULL;
    HttpConnection *next = NULL;
    DL_FOREACH_SAFE(server->connections, at, next) {
        bool needs_no_response =
            at->state == STATE_IDLE || (at->state == STATE_READING && server->is_stopping);
        if (needs_no_response && !may_take_requests(at)) {
            hang_up(at);
        }
    }
}

void http_server_stop(HttpServer *server)
{
    server->is_stopping = true;
    http_server_close_distrusted(server);
    end_loop_if_done(server);
}

void http_server_set_idle_time(HttpServer *server, int64_t idle_time)
{
    server->idle_time = idle_time;
}

HttpCounts http_server_counts(const HttpServer *server)
{
    return (HttpCounts){server->open_count, server->dropped_count, server->refused_count};
}
