#include "daemon/net/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "daemon/log.h"

enum {
    SOCKET_FLAGS = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    SOCKET_UMASK = 0111,
    RETRY_DELAY_MS = 100,
};

static void on_accept(struct evconnlistener *acceptor, evutil_socket_t descriptor,
                      struct sockaddr *address, int address_size, void *context)
{
    (void)acceptor;
    (void)address;
    (void)address_size;
    Listener *listener = context;
    listener->is_failing = false;
    connections_accept(listener->connections, descriptor);
}

/* Out of descriptors, accept would fail again at once and spin. */
static void on_accept_error(struct evconnlistener *acceptor, void *context)
{
    Listener *listener = context;
    if (!listener->is_failing) {
        log_message(LOG_WARNING, "new connections must wait: %s", strerror(errno));
    }
    listener->is_failing = true;
    evconnlistener_disable(acceptor);
    struct timeval delay = clock_interval(RETRY_DELAY_MS);
    event_add(listener->retry, &delay);
}

static void on_retry(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    const Listener *listener = context;
    evconnlistener_enable(listener->acceptor);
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

static bool bind_socket(Listener *listener, Error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(listener->path);
    if (length == 0 || length >= sizeof(address.sun_path)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the path of a socket has 1 to %zu bytes; give another --socket",
                    sizeof(address.sun_path) - 1);
    }
    memcpy(address.sun_path, listener->path, length);
    if (!remove_if_stale(&address, error)) {
        return false;
    }
    mode_t usual_mask = umask(SOCKET_UMASK);
    listener->acceptor =
        evconnlistener_new_bind(listener->connections->loop, on_accept, listener,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN,
                                (struct sockaddr *)&address, sizeof(address));
    umask(usual_mask);
    return listener->acceptor != NULL ||
           FAIL(error, ERROR_UNAVAILABLE, "%s; check its directory, or give another --socket",
                strerror(errno));
}

bool listener_open(Listener *listener, Connections *connections, const char *path, Error *error)
{
    *listener = (Listener){.connections = connections, .path = path};
    if (!bind_socket(listener, error)) {
        return FAIL_IN(error, "cannot listen on %s", path);
    }
    lstat(path, &listener->file);
    listener->retry = evtimer_new(connections->loop, on_retry, listener);
    evconnlistener_set_error_cb(listener->acceptor, on_accept_error);
    return true;
}

void listener_close(Listener *listener)
{
    if (listener->acceptor == NULL) {
        return;
    }
    /* The path may have been given to another daemon meanwhile. */
    struct stat file;
    if (lstat(listener->path, &file) == 0 && file.st_dev == listener->file.st_dev &&
        file.st_ino == listener->file.st_ino) {
        unlink(listener->path);
    }
    evconnlistener_free(listener->acceptor);
    event_free(listener->retry);
    *listener = (Listener){0};
}
