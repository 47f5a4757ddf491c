#include "client/simulator/private_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/import/temp_file.h"
#include "client/simulator/child.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "lib/engine/commands/settings.h"

enum {
    START_POLL_MS = 5,
    START_TIMEOUT_MS = 60000,
    ARGUMENTS_MAX = 8 + SETTING_COUNT,
};

#define SOCKET_NAME "socket"
#define LOG_NAME "log"

static char *join(const char *first, const char *separator, const char *second)
{
    TextBuffer text = {0};
    text_append(&text, "%s%s%s", first, separator, second);
    return text.items;
}

static _Noreturn void exec_daemon(const char *directory, const Overrides *settings, int64_t time)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0 || chdir(directory) != 0 ||
        freopen(LOG_NAME, "w", stderr) == NULL) {
        _exit(EXIT_FAILURE);
    }
    ShortText clock = units_format("--manual-clock=%" PRId64, time);
    const char *arguments[ARGUMENTS_MAX] = {join(dirname(self), "/", "fairshared"),
                                            "--db=replay.db", "--socket=" SOCKET_NAME, clock.text};
    size_t count = 4;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (settings->values[i] != NULL) {
            ShortText flag = units_format("--set=%s", setting_definitions[i].key);
            arguments[count++] = join(flag.text, "=", settings->values[i]);
        }
    }
    execv(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

/* The supervisor has its own session, so that it survives an interrupt or a kill of fsctl and
 * can clean up. Only the daemon keeps `exit_pipe` open, so fsctl sees from it if the daemon
 * exits. */
static _Noreturn void supervise(const char *directory, int stop_pipe, int exit_pipe,
                                const Overrides *settings, int64_t time)
{
    setsid();
    pid_t pid = child_fork();
    if (pid == 0) {
        fcntl(exit_pipe, F_SETFD, 0);
        exec_daemon(directory, settings, time);
    }
    close(exit_pipe);
    char byte = 0;
    while (read(stop_pipe, &byte, 1) < 0 && errno == EINTR) {
    }
    if (pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}

static bool fail_with_log(const PrivateDaemon *daemon, Error *error)
{
    char last_line[ERROR_MESSAGE_SIZE] = "";
    char *path = join(daemon->directory, "/", LOG_NAME);
    FILE *log = fopen(path, "re");
    free(path);
    if (log != NULL) {
        while (fgets(last_line, sizeof(last_line), log) != NULL) {
        }
        fclose(log);
    }
    return FAIL(error, ERROR_UNAVAILABLE, "the private daemon did not start: %.*s",
                (int)strcspn(last_line, "\n"), last_line);
}

static bool wait_until_ready(const PrivateDaemon *daemon, int exit_pipe, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    for (int waited = 0; waited < START_TIMEOUT_MS; waited += START_POLL_MS) {
        if (poll(&(struct pollfd){.fd = exit_pipe, .events = POLLIN}, 1, START_POLL_MS) > 0) {
            return fail_with_log(daemon, error);
        }
        if (fairshare_call(daemon->client, &request.base, NULL) == FAIRSHARE_OK) {
            return true;
        }
    }
    return FAIL(error, ERROR_UNAVAILABLE, "%s", fairshare_error_message(daemon->client));
}

static bool create_directory(PrivateDaemon *daemon, Error *error)
{
    const char *parent = temp_directory();
    daemon->directory = join(parent, "/", "fsctl-XXXXXX");
    return mkdtemp(daemon->directory) != NULL ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot make a directory in %s: %s; set TMPDIR", parent,
                strerror(errno));
}

/* Connects through the directory's descriptor, because the directory's path may be too long for
 * a socket's address. */
static Fairshare *open_client(const PrivateDaemon *daemon)
{
    Fairshare *client = fairshare_open(
        units_format("/proc/self/fd/%d/" SOCKET_NAME, daemon->directory_descriptor).text);
    /* A token in the environment is meant for another daemon. */
    if (client != NULL && fairshare_set_option(client, FAIRSHARE_TOKEN, "") != FAIRSHARE_OK) {
        fairshare_close(client);
        return NULL;
    }
    return client;
}

bool private_daemon_start(PrivateDaemon *daemon, const Overrides *settings, int64_t time,
                          Error *error)
{
    int stop_pipe[2];
    int exit_pipe[2];
    if (!create_directory(daemon, error)) {
        return false;
    }
    if (pipe2(stop_pipe, O_CLOEXEC) != 0 || pipe2(exit_pipe, O_CLOEXEC) != 0 ||
        (daemon->supervisor = child_fork()) < 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot start a daemon: %s", strerror(errno));
        rmdir(daemon->directory);
        return false;
    }
    if (daemon->supervisor == 0) {
        close(stop_pipe[1]);
        supervise(daemon->directory, stop_pipe[0], exit_pipe[1], settings, time);
    }
    close(stop_pipe[0]);
    close(exit_pipe[1]);
    daemon->stop_pipe = stop_pipe[1];
    daemon->directory_descriptor = open(daemon->directory, O_PATH | O_CLOEXEC);
    daemon->client = open_client(daemon);
    bool is_ready = wait_until_ready(daemon, exit_pipe[0], error);
    close(exit_pipe[0]);
    return is_ready;
}

void private_daemon_stop(PrivateDaemon *daemon)
{
    if (daemon->supervisor > 0) {
        fairshare_close(daemon->client);
        close(daemon->directory_descriptor);
        close(daemon->stop_pipe);
        waitpid(daemon->supervisor, NULL, 0);
    }
    free(daemon->directory);
    *daemon = (PrivateDaemon){0};
}
