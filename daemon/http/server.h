/* The HTTP server: libmicrohttpd on a libevent loop, with the daemon's limits on connections, time
 * and memory. It knows no routes.
 *
 * A connection has one request at a time, and is not read from until the response is sent. For
 * each request:
 *  1. HttpHandler.on_begin is called when the head has arrived.
 *  2. on_progress is called then too, after each part of the body, and at the request's end.
 *  3. At any of these points the handler may call http_pause, to wait for something else. It goes
 *     on later with http_resume, or with step 4.
 *  4. The handler fills in the response and calls http_respond or http_refuse. If the request is
 *     incomplete, that also closes the connection.
 *  5. on_end is called from inside step 4, or earlier if the client leaves or exceeds a limit.
 *
 * Use a server only from the thread that runs its loop, unless a function says otherwise. */
#pragma once

#include "daemon/http/request.h"

typedef struct HttpServer HttpServer;
typedef struct HttpConnection HttpConnection;

typedef struct {
    /* Returns the handler's state for this request, which is passed to the other callbacks. The
     * server continues to fill in `request`. */
    void *(*on_begin)(void *context, HttpConnection *connection, const HttpRequest *request,
                      HttpResponse *response);
    void (*on_progress)(void *state);
    /* The timeout of http_pause has passed. The handler must respond. */
    void (*on_timeout)(void *state);
    /* Frees the state. The connection, request and response may not be used from then on. */
    void (*on_end)(void *state);
    void *context;
} HttpHandler;

typedef struct {
    int64_t open;    /* connections */
    int64_t dropped; /* connections that were closed at a limit, since the start */
    int64_t refused; /* requests that did not reach a method, since the start */
} HttpCounts;

/* The server waits for a client at most `idle_time` seconds. Returns NULL on failure. */
HttpServer *http_server_create(struct event_base *loop, Tls *tls, HttpHandler handler,
                               int64_t idle_time);
void http_server_free(HttpServer *server);

/* Takes over the descriptor of an accepted socket. */
void http_server_add(HttpServer *server, int descriptor, const struct sockaddr_storage *address,
                     bool is_https);

/* Any thread may call these two. */
void http_server_set_idle_time(HttpServer *server, int64_t idle_time);
HttpCounts http_server_counts(const HttpServer *server);

/* Call after a reload. If an authority has been removed, it closes the idle connections that have a
 * client certificate. Those with a request in progress close after their response. */
void http_server_close_distrusted(HttpServer *server);

/* Closes the connections that are idle or still sending a request, and the others after their
 * response. When none is left, it ends the loop. */
void http_server_stop(HttpServer *server);

/* Stops reading the request, for at most `timeout_ms`, or without limit if that is 0. From now
 * until its response, the connection is not dropped to make space for a new one. */
void http_pause(HttpConnection *connection, int64_t timeout_ms);

/* Reads the rest of the request, and allows it the time for a large body. */
void http_resume(HttpConnection *connection);

/* Large bodies and unread responses share 128 MiB. The number of connections bounds the small ones.
 * Memory is counted by the caller's name, `holder`, however many connections that caller has. When
 * it runs out, the name that holds the most loses its oldest request, but never `connection`'s.
 *
 * The response's reservation replaces the body's. On failure the response holds a refusal. */
bool http_reserve_for_body(HttpConnection *connection, const char *holder);
bool http_reserve_for_response(HttpConnection *connection, const char *holder);

void http_respond(HttpConnection *connection);

/* As http_respond, and counts the request as one that did not reach a method. */
void http_refuse(HttpConnection *connection);
