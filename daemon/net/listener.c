#include "daemon/net/listener.h"

#include <errno.h>
#include <netdb.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/os/clock.h"
#include "daemon/os/log.h"
#include "lib/common/memory.h"

enum {
    RETRY_DELAY_MS = 100,
    SOCKET_FLAGS = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    SOCKET_UMASK = 0111,
};

struct Listener {
    struct event *readable;
    struct event *retry;
    AcceptHandler *on_accept;
    void *context;
    bool is_failing;
    const char *path; /* of a Unix socket, or NULL */
    struct stat file; /* at that path, when the socket was bound */
};

/* Without a pause, accept would fail again at once, and the loop would spin. */
static void pause_accepting(Listener *listener)
{
    if (!listener->is_failing) {
        log_message(LOG_WARNING, "new connections must wait: %s", strerror(errno));
    }
    listener->is_failing = true;
    event_del(listener->readable);
    timer_start(listener->retry, RETRY_DELAY_MS);
}

static void on_retry(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    const Listener *listener = context;
    event_add(listener->readable, NULL);
}

static void on_readable(evutil_socket_t listening, UNUSED short what, void *context)
{
    Listener *listener = context;
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof(peer);
    int descriptor =
        accept4(listening, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0) {
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            pause_accepting(listener);
        }
        return;
    }
    listener->is_failing = false;
    listener->on_accept(listener->context, descriptor, &peer);
}

Listener *listener_create(struct event_base *loop, int descriptor, AcceptHandler *on_accept,
                          void *context)
{
    Listener *listener = memory_new(1, sizeof(*listener));
    *listener = (Listener){
        .readable = event_new(loop, descriptor, EV_READ | EV_PERSIST, on_readable, listener),
        .retry = evtimer_new(loop, on_retry, listener),
        .on_accept = on_accept,
        .context = context,
    };
    event_add(listener->readable, NULL);
    return listener;
}

static bool remove_if_stale(const struct sockaddr_un *address, Error *error)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0) {
        return true;
    }
    if (!S_ISSOCK(file.st_mode)) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "it exists and is not a socket; give another --socket");
    }
    int probe = socket(AF_UNIX, SOCKET_FLAGS, 0);
    int cause = connect(probe, (const struct sockaddr *)address, sizeof(*address)) != 0 ? errno : 0;
    close(probe);
    if (cause == 0 || cause == EAGAIN) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "another daemon is listening there; stop that one, or give another --socket");
    }
    if (cause == ECONNREFUSED) {
        cause = unlink(address->sun_path) != 0 ? errno : 0;
    }
    return cause == 0 ||
           FAIL(error, ERROR_UNAVAILABLE,
                "cannot replace the socket that is there: %s; remove it, or give another --socket",
                strerror(cause));
}

static bool bind_socket(int descriptor, const char *path, Error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof(address.sun_path)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the path of a socket has 1 to %zu bytes; give another --socket",
                    sizeof(address.sun_path) - 1);
    }
    memcpy(address.sun_path, path, length);
    if (!remove_if_stale(&address, error)) {
        return false;
    }
    mode_t usual_mask = umask(SOCKET_UMASK);
    bool is_bound = bind(descriptor, (struct sockaddr *)&address, sizeof(address)) == 0;
    umask(usual_mask);
    return (is_bound && listen(descriptor, SOMAXCONN) == 0) ||
           FAIL(error, ERROR_UNAVAILABLE, "%s; check its directory, or give another --socket",
                strerror(errno));
}

Listener *listener_open_unix(struct event_base *loop, const char *path, AcceptHandler *on_accept,
                             void *context, Error *error)
{
    int descriptor = socket(AF_UNIX, SOCKET_FLAGS, 0);
    bool is_open = descriptor >= 0 || FAIL(error, ERROR_UNAVAILABLE, "%s", strerror(errno));
    if (!is_open || !bind_socket(descriptor, path, error)) {
        evutil_closesocket(descriptor);
        error_add_context(error, "cannot listen on %s", path);
        return NULL;
    }
    Listener *listener = listener_create(loop, descriptor, on_accept, context);
    listener->path = path;
    lstat(path, &listener->file);
    return listener;
}

void listener_close(Listener **listener)
{
    Listener *closing = *listener;
    if (closing == NULL) {
        return;
    }
    /* Another daemon may have put its own socket at the path meanwhile. */
    struct stat file;
    if (closing->path != NULL && lstat(closing->path, &file) == 0 &&
        file.st_dev == closing->file.st_dev && file.st_ino == closing->file.st_ino) {
        unlink(closing->path);
    }
    socket_event_free(closing->readable);
    event_free(closing->retry);
    free(closing);
    *listener = NULL;
}

void socket_event_free(struct event *event)
{
    int descriptor = event_get_fd(event);
    event_free(event);
    close(descriptor);
}

void socket_address_format(const struct sockaddr *address, char text[INET6_ADDRSTRLEN])
{
    char host[NI_MAXHOST] = "";
    getnameinfo(address, sizeof(struct sockaddr_storage), host, sizeof(host), NULL, 0,
                NI_NUMERICHOST);
    snprintf(text, INET6_ADDRSTRLEN, "%.*s", INET6_ADDRSTRLEN - 1, host);
}
