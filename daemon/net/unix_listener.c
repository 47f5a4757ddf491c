#include "daemon/net/unix_listener.h"

#include <errno.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    SOCKET_FLAGS = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    SOCKET_UMASK = 0111,
};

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

static void greet(void *connections, int descriptor, const char *address)
{
    (void)address;
    connections_accept(connections, descriptor);
}

bool unix_listener_open(UnixListener *listener, Connections *connections, const char *path,
                        Error *error)
{
    int descriptor = socket(AF_UNIX, SOCKET_FLAGS, 0);
    if (descriptor < 0) {
        return FAIL(error, ERROR_UNAVAILABLE, "cannot listen on %s: %s", path, strerror(errno));
    }
    if (!bind_socket(descriptor, path, error)) {
        close(descriptor);
        return FAIL_IN(error, "cannot listen on %s", path);
    }
    listener->path = path;
    lstat(path, &listener->file);
    acceptor_open(&listener->acceptor, connections->loop, descriptor, greet, connections);
    return true;
}

void unix_listener_close(UnixListener *listener)
{
    /* The path may have been given to another daemon meanwhile. */
    struct stat file;
    if (listener->path != NULL && lstat(listener->path, &file) == 0 &&
        file.st_dev == listener->file.st_dev && file.st_ino == listener->file.st_ino) {
        unlink(listener->path);
    }
    acceptor_close(&listener->acceptor);
    *listener = (UnixListener){0};
}
